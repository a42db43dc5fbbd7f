"""No process outlives its probe, and no flood outgrows its cap."""

import asyncio
import json
import subprocess
import sys
from urllib.parse import urlencode

import anyio
import psutil
import pytest

from codex_mcp_ls.probe.limits import MAX_TAIL_CHARACTERS
from codex_mcp_ls.probe.run import call, probe
from tests.probe.entries import RUN_AWKWARD, awkward, logged, probe_all, running, target
from tests.support.daemon import PATIENCE, SLOWNESS, eventually

CHILDREN = ["child", "child=setsid"] if sys.platform == "linux" else ["child"]
HOST = """
import asyncio, json, os, sys
from codex_mcp_ls.probe.result import Target
from codex_mcp_ls.probe.run import probe

async def main():
    for entry in json.loads(sys.argv[1]):
        tasks.append(asyncio.create_task(probe(Target("server", entry, ".", os.environ))))
    await asyncio.to_thread(sys.stdin.read)

tasks = []
asyncio.run(main())
"""
MEETING = """
import os, time
open(str(os.getpid()), "w").close()
while len(os.listdir()) < 20:
    time.sleep(0.2)
"""


@pytest.mark.parametrize("child", CHILDREN)
async def test_nothing_is_left_after_any_outcome(box, child):
    entries = {
        "passes": awkward(child),
        "crashes": awkward(child, "exit=1"),
        "quits": awkward(child, "exit=0", startup_timeout_sec=0.5 * SLOWNESS),
        "hangs": awkward(child, "sleep=120", startup_timeout_sec=0.5 * SLOWNESS),
    }
    # On Windows, processes that append to one file overwrite each other's lines.
    logs = {name: box.root / f"{name}.log" for name in entries}
    for name, log in logs.items():
        entries[name]["env"] = {"LOG": str(log)}
    results = await probe_all(box, entries)
    assert [result.cause for result in results.values()] == [None, "exited", "exited", "timeout"]
    pids = [pid for log in logs.values() for pid in logged(log, "pid")]
    assert pids
    await eventually(lambda: not running(pids))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux finds those that left the group")
async def test_nor_is_a_daemon_that_is_started_at_once(box, log):
    daemon = f"""setsid -f sh -c 'echo "{{\\"pid\\": $$}}" >> {log}; exec sleep 120'"""
    entry = {"command": "sh", "args": ["-c", f"{daemon} >/dev/null 2>&1; sleep 0.3; exit 1"]}
    await probe_all(box, {f"s{n}": entry for n in range(5)})
    assert logged(log, "pid")
    await eventually(lambda: not running(logged(log, "pid")))


async def test_native_cancel_even_during_teardown(box, log):
    entry = awkward(CHILDREN[-1], "ignore=tools/call", env={"LOG": str(log)})
    task = asyncio.create_task(call(target(box, entry), "echo", {}))
    await eventually(lambda: "tools/call" in str(logged(log, "message")))
    while task.cancel():
        await asyncio.sleep(0.01)
    assert task.cancelled()
    await eventually(lambda: not running(logged(log, "pid")))


async def test_anyio_cancel(box, log):
    entry = awkward("child", "sleep=120", env={"LOG": str(log)})
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(probe, target(box, entry))
        await eventually(lambda: len(logged(log, "pid")) == 2)
        tasks.cancel_scope.cancel()
    await eventually(lambda: not running(logged(log, "pid")))


async def test_cancel_at_every_turn_of_a_launch(box, log):
    await probe(target(box, awkward()))
    before = {child.pid for child in psutil.Process().children()}
    entry = awkward("sleep=120", env={"LOG": str(log)})
    for turns in range(25):
        task = asyncio.create_task(probe(target(box, entry)))
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    # One that is ended before it could log, or is still held at its start, shows only as a child.
    children = {child.pid for child in psutil.Process().children()} - before
    await eventually(lambda: not running([*children, *logged(log, "pid")]))


@pytest.mark.parametrize("killed", [False, True])
async def test_nothing_is_left_after_our_own_end(box, log, web, killed):
    server = awkward(CHILDREN[-1], "sleep=120", env={"LOG": str(log)})
    logging = f"import os; os.environ['LOG'] = {str(log)!r}; {RUN_AWKWARD}"
    helper = f"{box.script('helper', logging)} {CHILDREN[-1]} sleep=120"
    entries = json.dumps([server, {"url": web.url, "http_headers_helper": helper}])
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOST, entries], env=box.env, **pipes) as host:
        await eventually(lambda: len(logged(log, "pid")) == 4)
        if killed:
            host.kill()
        assert host.communicate(timeout=PATIENCE)[1] == b""
    await eventually(lambda: not running(logged(log, "pid")))


async def test_floods_hit_a_cap(box, web, log):
    def endless(media_type, text):
        return {"url": f"{web.url}/flood?{urlencode({'type': media_type, 'text': text})}"}

    kinds = ("lines", "unbroken", "stderr", "notifications", "requests")
    entries = {kind: awkward(f"flood={kind}", env={"LOG": str(log)}) for kind in kinds} | {
        "body": endless("application/json", " "),
        "event": endless("text/event-stream", "x"),
        "events": endless("text/event-stream", 'data: {"jsonrpc": "2.0", "method": "x"}\n\n'),
        "comments": endless("text/event-stream", ":\n"),
        "compressed": {"url": f"{web.url}/bomb"},
    }
    patient = {name: entry | {"startup_timeout_sec": PATIENCE} for name, entry in entries.items()}
    results = await probe_all(box, patient)
    assert {name: result.cause for name, result in results.items()} == dict.fromkeys(
        entries, "limit"
    )
    assert 0 < len(results["stderr"].stderr) <= MAX_TAIL_CHARACTERS
    await eventually(lambda: not running(logged(log, "pid")))


async def test_probes_run_side_by_side(box):
    """No server answers until all of them have started."""
    folder = box.root / "started"
    folder.mkdir()
    entry = {"command": sys.executable, "args": ["-ISc", MEETING + RUN_AWKWARD], "cwd": str(folder)}
    entries = {f"s{n}": entry for n in range(20)}
    assert all(result.ok for result in (await probe_all(box, entries)).values())
    assert len(list(folder.iterdir())) == 20


@pytest.mark.parametrize(
    ("module", "unwanted"), [("run", {"mcp"}), ("inventories", {"mcp", "anyio"})]
)
def test_the_sdk_is_not_imported_before_use(box, module, unwanted):
    """Plain `status` reads the inventories, and has no event loop either."""
    code = f"import sys, codex_mcp_ls.probe.{module}; print({unwanted} & set(sys.modules))"
    assert box.run(sys.executable, "-c", code).stdout == "set()\n"
