"""A secret moves to `.env` by each route only if the real Codex then passes the same value."""

import json
import re

import pytest

from codex_mcp_ls.rows.labels import LABELS
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.workspace.reload_effects import _hold_for
from tests.support.actions import find_fixes, get_code_actions
from tests.support.daemon import OFFLINE_CONFIG, wait_until
from tests.support.in_process import refused, succeeds, tree, with_slashes
from tests.support.labels import get_label
from tests.support.live import cli, live_status
from tests.support.lsp import editing
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values, find_lines
from tests.support.received import received, recorder_entry
from tests.support.sandbox import trusting, unix_only
from tests.wording import phrases

KEY, OTHER = "k9Fq2m'Zx7 $Lw4\\Rt8Vb3", "personal-Nc6Hd1x"
A = '[mcp_servers.a]\ncommand = "sh"\n'
WEB = '[mcp_servers.a]\nurl = "http://127.0.0.1:9"\n'
SECRET = f"env.API_KEY = {json.dumps(KEY)}\n"
USER, PROJECT, ENV = "home/config.toml", "project/.codex/config.toml", "home/.env"
ELSEWHERE = "other/.codex/config.toml"


def is_private(file):
    return WINDOWS or file.stat().st_mode & 0o077 == 0


async def quick_fixes(editor, file, near):
    await editor.open(file)
    actions = await get_code_actions(editor, file, near, only=["quickfix"])
    return find_fixes(actions, "literal-secret")


async def move(box, route):
    """Gives what the user is told."""
    if route == "command":
        return box.cli("secrets", "move", "a").stdout
    async with editing(box) as editor:
        if route == "request":
            return (await editor.ask("moveSecrets", name="a"))["message"]
        [action] = await quick_fixes(editor, box.project_config, "API_KEY")
        await editor.perform(action)
        editor.save(box.project_config)
        return "".join(editor.messages)


@pytest.mark.parametrize("route", ["command", "request", "quick fix"])
async def test_the_server_gets_the_same_after_the_restart_that_is_asked_for(box, running, route):
    box.env["MINE"] = "1"
    box.write(ENV, "OLD=1").chmod(0o644)
    box.write(PROJECT, recorder_entry(box, "a") + SECRET + 'env.MODE = "ro"\n')
    with running(A + 'env_vars = ["MINE", "OLD"]\n') as codex:
        before = received(codex, "a")
        told = await move(box, route)
        assert "codex app-server daemon restart" in told
        assert "refresh" not in told
        assert "k9Fq2m" not in told + box.read(PROJECT)
        assert "API_KEY" not in received(codex, "a")
        codex.restart()
        after = received(codex, "a")
    assert after | {"PATH": ""} == before | {"PATH": ""}
    assert (after["API_KEY"], after["MINE"], after["OLD"]) == (KEY, "1", "1")
    assert is_private(box.root / ENV)


@unix_only("a look at the daemon's process")
def test_nothing_advises_a_reload_that_would_lose_the_moved_secret(box, running, log):
    with running(stdio_entry("a", log, extra=SECRET)) as codex:
        codex.offered(codex.start_thread())
        succeeds(box, "status", "--live")
        succeeds(box, "secrets", "move", "a")
        status = succeeds(box, "status", "--live")
        assert get_label(box, "enabled", needs_apply=True) in status
        for said in (
            status,
            box.cli("doctor").stdout,
            refused(box, "restart", "a", reason="sideEffect"),
        ):
            assert "codex app-server daemon restart" in said
            assert "refresh" not in said


