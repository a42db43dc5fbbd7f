"""Probes from the editor and the terminal: their diagnostics, their limits and their end."""

import asyncio
import json
import re
import signal

import pytest
import tomlkit
from pygls.exceptions import JsonRpcException

from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.labels import LABELS
from tests.probe.entries import RUN_AWKWARD, awkward, logged, running
from tests.support.actions import (
    find_fixes,
    find_request,
    find_toggle,
    get_code_actions,
    get_inserted_text,
)
from tests.support.daemon import eventually
from tests.support.labels import get_label
from tests.support.live import cli, diagnostic, lenses, started_cli, wait_for_row
from tests.support.lsp import editing
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values, extract_numbers, find_lines
from tests.support.sandbox import unix_only

REQUIRED = "required = true"


def write_servers(box, **entries):
    box.write(box.config, tomlkit.dumps({"mcp_servers": entries}))


def write_stubborn_server(box, log):
    """It never answers, and has a child that ignores SIGTERM."""
    write_servers(box, stubborn=awkward("child", "sleep=120", env={"LOG": str(log)}))


async def take_pids(log):
    await eventually(lambda: len(logged(log, "pid")) == 2)
    pids = logged(log, "pid")
    log.unlink()
    return pids


async def test_a_failure_stays_until_the_definition_changes_or_a_probe_passes(box, log):
    box.program("bin/serve", "raise SystemExit('package not found')")
    entry = '[mcp_servers.crashy]\ncommand = "serve"\n'
    box.write(box.config, entry)
    async with editing(box) as editor:
        assert await editor.open(box.config) == []
        await editor.perform(
            find_request(await lenses(editor, box.config, "[mcp_servers.crashy]"), "probe")
        )
        assert editor.messages[-1].startswith("crashy: ")
        assert (
            "package not found"
            in (await diagnostic(editor, box.config, "server-failed"))["message"]
        )
        assert find_lines((await editor.ask("describe", name="crashy"))["text"], "handshake", 1)

        assert len(await editor.type(box.config, "# A comment.\n" + entry)) == 1
        assert await editor.type(box.config, entry.replace('"serve"', '"sh"')) == []
        assert len(await editor.type(box.config, entry)) == 1

        box.program("bin/serve", RUN_AWKWARD)
        actions = await get_code_actions(editor, box.config, '"serve"')
        await editor.perform(find_request(find_fixes(actions, "server-failed"), "probe"))
        await eventually(lambda: editor.codes(box.config) == [])
        row = await editor.row("crashy")
        assert (row["state"], row["runtimeStatus"], row["probe"]["ok"]) == ("enabled", None, True)


async def test_failures_come_with_their_fixes(box, log):
    box.program("bin/broken", "raise SystemExit(1)")
    box.write(
        box.config,
        '[mcp_servers.db]\ncommand = "broken"\nrequired = true\n'
        + stdio_entry("late", log, "slow:1.5", "startup_timeout_sec = 1")
        + stdio_entry("slow", log, "slow:2.1"),
    )
    async with editing(box) as editor:
        (note,) = await editor.open(box.config)
        assert (note["code"], note["severity"]) == ("required-unverified", 4)
        actions = await get_code_actions(editor, box.config, REQUIRED)
        assert find_request(find_fixes(actions, "required-unverified"), "probe")
        required = await editor.ask("probeAll", required=True)
        assert [(r["name"], r["exitCode"]) for r in required["results"]] == [("db", 1)]

        everything = await editor.ask("probeAll", workDoneToken="all")
        assert extract_numbers(everything["message"]) == [1, 3]
        assert contains_values(everything["message"], "db", "late")
        assert [result["ok"] for result in everything["results"]] == [False, False, True]
        steps = [p["value"].get("percentage") for p in editor.progress if p["token"] == "all"]
        assert steps == [None, 33, 66, 100, None]
        expected = ["required-server-failed", "server-failed", "slow-start"]
        await eventually(lambda: editor.codes(box.config) == expected)

        actions = await get_code_actions(editor, box.config, REQUIRED)
        fixes = find_fixes(actions, "required-server-failed")
        assert find_request(fixes, "probe") and find_toggle(actions)
        assert any("fals" in get_inserted_text(fix) for fix in fixes)
        actions = await get_code_actions(editor, box.config, '"slow"]')
        assert "required = true" in get_inserted_text(find_fixes(actions, "slow-start")[0])
        fix, *_ = await get_code_actions(editor, box.config, "startup_timeout_sec")
        await editor.perform(fix)
        editor.save(box.config)
        assert (await editor.ask("probe", name="late"))["ok"] is True


