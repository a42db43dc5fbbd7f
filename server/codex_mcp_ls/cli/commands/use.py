"""The `use` command."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.options import SET, SWITCH_OPTIONS
from codex_mcp_ls.features.sets import SetParams, use_set


@command(SET, *SWITCH_OPTIONS, examples=["use web", "use web --scope project"])
def run(arguments: Namespace) -> int:
    """Turn a set's servers on and the rest off, and have the running Codex reload. The project's
    servers are left alone unless you give --scope project."""
    return change(arguments, use_set, SetParams(name=arguments.set))
