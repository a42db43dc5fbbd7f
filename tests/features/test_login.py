"""OAuth: Codex does the work and keeps the tokens, with or without a daemon."""

import asyncio
import socket
from urllib.parse import urlsplit

from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.labels import LABELS
from tests.codex.test_login import browse, callback_of
from tests.support.actions import find_request
from tests.support.daemon import OFFLINE_CONFIG, eventually
from tests.support.in_process import command
from tests.support.labels import get_label
from tests.support.live import (
    cli,
    cli_json,
    diagnostic,
    lenses,
    live_status,
    started_cli,
    wait_for_row,
)
from tests.support.lsp import editing
from tests.support.mcp_http import HttpFixture
from tests.support.messages import contains_values, extract_numbers
from tests.wording import phrases


async def log_in_with_editor(editor, waiting):
    await eventually(lambda: editor.opened_urls)
    await browse(editor.opened_urls.pop())
    return await waiting


async def log_in_with_cli(box, *options):
    with started_cli(box, "login", "docs", "--no-browser", *options) as process:
        lines = await asyncio.to_thread(lambda: [process.stdout.readline() for _ in range(2)])
        await browse(lines[1].strip())
        output, errors = await asyncio.to_thread(process.communicate)
    assert (process.returncode, errors) == (0, "")
    return output


async def probe_with_cli(box):
    (report,) = (await cli_json(box, "probe", "docs"))["results"]
    return report


async def action_ids(editor):
    return {action["id"] for action in (await editor.ask("describe", name="docs"))["actions"]}


async def test_with_a_running_codex(box, running, protected):
    box.install_codex()
    with running(protected.entry("docs", 'scopes = ["read"]')) as user:
        thread = user.start_thread()
        async with editing(box) as editor:
            await editor.open(box.config)
            await editor.until_row("docs", state="needsLogin")
            await diagnostic(editor, box.config, "needs-login")
            lens = find_request(await lenses(editor, box.config, '[mcp_servers."docs"]'), "login")
            await log_in_with_editor(editor, asyncio.create_task(editor.perform(lens)))
            await editor.until_row("docs", state="connected", authStatus="oAuth")
            assert protected.logins[0]["scope"] == "read"
            assert await action_ids(editor) & {"login", "logout"} == {"logout"}
            assert user.offered(thread) == {"docs"}
            assert (await editor.ask("probe", name="docs"))["ok"] is True

            assert (await editor.ask("logout", name="docs"))["outcome"] == "done"
            await editor.until_row("docs", state="needsLogin")
            assert user.offered(thread) == set()

            assert phrases.RELOADED in await log_in_with_cli(box, "--scopes", "read,write")
            assert protected.logins[1]["scope"] == "read write"
            await editor.until_row("docs", state="connected")
        assert phrases.RELOADED in (await cli(box, "logout", "docs")).stdout
        assert user.offered(thread) == set()


async def test_with_no_codex_running(box, protected):
    box.write(box.config, OFFLINE_CONFIG + protected.entry("docs", 'disabled_tools = ["erase"]'))
    async with editing(box) as editor:
        await editor.open(box.config)
        assert (await editor.ask("probe", name="docs"))["ok"] is None
        assert phrases.CODEX_NOT_INSTALLED in (await editor.ask("login", name="docs"))["message"]

        box.install_codex()
        probe = await editor.ask("probe", name="docs")
        assert list(box.home.iterdir()) == [box.config]
        assert (probe["ok"], probe["cause"]) == (None, "needs-login")
        trouble = (await cli_json(box, "doctor", "docs"))["troubles"][0]
        assert (trouble["level"], trouble["code"]) == ("error", "needs-login")

        waiting = editor.start("codexMcp/login", {"name": "docs", "scopes": ["write"]})
        assert (await log_in_with_editor(editor, waiting))["outcome"] == "done"
        assert protected.logins[0]["scope"] == "write"
        assert (await editor.ask("probe", name="docs"))["ok"] is True
        row = await wait_for_row(editor, "docs", lambda row: row["probe"] and row["probe"]["ok"])
        assert row["authStatus"] == "oAuth"
        assert await action_ids(editor) & {"login", "logout"} == {"logout"}
        protected.seen.clear()
        called = await editor.ask("callTool", name="docs", tool="echo", arguments={"text": "hi"})
        assert (called["text"], protected.seen.count("POST /mcp tools/call")) == (
            "http echo: hi",
            1,
        )
        # Codex leaves the denied tool out of its list, which does not make it a misspelt one.
        assert await editor.type(box.config, box.read(box.config)) == []
        tools = (await editor.row("docs", detail="toolsAndAuthOnly"))["tools"]
        assert [(t["name"], t["enabled"]) for t in tools] == [("echo", True), ("erase", False)]
        (checkup,) = (await editor.ask("doctor"))["servers"]
        assert {1, 2} <= set(extract_numbers(checkup["summary"]))
        protected.tokens.clear()
        assert (await editor.ask("probe", name="docs"))["cause"] == "needs-login"
        assert (await editor.ask("logout", name="docs"))["outcome"] == "done"

    assert (await probe_with_cli(box))["cause"] == "needs-login"
    assert contains_values(await log_in_with_cli(box), "docs")
    assert (await probe_with_cli(box))["ok"] is True
    logout = await cli(box, "logout", "docs")
    assert (logout.returncode, contains_values(logout.stdout, "docs")) == (0, True)
    assert not any(token in str(editor.changes) for token in protected.tokens)


