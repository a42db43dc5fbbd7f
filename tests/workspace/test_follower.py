"""Finding Codex and its thread, losing them, and showing only what they reported."""

import asyncio
import os

import psutil

from codex_mcp_ls.rows.board import NOT_JOINED
from codex_mcp_ls.rows.facts import Facts
from tests.support import mcp_stdio
from tests.support.codex_log import failed, started, write_log
from tests.support.daemon import FakeCodex, eventually
from tests.support.labels import get_label, get_label_and_detail
from tests.support.live import alive, cli, diagnostic, follows
from tests.support.lsp import editing
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.wording import phrases

LIST = "mcpServerStatus/list"
ENTRIES = '[mcp_servers.a]\ncommand = "sh"\n[mcp_servers.b]\ncommand = "sh"\n'


async def test_codex_starts_later_dies_and_comes_back(box, running, log):
    user = running(stdio_entry("a", log) + stdio_entry("b", log), fresh=True)
    async with editing(box) as editor:
        assert NOT_JOINED in (await editor.ask("status"))["message"]
        assert (await editor.ask("refresh"))["reason"] == "notRunning"
        with user:
            thread = user.start_thread()
            await eventually(lambda: user.announcements("b"))
            # We are still waiting for the socket to settle, and the switch must not get lost.
            await editor.toggle("b", False)
            await editor.until_row("a", state="connected")
            await editor.until_row("b", state="disabled", runtimeStatus="disabled")
            assert user.offered(thread) == {"a"}

            user.kill()
            await editor.until_row("a", state="enabled", runtimeStatus=None)
            assert (await editor.ask("status"))["session"] is None
            assert (await editor.toggle("b", True))["server"]["state"] == "enabled"

            user.fresh = False
            user.start()
            await editor.until_status(lambda status: phrases.NO_THREAD in status["message"])
            await follows(editor, user.start_thread())
            await editor.until_row("b", state="connected")


async def test_a_hung_codex_holds_nothing_up(box, running, log):
    with running(stdio_entry("a", log) + stdio_entry("b", log)) as user:
        thread = user.start_thread()
        async with editing(box) as editor:
            await editor.until_row("a", state="connected")
            psutil.Process(user.process.pid).suspend()
            assert (await editor.toggle("a", False))["server"]["state"] == "disconnecting"
            disable, refresh = await asyncio.gather(cli(box, "disable", "b"), cli(box, "refresh"))
            assert (disable.returncode, refresh.returncode) == (0, 1)
            assert phrases.CODEX_TIMEOUT in disable.stdout
            assert phrases.CODEX_TIMEOUT in refresh.stderr

            psutil.Process(user.process.pid).resume()
            for name in "ab":
                await editor.until_row(name, state="disabled", runtimeStatus="disabled")
            assert user.offered(thread) == set()


async def test_threads_are_picked_and_an_approval_is_left_alone(box, running, log):
    with running(stdio_entry("a", log)) as user:
        first, second = user.start_thread(), user.start_thread()
        async with editing(box) as editor:
            await follows(editor, second)
            choices = (await editor.ask("threads"))["data"]
            assert [c["params"]["threadId"] for c in choices] == [second, first, None]
            # Only the label of the followed thread has a suffix.
            assert second[-6:] in choices[0]["label"][:-1]
            assert choices[1]["label"].endswith(first[-6:])
            await editor.ask("followThread", **choices[1]["params"])
            await follows(editor, first)
            await editor.until_row("a", state="connected")
            assert (await editor.ask("followThread", threadId="none"))["outcome"] == "refused"

            pinned = await editor.until_status(
                lambda status: status["data"][0]["state"] == "connected", threadId=second
            )
            assert pinned["session"]["threadId"] == second
            for params in ({"threadId": "none"}, {"cwd": str(box.bin)}):
                status = await editor.ask("status", **params)
                assert (status["session"], status["data"][0]["runtimeStatus"]) == (None, None)
            await editor.ask("followThread", threadId=None)
            await follows(editor, second)

            user.turn_with_approval(second)
            await follows(editor, second, turnActive=True)
            await editor.toggle("a", False, force=True)
            await editor.until_row("a", runtimeStatus="disabled")
        assert user.awaits_approval(second)
        assert set(user.call("thread/loaded/list", {})["data"]) == {first, second}


