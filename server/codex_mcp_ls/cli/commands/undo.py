"""The `undo` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.options import DRY_RUN, YES
from codex_mcp_ls.features.undo import UndoParams, undo


@command(
    Option("id", metavar="ID", nargs="?", type=int, help="A number from `history`"),
    YES,
    DRY_RUN,
    examples=["undo", "undo 12 --dry-run"],
)
def run(arguments: Namespace) -> int:
    """Take back a change, by default the last."""
    return change(arguments, undo, UndoParams(id=arguments.id))
