"""What the installed Codex adds to a probe or a call, and what it must not leave behind."""

import asyncio
import contextlib
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from codex_mcp_ls.config import tool_schemas
from codex_mcp_ls.probe import run, session
from codex_mcp_ls.probe.judge import Judge
from codex_mcp_ls.probe.limits import MAX_NESTING
from codex_mcp_ls.probe.result import MODERN_HTTP, Target
from tests.probe.entries import RUN_AWKWARD, check_against_codex, codex_tools, target
from tests.probe.scripts import (
    DISCOVERED,
    ScriptedWeb,
    on_stdio,
    reference,
    script,
    taking,
    tool,
    write_config,
)
from tests.support.daemon import SLOWNESS, eventually
from tests.support.live import started_cli
from tests.support.messages import contains_values
from tests.support.sandbox import CODEX
from tests.support.tls import self_signed

SECRET = "correct-horse-battery"
STALLS_THE_SECOND_TIME = """
import os, time
if os.path.exists("started"):
    open("stalling", "w").close()
    time.sleep(9)
open("started", "w").close()
print({})
"""


@pytest.fixture
def web():
    with ScriptedWeb() as server:
        yield server


@pytest.fixture
def scratch(box, monkeypatch):
    """The folder in which a private Codex gets its home."""
    (folder := box.root / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    box.env["TMPDIR"] = str(folder)
    return folder


async def both(box, entry, **options):
    """Our own verdict, and the one with Codex installed."""
    its = target(box, entry)
    its = Target(its.name, its.settings, its.cwd, its.environment, options)
    return await asyncio.gather(run.probe(its), run.probe(its, judge=Judge(CODEX)))


def working_in(folder):
    """The command lines of the processes there."""
    found = []
    for process in psutil.process_iter():
        # Under Wine, one that is just starting or ending gives a plain OSError.
        with contextlib.suppress(psutil.Error, OSError):
            found += [process.cmdline()] if str(folder) in process.cwd() else []
    return found


async def test_a_working_server_starts_once_and_nothing_is_left(box, log, scratch):
    entry = on_stdio(box, "a", script(log=str(log)))
    result = await run.probe(target(box, entry), judge=Judge(CODEX))
    assert result.ok and result.judged_by
    assert log.read_text().split().count("server/discover") == 1
    assert (list(scratch.iterdir()), list(box.home.iterdir()), working_in(scratch)) == ([], [], [])


async def test_codex_overrules_us_either_way(box, monkeypatch):
    """A rule of ours is made wrong here, as a newer Codex could make it."""
    lost = tool("lost", taking(x={"type": "string", "required": True}))
    entries = {
        "lenient": on_stdio(box, "a", script(tool("quoted", annotations={"readOnlyHint": "no"}))),
        "dropping": on_stdio(box, "b", script(tool("good"), lost)),
        "strict": on_stdio(box, "c", script(greeting={"serverInfo": {"name": "x", "version": ""}})),
    }

    def misjudge(value, shape, subject):
        if "serverInfo" in value and not value["serverInfo"]["version"]:
            return real({}, shape, subject)
        return value if "inputSchema" in value else real(value, shape, subject)

    real, judge = session.check, Judge(CODEX)
    monkeypatch.setattr(session, "check", misjudge)
    monkeypatch.setattr(tool_schemas, "as_codex_reads", lambda _: {})
    lenient, dropping, strict = await asyncio.gather(
        *(run.probe(target(box, entry, name), judge=judge) for name, entry in entries.items())
    )
    assert (lenient.ok, lenient.cause) == (False, "rejected")
    assert [bool(tool.schema_fault) for tool in dropping.inventory.tools] == [False, True]
    assert (strict.ok, len(strict.inventory.tools), bool(strict.judged_by)) == (True, 1, True)


async def test_a_codex_that_does_not_answer_leaves_our_verdict(box, web, log):
    broken = box.program("broken-codex", "raise SystemExit(1)")
    its = target(box, web.entry("a", script(log=str(log))))
    result = await run.probe(its, judge=Judge(str(broken)))
    assert (result.ok, result.judged_by) == (True, None)
    assert (await run.call(its, "good", {}, Judge(str(broken)))).text == "done"
    assert log.read_text().split().count("tools/call") == 1


async def test_a_tool_runs_exactly_once(box, web):
    results = {
        "fine": ({"result": {"content": [{"type": "text", "text": "done"}]}}, True),
        "unreadable": ({"result": {"content": [{"type": "json"}]}}, False),
        "failing": ({"error": {"code": -32000, "message": "boom"}}, False),
    }
    judge = Judge(CODEX)

    async def run_it(kind, is_http):
        name, (reply, is_ok) = f"{kind}{int(is_http)}", results[kind]
        made = script(log=str(box.root / name)) | {"tools/call": reply}
        entry = web.entry(name, made) if is_http else on_stdio(box, name, made)
        assert (await run.call(target(box, entry, name), "good", {}, judge)).ok == is_ok
        assert box.read(name).split().count("tools/call") == 1

    await asyncio.gather(*(run_it(kind, is_http) for kind in results for is_http in (True, False)))


async def test_a_killed_command_leaves_no_codex_and_no_secret(box, web, scratch):
    box.install_codex()
    # The helper answers us at once, and keeps Codex waiting.
    helper = box.script("helper", STALLS_THE_SECOND_TIME)
    entry = {"http_headers": {"X-Key": SECRET}, "http_headers_helper": helper}
    write_config(box, {"a": web.entry("a", script(), **entry)})
    with started_cli(box, "probe") as process:
        await eventually((box.project / "stalling").exists)
        assert working_in(scratch) and SECRET not in str(working_in(box.root))
        for file in filter(Path.is_file, scratch.rglob("*")):
            with contextlib.suppress(FileNotFoundError, PermissionError):
                assert SECRET.encode() not in file.read_bytes()
        process.kill()
    await eventually(lambda: not working_in(box.root) and not list(scratch.iterdir()))


async def test_the_deepest_reply_that_codex_reads(box):
    def nested(depth):
        value = []
        for _ in range(depth - 6):
            value = [value]
        return on_stdio(box, str(depth), script(tool("deep", {"default": value})))

    too_deep = nested(MAX_NESTING + 1) | {"startup_timeout_sec": 2 * SLOWNESS}
    cases = {"deepest": (nested(MAX_NESTING), None), "deeper": (too_deep, "protocol")}
    await check_against_codex(box, cases)


async def test_a_notification_must_be_accepted(box, web):
    entry = web.entry("a", script(ack=[200, "application/json", '{"status":"ok"}']))
    for result in await both(box, entry):
        assert (result.ok, result.step) == (False, "handshake")
        assert "notifications/initialized" in result.message and "202" in result.cure


async def test_framing_is_not_blamed_on_the_timeout(box):
    framed = script(before="Content-Length: LENGTH\r\n\r\n", after="")
    for result in await both(box, on_stdio(box, "a", framed)):
        assert (result.cause, result.fix) == ("framing", None)
    hasty = on_stdio(box, "a", framed, startup_timeout_sec=0.5)
    assert await codex_tools(box, {"a": hasty}) == {"a": None}


async def test_the_newest_protocol_over_http_takes_a_feature(box, web):
    error = {"code": -32022, "message": "Unsupported", "data": {"supported": ["2026-07-28"]}}
    listed = {
        "tools": [tool("good")],
        "resultType": "complete",
        "ttlMs": 0,
        "cacheScope": "private",
    }
    modern = {"initialize": {"error": error}, "error_status": 400, "tools/list": {"result": listed}}
    entries = {
        "modern": web.entry("modern", modern | {"server/discover": {"result": DISCOVERED}}),
        "old": web.entry("old", script(error_status=400)),
    }
    for result in await both(box, entries["modern"]):
        assert (result.ok, result.cause) == (False, "version") and MODERN_HTTP in result.cure
    for entry in entries.values():
        assert [result.ok for result in await both(box, entry, **{MODERN_HTTP: True})] == [True] * 2
    write_config(box, entries)
    async with reference(box, f"{MODERN_HTTP}=true") as thread:
        assert await thread.connected(list(entries)) == entries.keys()


async def test_a_proxy_that_captures_a_local_address_is_named(box, web):
    entry = web.entry("a", script())
    with ScriptedWeb() as proxy:
        box.env["HTTP_PROXY"] = proxy.origin
        for result in await both(box, entry):
            assert (result.ok, result.cause) == (False, "proxy")
            assert "HTTP_PROXY" in result.message
            assert contains_values(result.cure, "127.0.0.1", "NO_PROXY")


async def test_the_env_file_is_read_as_codex_reads_it(box):
    box.write("home/.env", "BASE=/opt\nA=$BASE/x\nC=ab$cd\nD=two words\n")
    checks = {"A": "== '/opt/x'", "C": "== 'ab$cd'", "D": "is not None"}
    entries = {
        name: {
            "command": sys.executable,
            "args": ["-ISc", f"import os; assert os.environ.get('{name}') {check}; {RUN_AWKWARD}"],
            "env_vars": [name],
        }
        for name, check in checks.items()
    }
    ours = {name: (await run.probe(target(box, entry))).ok for name, entry in entries.items()}
    codexs = {name: bool(tools) for name, tools in (await codex_tools(box, entries)).items()}
    assert ours == codexs == {"A": True, "C": False, "D": False}


@pytest.mark.parametrize(
    ("is_authority", "is_trusted", "cure"),
    [(True, True, "CA:FALSE"), (False, False, "CODEX_CA_CERTIFICATE"), (False, True, None)],
)
async def test_certificates(box, is_authority, is_trusted, cure):
    context = self_signed(box.root / "cert.pem", is_authority)
    box.env |= {"CODEX_CA_CERTIFICATE": str(box.root / "cert.pem")} if is_trusted else {}
    web = ScriptedWeb()
    web.socket = context.wrap_socket(web.socket, server_side=True)
    with web:
        own, judged = await both(box, {"url": web.entry("a", script())["url"].replace("p:", "ps:")})
    assert own.ok == judged.ok == (cure is None) and judged.judged_by
    assert cure is None or (judged.cause == "certificate" and cure in judged.cure)
