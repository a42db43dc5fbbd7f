"""Finds a missing command in the folders into which package managers install."""

import glob
import os
import re
from collections.abc import Iterator

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Fix
from codex_mcp_ls.rules.rule_inputs import Host
from codex_mcp_ls.system.programs import find_command
from codex_mcp_ls.toml.changes import Set

_INSTALL_FOLDERS = (
    "~/.local/bin ~/.cargo/bin ~/.bun/bin ~/.deno/bin ~/.volta/bin ~/go/bin ~/.npm-global/bin "
    "~/.nvm/versions/node/*/bin ~/.local/share/mise/shims ~/.asdf/shims ~/AppData/Roaming/npm "
    "/opt/homebrew/bin /usr/local/bin /home/linuxbrew/.linuxbrew/bin /snap/bin "
    "~/scoop/shims ~/AppData/Local/Microsoft/WinGet/Links"
)
_BY_PATH = re.compile(rb"#! *\S*/env +(?:-S +)?([\w.+-]+)")


def full_path_fixes(server: Server, search_path: str | None, host: Host) -> Iterator[Fix]:
    """`search_path` is the PATH that the server gets now."""
    command, cwd = server.settings["command"], host.context.cwd
    folders = _install_path(host.context)
    if os.path.dirname(command) or server.plugin_id or not folders:
        return
    if (found := find_command(command, folders, cwd)) is None:
        return
    title, changes = f"Use {plain(found)}", [Set((*server.key, "command"), found)]
    # A script finds its interpreter on the PATH, and nvm's want the one that lies beside them.
    if needed := _interpreter(found):
        beside = find_command(needed, os.path.dirname(found), cwd)
        if beside or not find_command(needed, search_path, cwd):
            interpreter = beside or find_command(needed, folders, cwd)
            if interpreter is None or _is_path_set_above(server):
                return
            path = os.pathsep.join([os.path.dirname(interpreter), search_path or os.defpath])
            title += f", with the folder of its `{needed}` in `env.PATH`"
            changes.append(Set((*server.key, "env", "PATH"), path))
    yield Fix(title, changes)


def _is_path_set_above(server: Server) -> bool:
    """Whether a higher file than the one with the command has the last word on `env.PATH`."""
    of_path, of_command = server.decider("env", "PATH"), server.decider("command")
    rank = server.sources.index
    return bool(of_path and of_command and rank(of_path) > rank(of_command))


def _interpreter(program: str) -> str | None:
    """The program that a `#!/usr/bin/env` line names."""
    try:
        with open(program, "rb") as file:
            match = _BY_PATH.match(file.readline(200))
    except OSError:
        return None
    return match[1].decode() if match else None


def _install_path(context: Context) -> str:
    home = glob.escape(context.user_dir)
    patterns = [folder.replace("~", home) for folder in _INSTALL_FOLDERS.split()]
    if programs := context.environ.get("PROGRAMFILES"):
        patterns.insert(0, f"{glob.escape(programs)}/nodejs")
    folders = (f for pattern in patterns for f in sorted(glob.glob(pattern), reverse=True))
    return os.pathsep.join(map(os.path.normpath, folders))
