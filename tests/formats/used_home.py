"""A Codex home that the real Codex has used: with its log, its history and a running thread."""

import contextlib
import json
import sqlite3
import tomllib
from dataclasses import dataclass

from tests.support.daemon import RunningCodex, wait_until
from tests.support.histories import SEARCHING_MODEL
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.provider import call
from tests.support.registry import MockRegistry
from tests.support.sandbox import Sandbox

SECRET = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
# The line that tests/support/mcp_stdio.py prints before it exits with code 3.
CRASH_STDERR = "FIXTURE-STDERR: missing setting"
_STARTUP_TIMEOUT = "startup_timeout_sec = 120\n"


@dataclass
class UsedHome:
    """The config has five servers, and the thread has called `notes.echo` once.

    `notes` and `spare` start, `broken` crashes, `docs` needs a login, and `inactive` is disabled
    and has an unknown key.
    """

    box: Sandbox
    codex: RunningCodex
    thread_id: str
    oauth_server: HttpFixture
    registry: MockRegistry

    def read_servers(self):
        return tomllib.loads(self.box.read(self.box.config))["mcp_servers"]

    def read_sets(self):
        return tomllib.loads(self.box.read(self.box.home / "mcp-sets.toml"))["sets"]

    def get_spawn_count(self, name):
        return len(spawned(self.box.root / "mcp.log", name))

    def create_untrusted_project(self, name):
        self.box.write(f"{name}/.git/HEAD", "ref: refs/heads/main\n")
        self.box.write(f"{name}/.codex/config.toml", '[mcp_servers.local]\ncommand = "true"\n')
        return self.box.root / name

    def is_trusted(self, directory):
        projects = tomllib.loads(self.box.read(self.box.config))["projects"]
        return projects.get(str(directory)) == {"trust_level": "trusted"}

    def create_import_file(self, name):
        servers = {name: {"command": "true", "disabled": True}}
        return self.box.write(self.box.project / ".mcp.json", json.dumps({"mcpServers": servers}))

    def replace_placeholders(self, value):
        """Replace the strings that differ between runs and machines in the JSON `value`."""
        text = json.dumps(value)
        command = self.read_servers()["notes"]
        for actual, placeholder in (
            (self.box.root, "{root}"),
            (command["command"], "{python}"),
            (command["args"][1], "{mcp_stdio}"),
            ((self.box.bin / "codex").resolve(), "{codex}"),
            (self.codex.socket.resolve(), "{socket}"),
            (self.thread_id, "{thread}"),
            (self.oauth_server.origin, "{oauth_server}"),
            (self.registry.url, "{registry}"),
        ):
            text = text.replace(str(actual), placeholder)
        return json.loads(text)


@contextlib.contextmanager
def start_used_home(box):
    box.install_codex()
    log, codex = box.root / "mcp.log", RunningCodex(box)
    with HttpFixture(auth="oauth") as oauth_server, MockRegistry() as registry:
        entries = (
            stdio_entry("notes", log, extra=_STARTUP_TIMEOUT),
            stdio_entry("spare", log, extra=_STARTUP_TIMEOUT),
            stdio_entry("broken", log, "crash", _STARTUP_TIMEOUT),
            oauth_server.entry("docs", _STARTUP_TIMEOUT),
            stdio_entry("inactive", log, extra="enabled = false\ncolour = 1\n"),
        )
        box.write(box.config, codex.base_config + "".join(entries))
        with codex:
            thread_id = codex.start_thread(model=SEARCHING_MODEL, approvalPolicy="never")
            wait_until(lambda: codex.announcements("notes") and codex.announcements("spare"))
            codex.provider.queue(call("echo", {"text": "hello"}, "mcp__notes"))
            codex.turn(thread_id)
            wait_until(lambda: _has_logged_startups(box))
            yield UsedHome(box, codex, thread_id, oauth_server, registry)


def _has_logged_startups(box):
    """Codex flushes its log about every ten seconds."""
    uri = f"{(box.home / 'logs_2.sqlite').as_uri()}?mode=ro"
    query = "SELECT count(*) FROM logs WHERE feedback_log_body LIKE ?"
    with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=30)) as database:
        patterns = f"%{CRASH_STDERR}%", '%server_name="broken"%', "%=notes}%as client%"
        return all(database.execute(query, [pattern]).fetchone()[0] for pattern in patterns)
