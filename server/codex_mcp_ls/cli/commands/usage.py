"""`usage`: from the files alone, with no connection and no event loop."""

import shutil
import sys
import time
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator

from codex_mcp_ls.cli.command import Option, command, flag
from codex_mcp_ls.cli.context import context_of, options_of
from codex_mcp_ls.cli.options import JSON, OPTIONAL_NAME
from codex_mcp_ls.cli.output import fail, is_terminal, paint, print_json, say
from codex_mcp_ls.cli.usage_table import ranking, suggestion
from codex_mcp_ls.codex.rollouts.reading import HistoryReading
from codex_mcp_ls.codex.rollouts.tally import tally_of
from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.protocol.usage import READING, UsageReport
from codex_mcp_ls.workspace.usage_report import REMOTE, selection_for, usage_report
from codex_mcp_ls.workspace.workspace import Workspace

# Less is read before a spinner would have loaded.
PROGRESS_BYTES = 32 * 1024 * 1024


def _days(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise ArgumentTypeError("must be a whole number of days, from 1")
    return int(text)


@command(
    OPTIONAL_NAME,
    Option("--days", metavar="N", type=_days, help="Count only the last N days"),
    flag("--here", help="Count only the sessions in this project"),
    JSON,
    examples=["usage", "usage --days 30 --here", "usage tracker"],
)
def run(arguments: Namespace) -> int:
    """Rank the servers by their calls in Codex's history, or the tools of one. This points out
    what was on offer and never called, and starts nothing."""
    if arguments.remote:
        return fail(REMOTE)
    workspace = Workspace(context_of(arguments), options_of(arguments))
    if arguments.name is not None:
        find_server(workspace.saved, arguments.name)  # This refuses an unknown name.
    selection = selection_for(workspace, arguments.days, arguments.here)
    tally = tally_of(_read(selection.home), selection, time.time())
    report = usage_report(workspace, selection, tally, arguments.name)
    if arguments.json:
        print_json(report)
    else:
        say(*_lines(report, arguments))
    return 0


def _read(home: str) -> HistoryReading:
    reading = HistoryReading(home)
    if reading.unread_bytes < PROGRESS_BYTES or not is_terminal(sys.stderr):
        reading.finish()
        return reading
    from codex_mcp_ls.cli.progress import progress
    from codex_mcp_ls.workspace.services import ProgressStep

    size = f"{reading.unread_bytes / 1e6:,.0f} MB"
    with progress(READING) as show:
        reading.finish(lambda percent: show(ProgressStep(size, percent)))
    return reading


def _lines(report: UsageReport, arguments: Namespace) -> Iterator[str]:
    # Output that is not for a terminal keeps each server on one line.
    width = shutil.get_terminal_size().columns if is_terminal(sys.stdout) else sys.maxsize
    block = "■" if (sys.stdout.encoding or "utf-8").lower().startswith("utf") else "#"
    actions = report.actions
    if report.data:
        yield from ranking("Server", report.headings, report.data, width, block)
    else:
        yield "No MCP servers are configured."
    if arguments.name is not None and (server := report.data[0]).tools:
        yield ""
        yield from ranking("Tool", report.tool_headings, server.tools, width, block)
        actions = actions or server.tool_actions
    yield ""
    yield report.message
    yield from (paint(note, "faint") for note in report.notes)
    for action in actions:
        yield from ("", *suggestion(action, arguments))