@pytest.mark.parametrize("is_followed", [True, False], ids=["here", "in another folder"])
def test_no_command_restarts_a_server_without_its_moved_secret(box, running, log, is_followed):
    with running(stdio_entry("a", log, extra=SECRET) + stdio_entry("b", log)) as codex:
        thread = codex.start_thread()
        assert codex.offered(thread) == {"a", "b"}
        if not is_followed:
            box.project = box.write("other/.git/HEAD", "").parent.parent
        succeeds(box, "secrets", "move", "a")
        for command in ("disable b", "disable b", "rename b c", "remove c"):
            said = succeeds(box, *command.split())
            assert said.count(_hold_for(["a"])) == 1, said
            assert "refresh" not in said and phrases.RELOADED not in said
        assert _hold_for(["d"]) in succeeds(box, "rename", "a", "d")
        assert _hold_for(["d"]) in refused(box, "refresh", reason="confirmationRequired")
        assert codex.offered(thread) == {"a", "b"}
        assert len(spawned(log, "a")) == 1

        succeeds(box, "disable", "d")
        assert phrases.RELOADED in succeeds(box, "refresh")
        assert codex.offered(thread) == set()


def test_a_variable_that_the_server_already_has_holds_nothing_back(box, running, log):
    box.write(ENV, "TOKEN=1\n")
    with running(stdio_entry("a", log, extra='env_vars = ["TOKEN"]')) as codex:
        thread = codex.start_thread()
        box.write(ENV, "TOKEN=1\nOTHER=1\n")
        for command in ("edit a tool_timeout_sec=90", "rename a b", "disable b", "enable b"):
            assert phrases.RELOADED in succeeds(box, *command.split())
        assert codex.offered(thread) == {"b"}


async def test_after_a_move_an_editor_reloads_only_after_a_yes(box, running, log):
    with running(stdio_entry("a", log, extra=SECRET) + stdio_entry("b", log)) as codex:
        thread = codex.start_thread()
        async with editing(box) as editor:
            await editor.until_row("b", state="connected")
            await cli(box, "secrets", "move", "a")
            outcome = await editor.ask("setEnabled", name="b", enabled=False)
            assert _hold_for(["a"]) in outcome["notice"]
            row = await editor.until_row("b", label=get_label(box, "disabled", needs_apply=True))
            assert "daemon restart" in row["detail"] and not row["needsApply"]
            assert "refresh" not in (await cli(box, "status", "--live")).stdout
            assert (await editor.ask("restart", name="a"))["reason"] == "sideEffect"
            question = (await editor.ask("refresh"))["confirm"]
            assert (codex.offered(thread), len(spawned(log, "a"))) == ({"a", "b"}, 1)
            await editor.ask("refresh", **question["params"])
            assert codex.offered(thread) == {"a"}


def test_a_command_in_another_folder_spares_a_projects_server(box, running, log):
    box.write(PROJECT, stdio_entry("a", log, extra=SECRET))
    with running(stdio_entry("b", log)) as codex:
        thread = codex.start_thread()
        assert codex.offered(thread) == {"a", "b"}
        box.write(ENV, "OTHER=1\n")
        project, box.project = box.project, box.write("other/.git/HEAD", "").parent.parent
        for command in ("disable", "enable"):
            assert phrases.RELOADED in succeeds(box, command, "b")
        other, box.project = box.project, project
        succeeds(box, "secrets", "move", "a")
        box.project = other
        assert _hold_for(["a"]) in succeeds(box, "disable", "b")
        assert _hold_for(["a"]) in refused(box, "refresh", reason="confirmationRequired")
        assert (codex.offered(thread), len(spawned(log, "a"))) == ({"a", "b"}, 1)
        succeeds(box, "refresh", "--yes")
        assert phrases.RELOADED in succeeds(box, "enable", "b")


async def test_an_editors_other_folder_does_not_reload_over_a_move(box, running, log):
    box.write(PROJECT, stdio_entry("a", log, extra=SECRET))
    other = box.write("other/.git/HEAD", "").parent.parent
    with running(stdio_entry("b", log)) as codex:
        thread = codex.start_thread()
        codex.start_thread(other)
        async with editing(box) as editor:
            await editor.until_row("a", state="connected")
            await editor.ask("moveSecrets", name="a")
            for request, params in (("refresh", {}), ("restart", {"name": "b"})):
                outcome = await editor.ask(request, cwd=str(other), **params)
                assert _hold_for(["a"]) in outcome["message"]
        assert (codex.offered(thread), len(spawned(log, "a"))) == ({"a", "b"}, 1)


