"""The `tool` command."""

from argparse import Namespace

from codex_mcp_ls.cli import completers
from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import Option, command, flag
from codex_mcp_ls.cli.options import NAME, SWITCH_OPTIONS
from codex_mcp_ls.cli.parsing import UsageError
from codex_mcp_ls.config.keys import APPROVAL_MODE
from codex_mcp_ls.features.set_tool import SetToolParams, set_tool
from codex_mcp_ls.redact.text import plain

_SETTINGS = ("on", "off", *APPROVAL_MODE.values)


@command(
    NAME,
    Option(
        "tools",
        metavar="TOOL",
        nargs="*",
        help="Its tools, or quoted patterns such as 'delete_*'",
        complete=completers.tools,
    ),
    Option(
        "setting",
        metavar="SETTING",
        nargs="?",
        choices=_SETTINGS,
        help="A switch or an approval mode",
        complete=lambda arguments, _: _SETTINGS if arguments.tools else (),
    ),
    flag("--only-read-only", help="Allow only the tools that the server marks read-only"),
    flag("--only-used", help="Allow only the tools that Codex has called"),
    *SWITCH_OPTIONS,
    examples=[
        "tool tracker 'delete_*' close_issue off",
        "tool tracker search approve",
        "tool tracker --only-read-only",
    ],
)
def run(arguments: Namespace) -> int:
    """Turn tools on or off, or set their approval mode."""
    # argparse gives every word to the first of two optional positional arguments.
    words = [*arguments.tools, *filter(None, [arguments.setting])]
    params = SetToolParams(
        name=arguments.name, only_read_only=arguments.only_read_only, only_used=arguments.only_used
    )
    if params.only_read_only or params.only_used:
        if words:
            raise UsageError("--only-read-only and --only-used take no TOOL or SETTING.", ["tool"])
    elif len(words) < 2:
        raise UsageError("Name at least one TOOL, and then a SETTING.", ["tool"])
    elif words[-1] not in _SETTINGS:
        choice = f"'{plain(words[-1])}' (choose from {', '.join(_SETTINGS)})"
        raise UsageError(f"Argument SETTING: invalid choice: {choice}.", ["tool"])
    else:
        params.tool, params.more_tools = words[0], tuple(words[1:-1])
        params.enabled = {"on": True, "off": False}.get(words[-1])
        params.approval_mode = words[-1] if params.enabled is None else None
    return change(arguments, set_tool, params)
