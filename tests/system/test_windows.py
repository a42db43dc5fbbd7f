"""What only Windows can show: how commands are found and started, its variables, its sharing."""

import contextlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomlkit

from codex_mcp_ls.config.disk import read_file
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.edits.entries import plan_rename
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.system.folders import is_relative_path
from codex_mcp_ls.system.variables import BASIC_NAMES
from tests.probe.entries import (
    awkward,
    check_against_codex,
    codex_tools,
    logged,
    probe_all,
    running,
)
from tests.support import mcp_stdio
from tests.support.daemon import PATIENCE, eventually, wait_until
from tests.support.in_process import command, refused, succeeds
from tests.support.live import started_cli
from tests.support.mcp_http import HttpFixture
from tests.support.plans import checked, write
from tests.support.sandbox import CODEX
from tests.wording import phrases

pytestmark = pytest.mark.skipif(not WINDOWS, reason="it is about Windows; .ci/windows runs it")

RECORDER = """
import json, os, runpy, sys
with open(__file__ + ".json", "w") as file:
    given = {"args": sys.argv[2:], "env": dict(os.environ), "cwd": os.getcwd()}
    json.dump(given | {"who": sys.argv[1]}, file)
sys.argv = ["", "s", __file__ + ".log"]
runpy.run_path(%r, run_name="__main__")
"""
TYPES_INTO_IMPORT = """
import msvcrt, sys, win32console
from codex_mcp_ls.cli.main import run_words

sys.stdin = open("CONIN$", encoding="utf-8")
keys = [win32console.PyINPUT_RECORDType(win32console.KEY_EVENT) for _ in sys.argv[1]]
for key, character in zip(keys, sys.argv[1]):
    key.Char, key.KeyDown, key.RepeatCount = character, True, 1
    key.VirtualKeyCode = 13 if character == chr(13) else 0
handle = msvcrt.get_osfhandle(sys.stdin.fileno())
win32console.PyConsoleScreenBufferType(handle).WriteConsoleInput(keys)
sys.exit(run_words(["import", "-"]))
"""
KILLED_MIDWAY = """
import os
from codex_mcp_ls.config.context import make_context
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.interim import changed_for_now

user = Resolver(make_context()).resolve().files[make_context().user_file]
change = FileChange("user", user.path, user.real, user.data, b"", None, None)
with changed_for_now([change], os.environ["XDG_STATE_HOME"]):
    os._exit(9)
"""


def shim(box, path, who):
    """A batch file like npm's, in front of a server that notes how it was started."""
    script = box.write("recorder.py", RECORDER % mcp_stdio.__file__)
    box.write(path, f'@echo off\r\n"{sys.executable}" -IS "{script}" {who} %*\r\n')


async def started(box, **settings):
    """How the server is started, or None if it is not. A probe must do as the real Codex does."""
    record, seen = box.root / "recorder.py.json", []
    for start in (probe_all, codex_tools):
        record.unlink(missing_ok=True)
        await start(box, {"server": settings})
        seen.append(json.loads(record.read_text()) if record.exists() else None)
    ours, codexs = seen
    if ours and codexs:
        # Codex puts folders of its own first.
        assert codexs["env"]["PATH"].endswith(ours["env"]["PATH"])
        codexs["env"]["PATH"] = ours["env"]["PATH"]
    assert ours == codexs
    return ours


@pytest.mark.parametrize("path", ["{}", ";{};", '"{}"'])
async def test_a_project_cannot_replace_a_command_on_the_path(box, path):
    shim(box, box.bin / "dup.cmd", "users")
    shim(box, box.project / "dup.cmd", "projects")
    box.write(box.bin / "dup", "#!/bin/sh\n")  # npm puts this beside every shim.
    box.env["PATH"] = path.format(box.bin)
    assert (await started(box, command="dup"))["who"] == "users"


async def test_a_command_that_is_only_in_the_project_is_not_found(box):
    shim(box, box.project / "dup.cmd", "projects")
    box.env["PATH"] += ";"
    assert await started(box, command="dup") is None
    assert await started(box, command="dup.cmd") is None
    assert (await started(box, command="./dup"))["who"] == "projects"


