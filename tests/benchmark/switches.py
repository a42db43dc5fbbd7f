"""Listing and switching servers, beside Codex's own app server."""

import itertools
import os
import time

from tests.benchmark import inputs
from tests.benchmark.peers import AppServer
from tests.benchmark.timing import SETTLE, just, medians, ours
from tests.support.daemon import RunningCodex
from tests.support.mcp_stdio import stdio_entry
from tests.support.sandbox import Sandbox


def status_and_toggle(box, tools):
    # Codex gets a copy, so that neither sees the other's writes.
    twin = Sandbox(box.root / "twin")
    read = {"cwd": str(twin.project), "includeLayers": True}
    for size, count, text in inputs.configs(tools.inputs):
        for sandbox in (box, twin):
            sandbox.write(sandbox.config, text)
        with ours(box) as server, AppServer(twin, tools.codex) as codex:
            assert len(server.call("codexMcp/status")["data"]) == count
            name = f"server-{count // 2}"
            server.call("codexMcp/setEnabled", {"name": name, "enabled": True})
            time.sleep(SETTLE)
            statuses = just(server.call, "codexMcp/status"), just(codex.call, "config/read", read)
            mine, theirs = medians(*statuses)
            yield f"Status, {size}", mine, "config/read", theirs, 0.5

            toggles = _toggler(server, name), _codex_toggler(codex, read, name)
            mine, theirs, fsync = medians(*toggles, lambda: _fsync(box))
            work = f"Toggle less fsync ({fsync:.2f} ms), {size}"
            yield work, mine - fsync, "read + write", theirs, 1 if count == 20 else 0.5


def _toggler(server, name):
    values = itertools.cycle((False, True))

    def toggle():
        assert server.call("codexMcp/setEnabled", {"name": name, "enabled": next(values)})["files"]

    return just(toggle)


def _codex_toggler(codex, read, name):
    values = itertools.cycle((False, True))

    def toggle():
        layers = codex.call("config/read", read)["layers"]
        version = next(layer["version"] for layer in layers if layer["name"]["type"] == "user")
        write = {"keyPath": f"mcp_servers.{name}.enabled", "value": next(values)}
        options = {"mergeStrategy": "upsert", "expectedVersion": version}
        codex.call("config/value/write", write | options)

    return just(toggle)


def _fsync(box):
    """One fsync of a new file of the config's size. The write before it is not timed."""
    path = box.home / "bare"
    path.unlink(missing_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
    os.write(descriptor, box.config.read_bytes())
    return lambda: (os.fsync(descriptor), os.close(descriptor))


def slow_server(box, tools):
    figures = {}
    for mode in ("ok", "slow:6"):
        codex = RunningCodex(box)
        box.write(box.config, codex.base_config + stdio_entry("a", box.root / "log", mode))
        with codex, ours(box) as server:
            codex.start_thread()
            server.wait(lambda m: (m.get("params") or {}).get("session"))
            [figures[mode]] = medians(just(server.call, "codexMcp/status"))
            if mode == "ok":
                [confirmed] = medians(_live_toggle(server), runs=10)
            else:
                listing = just(codex.call, "mcpServerStatus/list", {"detail": "toolsAndAuthOnly"})
                [theirs] = medians(listing, runs=1)
    yield "Status, a server takes 6 s", figures["slow:6"], "mcpServerStatus/list", theirs, 0.001
    yield "The same, beside a fast server", figures["slow:6"], "ours", figures["ok"], 1.2
    yield "Toggle on, until Codex says connected", confirmed, None, None, None


def _live_toggle(server):
    def reach(enabled, state):
        server.call("codexMcp/setEnabled", {"name": "a", "enabled": enabled})
        server.wait(
            lambda m: any(r["state"] == state for r in (m.get("params") or {}).get("changed", ()))
        )

    def prepare():
        reach(False, "disabled")
        return lambda: reach(True, "connected")

    return prepare
