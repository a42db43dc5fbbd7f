"""A stdio server works in a probe exactly if it works in the real Codex."""

import shlex
import sys

from codex_mcp_ls.probe import limits
from codex_mcp_ls.probe.run import probe
from codex_mcp_ls.system import WINDOWS
from tests.probe.entries import (
    AWKWARD,
    RUN_AWKWARD,
    awkward,
    check_against_codex,
    codex_tools,
    logged,
    mode,
    probe_all,
    target,
)
from tests.support.daemon import SLOWNESS
from tests.support.messages import contains_values, extract_numbers
from tests.support.sandbox import RULES_VERSION, codex_version

TOOL = {"name": "a", "inputSchema": {"type": "object"}}
DISCOVERED = {
    "resultType": "complete",
    "supportedVersions": ["2026-07-28"],
    "capabilities": {"tools": {}},
    "ttlMs": 0,
    "cacheScope": "private",
}
START = shlex.join([sys.executable, "-IS", AWKWARD])
DETACH = """
import subprocess, sys
subprocess.Popen([sys.executable, "-ISc", sys.argv[1]], stdin=0, stdout=1)
"""


def listing(*tools, **page):
    return awkward(mode("tools", {"tools": tools, **page}))


def discovering(**changes):
    reply = {key: value for key, value in (DISCOVERED | changes).items() if value is not None}
    return awkward(mode("discover", reply))


def greeting(**changes):
    return awkward(mode("initialize", changes))


async def test_launching(box):
    box.program("project/tools/serve", RUN_AWKWARD)
    box.write("project/bare", f"exec {START}\n").chmod(0o755)
    box.write("project/orphan", "#!/no/such/interpreter\n").chmod(0o755)
    box.write("project/text", "#!/bin/sh\n")
    # Windows looks for no file that lacks an ending.
    unfit = "command-not-found" if WINDOWS else "not-executable"
    remote = [{"name": "X", "source": "remote"}]
    cases = {
        "relative": ({"command": "./serve", "cwd": "tools"}, None),
        "own-path": ({"command": "serve", "env": {"PATH": str(box.project / "tools")}}, None),
        "odd_name:@/.-": (awkward(), None),
        "missing": ({"command": "serve"}, "command-not-found"),
        "empty": ({"command": ""}, "command-not-found"),
        "whole-line": ({"command": START}, "command-not-found"),
        "no-shebang": ({"command": "./bare"}, unfit),
        "no-interpreter": ({"command": "./orphan"}, unfit),
        "no-permission": ({"command": "./text"}, unfit),
        "folder": ({"command": "./tools"}, unfit),
        "nul": (awkward("a\0b"), "not-executable"),
        "tilde": (awkward(cwd="~"), "missing-cwd"),
        "empty-cwd": (awkward(cwd=""), "missing-cwd"),
        "remote": (awkward(env_vars=remote), "missing-variable"),
        "two words": (awkward(), "invalid-name"),
        "codex_apps": (awkward(), "invalid-name"),
        "foreign": (awkward(environment_id="elsewhere"), "unreachable"),
    }
    results = await check_against_codex(box, cases)
    assert {result.step for result in results.values()} == {None, "launch"}
    assert results["foreign"].ok is None
    assert contains_values(results["missing"].message, "serve", "PATH")


async def test_handshakes(box):
    too_new = {"code": -32022, "data": {"supported": ["2030-01-01"], "requested": "2026-07-28"}}
    too_old = {"code": -32022, "data": {"supported": ["2025-06-18"], "requested": "2026-07-28"}}
    cases = {
        "modern": (discovering(), None),
        "discovers-old": (discovering(supportedVersions=["2025-06-18"]), None),
        "discovers-nothing": (awkward("discover={}"), None),
        "dies-on-discover": (awkward("die=server/discover"), None),
        "refuses-new": (awkward(mode("error", too_old)), None),
        "oldest-version": (greeting(protocolVersion="2024-11-05"), None),
        "no-capability": (greeting(capabilities={}), None),
        "junk": (awkward('stdout=Hello\n{"level": 1}\n'), None),
        "pings": (awkward("ask=tools/list"), None),
        "detaches": ({"command": sys.executable, "args": ["-ISc", DETACH, RUN_AWKWARD]}, None),
        "discovers-future": (discovering(supportedVersions=["2030-01-01"]), "protocol"),
        "no-ttl": (discovering(ttlMs=None), "protocol"),
        "no-result-type": (discovering(resultType=None), "protocol"),
        "no-cache-scope": (discovering(cacheScope=None), "protocol"),
        "refuses-old": (awkward(mode("error", too_new)), "protocol"),
        "refuses": (awkward("refuse=initialize"), "protocol"),
        "no-version": (greeting(protocolVersion=None), "protocol"),
        "no-capabilities": (greeting(capabilities=None), "protocol"),
        "half-info": (greeting(serverInfo={"name": "x"}), "protocol"),
        "crashes": (awkward("stderr=Starting\npackage not found\n", "exit=1"), "exited"),
        "quits": (awkward("exit=0"), "exited"),
    }
    if codex_version() >= RULES_VERSION:
        cases["invented-version"] = greeting(protocolVersion="1999"), "protocol"
        cases["unpublished-version"] = greeting(protocolVersion="2024-10-07"), "protocol"
        cases["fractional-ttl"] = discovering(ttlMs=-1.5), None
    results = await check_against_codex(box, cases)
    crash = results["crashes"]
    assert contains_values(crash.message, 1, "package not found")
    assert "Starting" not in crash.message
    assert (crash.step, crash.exit_code) == ("handshake", 1)
    assert crash.stderr == "Starting\npackage not found"
    assert results["junk"].stdout == 'Hello\n{"level": 1}'


