"""Restarting one server in the real Codex, with the files left as they were."""

import base64
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.interim import changed_for_now
from codex_mcp_ls.edits.state_folder import interim_folder
from codex_mcp_ls.rows.board import NEXT_CHAT
from codex_mcp_ls.system import WINDOWS
from tests.features.test_tools import PLUGIN, install_plugin
from tests.support import mcp_stdio
from tests.support.daemon import eventually, wait_until
from tests.support.in_process import succeeds
from tests.support.live import alive, cli, edit
from tests.support.lsp import editing
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values, extract_numbers
from tests.support.sandbox import quoted


def state_of(*files):
    return [(file.read_bytes(), file.stat().st_mtime_ns, file.stat().st_mode) for file in files]


@pytest.mark.parametrize("in_project", [False, True])
async def test_one_server_restarts_with_its_new_tools(box, running, log, in_project):
    script = box.write("server.py", box.read(mcp_stdio.__file__))
    entry = stdio_entry("a", log).replace(quoted(mcp_stdio.__file__), quoted(script))
    box.write(box.project_config, entry * in_project)
    with running(stdio_entry("kept", log) + entry * (not in_project)) as user:
        thread, before = user.start_thread(), state_of(box.config, box.project_config)
        async with editing(box) as editor:
            await editor.until_row("a", state="connected")
            actions = (await editor.ask("describe", name="a"))["actions"]
            assert "codexMcp/restart" in [action["method"] for action in actions]
            (old,) = alive(log, "a")
            edit(box, '_tool("erase"', '_tool("fresh"', script)
            if in_project:
                said = (await editor.ask("restart", name="a"))["message"]
            else:
                said = (await cli(box, "restart", "a")).stdout.strip()
            assert (extract_numbers(said), said.count("\n")) == ([2], 0)
            await eventually(lambda: len(pids := alive(log, "a")) == 1 and old not in pids)
            await editor.until_row("a", state="connected", needsApply=False)
            user.turn(thread)
            assert {"mcp__a__fresh", "mcp__kept__echo"} <= user.tools_in_last_request()
            assert len(spawned(log, "kept")) == 1
            assert state_of(box.config, box.project_config) == before
            assert (await editor.ask("history"))["data"] == []


async def test_a_plugins_server_and_an_http_one_restart_too(box, running, log):
    with HttpFixture() as http:
        user = running(http.entry("web") + PLUGIN)
        install_plugin(box, user, log)
        with user:
            user.start_thread()
            await eventually(lambda: user.announcements("kit") and user.announcements("web"))
            before = state_of(box.config)
            async with editing(box) as editor:
                await editor.until_row("web", state="connected")
                for name in ("kit", "web"):
                    http.seen.clear()
                    assert extract_numbers((await editor.ask("restart", name=name))["message"]) == [
                        2
                    ]
                    assert ("initialize" in str(http.seen)) == (name == "web")
            assert (len(spawned(log, "kit")), state_of(box.config)) == (2, before)


async def test_refusals_and_a_server_that_stays_broken(box, running, log):
    user = running(
        stdio_entry("bad", log, "crash") + stdio_entry("off", log, "ok", "enabled=false")
    )
    async with editing(box) as editor:
        outcome = await editor.ask("restart", name="bad")
        assert (outcome["reason"], NEXT_CHAT in outcome["message"]) == ("notRunning", True)
        with user:
            thread = user.start_thread()
            await editor.until_row("bad", state="failed")
            assert (await editor.ask("restart", name="off"))["reason"] == "invalid"
            tries, written = len(spawned(log, "bad")), box.config.stat().st_ctime_ns
            outcome = await editor.ask("restart", name="bad")
            assert outcome["reason"] == "codexError" and contains_values(outcome["message"], "bad")
            assert len(spawned(log, "bad")) > tries
            assert box.config.stat().st_ctime_ns == written
            with user.held_turn(thread):
                assert "--force" in (await cli(box, "restart", "bad")).stderr


KILLED = """
import os, sys, time
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.interim import changed_for_now
path = sys.argv[1]
change = FileChange("user", path, path, b"a = 1\\r\\n", b"a = 2", None, None)
with changed_for_now([change], os.environ["XDG_STATE_HOME"]):
    time.sleep(60)
"""


def test_the_files_come_back_if_we_are_killed_halfway(box):
    before = state_of(box.write(box.config, "a = 1\r\n"))
    command = [sys.executable, "-c", KILLED, box.config]
    with subprocess.Popen(command, start_new_session=True) as process:
        wait_until(lambda: box.read(box.config) == "a = 2")
        process.kill() if WINDOWS else os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: state_of(box.config) == before)
    assert os.listdir(box.home) == ["config.toml"]


@pytest.mark.parametrize("leftover", ["", 'env.CODEX_MCP_LS_RESTART = "UNUSED_RESTART_MARK"'])
def test_the_server_is_on_in_every_version_of_the_file(box, running, log, monkeypatch, leftover):
    versions, reload = [], servers.reload

    async def noting(*arguments):
        versions.append(box.codex_server("a"))
        await reload(*arguments)

    monkeypatch.setattr(servers, "reload", noting)
    with running(stdio_entry("a", log, "slow:0.2", leftover)) as user:
        user.start_thread()
        wait_until(lambda: user.announcements("a"))
        (old,) = alive(log, "a")
        output = succeeds(box, "restart", "a")
        assert (extract_numbers(output), output.count("\n")) == ([2], 1)
        wait_until(lambda: len(pids := alive(log, "a")) == 1 and old not in pids)
    assert "cancelled" not in json.dumps(user.events)
    assert [version["enabled"] for version in versions] == [True, True]


ON, OFF = (f'[mcp_servers.a]\ncommand = "a"\nenabled = {word}\n' for word in ("true", "false"))


def test_the_next_run_puts_a_file_back_after_a_power_cut(box):
    path, folder = str(box.write(box.config, ON)), Path(interim_folder(box.context()))
    change = FileChange("user", path, path, ON.encode(), OFF.encode(), None, None)
    with changed_for_now([change], str(folder)):
        # A change that is still under way is left alone.
        assert "[ ] a" in succeeds(box, "status")
        (note,) = folder.glob("*.json")
        on_disk = note.read_bytes()
    assert (box.read(box.config), note.exists()) == (ON, False)
    for found, expected in ((OFF, ON), (f"{OFF}# Mine.\n",) * 2):
        note.write_bytes(on_disk)
        box.write(box.config, found)
        assert ("[x] a" in succeeds(box, "status")) == (expected == ON)
        assert (box.read(box.config), note.exists()) == (expected, False)


def test_a_note_of_the_first_format_opens(box):
    path = str(box.write(box.config, OFF))
    data, interim = (base64.b64encode(text.encode()).decode() for text in (ON, OFF))
    file = {"kind": "user", "path": path, "real": path, "data": data, "interim": interim}
    note = {"format": 1, "originals": [file | {"modified_ns": None}]}
    box.write(Path(interim_folder(box.context())) / "0.json", json.dumps(note))
    assert "[x] a" in succeeds(box, "status")


async def test_a_restart_may_be_the_first_request_of_an_editor(box, running, log):
    with running(stdio_entry("a", log)) as user:
        user.offered(user.start_thread())
        async with editing(box) as editor:
            outcome = await editor.ask("restart", name="a")
    assert (outcome["outcome"], extract_numbers(outcome["message"])) == ("done", [2])
