"""The `login` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import Option, command, flag
from codex_mcp_ls.cli.options import NAME
from codex_mcp_ls.features.login import LoginParams, login


@command(
    NAME,
    Option("--scopes", default="", metavar="A,B", help="The OAuth scopes to ask for"),
    flag("--no-browser", help="Only print the address"),
    examples=["login tracker", "login tracker --scopes read,write --no-browser"],
)
def run(arguments: Namespace) -> int:
    """Have Codex log in to a server. Codex keeps the tokens."""
    scopes = tuple(arguments.scopes.replace(",", " ").split())
    return change(arguments, login, LoginParams(name=arguments.name, scopes=scopes))
