import pytest

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.connect import attach
from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.codex.causes import NO_SUCH_FILE, start_failure
from tests.support.daemon import FakeCodex, Refusal
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import spawned, stdio_entry


async def test_asks_calls_and_reloads(box, running, endpoint, log):
    with running(stdio_entry("kept", log) + stdio_entry("a.b", log)) as user:
        thread = user.start_thread()
        async with attach(endpoint) as codex:
            assert await servers.status_only(codex, thread, ()) is None
            assert await servers.ask(codex, thread, "absent", ()) is None
            await servers.ask(codex, thread, "kept", ())
            report = await servers.ask(codex, thread, "a.b", ["from a.b"])
            assert (report.runtime_status, report.error) == ("connected", None)
            assert [(t.name, t.description, t.read_only) for t in report.inventory.tools] == [
                ("echo", "Echo <secret>", True),
                ("erase", "Erase <secret>", False),
            ]
            assert report.inventory.resources is None
            result = await servers.call_tool(codex, thread, "a.b", "echo", {"text": "hi"}, 30)
            assert result["content"] == [{"type": "text", "text": "a.b echo: hi"}]

            box.write(box.config, box.read(box.config) + "enabled = false\n")
            await servers.reload(codex)
            assert (await servers.ask(codex, thread, "a.b", ())).runtime_status == "disabled"
            user.turn(thread)
            assert user.tools_in_last_request() == {"mcp__kept__echo", "mcp__kept__erase"}
            assert len(spawned(log)) == 2

            assert (await servers.ask(codex, thread, "kept", (), True)).inventory.resources == ()
            box.write(box.config, "[broken")
            with pytest.raises(CodexError):
                await servers.reload(codex)


async def test_errors_are_cut_to_their_cause(running, endpoint, log):
    with HttpFixture() as gone:
        pass
    handshake = "handshaking with MCP server failed: "
    expected = {
        "crash": handshake + "connection closed: initialize response",
        "denied": handshake + "HTTP 401",
        "gone": f"{handshake}HTTP request failed: "
        f"error sending request for url ({gone.url}?k=<secret>)",
        "missing": "No such file or directory",
    }
    with HttpFixture(auth="deny") as denying:
        entries = stdio_entry("crash", log, "crash") + denying.entry("denied")
        entries += f'[mcp_servers.gone]\nurl = "{gone.url}?k=very-secret"\n'
        with running(entries + '[mcp_servers.missing]\ncommand = "no-such-program"\n') as user:
            thread = user.start_thread()
            async with attach(endpoint) as codex:
                for name, error in expected.items():
                    report = await servers.ask(codex, thread, name, ["very-secret"])
                    assert (report.runtime_status, report.error) == ("failed", error)
    crash, denied, unreachable, missing = map(start_failure, expected.values())
    assert crash and "initialize response" not in crash
    assert "HTTP 401" in denied and f"{gone.url}?k=<secret>" in unreachable
    assert "error sending request" not in unreachable
    assert handshake not in crash + denied + unreachable
    assert missing == NO_SUCH_FILE


async def test_status_only_where_codex_has_it(box, endpoint):
    def status(params):
        if params["threadId"] != "thread-1":
            raise Refusal(-32600, f"thread not found: {params['threadId']}")
        name, cursor = ("b", None) if params.get("cursor") else ("a", "next")
        return {"data": [{"name": name, "runtimeStatus": "starting"}], "nextCursor": cursor}

    with FakeCodex(box, handlers={"mcpServerStatus/list": status}):
        async with attach(endpoint) as codex:
            reports = await servers.status_only(codex, "thread-1", ())
            assert [r.name for r in reports if r.runtime_status == "starting"] == ["a", "b"]
            with pytest.raises(CodexError, match="thread not found"):
                await servers.status_only(codex, "closed", ())


@pytest.mark.parametrize(
    "answer",
    [
        None,
        {"data": [7]},
        {"data": [{"name": "a", "tools": {"t": {}}}]},
        {"data": [], "nextCursor": "for ever"},
    ],
)
async def test_a_malformed_list(box, endpoint, answer):
    with FakeCodex(box, handlers={"mcpServerStatus/list": lambda _: answer}):
        async with attach(endpoint) as codex:
            with pytest.raises(CodexError):
                await servers.ask(codex, "thread-1", "a", ())