async def test_a_server_that_fails_for_want_of_its_moved_secret_says_so(box, running):
    with running(recorder_entry(box, "a") + SECRET) as codex:
        await cli(box, "secrets", "move", "a")
        received(codex, "a")
        assert LABELS["failed"] in await live_status(box)
        assert "daemon restart" in await live_status(box, "a")
        assert "daemon restart" in (await cli(box, "restart", "a")).stderr


def test_headers_arrive_as_before_and_an_argument_is_named_as_staying(box, running):
    headers = (
        f'{{ Authorization = "Bearer {OTHER}", X-Api-Key = {json.dumps(KEY)}, X-Zone = "eu" }}'
    )
    box.env["A_TOKEN"] = "taken"
    with HttpFixture() as web:
        secret = 'oauth = { client_id = "me", client_secret = "Zx81kkqp" }'
        codex = running(web.entry("a", f"http_headers = {headers}\n{secret}"))
        done = box.cli("secrets", "move", "a")
        with codex:
            codex.start_thread()
            sent = wait_until(lambda: [h for h in web.headers if "authorization" in h])[0]
    wanted = {"authorization": f"Bearer {OTHER}", "x-api-key": KEY, "x-zone": "eu"}
    assert wanted.items() <= sent.items()
    assert OTHER not in box.read(USER)
    assert contains_values(done.stdout, "A_TOKEN_2", "A_X_API_KEY")
    assert re.search(r"config\.toml:\d", done.stdout) and "`oauth`" in done.stdout
    assert "daemon restart" not in done.stdout


def test_a_dry_run_shows_no_value_and_an_undo_brings_it_back(box):
    text = OFFLINE_CONFIG + WEB + f'bearer_token = "{OTHER}"\n'
    box.write(USER, text)
    shown = box.cli("secrets", "move", "a", "--dry-run").stdout
    assert '+bearer_token_env_var = "A_TOKEN"' in shown
    assert "+A_TOKEN=<A_TOKEN>" in shown
    assert OTHER not in shown
    assert (box.read(USER), (box.root / ENV).exists()) == (text, False)
    assert box.cli("secrets", "move", "a").returncode == 0
    assert box.codex_server("a")["transport"]["bearer_token_env_var"] == "A_TOKEN"
    moved = tree(box)
    assert (box.cli("secrets", "move", "a").returncode, tree(box)) == (0, moved)
    assert box.cli("undo").returncode == 0
    assert (box.read(USER), (box.root / ENV).exists()) == (text, False)


def setting(name):
    return f'env.{name} = "http://me:{OTHER}@127.0.0.1:9"\n'


def test_a_secret_that_must_stay_does_not_hold_back_the_others(box):
    box.write(USER, A + setting("HTTPS_PROXY") + SECRET)
    assert "HTTPS_PROXY" in succeeds(box, "secrets", "move", "a")
    transport = box.codex_server("a")["transport"]
    assert (list(transport["env"]), transport["env_vars"]) == (["HTTPS_PROXY"], ["API_KEY"])


@pytest.mark.parametrize("file", [USER, ELSEWHERE])
def test_an_undo_leaves_no_other_server_without_its_variable(box, file):
    box.write("other/.git/HEAD", "")
    box.write(ELSEWHERE, "")
    box.write(USER, trusting(box.root / "other") + A + SECRET)
    succeeds(box, "secrets", "move", "a")
    box.write(file, box.read(file) + A.replace(".a", ".b") + 'env_vars = ["API_KEY"]\n')
    assert contains_values(refused(box, "undo", reason="sideEffect"), file, "API_KEY")
    assert "API_KEY" in box.read(ENV)


def test_a_move_that_is_made_again_is_as_careful_as_the_first(box):
    box.write(USER, A + SECRET)
    succeeds(box, "secrets", "move", "a")
    stored = box.read(ENV)
    succeeds(box, "undo")
    assert find_lines(succeeds(box, "undo", "2"), ".env", "Git")
    assert box.read(ENV) == stored and is_private(box.root / ENV)


