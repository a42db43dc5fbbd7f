"""Server entries for the awkward fixtures, and ways to run them here and in the real Codex."""

import asyncio
import contextlib
import json
import sys
from pathlib import Path

import psutil
import tomlkit

from codex_mcp_ls.config.launch import codex_environment
from codex_mcp_ls.probe.result import Target
from codex_mcp_ls.probe.run import probe
from codex_mcp_ls.system import WINDOWS
from tests.support.daemon import OFFLINE_CONFIG
from tests.support.private_codex import spawn
from tests.support.sandbox import CODEX

AWKWARD = str(Path(__file__).with_name("awkward_stdio.py"))
RUN_AWKWARD = f"import runpy; runpy.run_path({AWKWARD!r}, run_name='__main__')"


def awkward(*modes, **settings):
    return {"command": sys.executable, "args": ["-IS", AWKWARD, *modes], **settings}


def mode(name, value):
    return f"{name}={json.dumps(value)}"


def target(box, settings, name="server"):
    return Target(name, settings, str(box.project), codex_environment(box.context()))


async def probe_all(box, entries):
    results = await asyncio.gather(*(probe(target(box, e, name)) for name, e in entries.items()))
    return dict(zip(entries, results, strict=True))


async def codex_tools(box, entries):
    """The tool names that the real Codex gets from each server, or None if it fails."""
    box.write(box.config, OFFLINE_CONFIG + tomlkit.dumps({"mcp_servers": entries}))
    async with spawn(CODEX, box.context()) as codex:
        # Without a thread, Codex would start the servers in its home.
        started = await codex.call("thread/start", {"cwd": str(box.project), "ephemeral": True}, 60)
        query = {"threadId": started["thread"]["id"], "detail": "toolsAndAuthOnly"}

        async def tools(name):
            rows = await codex.call_pages("mcpServerStatus/list", query | {"serverName": name}, 120)
            connected = rows and rows[0]["runtimeStatus"] == "connected"
            return sorted(rows[0]["tools"]) if connected else None

        return dict(zip(entries, await asyncio.gather(*map(tools, entries)), strict=True))


async def check_against_codex(box, cases):
    """`cases` maps a name to an entry and the cause of its failure, or None if it works."""
    entries = {name: entry for name, (entry, _) in cases.items()}
    results = await probe_all(box, entries)
    ours = {
        n: sorted(t.name for t in r.inventory.tools) if r.ok else None for n, r in results.items()
    }
    theirs = await codex_tools(box, entries)
    differences = {n: (results[n].message, theirs[n]) for n in entries if ours[n] != theirs[n]}
    assert not differences, differences
    surprises = {n: (r.cause, r.message) for n, r in results.items() if r.cause != cases[n][1]}
    assert not surprises, surprises
    return results


def logged(log, key):
    lines = log.read_text().splitlines() if log.exists() else []
    return [event[key] for event in map(json.loads, lines) if key in event]


def running(pids):
    """Those that are neither gone nor zombies."""
    alive = []
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.pid_exists(int(pid)) and (
                WINDOWS or psutil.Process(int(pid)).status() != "zombie"
            ):
                alive.append(int(pid))
    return alive
