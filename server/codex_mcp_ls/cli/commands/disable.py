"""The `disable` command."""

from argparse import Namespace

from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.commands.enable import switch
from codex_mcp_ls.cli.options import NAMES, SWITCH_OPTIONS


@command(NAMES, *SWITCH_OPTIONS, examples=["disable browser", "disable browser --scope project"])
def run(arguments: Namespace) -> int:
    """Turn servers off, and have the running Codex reload. Their entries stay."""
    return switch(arguments, enabled=False)
