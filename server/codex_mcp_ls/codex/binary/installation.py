"""Finds the installed Codex and tells what it is."""

import glob
import os
import re
import sys

from codex_mcp_ls.codex.binary.bundled import bundled_codex, processor
from codex_mcp_ls.codex.binary.scratch_home import NoAnswer, run_in_scratch_home
from codex_mcp_ls.codex.disk_cache import DiskCache
from codex_mcp_ls.config.context import Context
from codex_mcp_ls.system.programs import find_command

ANSWERS = DiskCache("codex")

_EXE = ".exe" if sys.platform == "win32" else ""


def find_codex(context: Context, configured: str | None) -> str | None:
    """The configured path or command, else `codex`, else the one that an editor or app brings.

    A project cannot supply it through a relative folder on the PATH.
    """
    command = context.expanded(configured or "codex")
    folders = list(filter(os.path.isabs, context.environ.get("PATH", "").split(os.pathsep)))
    can_search = folders or os.path.dirname(command)
    found = find_command(command, os.pathsep.join(folders), context.cwd) if can_search else None
    return found or (bundled_codex(context) if command == "codex" else None)


def native_binary(path: str) -> str:
    """The program behind links and npm's wrapper, which needs Node and is slow to start."""
    real = os.path.realpath(path)
    folder, name = os.path.split(real)
    if not name.startswith("codex"):
        # A version manager links every command to one program, which goes by the link's name.
        return path
    if name == "codex.js":
        package = os.path.dirname(folder)
    else:
        # On Windows, npm puts scripts beside its node_modules instead of a link.
        package = os.path.join(folder, "node_modules", "@openai", "codex")
    if not os.path.isdir(package):
        return real
    system = "windows" if sys.platform == "win32" else sys.platform
    for holder in ("node_modules/@openai/codex-*", "../codex-*", "."):
        pattern = f"{holder}/vendor/{processor()}-*{system}*/*/codex{_EXE}"
        for found in glob.glob(pattern, root_dir=package):
            return os.path.realpath(os.path.join(package, found))
    return real


def stamp(path: str) -> tuple[int, ...] | None:
    """A value for a cache key, which changes whenever the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    # npm gives every file the same modification time.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def version_of(binary: str) -> str | None:
    """Such as "0.173.0". None if the program does not answer as Codex."""
    native = native_binary(binary)
    try:
        return ANSWERS.recall(("version", native, stamp(native)), str, lambda: _ask_version(native))
    except NoAnswer:
        return None


def answers(binary: str) -> bool:
    """Whether it answers as Codex now, whatever the cache holds."""
    try:
        return bool(_ask_version(native_binary(binary)))
    except NoAnswer:
        return False


def _ask_version(native: str) -> str:
    output, _ = run_in_scratch_home(native, ["--version"])
    if found := re.match(r"codex\S* (\d+\.\d+\.\d+[\w.+-]*)", output):
        return found[1]
    raise NoAnswer


def missing_code_mode_host(binary: str) -> bool:
    """Whether Codex lacks the helper through which its newer models call MCP tools."""
    native = native_binary(binary)
    hosts = (os.path.join(folder, f"codex-code-mode-host{_EXE}") for folder in _helpers(native))
    if any(map(os.path.isfile, hosts)):
        return False
    if os.path.islink(native):
        return False
    # A script does not tell where the real program is.
    with open(native, "rb") as file:
        return file.read(2) != b"#!" and not native.lower().endswith((".cmd", ".bat"))


def _helpers(native: str) -> list[str]:
    """The folders in which Codex looks for its helper programs."""
    folder = os.path.dirname(native)
    folders = [folder, os.path.join(folder, "codex-resources")]
    # In a package the program is in `bin`, or on macOS in an application bundle beside that.
    package = os.path.dirname(folder.removesuffix("/Contents/MacOS"))
    if os.path.isfile(os.path.join(package, "codex-package.json")):
        folders += (os.path.join(package, name) for name in ("codex-resources", "bin"))
    return folders