async def test_tool_lists(box):
    cases = {
        "none": (listing(), None),
        "twice": (listing(TOOL, TOOL), None),
        "odd-schema": (listing(TOOL | {"inputSchema": {"type": "string", "properties": 3}}), None),
        "most-pages": (awkward(f"pages={limits.MAX_PAGES}"), None),
        "most-tools": (awkward(f"count={limits.MAX_ITEMS}"), None),
        "more-pages": (awkward(f"pages={limits.MAX_PAGES + 1}"), "limit"),
        "more-tools": (awkward(f"count={limits.MAX_ITEMS + 1}"), "limit"),
        "same-cursor": (awkward("same-cursor"), "protocol"),
        "empty-cursor": (listing(TOOL, nextCursor=""), "protocol"),
        "no-list": (awkward("tools={}"), "protocol"),
        "no-schema": (listing(TOOL, {"name": "b"}), "protocol"),
        "no-name": (listing({"inputSchema": {}}), "protocol"),
        "bad-description": (listing(TOOL | {"description": 3}), "protocol"),
        "bad-hint": (listing(TOOL | {"annotations": {"readOnlyHint": "yes"}}), "protocol"),
        "bad-icon": (listing(TOOL | {"icons": [{}]}), "protocol"),
        "refuses": (awkward("refuse=tools/list"), "protocol"),
        "dies": (awkward("die=tools/list"), "exited"),
    }
    results = await check_against_codex(box, cases)
    assert {result.step for result in results.values()} == {None, "tools"}
    assert '"b"' in results["no-schema"].message and "inputSchema" in results["no-schema"].message
    assert (results["dies"].exit_code, extract_numbers(results["dies"].message)) == (3, [3])


async def test_stalls(box):
    brief = {"startup_timeout_sec": 2 * SLOWNESS}
    cases = {
        "ignores-discover": (awkward("ignore=server/discover", **brief), None),
        "bom": (awkward("stdout=\ufeff", **brief), None),
        "hangs": (awkward("ignore=initialize", startup_timeout_ms=300), "timeout"),
        "no-time": (awkward(startup_timeout_sec=0), "timeout"),
        "no-list": (awkward("ignore=tools/list", **brief), "timeout"),
        "prompt": (awkward("stdout=Ready> ", **brief), "protocol"),
    }
    results = await check_against_codex(box, cases)
    assert results["hangs"].fix == ("startup_timeout_sec", 30)
    assert results["prompt"].stdout.startswith("Ready> ") and results["prompt"].fix is None


async def test_the_fix_for_a_slow_start_cures_it(box):
    entry = awkward("sleep=1", startup_timeout_sec=0.9)
    late = await probe(target(box, entry))
    key, seconds = late.fix
    assert (late.ok, late.cause, key) == (False, "timeout", "startup_timeout_sec")
    assert seconds >= 2 * late.duration_ms / 1000
    assert (await probe(target(box, entry | {key: seconds}))).ok


async def test_a_server_gets_what_codex_gives_it(box):
    box.env |= {"AMBIENT": "a", "PASSED": "p", "BEATEN": "b", "TZ": "UTC", "http_proxy": ""}
    box.write("home/.env", "FROM_FILE=f\n")
    variables = ["PASSED", "BEATEN", "UNSET", {"name": "FROM_FILE", "source": "local"}]
    seen = []
    for start in (probe_all, codex_tools):
        log = box.root / f"{start.__name__}.log"
        env = {"LOG": str(log), "BEATEN": "$HOME"}
        await start(box, {"server": awkward("die=server/discover", env=env, env_vars=variables)})
        environments = logged(log, "environment")
        for environment in environments:
            # Codex puts folders of its own first.
            assert environment.pop("PATH").endswith(box.env["PATH"])
            del environment["LOG"]
        messages = logged(log, "message")
        offer = messages[1]["params"]
        # Codex also offers extensions of its own, which a probe could not honour.
        offer["capabilities"] = offer["capabilities"]["elicitation"]
        del offer["clientInfo"]["version"]
        seen.append((environments, logged(log, "cwd"), [m["method"] for m in messages], offer))
    assert seen[0] == seen[1]
    assert seen[0][0][1]["FROM_FILE"] == "f"


async def test_full_adds_what_the_server_has(box):
    light = (await probe(target(box, awkward()))).inventory
    assert (light.resources, light.templates, light.prompts) == (None, None, None)
    full = (await probe(target(box, awkward()), full=True)).inventory
    assert (full.resources, full.templates, full.prompts) == (("notes",), (), ("greet",))
    fragile = await probe(target(box, awkward("die=resources/list")), full=True)
    assert fragile.ok and fragile.inventory.resources == ()
