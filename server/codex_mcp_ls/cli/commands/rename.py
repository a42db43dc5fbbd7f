"""The `rename` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.options import DRY_RUN, NAME, YES
from codex_mcp_ls.features.rename import RenameParams, rename


@command(
    NAME,
    Option("new_name", metavar="NEW", help="Its new name"),
    YES,
    DRY_RUN,
    examples=["rename context7 docs"],
)
def run(arguments: Namespace) -> int:
    """Rename a server in every file that names it."""
    params = RenameParams(name=arguments.name, new_name=arguments.new_name)
    return change(arguments, rename, params)
