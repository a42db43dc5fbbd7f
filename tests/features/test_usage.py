"""`usage`, its request and its lens, on histories that the real Codex has written."""

import asyncio
import json
import re
import shlex
import tomllib
from datetime import datetime, timedelta

import msgspec
import pytest

from codex_mcp_ls.cli.usage_table import ranking
from codex_mcp_ls.codex.rollouts.tally import Selection
from codex_mcp_ls.protocol.usage import UsageReport
from codex_mcp_ls.rows.text import ago
from codex_mcp_ls.workspace.usage_reader import read_tallies
from codex_mcp_ls.workspace.usage_report import REMOTE, tools_used
from tests.support.actions import find_request, get_request
from tests.support.daemon import PATIENCE, wait_until
from tests.support.histories import PRIVATE, SEARCHING_MODEL
from tests.support.in_process import command, refused, succeeds, tree
from tests.support.live import edit, lenses
from tests.support.lsp import editing
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values, extract_numbers
from tests.support.provider import call


def report(box, *words, **options):
    return json.loads(succeeds(box, "usage", "--json", *words, **options))


def by_name(lines, field=None):
    return {line["name"]: line[field] if field else line for line in lines}


def age(path, days):
    def earlier(match):
        moment = datetime.fromisoformat(match[1]) - timedelta(days=days)
        return f'{{"timestamp":"{moment.isoformat()}Z"'

    path.write_text(re.sub(r'(?m)^\{"timestamp":"([^"]*)Z"', earlier, path.read_text()))


def run_suggestion(box, text):
    succeeds(box, *shlex.split(text.splitlines()[-1])[1:])


def test_every_kind_of_session_counts_once_and_quoted_records_do_not(box, sessions):
    found = report(box)
    calls = by_name(found["data"], "calls")
    assert list(calls.items())[:2] == [("flaky", 9), ("notes", 7)]
    assert sum(calls.values()) == 16
    assert (found["others"], found["history"]["sessions"]) == ({}, len(sessions))
    assert contains_values(found["message"], 16, 9)
    assert by_name(found["data"], "share")["notes"] == 7 / 9


def test_failures_are_told_by_kind(box, sessions):
    (flaky,) = report(box, "flaky")["data"]
    kinds = {"toolError": 3, "protocol": 1, "timeout": 1, "closed": 2, "notApproved": 2}
    assert (flaky["failureKinds"], flaky["failures"]) == (kinds, 9)
    assert flaky["commonestFailure"] == "toolError"
    medians = by_name(flaky["tools"], "medianMs")
    assert medians["erase"] is None
    assert 0 < medians["echo"] < 300


def test_unused_is_told_from_never_offered(box, sessions):
    found = report(box)
    assert by_name(found["data"], "use") == {
        **dict.fromkeys(("notes", "flaky"), "used"),
        **dict.fromkeys(("idle.one", "a-b", "a_b"), "unused"),
        "direct": "unknown",
        "parked": "notOffered",
    }
    assert by_name(found["data"], "sessionsOffered")["idle.one"] == len(sessions)


def test_codex_exec_counts_and_a_model_that_gets_every_tool_leaves_the_offer_unknown(
    box, running, log
):
    with running(
        stdio_entry("notes", log, extra="required = true") + stdio_entry("b", log)
    ) as codex:
        codex.provider.queue(call("echo", {}, "mcp__notes"))
        assert box.codex("exec", "hi").returncode == 0
    found = report(box)
    assert by_name(found["data"], "use") == {"notes": "used", "b": "unknown"}
    assert (found["history"]["silentSessions"], found["actions"]) == (1, [])
    assert by_name(found["data"], "note") == {"notes": "", "b": ""}
    # One note names only the server whose use is unknown.
    assert any(contains_values(n, "b") and not contains_values(n, "notes") for n in found["notes"])


def test_an_offer_follows_a_reload_and_a_running_codexs_calls_show_at_once(box, running, log):
    entries = [stdio_entry(name, log, extra="required = true") for name in ("notes", "later")]
    with running(entries[0] + entries[1] + "enabled = false\n") as codex:
        thread = codex.start_thread(model=SEARCHING_MODEL)
        codex.turn(thread)
        assert by_name(report(box)["data"], "use") == {"notes": "unused", "later": "notOffered"}
        edit(box, "\nenabled = false\n", "\n")
        codex.call("config/mcpServer/reload")
        wait_until(lambda: codex.turn(thread) or "mcp__later" in str(codex.provider.requests[-1]))
        codex.provider.queue(call("echo", {}, "mcp__notes"))
        codex.turn(thread)
        assert by_name(report(box)["data"], "use") == {"notes": "used", "later": "unused"}


def test_days_and_here(box, sessions):
    age(sessions["legacy"], 20)
    age(sessions["failures"], 20)
    age(sessions["legacy failures"], 10)
    recent = by_name(report(box, "--days", "7")["data"])
    # The forks' copies of the old call bear today's date.
    assert recent["notes"]["calls"] == 6
    assert (recent["flaky"]["use"], recent["flaky"]["cells"][3]) == ("unused", ago(10 * 24 * 3600))
    (box.project / "deep").mkdir()
    here = report(box, "--here", cwd=box.project / "deep")
    assert by_name(here["data"], "calls")["notes"] == 6
    own = box.read(box.config)
    run_suggestion(box, succeeds(box, "usage", "--here").rstrip() + " --yes")
    assert (box.read(box.config), box.codex_server("idle.one")["enabled"]) == (own, False)
    (box.root / "proj").mkdir()
    assert report(box, "--here", cwd=box.root / "proj")["history"]["sessions"] == 0