@pytest.mark.parametrize(
    ("settings", "who"),
    [
        ({"command": "both"}, "bat"),
        ({"command": "BOTH.CMD"}, "cmd"),
        ({"command": "v1.2"}, "dotted"),
        ({"command": "both", "env": {"PATHEXT": ".CMD"}}, "bat"),
        ({"command": "tools\\local"}, "local"),
        ({"command": ".\\local.cmd", "cwd": "tools"}, "local"),
        ({"command": "local", "cwd": "tools"}, None),
        ({"command": "local", "env": {"PATH": "tools"}}, "local"),
        ({"command": '"both"'}, None),
    ],
)
async def test_a_command_is_found_as_codex_finds_it(box, settings, who):
    files = {"bin/both.cmd": "cmd", "bin/both.bat": "bat", "bin/v1.2.cmd": "dotted"}
    for path, name in (files | {"project/tools/local.cmd": "local"}).items():
        shim(box, path, name)
    assert (await started(box, **settings) or {}).get("who") == who


async def test_a_batch_file_gets_its_arguments_whole(box):
    shim(box, box.root / "my tools & more/npx.cmd", "users")
    box.env["PATH"] = str(box.root / "my tools & more")
    words = ["https://h/mcp?a=1&b=2", "a|b", "x>out", "two words", "", "(a)", "C:\\a b\\", "a,b;c"]
    assert (await started(box, command="npx", args=words))["args"] == words
    assert not (box.project / "out").exists()


@pytest.mark.parametrize("words", [["100%", "%PATH%", "a%20b"], ['{"a": "b & c"}', '\\"', "^!é笔"]])
async def test_a_batch_file_gets_percent_signs_and_quotes_as_from_codex(box, words):
    """Wine's cmd.exe reads these otherwise than Windows' does, so only the likeness is checked."""
    shim(box, box.bin / "npx.cmd", "users")
    assert await started(box, command="npx", args=words)


async def test_a_line_break_is_not_given_to_a_batch_file(box):
    shim(box, box.bin / "npx.cmd", "users")
    entry = {"command": "npx", "args": ["a\necho b"]}
    results = await check_against_codex(box, {"a": (entry, "not-executable")})
    assert results["a"].step == "launch" and phrases.BATCH_LINE_BREAK in results["a"].message


async def test_a_server_gets_windows_variables_whatever_their_case(box):
    shim(box, box.root / "other/tool.cmd", "users")
    box.env |= {name.lower(): str(box.root) for name in BASIC_NAMES if name not in box.env}
    box.env["comspec"] = os.environ["COMSPEC"]
    box.env |= {"MY_KEY": "k", "PRIVATE": "p", "PSMODULEPATH": "p", "OS": "p"}
    own = {"Path": str(box.root / "other")}
    env = (await started(box, command="tool", env=own, env_vars=["my_key"]))["env"]
    got = [env.get(name) for name in ("TMPDIR", "SHELL", "MY_KEY", "PRIVATE", "PATH")]
    assert got == [str(box.root), str(box.root), "k", None, own["Path"]]


def test_a_tokens_variable_is_found_whatever_its_case(box):
    with HttpFixture(auth="oauth") as server:
        server.tokens.add("t0ken")
        box.env["MY_TOKEN"] = "t0ken"
        entry = f'[mcp_servers.a]\nurl = "{server.url}"\nbearer_token_env_var = "my_token"\n'
        box.write(box.config, entry)
        assert "unset-variable" not in box.cli("check").stdout
        assert box.cli("probe", "a").returncode == 0


def test_a_save_waits_for_a_reader_and_stays_atomic(box):
    old = '[mcp_servers.a]\ncommand = "sh"\n'
    box.write(box.config, old)
    resolver = Resolver(box.context())
    snapshot = resolver.resolve()
    plan = checked(plan_rename(snapshot, snapshot.servers["a"], "b"), resolver, snapshot)
    with open(box.config) as reader, ThreadPoolExecutor() as pool:
        saving = pool.submit(write, plan)
        while not list(box.home.glob("*.tmp")):
            assert not saving.done()
        time.sleep(0.1)
        assert reader.read() == old
        reader.close()
        saving.result()
    assert box.read(box.config) == old.replace(".a]", ".b]")
    assert [path.name for path in box.home.iterdir()] == ["config.toml"]


def test_a_batch_file_for_codex_gets_its_arguments_from_launch(box):
    script = box.write("show.py", "import sys; print(sys.argv[-2:]); sys.exit(7)")
    box.write(box.bin / "codex.cmd", f'@"{sys.executable}" -IS "{script}" %*\r\n')
    box.write(box.config, '[mcp_servers.a]\ncommand = "sh"\n')
    box.write(box.home / "mcp-sets.toml", '[sets]\nweb = ["a"]\n')
    done = box.cli("launch", "web", "--", "exec", "this & that")
    assert (done.returncode, done.stdout.strip()) == (7, "['exec', 'this & that']"), done.stderr


