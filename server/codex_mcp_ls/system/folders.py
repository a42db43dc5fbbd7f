"""How a folder is spelt when Codex runs in it, and where the system keeps things."""

import os
import sys
from collections.abc import Mapping

from codex_mcp_ls.system import WINDOWS

MANAGED_PREFERENCES = "/Library/Managed Preferences"

_MACOS_MAX_PATH = 1024


def typed_path(path: str) -> str:
    """A path from the command line. Windows shells leave `~`, and PowerShell `%APPDATA%`, to us."""
    if not WINDOWS or os.path.lexists(path):
        return path
    return os.path.expanduser(os.path.expandvars(path))


def is_relative_path(path: str) -> bool:
    """Whether `path` starts at the working directory. On Windows, `/x` starts at a drive's root."""
    return not (os.path.isabs(path) or path.startswith(("/", os.sep)))


def working_folder(path: str) -> str:
    """The name that a process started in this folder has for it.

    Unix resolves links, and macOS also gives each name the case that it has on disk. Windows keeps
    a junction or a mapped drive as it was typed.
    """
    if WINDOWS and path.startswith("\\\\?\\") and path[5:6] == ":":
        path = path[4:]
    real = os.path.realpath(path)
    if WINDOWS:
        typed = os.path.abspath(path)
        return real if real.lower() == typed.lower() else typed[0].upper() + typed[1:]
    return _as_on_disk(real)


def is_same_folder(one: str, other: str) -> bool:
    """Whether two names lead to one place, whatever their links, case and slashes."""
    try:
        return one == other or os.path.samefile(one, other)
    except OSError, ValueError:
        return False


def trust_spellings(folder: str) -> list[str]:
    """The keys under which Codex looks for a working folder's trust, in order."""
    if not WINDOWS:
        return [folder]
    # Codex shortens the resolved name of a folder on a drive, but not of one on a network share.
    real = os.path.realpath(folder).removeprefix("\\\\?\\UNC\\").removeprefix("\\\\?\\")
    real = real if real[1:2] == ":" else "\\\\?\\UNC\\" + real.lstrip("\\")
    return [folded_key(real), folded_key(folder)]


def folded_key(key: str) -> str:
    """On Windows, Codex ignores the case of ASCII letters in a key, and nothing else."""
    return (
        key.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
        if WINDOWS
        else key
    )


def user_folder(environ: Mapping[str, str]) -> str:
    return environ.get("USERPROFILE" if WINDOWS else "HOME") or os.path.expanduser("~")


def administrators_folder(environ: Mapping[str, str]) -> str:
    """Where Codex's system config and requirements are."""
    if WINDOWS:
        return os.path.join(environ.get("PROGRAMDATA", r"C:\ProgramData"), "OpenAI", "Codex")
    return "/etc/codex"


def managed_preferences(environ: Mapping[str, str]) -> tuple[str, ...]:
    """Where a Mac's administrator may push settings for Codex: for this user, then for all."""
    owners = dict.fromkeys([environ.get("USER", ""), ""] if sys.platform == "darwin" else [])
    return tuple(os.path.join(MANAGED_PREFERENCES, o, "com.openai.codex.plist") for o in owners)


def state_home(environ: Mapping[str, str]) -> str:
    """Where programs keep their state. Importing platformdirs would slow `status` by a tenth."""
    if os.path.isabs(chosen := environ.get("XDG_STATE_HOME", "")):
        return chosen
    if WINDOWS:
        return environ.get("LOCALAPPDATA") or os.path.join(user_folder(environ), "AppData", "Local")
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/state"
    return os.path.join(user_folder(environ), usual)


def _as_on_disk(folder: str) -> str:
    if sys.platform == "darwin":
        import contextlib
        import fcntl

        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            try:
                name = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(_MACOS_MAX_PATH))
            finally:
                os.close(descriptor)
            return os.fsdecode(name.partition(b"\0")[0])
    return folder