def test_tools_sizes_and_the_suggested_commands(box, sessions, log):
    assert by_name(report(box)["data"], "loadedTokens")["notes"] is None
    assert spawned(log) == []
    succeeds(box, "probe", "notes", "direct", "idle.one")
    found = by_name(report(box)["data"])
    assert 0 < found["notes"]["alwaysTokens"] < found["notes"]["loadedTokens"]
    assert found["notes"]["startupMs"] > 0
    assert by_name(found["notes"]["tools"], "use") == {"echo": "used", "erase": "unused"}
    assert by_name(found["direct"]["tools"], "use") == {"echo": "unknown", "erase": "unknown"}
    run_suggestion(box, succeeds(box, "usage", "notes"))
    assert box.codex_server("notes")["disabled_tools"] == ["erase"]
    assert by_name(report(box, "notes")["data"][0]["tools"], "use")["erase"] == "notOffered"
    run_suggestion(box, succeeds(box, "usage"))
    servers = tomllib.loads(box.read(box.config))["mcp_servers"]
    off = {name for name, entry in servers.items() if entry.get("enabled") is False}
    assert (off, report(box)["actions"]) == ({"idle.one", "a-b", "a_b", "parked"}, [])


def test_a_narrow_terminal_loses_no_figure(box, sessions):
    found = msgspec.convert(report(box), UsageReport)
    lines = list(ranking("Server", found.headings, found.data, 56, "#"))
    assert max(map(len, lines)) <= 56
    assert [cell for cell in found.data[0].cells if cell not in "".join(lines[1:3])] == []


def test_several_tools_go_off_in_one_change(box):
    box.write(box.config, '[mcp_servers.a]\ncommand = "a"\ndisabled_tools = [\n  "x", # Why\n]\n')
    succeeds(box, "tool", "a", "x", "y", "z", "off")
    assert box.codex_server("a")["disabled_tools"] == ["x", "y", "z"]
    succeeds(box, "tool", "a", "y", "z", "on")
    assert box.codex_server("a")["disabled_tools"] == ["x"]
    assert "# Why" in box.read(box.config)


def test_nothing_private_is_shown_or_kept_and_codexs_files_stay_as_they_are(box, sessions):
    before = tree(box), [path.stat().st_mtime_ns for path in sessions.values()]
    shown = [succeeds(box, "usage", *words) for words in ((), ["--json"], ["flaky"])]
    (cached,) = (box.root / "cache").glob("**/usage/*")
    assert [text for text in (*shown, cached.read_text()) if PRIVATE in text] == []
    assert (tree(box), [path.stat().st_mtime_ns for path in sessions.values()]) == before


def test_a_recorded_name_stays_text(box, sessions):
    path = sessions["plain"]
    path.write_text(path.read_text().replace('"server":"notes"', r'"server":"x\u001b[2J\ny"'))
    assert "x y (1)" in succeeds(box, "usage")


@pytest.mark.parametrize("days", ["0", "-1", "soon", "9" * 400])
def test_a_wrong_number_of_days_is_a_wrong_command_line(box, days):
    done = command(box, "usage", f"--days={days}")
    assert (done.returncode, contains_values(done.stderr.splitlines()[0], "--days", 1)) == (2, True)


def test_no_history_is_no_verdict(box, log):
    assert report(box)["data"] == [] and succeeds(box, "usage")
    box.write(box.config, stdio_entry("notes", log))
    found = report(box)
    assert (found["data"][0]["use"], found["actions"]) == ("unknown", [])
    assert found["history"]["sessions"] == 0 and extract_numbers(found["message"]) == []
    assert contains_values(refused(box, "usage", "note", reason="unknownServer"), "notes")
    assert REMOTE in refused(box, "--remote", "unix://", "usage")


async def test_used_tools_leave_out_what_was_never_approved(box, sessions):
    percents = []
    (tally,) = await read_tallies([Selection(str(box.home))], percents.append)
    assert (tools_used(tally, "flaky"), tools_used(tally, "parked")) == (["echo"], [])
    assert percents == sorted(set(percents)) and percents[-1] == 100


async def test_an_editor_gets_the_lenses_the_report_and_actions_that_work(box, sessions):
    async def find_usage_lens(name):
        return find_request(await lenses(editor, box.config, f'."{name}'), "usage")

    for name in ("failures", "legacy failures"):
        age(sessions[name], 30)
    # A module in the folder in which the editor started must not run.
    box.write("msgspec.py", "raise SystemExit")
    async with editing(box) as editor:
        await editor.ask("status")
        assert not list((box.root / "cache").glob("*/usage"))
        await editor.open(box.config)
        async with asyncio.timeout(PATIENCE):
            while not (lens := await find_usage_lens("notes")):
                await asyncio.sleep(0.1)
        assert extract_numbers(lens["command"]["title"]) == [7]
        assert extract_numbers((await find_usage_lens("flaky"))["command"]["title"]) == [30]
        parked = await lenses(editor, box.config, '."parked')
        assert [get_request(x)[0] for x in parked] == ["describe", "setEnabled"]
        await editor.perform(lens)
        assert editor.messages[-1].startswith("notes: ") and contains_values(editor.messages[-1], 7)
        (action,) = (await editor.ask("usage", days=7))["actions"]
        assert extract_numbers(action["title"]) == [4]
        outcome = await editor.request(action["method"], action["params"] | {"confirmed": True})
        assert outcome["outcome"] == "saved"
        assert not box.codex_server("flaky")["enabled"]
