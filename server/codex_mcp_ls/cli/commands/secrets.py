"""The `secrets` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.help_text import show_help
from codex_mcp_ls.cli.options import DRY_RUN, NAME, SCOPE, YES
from codex_mcp_ls.features.move_secrets import MoveSecretsParams, move_secrets


@command(NAME, SCOPE, YES, DRY_RUN, examples=["secrets move tracker --dry-run"])
def move(arguments: Namespace) -> int:
    """Move a server's secrets from its entry to Codex's .env."""
    # The message says that Codex needs a restart, so no reload is advised.
    params = MoveSecretsParams(name=arguments.name)
    return change(arguments, move_secrets, params, tells_of_codex=False)


@command(subcommands={"move": move}, examples=["secrets move tracker"])
def run(arguments: Namespace) -> int:
    """Keep secrets out of the config."""
    return show_help(arguments)