async def test_a_server_and_its_child_end_when_we_are_killed(box, log):
    entry = awkward("child", "sleep=120", env={"LOG": str(log)}, startup_timeout_sec=120)
    box.write(box.config, tomlkit.dumps({"mcp_servers": {"a": entry}}))
    with started_cli(box, "probe", "a"):
        await eventually(lambda: len(logged(log, "pid")) == 2)
        assert len(running(logged(log, "pid"))) == 2
    await eventually(lambda: not running(logged(log, "pid")))


def test_a_change_for_now_is_put_back_when_we_are_killed(box):
    box.write(box.config, old := '[mcp_servers.a]\ncommand = "sh"\n')
    done = box.run(sys.executable, "-c", KILLED_MIDWAY)
    assert done.returncode == 9, done.stderr
    wait_until(lambda: read_file(str(box.config)) == old.encode())


def test_the_remaining_commands_run(box, log):
    box.install_codex()
    box.write(box.config, mcp_stdio.stdio_entry("a", log))
    for line in ("doctor", "usage", "logs a", "status --live", "refresh", "restart a", "logout a"):
        done = command(box, *line.split())
        assert done.returncode in (0, 1) and done.stdout + done.stderr, line
    assert "a echo: hi" in succeeds(box, "call", "a", "echo", '{"text": "hi"}')


def test_a_pipe_gets_utf_8(box):
    box.write(box.config, '[mcp_servers."笔记"]\ncommand = "sh"\n')
    assert "笔记" in box.cli("status").stdout


def test_the_demo_ends_in_lines_for_powershell(box):
    done = box.cli("demo")
    assert done.returncode == 0, done.stderr
    assert "  $env:CODEX_HOME = 'C:\\" in done.stdout
    assert done.stdout.endswith(f"  $env:CODEX_HOME = '{box.home}'\n")


def test_import_reads_what_is_typed_in_a_console(box):
    typed = "codex mcp add docs -- sh C:\\Zoë\r\x1a\r"
    done = subprocess.run(
        [sys.executable, "-c", TYPES_INTO_IMPORT, typed],
        env=box.env,
        cwd=box.project,
        capture_output=True,
        creationflags=subprocess.CREATE_NO_WINDOW,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    assert tomlkit.loads(box.read(box.config))["mcp_servers"]["docs"]["args"] == ["C:\\Zoë"]


@pytest.mark.parametrize("folder", ["~", "%USERPROFILE%"])
def test_a_path_that_the_shell_left_unexpanded_is_found(box, folder):
    box.write("user/other.json", '{"mcpServers": {"docs": {"command": "sh"}}}')
    box.write("user/other.toml", "[mcp_servers.a]\ncommand = 'sh'\n")
    succeeds(box, "import", f"{folder}\\other.json", cwd=folder)
    assert "[mcp_servers.docs]" in box.read(box.config)
    assert json.loads(succeeds(box, "check", "--json", f"{folder}\\other.toml"))["findings"] == []


def test_trust_for_a_verbatim_path_holds_in_codex(box):
    box.write(box.project_config, "[mcp_servers.docs]\ncommand = 'sh'\n")
    succeeds(box, "trust", "--yes", cwd=f"\\\\?\\{box.project}")
    assert "docs" in box.run(CODEX, "mcp", "list").stdout


def test_call_says_how_to_keep_the_quotes_of_its_json(box):
    assert r"""'{\"text\": \"hi\"}'""" in command(box, "call", "a", "echo", "{text: hi}").stderr


def test_a_file_that_another_program_holds_is_refused_with_that_cause(box):
    import win32file

    box.write(box.config, "[mcp_servers.a]\ncommand = 'sh'\n")
    reading = win32file.GENERIC_READ, win32file.FILE_SHARE_READ, None, win32file.OPEN_EXISTING
    with contextlib.closing(win32file.CreateFile(str(box.config), *reading, 0, None)):
        assert phrases.FILE_MAY_BE_OPEN in refused(box, "disable", "a", reason="writeFailed")


def test_a_path_without_a_drive_is_not_relative():
    paths = "/srv", "\\srv", "C:\\srv", "srv", ".\\srv"
    assert list(filter(is_relative_path, paths)) == ["srv", ".\\srv"]