async def test_live_reports_replace_our_guesses(box, running, log):
    serving = f"import runpy; runpy.run_path({mcp_stdio.__file__!r})['main']('found', {str(log)!r})"
    box.program("codex-only/tool", serving)
    with HttpFixture() as http, HttpFixture(auth="deny") as denying:
        entries = '[mcp_servers.found]\ncommand = "tool"\n' + denying.entry("denied")
        entries += http.entry("web", 'bearer_token_env_var = "ONLY_CODEX_HAS_IT"')
        user, ours = running(entries), box.env
        async with editing(box) as editor:
            await editor.open(box.config)
            assert editor.codes(box.config) == ["command-not-found", "unset-variable"]
            path = os.pathsep.join([str(box.root / "codex-only"), ours["PATH"]])
            box.env = ours | {"PATH": path, "ONLY_CODEX_HAS_IT": "token"}
            with user:
                thread = user.start_thread()
                await eventually(lambda: editor.codes(box.config) == ["server-failed"])
                message = (await diagnostic(editor, box.config, "server-failed"))["message"]
                assert "HTTP 401" in message and "rmcp" not in message and len(message) < 200

                box.write(box.config, box.read(box.config) + stdio_entry("db", log, "crash"))
                await editor.type(box.config, box.read(box.config) + "required = true\n")
                editor.save(box.config)
                await editor.ask("refresh")
                await diagnostic(editor, box.config, "required-server-failed")

                # Codex announces no death, so only the end of a turn brings it to light.
                await editor.until_row("web", state="connected")
                psutil.Process(alive(log, "found")[0]).kill()
                await eventually(lambda: not alive(log, "found"))
                http.seen.clear()
                user.turn(thread)
                row = await editor.until_row("found", state="failed")
                _, default_detail = get_label_and_detail(box, "failed")
                assert (row["detail"], http.seen) == (default_detail, [])


async def test_without_live_states_codex_is_asked_only_on_request(box, running, log):
    with running(stdio_entry("a", log, extra="enabled = false") + stdio_entry("b", log)) as user:
        thread = user.start_thread()
        async with editing(box, {"liveStates": False}) as editor:
            await follows(editor, thread)
            await editor.toggle("a", True)
            await editor.until_row("a", state="enabled", runtimeStatus=None)
            await eventually(lambda: spawned(log, "a"))
            assert "connected" not in editor.states("a") + editor.states("b")
            await editor.ask("refresh")
            await editor.until_row("a", state="connected")


async def test_status_only_is_polled_while_a_server_starts(box):
    states = {"a": "starting", "b": "connected"}

    def status(params):
        tools = {"tools": {"echo": {"name": "echo"}}} if params["detail"] != "statusOnly" else {}
        return {"data": [{"name": n, "runtimeStatus": s} | tools for n, s in states.items()]}

    box.write(box.config, ENTRIES + 'enabled_tools = ["echo"]\n')
    with FakeCodex(box, handlers={LIST: status}) as fake:
        async with editing(box) as editor:
            await editor.open(box.config)
            await editor.until_row("a", state="connecting", runtimeStatus="starting")
            for junk in ("not JSON", b"\xff", "[]", {"id": 999}, {"method": "thread/closed"}):
                fake.send(junk)
            fake.send({"id": 1, "method": "item/commandExecution/requestApproval", "params": {}})
            await eventually(lambda: len(fake.calls(LIST)) > 1)
            states["a"] = "connected"
            await editor.until_row("a", state="connected")
            count = len(fake.calls(LIST))
            await asyncio.sleep(1.5)
            assert fake.calls(LIST) == [{"threadId": "thread-1", "detail": "statusOnly"}] * count
            # A report without tools does not say that there are none.
            assert editor.codes(box.config) == []
            assert (await editor.row("b", detail="toolsAndAuthOnly"))["tools"][0]["name"] == "echo"
    assert fake.calls("initialize")[0]["clientInfo"]["name"] == "codex-mcp-ls"
    methods = {message.get("method") for message in fake.received}
    assert methods == {"initialize", "initialized", "thread/loaded/list", "thread/read", LIST}


async def test_an_unsupported_codex_is_named_and_saving_still_works(box):
    box.write(box.config, ENTRIES + "enabled = false\n")
    box.program("bin/codex", "print('codex-cli 0.169.0')")
    with FakeCodex(box, "0.169.0") as fake:
        async with editing(box) as editor:
            status = await editor.until_status(lambda status: "0.169.0" in status["message"])
            assert "0.173" in status["message"] and status["session"] is None
            assert (await editor.toggle("a", False))["outcome"] == "saved"
            troubles = (await editor.ask("doctor"))["troubles"]
            codes = [trouble["code"] for trouble in troubles if trouble["server"] is None]
            assert codes == ["codex-unsupported"]
            assert (await editor.ask("refresh"))["reason"] == "codexError"
        done = await cli(box, "enable", "b")
        assert (done.returncode, done.stdout.count("0.169.0")) == (0, 1)
        assert "0.169.0" in (await cli(box, "restart", "b")).stderr
    assert [box.codex_server(name)["enabled"] for name in "ab"] == [False, True]
    assert {message["method"] for message in fake.received} == {"initialize", "initialized"}


async def test_with_no_codex_to_join_the_rows_show_the_failures_in_its_log(box):
    box.write(box.config, ENTRIES)
    await cli(box, "status")
    write_log(box, failed("a", "it broke"), failed("b", "so did this"), started("b"))
    box.write(box.config, 'model = "other"\n' + ENTRIES)
    shown = (await cli(box, "status", "--live")).stdout
    label = get_label(box, "enabled", Facts(logged_at=0))
    assert shown.count(label) == 1 and "it broke" in shown
    assert shown.rstrip().endswith(NOT_JOINED)
    async with editing(box) as editor:
        await editor.until_row("a", label=label)
    box.write(box.config, ENTRIES.replace('"sh"', '"bash"'))
    shown = (await cli(box, "status", "--live")).stdout
    assert label not in shown and "it broke" not in shown
