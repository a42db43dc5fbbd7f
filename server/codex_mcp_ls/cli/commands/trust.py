"""The `trust` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.options import DRY_RUN, YES
from codex_mcp_ls.features.trust import trust
from codex_mcp_ls.protocol.params import ChangeParams


@command(YES, DRY_RUN, examples=["trust"])
def run(arguments: Namespace) -> int:
    """Show what this project's config would run, and ask whether Codex may read it."""
    return change(arguments, trust, ChangeParams())
