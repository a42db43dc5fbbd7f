"""The values that a shell offers for an option. They only read files: Tab never starts a server.

Every command imports this module, so a completer imports what it needs when it is called.
"""

import os
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from codex_mcp_ls.workspace.workspace import Workspace

_PROFILE_SUFFIX = ".config.toml"


def servers(arguments: Namespace, _: str) -> Iterable[str]:
    return workspace_of(arguments).saved.servers


def tools(arguments: Namespace, _: str) -> Iterable[str]:
    """Those of the server `arguments.name` that a probe has seen, or that its entry names."""
    workspace = workspace_of(arguments)
    if (server := workspace.saved.servers.get(arguments.name)) is None:
        return ()
    from codex_mcp_ls.workspace.tool_lists import row_with_tools

    seen = [tool.name for tool in row_with_tools(workspace, server).tools]
    keys = "enabled_tools", "disabled_tools", "tools"
    return seen + [name for key in keys for name in server.settings.get(key, ())]


def sets(arguments: Namespace, _: str) -> Iterable[str]:
    from codex_mcp_ls.config.sets import sets_in

    return (each.name for each in sets_in(workspace_of(arguments).saved.set_files))


def profiles(arguments: Namespace, _: str) -> Iterable[str]:
    names = os.listdir(workspace_of(arguments).context.home)
    return (name.removesuffix(_PROFILE_SUFFIX) for name in names if name.endswith(_PROFILE_SUFFIX))


def variables(_: Namespace, __: str) -> Iterable[str]:
    return os.environ


def files(_: Namespace, start: str) -> Iterable[str]:
    # argcomplete's own completer runs bash, which Windows lacks.
    folder = os.path.dirname(start)
    with os.scandir(os.path.expanduser(folder) or ".") as entries:
        return [os.path.join(folder, entry.name) + "/" * entry.is_dir() for entry in entries]


def folders(arguments: Namespace, start: str) -> Iterable[str]:
    return (path for path in files(arguments, start) if path.endswith("/"))


def workspace_of(arguments: Namespace) -> Workspace:
    """The files that the options typed so far select."""
    from codex_mcp_ls.cli.context import context_of, options_of
    from codex_mcp_ls.workspace.workspace import Workspace

    return Workspace(context_of(arguments), options_of(arguments))