# The first file holds the secret.
REFUSED = {
    "a lower value": (
        {PROJECT: A + SECRET, USER: A + 'env.API_KEY = "mine"\n'},
        "overridden",
        "API_KEY",
    ),
    "a lower secret": (
        {PROJECT: A + SECRET, USER: A + f'env.API_KEY = "{OTHER}"\n'},
        "overridden",
        f"{PROJECT}:3",
    ),
    "a higher list": (
        {USER: A + SECRET, PROJECT: A + 'env_vars = ["X"]\n'},
        "overridden",
        "API_KEY",
    ),
    "a list elsewhere": (
        {USER: A + SECRET, ELSEWHERE: A + "env_vars = []\n"},
        "overridden",
        "/other",
    ),
    "a profile's list": (
        {USER: A + SECRET, "home/w.config.toml": A + "env_vars = []"},
        "overridden",
        "w",
    ),
    "a higher header": (
        {
            USER: WEB + f'http_headers.Authorization = "Bearer {OTHER}"\n',
            PROJECT: WEB + 'http_headers.Authorization = "Bearer ${TEAM}"\n',
        },
        "overridden",
        "Authorization",
    ),
    "another value": ({PROJECT: A + SECRET, ENV: "API_KEY=other\n"}, "conflict", ENV),
    "the environment": ({PROJECT: A + setting("TAKEN")}, "conflict", "TAKEN"),
    "another reader": (
        {PROJECT: A + SECRET, USER: A.replace(".a", ".b") + 'env_vars = ["API_KEY"]\n'},
        "sideEffect",
        "b",
    ),
    "a reader elsewhere": (
        {PROJECT: A + SECRET, ELSEWHERE: A.replace(".a", ".b") + 'env_vars = ["API_KEY"]\n'},
        "sideEffect",
        ELSEWHERE,
    ),
    "a proxy": ({PROJECT: A + setting("HTTPS_PROXY")}, "secret", "HTTPS_PROXY"),
    "Codex's key": ({PROJECT: A + setting("OPENAI_API_KEY")}, "secret", "OPENAI_API_KEY"),
    "a provider's key": (
        {PROJECT: A + SECRET, USER: 'model_providers.x = { name = "x", env_key = "API_KEY" }\n'},
        "secret",
        "API_KEY",
    ),
    "a broken line": (
        {PROJECT: A + SECRET, ENV: "GREETING=it's fine\n"},
        "invalidConfig",
        ".env:1",
    ),
    "an argument": ({PROJECT: A + f'args = ["--token", "{OTHER}"]\n'}, "secret", "`args`"),
    "no trust": ({"stranger/.codex/config.toml": A + SECRET}, "untrusted", "stranger"),
}


def prepare_refused_move(box, case):
    """Write the files of `REFUSED[case]`, and return their texts by path."""
    files = REFUSED[case][0]
    box.env["TAKEN"] = "1"
    for folder in ("home", "other", "stranger"):
        box.write(f"{folder}/.git/HEAD", "")
    files = {**files, USER: files.get(USER, "") + box.trust + trusting(box.root / "other")}
    for path, text in files.items():
        box.write(path, text)
    if case == "no trust":
        box.project = box.root / "stranger"
    return files


@pytest.mark.parametrize("case", REFUSED)
async def test_a_move_that_would_change_something_is_neither_made_nor_offered(box, case):
    _, reason, value = REFUSED[case]
    files = prepare_refused_move(box, case)
    file = box.root / next(iter(files))
    async with editing(box) as editor:
        outcome = await editor.ask("moveSecrets", name="a")
        assert (outcome["outcome"], outcome["reason"]) == ("refused", reason), outcome
        assert contains_values(with_slashes(outcome["message"]), value)
        line = file.read_text().splitlines()[2]
        assert await quick_fixes(editor, file, line[-8:]) == []
        assert "literal-secret" in editor.codes(file)
    assert {path: box.read(path) for path in files} == files
    assert (box.root / ENV).exists() == (ENV in files)
