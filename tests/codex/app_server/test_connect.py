import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler

import anyio
import pytest

from codex_mcp_ls.codex.app_server import connect
from codex_mcp_ls.codex.app_server.connect import Endpoint, NotRunning, attach
from codex_mcp_ls.codex.app_server.rpc import LOST, CodexError
from tests.support.daemon import OFFLINE_CONFIG, FakeCodex
from tests.support.mcp_http import HttpFixture, LoopbackServer
from tests.support.private_codex import spawn
from tests.support.sandbox import CODEX, codex_version


async def refusal(endpoint):
    with pytest.raises(CodexError) as caught:
        async with attach(endpoint):
            pass
    return caught.value


async def test_attaches_to_the_daemon(box, running, endpoint):
    with running():
        async with attach(endpoint) as codex:
            assert codex.version_text.startswith(".".join(map(str, codex_version())))
            with pytest.raises(CodexError) as caught:
                await codex.call("no/such/method")
            assert caught.value.code == -32600


async def test_a_missing_or_stale_socket_is_not_running(running, endpoint):
    assert isinstance(await refusal(endpoint), NotRunning)
    with running() as user:
        user.kill()
        assert user.socket.exists()
        assert isinstance(await refusal(endpoint), NotRunning)


def test_websockets_is_not_imported_while_nothing_listens(box):
    script = """
import anyio, sys
from codex_mcp_ls.codex import login
from codex_mcp_ls.codex.app_server import connect, guest, remote_config, servers
async def main():
    with anyio.move_on_after(0.05):
        await guest.Guest(connect.Endpoint("."), print, print, print).run()
anyio.run(main)
print("websockets" in sys.modules)
"""
    assert box.run(sys.executable, "-c", script).stdout == "False\n"


async def test_a_new_daemon_is_left_to_its_own_client_first(box, endpoint, monkeypatch):
    monkeypatch.setattr(connect, "SETTLE_SECONDS", 3600)
    with FakeCodex(box) as fake:
        os.utime(fake.socket, (time.time(),) * 2)
        with anyio.move_on_after(0.3):
            await refusal(endpoint)
        assert fake.received == []


async def test_token(box, running, monkeypatch):
    with running(token="open-sesame") as user, HttpFixture() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        async with attach(Endpoint(str(box.home), user.url, "open-sesame")) as codex:
            assert codex.version_text.startswith(".".join(map(str, codex_version())))
        assert "401" in str(await refusal(Endpoint(str(box.home), user.url, "wrong")))
        assert "sesame" not in str(await refusal(Endpoint("", user.url, "open\nsesame")))
        assert proxy.seen == []


@pytest.mark.parametrize("host", ["codex.invalid", "127.0.0.1.invalid", "localhost@codex.invalid"])
def test_no_token_in_clear_beyond_loopback(host):
    with pytest.raises(CodexError, match="wss://"):
        connect._check_url(f"ws://{host}:1", "token")
    assert connect._check_url(f"wss://{host}:1", "token") is False


async def test_a_redirect_is_not_followed():
    class Redirect(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", target.origin.replace("http", "ws"))
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HttpFixture() as target, LoopbackServer(Redirect) as first:
        error = await refusal(Endpoint("", first.origin.replace("http", "ws"), "token"))
    assert "302" in str(error)
    assert target.seen == []


@pytest.mark.parametrize("url", ["http://127.0.0.1", "ws://", "ws://[", "ws://127.0.0.1:port"])
async def test_a_bad_address(url):
    assert not isinstance(await refusal(Endpoint("", url)), NotRunning)


async def test_junk_is_skipped_and_requests_are_not_answered(box, endpoint):
    with FakeCodex(box) as fake:
        async with attach(endpoint) as codex:
            with codex.notifications() as inbox:
                for junk in ("{", "[]", "null", b"\xff", '{"id":[]}', '{"id":99}', "[" * 100_000):
                    fake.send(junk)
                fake.send({"id": 2, "method": "approve", "params": {"n": 0}})
                fake.send({"method": "news", "params": {"n": 1}})
                with anyio.fail_after(30):
                    assert await inbox.receive() == ("news", {"n": 1})
            assert await codex.call("config/mcpServer/reload") == {}
    assert all("method" in message for message in fake.received)
    assert fake.calls("initialize")[0]["clientInfo"]["name"] == "codex-mcp-ls"


async def test_a_stuck_call_delays_no_other_and_ends_with_the_connection(
    box, endpoint, monkeypatch
):
    async def stuck():
        with pytest.raises(CodexError, match=LOST):
            await codex.call("stuck", timeout=None)

    monkeypatch.setattr(connect, "MAX_FRAME_BYTES", 1000)
    release = threading.Event()
    with FakeCodex(box, handlers={"stuck": lambda _: release.wait()}) as fake:
        async with attach(endpoint) as codex, anyio.create_task_group() as tasks:
            tasks.start_soon(stuck)
            with pytest.raises(CodexError, match=r"\b0\.05\b"):
                await codex.call("stuck", timeout=0.05)
            assert await codex.call("config/mcpServer/reload") == {}
            fake.send("x" * 2000)
    release.set()


@pytest.mark.parametrize(
    ("agent", "version"),
    [
        ("codex-tui/0.177.4 (Debian 12.0.0; x86_64) tmux/3.3.1 (x; 1.2.3)", "0.177.4"),
        ("My Editor/9.9.9/0.173.0-alpha.2 (Linux)", "0.173.0-alpha.2"),
        ("codex-tui/0.0.0 (Linux)", "0.0.0"),
        ("something else", "unknown"),
    ],
)
async def test_version(box, endpoint, agent, version):
    with FakeCodex(box, handlers={"initialize": lambda _: {"userAgent": agent}}):
        async with attach(endpoint) as codex:
            assert codex.version_text == version


async def test_spawn_is_private_and_takes_overrides(box, endpoint):
    box.write(box.config, OFFLINE_CONFIG)
    async with spawn(CODEX, box.context(overrides=["model=mine"])) as codex:
        assert (await codex.call("config/read", {}))["config"]["model"] == "mine"
        assert isinstance(await refusal(endpoint), NotRunning)


@pytest.mark.parametrize("name", ["absent", "quits"])
async def test_spawning_something_else(box, name):
    box.install("quits")
    with pytest.raises(CodexError):
        async with spawn(str(box.bin / name), box.context()):
            pass
