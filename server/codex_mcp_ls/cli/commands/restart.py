"""The `restart` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.options import FORCE, NAME
from codex_mcp_ls.features.restart import RestartParams, restart


@command(NAME, FORCE, examples=["restart notes"])
def run(arguments: Namespace) -> int:
    """Have the running Codex restart one server and list its tools anew. The files stay as they
    are."""
    return change(arguments, restart, RestartParams(name=arguments.name))
