"""The `enable` command, and what `disable` shares with it."""

from argparse import Namespace

from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import command, flag
from codex_mcp_ls.cli.options import NAMES, SWITCH_OPTIONS
from codex_mcp_ls.features.set_enabled import SetEnabledParams, set_enabled


@command(
    NAMES,
    flag("--only", help="Turn the rest off"),
    *SWITCH_OPTIONS,
    examples=["enable docs browser", "enable docs --only --scope project"],
)
def run(arguments: Namespace) -> int:
    """Turn servers on, and have the running Codex reload."""
    return switch(arguments, enabled=True, only=arguments.only)


def switch(arguments: Namespace, enabled: bool, only: bool = False) -> int:
    first, *more = arguments.names
    params = SetEnabledParams(name=first, more_names=tuple(more), enabled=enabled, only=only)
    return change(arguments, set_enabled, params)
