"""The `logs` command."""

from argparse import Namespace

import anyio

from codex_mcp_ls.cli.command import Option, command, flag
from codex_mcp_ls.cli.options import NAME
from codex_mcp_ls.cli.output import Style, fail, note, paint, print_json, say
from codex_mcp_ls.cli.session import in_application
from codex_mcp_ls.features.logs import MAX_LINES, Logs, LogsParams, logs
from codex_mcp_ls.workspace.services import Services

POLL_SECONDS = 1

_STYLES: dict[str, Style] = {"failed": "bad", "dropped": "warning", "started": "good"}


@command(
    NAME,
    flag("-f", "--follow", help="Keep printing new lines"),
    Option("-n", "--lines", type=int, default=200, metavar="COUNT", help="The most lines to print"),
    flag("--json", help="Print JSON; with -f, an object for each line"),
    examples=["logs browser", "logs browser -f"],
)
def run(arguments: Namespace) -> int:
    """Show what Codex has logged for a server: failures, dropped tools and stderr."""
    if not 1 <= arguments.lines <= MAX_LINES:
        return fail(f"--lines takes a number from 1 to {MAX_LINES:,}.", 2)

    async def work(services: Services) -> int:
        result = await logs(services, LogsParams(name=arguments.name, limit=arguments.lines))
        if arguments.json and not arguments.follow:
            print_json(result)
            return int(result.failed)
        noted: set[str] = set()
        _print(result, noted, arguments.json)
        while arguments.follow and not services.workspace.is_remote:
            await anyio.sleep(POLL_SECONDS)
            # A server that is added meanwhile brings secrets that must be masked too.
            services.workspace.read_disk()
            params = LogsParams(name=arguments.name, limit=MAX_LINES, after=result.cursor)
            result = await logs(services, params)
            _print(result, noted, arguments.json)
        return int(result.failed)

    return in_application(arguments, work)


def _print(result: Logs, noted: set[str], as_json: bool) -> None:
    for line in result.data:
        if as_json:
            print_json(line)
        else:
            say(paint(line.label, _STYLES[line.kind]) if line.kind in _STYLES else line.label)
    for text in result.notes:
        if text not in noted:
            noted.add(text)
            note(text)
