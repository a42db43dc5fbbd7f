"""The `remove` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.options import DRY_RUN, FORCE, NAME, SCOPE
from codex_mcp_ls.features.remove import RemoveParams, remove


@command(NAME, SCOPE, FORCE, DRY_RUN, examples=["remove browser", "remove browser --dry-run"])
def run(arguments: Namespace) -> int:
    """Remove a server and its overrides. `undo` brings it back."""
    return change(arguments, remove, RemoveParams(name=arguments.name, confirmed=True))
