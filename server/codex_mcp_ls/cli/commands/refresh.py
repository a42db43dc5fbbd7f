"""The `refresh` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.options import YES
from codex_mcp_ls.features.refresh import RefreshParams, refresh


@command(YES, examples=["refresh"])
def run(arguments: Namespace) -> int:
    """Have the running Codex take what is saved, now."""
    return change(arguments, refresh, RefreshParams())
