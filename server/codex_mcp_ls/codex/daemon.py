"""Looks at the process of the daemon of one Codex home: its folder and its variables.

The daemon outlives every chat, and servers get what it was started with, not what the shell has
now. The process is the one that listens on this home's socket; no other is ever looked at.
"""

import os
import socket
import struct
import sys
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.context import Context, make_context
from codex_mcp_ls.config.disk import changed_at
from codex_mcp_ls.config.launch import codex_environment

# SOL_LOCAL and LOCAL_PEERPID, for which Python has no names.
_MACOS_PEER_PID = (0, 2)


class Daemon(Struct, frozen=True):
    """What a running daemon was started with. The values are never for showing.

    `environment` includes `.env` in the Codex home, which Codex reads only as it starts. With
    `has_newer_dotenv` that file has changed since, so what it held is unknown and is left out.
    """

    pid: int
    cwd: str
    environment: Mapping[str, str]
    has_newer_dotenv: bool

    def __repr__(self) -> str:
        return f"Daemon(pid={self.pid})"


def inspect_daemon(context: Context) -> Daemon | None:
    """None if there is none, or if the system does not let us look at it."""
    if not (pid := _listener(context.daemon_socket)):
        return None
    import psutil

    try:
        process = psutil.Process(pid)
        cwd, variables = process.cwd(), process.environ()
    except psutil.Error, OSError:
        return None
    if chosen := variables.get("CODEX_HOME"):
        variables["CODEX_HOME"] = os.path.join(cwd, chosen)
    its_home = os.path.realpath(make_context(cwd, environ=variables).home)
    if not variables or its_home != os.path.realpath(context.home):
        return None  # Something else listens there, such as a tunnel to another machine.
    if has_newer_dotenv(context):
        return Daemon(pid, cwd, variables, True)
    return Daemon(pid, cwd, codex_environment(replace(context, environ=variables)), False)


def has_newer_dotenv(context: Context) -> bool:
    """Whether `.env` has changed since a daemon read it, just before it made its address."""
    try:
        return (changed_at(context.dotenv_file) or 0) > os.lstat(context.daemon_socket).st_ctime_ns
    except OSError:
        return False


def _listener(path: str) -> int | None:
    """The process behind a Unix socket. Nothing is sent to it."""
    if sys.platform not in ("linux", "darwin"):
        return None
    if sys.platform == "linux":
        option = socket.SOL_SOCKET, socket.SO_PEERCRED
    else:
        option = _MACOS_PEER_PID
    try:
        with socket.socket(socket.AF_UNIX) as client:
            client.setblocking(False)
            client.connect(os.path.realpath(path))
            return int(struct.unpack_from("i", client.getsockopt(*option, 12))[0])
    except OSError:
        return None