async def test_cancelling_ends_the_processes_and_floods_hold_nothing_up(box, log):
    stubborn = awkward("child", "sleep=120", env={"LOG": str(log)})
    write_servers(box, stubborn=stubborn, flood=awkward("flood=stdout"))
    async with editing(box) as editor:
        cancels = {
            "$/cancelRequest": lambda key: {"id": key},
            "window/workDoneProgress/cancel": lambda key: {"token": key},
        }
        for method, params in cancels.items():
            waiting = editor.start("codexMcp/probeAll", {"workDoneToken": method}, msg_id=method)
            pids = await take_pids(log)
            label = get_label(box, "enabled", Facts(is_probing=True))
            assert (await editor.row("stubborn"))["label"] == label
            editor.notify(method, params(method))
            with pytest.raises(JsonRpcException, match=r"(?i)cancel"):
                await waiting
            await eventually(lambda pids=pids: not running(pids))
            await editor.until_row("stubborn", label=LABELS["enabled"], probe=None)
        assert (await editor.ask("probe", name="flood"))["cause"] == "limit"


@pytest.mark.parametrize("end", ["shutdown", "eof", "kill"])
async def test_no_process_outlives_the_language_server(box, log, end):
    write_stubborn_server(box, log)
    async with editing(box) as editor:
        waiting = editor.start("codexMcp/probe", {"name": "stubborn"})
        pids = await take_pids(log)
        if end != "shutdown":
            editor.process.kill() if end == "kill" else editor.process.stdin.close()
            await editor.process.wait()
    await asyncio.gather(waiting, return_exceptions=True)
    await eventually(lambda: not running(pids))


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
@unix_only("signals")
async def test_no_process_outlives_the_command(box, log, sent, code):
    write_stubborn_server(box, log)
    with started_cli(box, "probe") as process:
        pids = await take_pids(log)
        process.send_signal(sent)
        assert (process.communicate(), process.returncode) == (("", ""), code)
    await eventually(lambda: not running(pids))


def test_a_closed_pipe_ends_the_command_quietly(box, log):
    box.write(box.config, stdio_entry("a", log))
    with started_cli(box, "probe") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


async def test_only_an_opt_in_probes_on_open_and_save(box, log):
    text = stdio_entry("needed", log, extra=REQUIRED) + stdio_entry("optional", log)
    box.write(box.config, text)
    box.write(box.project_config, stdio_entry("stranger", log, extra=REQUIRED))
    async with editing(box) as editor:
        await editor.open(box.config)
        await editor.type(box.config, text + "\n")
        editor.save(box.config)
        # Any probe begun above would have started before this one ends.
        await editor.ask("probe", name="optional")
    assert spawned(log) == spawned(log, "optional")

    log.unlink()
    async with editing(box, {"probeRequiredOnSave": True}) as editor:
        await editor.open(box.project_config)
        await editor.open(box.config)
        await wait_for_row(editor, "needed", lambda row: row["probe"] and row["probe"]["ok"])
        await editor.type(box.config, text.replace('"ok"', '"crash"', 1))
        assert len(spawned(log)) == 1
        editor.save(box.config)
        await diagnostic(editor, box.config, "required-server-failed")
    assert spawned(log) == spawned(log, "needed")


async def test_an_untrusted_project_takes_a_confirmation(box, log):
    box.write(box.project_config, stdio_entry("stranger", log))
    for command in (["probe", "stranger"], ["call", "stranger", "echo"]):
        done = await cli(box, *command)
        assert done.returncode == 1
        assert "mcp_stdio.py" in done.stdout + done.stderr and "--yes" in done.stdout + done.stderr
    assert re.search(r"(?s)stranger.* trust`", (await cli(box, "probe")).stdout)
    async with editing(box) as editor:
        refused = await editor.ask("probe", name="stranger")
        assert (refused["reason"], spawned(log)) == ("confirmationRequired", [])
        assert (await editor.ask("probe", name="stranger", **refused["confirm"]["params"]))["ok"]
    assert json.loads((await cli(box, "probe", "stranger", "--yes", "--json")).stdout)["ok"]


async def test_restricted_mode_starts_nothing(box, log):
    box.write(box.config, stdio_entry("a", log, extra=REQUIRED))
    async with editing(box, {"restricted": True, "probeRequiredOnSave": True}) as editor:
        await editor.open(box.config)
        for request in ("probe", "callTool"):
            refused = await editor.ask(request, name="a", tool="echo", confirmed=True)
            assert refused["reason"] == "untrusted"
        (report,) = (await editor.ask("probeAll"))["results"]
        assert (report["name"], report["reason"]) == ("a", "untrusted")
        assert (await editor.row("a", detail="full"))["tools"] == []
        assert [s["verdict"] for s in (await editor.ask("doctor"))["servers"]] == ["unknown"]
    assert not log.exists()
