"""A history that the real Codex has written, with every kind of session and of failure."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from codex_mcp_ls.system import WINDOWS
from tests.support.daemon import RunningCodex, wait_until
from tests.support.mcp_stdio import stdio_entry
from tests.support.provider import call
from tests.support.sandbox import Sandbox

PRIVATE = "private-words"
SEARCHING_MODEL, CODING_MODEL = "gpt-5.5", "gpt-5.6-sol"
FORGED = {
    "timestamp": "2027-01-01T00:00:00.000Z",
    "type": "event_msg",
    "payload": {
        "type": "item_completed",
        "item": {"type": "McpToolCall", "id": "forged", "server": "idle.one", "tool": "echo"},
    },
}


def servers(log):
    required = "required = true\n"
    return "".join(
        (
            stdio_entry("notes", log, extra=required),
            stdio_entry("flaky", log, extra=required + "tool_timeout_sec = 0.3"),
            *(stdio_entry(name, log, extra=required) for name in ("idle.one", "a-b", "a_b")),
            stdio_entry("direct", log, extra=required + 'omit_tools_from = ["deferred"]'),
            stdio_entry("parked", log, extra="enabled = false"),
        )
    )


def code_call(server, tool, arguments):
    script = f"text(await tools.mcp__{server}__{tool}({json.dumps(arguments)}))"
    return {"type": "custom_tool_call", "call_id": "script", "name": "exec", "input": script}


def record(box):
    """Gives each session's id by a name. `notes` gets one call of `echo` in each but `failures`."""
    codex, ids = RunningCodex(box, experimental=True), {}
    box.write(box.config, codex.base_config + servers(box.root / "mcp.log"))
    quoted = json.dumps(FORGED, separators=(",", ":"))
    arguments = {"text": f"{PRIVATE}\n{quoted}\n", "nested": FORGED}

    def use(name, thread, *items):
        for item in items or [call("echo", arguments, "mcp__notes")]:
            codex.provider.queue(item)
        codex.turn(thread, f"{PRIVATE}\n{quoted}\n")
        ids[name] = thread

    def start(model=SEARCHING_MODEL, **params):
        return codex.start_thread(model=model, approvalPolicy="never", **params)

    def fork(name):
        params = {"threadId": ids[name], "sandbox": "read-only", "model": SEARCHING_MODEL}
        return codex.call("thread/fork", params)["thread"]["id"]

    def flaky(tool="echo", **more):
        return call(tool, {"text": PRIVATE} | more, "mcp__flaky")

    with codex:
        box.write("elsewhere/.keep", "")
        use("compressed", start(cwd=box.root / "elsewhere"))
        aged = (time.time() - 40 * 86400,) * 2
        codex.restart()
        os.utime(rollout(box, ids["compressed"]), aged)
        codex.call("rollout/compress", {})
        use("plain", start())
        use("fork", fork("plain"))
        use("legacy", start(historyMode="legacy"))
        use("legacy fork", fork("legacy"))
        use("fork of a fork", fork("legacy fork"))
        if WINDOWS:  # The host of code mode crashes under Wine.
            use("code", start())
        else:
            use("code", start(CODING_MODEL), code_call("notes", "echo", arguments))
        failures = [flaky(fail="tool"), flaky(fail="tool"), flaky(fail="protocol"), flaky("erase")]
        failures += [call("read_mcp_resource", {"server": PRIVATE, "uri": "x"})]
        failures += [call("list_mcp_resources", {}), flaky(sleep=0.4), flaky(fail="exit")]
        use("failures", start(), *failures)
        codex.decline_tool(declined := start(historyMode="legacy"), "flaky", "erase")
        use("legacy failures", declined, flaky(fail="tool"), flaky(fail="exit"))
        codex.call("thread/archive", {"threadId": ids["legacy"]})
        wait_until(lambda: [path.suffix for path in _files(box, ids["compressed"])] == [".zst"])
    return ids


def rollout(box, thread):
    (path,) = _files(box, thread)
    return path


def _files(box, thread):
    return list(box.home.glob(f"*sessions/**/rollout-*{thread}.jsonl*"))


@pytest.fixture(scope="session")
def recorded():
    with tempfile.TemporaryDirectory(prefix="cml-", ignore_cleanup_errors=True) as folder:
        original = Sandbox(Path(folder).resolve())
        yield original, record(original)


@pytest.fixture
def sessions(box, recorded):
    """Puts the recorded history and its servers into the box. Gives each rollout by its name."""
    original, ids = recorded
    model = f'model = "{SEARCHING_MODEL}"\n'
    box.write(box.config, model + box.trust + servers(box.root / "mcp.log"))
    for folder in ("sessions", "archived_sessions"):
        shutil.copytree(original.home / folder, box.home / folder)
    paths = {name: rollout(box, thread) for name, thread in ids.items()}
    for path in paths.values():
        if path.suffix == ".jsonl":
            old, new = (each.root.name.encode() for each in (original, box))
            path.write_bytes(path.read_bytes().replace(old, new))
    return paths
