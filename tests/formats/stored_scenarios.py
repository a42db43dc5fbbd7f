"""Makes the product write each stored format. Each scenario returns the files as a sample.

The samples of the same names in samples/stored are what a released version wrote in them.
"""

import asyncio
import contextlib
import os
from unittest import mock

from tests.codex.test_login import browse
from tests.formats.stored_samples import capture_files
from tests.support import mcp_stdio
from tests.support.daemon import OFFLINE_CONFIG, PATIENCE, FakeCodex
from tests.support.in_process import succeeds
from tests.support.live import edit, started_cli
from tests.support.mcp_http import HttpFixture

# In seconds since 1970, and in this order.
CONFIG_CREATED_AT, DAEMON_STARTED_AT, CONFIG_EDITED_AT = 1_700_000_000, 1_700_000_100, 1_700_000_200

SERVERS = """\
[mcp_servers.a]
command = "true"
args = ["one"]
env = { MODE = "ro" }
disabled_tools = ["erase"]

[mcp_servers.b]
url = "http://127.0.0.1:9/mcp"
"""
DROPPED_ENTRY = '[mcp_servers.c]\ncommand = "true"\n'
# The history starts from this. It needs two fixes: its encoding, and the type of `enabled`.
UTF16_CONFIG = f'[mcp_servers.a]\ncommand = "true"\nenabled = "false"\n{DROPPED_ENTRY}'.encode(
    "utf-16"
)
LEFTOVER_MARKER_CONFIG = SERVERS.replace(
    'MODE = "ro"', 'CODEX_MCP_LS_RESTART = "UNUSED_RESTART_MARK"'
)


@contextlib.contextmanager
def override_change_times(times_ns):
    """Make `os.stat` report the ctime `times_ns[path]`, which no system call can set."""
    real_stat, times_ns = os.stat, {str(path): value for path, value in times_ns.items()}

    def stat(path, **options):
        result = real_stat(path, **options)
        if str(path) not in times_ns:
            return result
        fields, named_fields = result.__reduce__()[1]
        return os.stat_result(fields, named_fields | {"st_ctime_ns": times_ns[str(path)]})

    with mock.patch("os.stat", stat):
        yield


@contextlib.contextmanager
def start_fake_daemon(box, on_reload=lambda: None):
    """Its start time and thread id are fixed, since the key of the live records depends on both."""

    def list_servers(params):
        names = [params["serverName"]] if params.get("serverName") else ["a", "b"]
        return {"data": [{"name": x, "runtimeStatus": "connected", "tools": {}} for x in names]}

    def reload_servers(_):
        on_reload()
        return {}

    handlers = {"mcpServerStatus/list": list_servers, "config/mcpServer/reload": reload_servers}
    with (
        FakeCodex(box, handlers=handlers) as daemon,
        override_change_times({daemon.socket: DAEMON_STARTED_AT * 10**9}),
    ):
        yield


def write_history(box):
    """Record a change with each optional field and each kind of file."""
    # The history stores the UTF-16 file in base64, where no placeholder could replace a path.
    box.write(box.system / "config.toml", box.trust)
    box.config.write_bytes(UTF16_CONFIG)
    succeeds(box, "check", "--fix")
    succeeds(box, "add", "shared", "--scope", "project", "--", "true")
    succeeds(box, "sets", "save", "team", "shared", "--scope", "project")
    succeeds(box, "sets", "save", "mine", "a", "shared")
    succeeds(box, "rename", "a", "b", "--yes")
    succeeds(box, "edit", "b", "env.API_TOKEN=hunter2hunter2")
    succeeds(box, "secrets", "move", "b", "--yes")
    succeeds(box, "-p", "work", "enable", "b", "--scope", "profile")
    edit(box, DROPPED_ENTRY, "")
    succeeds(box, "status")
    succeeds(box, "undo", "--yes")
    return capture_files(box)


def write_change_times(box):
    for seconds, text in (
        (CONFIG_CREATED_AT, SERVERS.replace("one", "")),
        (CONFIG_EDITED_AT, SERVERS),
    ):
        with override_change_times({box.write(box.config, text): seconds * 10**9}):
            succeeds(box, "status")
    return capture_files(box)


def write_live_records(box):
    box.write(box.config, SERVERS + "enabled = false\n")
    with start_fake_daemon(box):
        succeeds(box, "enable", "b")
    return capture_files(box)


def write_last_probes(box):
    main = f"import runpy; runpy.run_path({mcp_stdio.__file__!r})['main']('notes', 'mcp.log')"
    box.program(box.bin / "notes-server", main)
    entries = 'broken = { command = "false", args = ["x"] }\nnotes.command = "notes-server"\n'
    box.write(box.config, f"[mcp_servers]\n{entries}notes.startup_timeout_sec = 120\n")
    assert box.cli("probe").returncode == 1
    return capture_files(box)


def write_logins(box):
    box.install_codex()
    with HttpFixture(auth="oauth") as server:
        box.write(box.config, OFFLINE_CONFIG + server.entry("docs"))
        with started_cli(box, "login", "docs", "--no-browser") as process:
            for line in process.stdout:
                if line.startswith("http"):
                    asyncio.run(browse(line.strip()))
            assert process.wait(PATIENCE) == 0, process.stderr.read()
    return capture_files(box)


def _capture_during_restart(box, config, name):
    """Return the files as a power cut would leave them at the first reload."""
    box.write(box.config, config)
    captures = []
    with start_fake_daemon(box, on_reload=lambda: captures.append(capture_files(box))):
        succeeds(box, "restart", name)
    return captures[0]


def write_stdio_restart(box):
    return _capture_during_restart(box, SERVERS, "a")


def write_http_restart(box):
    return _capture_during_restart(box, SERVERS, "b")


def write_repeated_restart(box):
    return _capture_during_restart(box, LEFTOVER_MARKER_CONFIG, "a")


def write_override_marker(box):
    box.write(box.config, box.trust)
    box.write(box.project_config, '[mcp_servers.a]\ncommand = "true"\n')
    process = box.cli("disable", "a", "--scope", "user")
    assert process.returncode == 0, process.stderr
    return capture_files(box)


SCENARIOS = {
    "history": write_history,
    "change-times": write_change_times,
    "live-records": write_live_records,
    "last-probes": write_last_probes,
    "logins": write_logins,
    "stdio-restart": write_stdio_restart,
    "http-restart": write_http_restart,
    "repeated-restart": write_repeated_restart,
    "override-marker": write_override_marker,
}
