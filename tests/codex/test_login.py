import socket
import urllib.request
from urllib.parse import parse_qs, urlsplit

import anyio
import pytest

from codex_mcp_ls.codex.app_server.connect import attach
from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.codex.app_server.servers import ask
from codex_mcp_ls.codex.login import login, logout
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.probe.judge import Judge
from codex_mcp_ls.probe.run import probe
from tests.probe.entries import target
from tests.support.daemon import OFFLINE_CONFIG, FakeCodex
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.sandbox import CODEX
from tests.wording import phrases


@pytest.fixture
def protected():
    with HttpFixture(auth="oauth") as server:
        yield server


async def browse(url):
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    await anyio.to_thread.run_sync(lambda: browser.open(url).close())


def callback_of(url):
    return parse_qs(urlsplit(url).query)["redirect_uri"][0]


async def test_through_the_running_codex(box, running, endpoint, protected):
    async def decline(url):
        state = parse_qs(urlsplit(url).query)["state"][0]
        with pytest.raises(OSError):
            await browse(f"{callback_of(url)}?error=access_denied&state={state}")

    with running(protected.entry("docs")) as user:
        thread = user.start_thread()
        async with attach(endpoint) as codex:
            assert (await ask(codex, thread, "docs", ())).runtime_status == "authenticationRequired"
            with pytest.raises(CodexError, match="access_denied"):
                await login(box.context(), None, codex, thread, "docs", [], decline)
            await login(box.context(), None, codex, thread, "docs", ["read", "write"], browse)
            assert protected.logins[0]["scope"] == "read write"
            assert (await ask(codex, thread, "docs", ())).auth_status == "oAuth"


@pytest.mark.parametrize("layer", ["user", "project", "profile", "flags"])
async def test_with_no_codex_running(box, protected, log, layer):
    entry = protected.entry("docs", 'http_headers = { X-Team = "blue" }')
    files = {"project": box.project_config, "profile": box.home / "work.config.toml"}
    flags = [f'mcp_servers.docs={{url="{protected.url}",http_headers={{X-Team="blue"}}}}']
    context = box.context(profile="work", overrides=flags if layer == "flags" else [])
    with HttpFixture() as other:
        others = OFFLINE_CONFIG + box.trust + other.entry("other") + stdio_entry("local", log)
        box.write(box.config, others + (entry if layer == "user" else ""))
        if layer in files:
            box.write(files[layer], entry)

        await login(context, CODEX, None, None, "docs", ["read"], browse)
        assert protected.logins[0]["scope"] == "read"
        protected.headers.clear()
        docs = target(box, Resolver(context).resolve().servers["docs"].settings, "docs")
        report = await probe(docs, judge=Judge(CODEX))
        assert (report.auth_status, len(report.inventory.tools)) == ("oAuth", 2)
        assert {h.get("x-team") for h in protected.headers if "authorization" in h} == {"blue"}
        assert await logout(context, CODEX, "docs")
        assert (await probe(docs, judge=Judge(CODEX))).auth_status == "notLoggedIn"
        assert not await logout(context, CODEX, "docs")
    assert (other.seen, spawned(log)) == ([], [])


async def test_failures_give_their_cause(box, log):
    box.write(box.config, OFFLINE_CONFIG + stdio_entry("local", log))
    for binary, name, cause in [
        (CODEX, "absent", "^No MCP server named 'absent'"),
        (CODEX, "local", "only supported for streamable HTTP"),
        (None, "local", phrases.CODEX_NOT_INSTALLED),
    ]:
        with pytest.raises(CodexError, match=cause):
            await login(box.context(), binary, None, None, name, [], browse)


async def test_cancelling_ends_the_codex_that_waits(box, protected):
    async def give_up(url):
        ports.append(urlsplit(callback_of(url)).port)
        scope.cancel()

    ports = []
    box.write(box.config, OFFLINE_CONFIG + protected.entry("docs"))
    with anyio.CancelScope() as scope:
        await login(box.context(), CODEX, None, None, "docs", [], give_up)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", ports[0]))


@pytest.mark.parametrize(
    ("url", "cause", "opens"),
    [
        ("vscode://run", phrases.LOGIN_URL_NOT_HTTP, False),
        ("https://login.invalid/", r"\b1\b", True),
    ],
)
async def test_only_a_web_page_is_opened(box, endpoint, monkeypatch, url, cause, opens):
    async def note(url):
        opened.append(url)

    opened = []
    monkeypatch.setattr("codex_mcp_ls.codex.login.LOGIN_SECONDS", 1)
    with FakeCodex(box, handlers={"mcpServer/oauth/login": lambda _: {"authorizationUrl": url}}):
        async with attach(endpoint) as codex:
            with pytest.raises(CodexError, match=cause):
                await login(box.context(), None, codex, None, "docs", [], note)
    assert opened == [url] * opens
