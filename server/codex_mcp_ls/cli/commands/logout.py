"""The `logout` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.options import NAME
from codex_mcp_ls.features.login import logout
from codex_mcp_ls.protocol.params import NameParams


@command(NAME, examples=["logout tracker"])
def run(arguments: Namespace) -> int:
    """Have Codex forget its login to a server."""
    return change(arguments, logout, NameParams(name=arguments.name))
