"""The `help` command."""

from argparse import Namespace

from codex_mcp_ls.cli import commands
from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.help_text import page
from codex_mcp_ls.cli.output import say


@command(
    Option(
        "names",
        metavar="COMMAND",
        nargs="*",
        help="The command",
        complete=lambda *_: commands.SUMMARIES,
    ),
    examples=["help add"],
)
def run(arguments: Namespace) -> int:
    """Show the help of a command, or list the commands."""
    say(page(arguments.names))
    return 0
