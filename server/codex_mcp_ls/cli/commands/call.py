"""The `call` command."""

import json
from argparse import Namespace

from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.options import JSON, NAME, TOOL, YES
from codex_mcp_ls.cli.output import fail, note, print_json, say
from codex_mcp_ls.cli.session import in_application, perform
from codex_mcp_ls.features.call_tool import CallParams, call_tool
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.workspace.services import Services

_NOT_AN_OBJECT = """The tool's arguments must be a JSON object, such as '{"text": "hi"}'."""
_WINDOWS_QUOTING = r"""
PowerShell before 7.3 drops the inner quotes, and needs '{\"text\": \"hi\"}'.
cmd needs "{\"text\": \"hi\"}"."""


@command(
    NAME,
    TOOL,
    Option(
        "arguments",
        metavar="JSON",
        nargs="?",
        default="{}",
        help="The tool's arguments, as an object",
    ),
    JSON,
    YES,
    examples=["""call notes add '{"note": "milk"}'"""],
)
def run(arguments: Namespace) -> int:
    """Run one tool of a server, and print what it returns."""
    try:
        values = json.loads(arguments.arguments)
    except ValueError, RecursionError:
        values = None
    if not isinstance(values, dict):
        return fail(_NOT_AN_OBJECT + _WINDOWS_QUOTING * WINDOWS, 2)

    async def work(services: Services) -> int:
        # Naming the tool is a yes to running it, but not to an untrusted project's command.
        confirmed = arguments.yes or arguments.name in services.workspace.saved.servers
        params = CallParams(
            name=arguments.name, tool=arguments.tool, arguments=values, confirmed=confirmed
        )
        report = await perform(call_tool, services, params)
        if arguments.json:
            print_json(report)
        elif not report.failed:
            say(report.text)
            if report.caveat:
                note(report.caveat)
        else:
            advice = report.advice or ""
            lines = report.message.removesuffix(advice).rstrip(), report.text.strip(), advice
            fail("\n".join(filter(None, lines)))
        return int(report.failed)

    return in_application(arguments, work)