async def test_a_provider_that_registers_no_clients_takes_a_client_id(box, protected):
    box.install_codex()
    box.write(box.config, OFFLINE_CONFIG + protected.entry("docs"))
    protected.registers_clients = False
    assert "oauth.client_id" in (await cli(box, "login", "docs", "--no-browser")).stderr
    box.write(box.config, OFFLINE_CONFIG + protected.entry("docs", 'oauth.client_id = "mine"'))
    await log_in_with_cli(box)
    assert protected.logins[0]["client_id"] == "mine"


async def test_a_killed_command_leaves_no_codex_waiting(box, protected):
    box.install_codex()
    box.write(box.config, OFFLINE_CONFIG + protected.entry("docs"))
    with started_cli(box, "login", "docs", "--no-browser") as process:
        lines = [process.stdout.readline() for _ in range(2)]
    port = urlsplit(callback_of(lines[1].strip())).port

    def is_closed():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port))

    await eventually(is_closed)


async def test_an_expired_login_offers_a_new_one(box, running, protected):
    box.install_codex()
    user = running(protected.entry("docs"))
    await log_in_with_cli(box)
    protected.tokens.clear()
    with user:
        user.start_thread()
        async with editing(box) as editor:
            await editor.until_row("docs", state="needsLogin")
            assert "login" in await action_ids(editor)


async def test_a_401_without_a_login_is_a_failure_once_codex_gets_it_too(box):
    with HttpFixture(auth="deny") as denying:
        box.write(box.config, OFFLINE_CONFIG + denying.entry("docs"))
        assert (await probe_with_cli(box))["ok"] is None
        box.install_codex()
        report = await probe_with_cli(box)
        assert (report["ok"], report["cause"], report["httpStatus"]) == (False, "unauthorized", 401)


async def test_the_row_shows_a_login_until_it_is_gone_by_any_way(box, protected):
    box.install_codex()
    box.write(box.config, OFFLINE_CONFIG + protected.entry("docs"))
    logout = await asyncio.to_thread(command, box, "logout", "docs")
    assert (logout.returncode, logout.reason) == (1, "notLoggedIn")
    async with editing(box) as editor:
        await log_in_with_cli(box)
        label = get_label(box, "enabled", Facts(has_login=True))
        await editor.until_row("docs", label=label, authStatus="oAuth")
        assert await action_ids(editor) & {"login", "logout"} == {"logout"}
        box.codex("mcp", "logout", "docs")
        await editor.until_row("docs", label=LABELS["enabled"], authStatus="unknown")


async def test_a_login_to_a_server_that_the_thread_does_not_have_yet(box, running, protected):
    with running() as user:
        thread = user.start_thread()
        box.write(box.config, box.read(box.config) + protected.entry("docs"))
        assert phrases.RELOADED in await log_in_with_cli(box)
        assert LABELS["connected"] in await live_status(box, "docs")
        assert user.offered(thread) == {"docs"}


async def test_a_server_that_offers_no_login_is_not_blamed_on_its_provider(box):
    box.install_codex()
    with HttpFixture() as public:
        box.write(box.config, OFFLINE_CONFIG + public.entry("docs"))
        message = (await cli(box, "login", "docs", "--no-browser")).stderr
        assert contains_values(message, "`bearer_token_env_var`", "`oauth.client_id`")
