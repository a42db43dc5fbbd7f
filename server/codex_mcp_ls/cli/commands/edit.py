"""The `edit` command."""

from argparse import Namespace
from collections.abc import Iterable

from codex_mcp_ls.cli import completers
from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.options import NAME, SWITCH_OPTIONS
from codex_mcp_ls.config.keys import SERVER_KEYS
from codex_mcp_ls.features.edit import EditParams, edit


def _keys(_: Namespace, __: str) -> Iterable[str]:
    for name, key in SERVER_KEYS.items():
        if not key.retired:
            yield name + ("." if key.shape.kind in ("map", "table") else "=")


def _written_keys(arguments: Namespace, _: str) -> Iterable[str]:
    server = completers.workspace_of(arguments).saved.servers.get(arguments.name)
    for key, value in server.written.items() if server else ():
        yield key
        yield from (f"{key}.{name}" for name in (value if isinstance(value, dict) else ()))


@command(
    NAME,
    Option(
        "settings",
        metavar="KEY=VALUE",
        nargs="*",
        help="A setting; a dotted key reaches into a table",
        complete=_keys,
    ),
    Option(
        "--unset",
        action="append",
        default=[],
        metavar="KEY",
        help="Remove a setting",
        complete=_written_keys,
    ),
    *SWITCH_OPTIONS,
    examples=[
        "edit docs env.MODE=ro startup_timeout_sec=60",
        "edit docs 'args=-y docs-mcp@2' --unset cwd",
    ],
)
def run(arguments: Namespace) -> int:
    """Set or unset keys of a server, in the file where that takes effect."""
    params = EditParams(
        name=arguments.name, settings=tuple(arguments.settings), unset=tuple(arguments.unset)
    )
    return change(arguments, edit, params)
