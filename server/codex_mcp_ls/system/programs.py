"""Finds the program for a command, and starts it with the arguments that Codex would give it."""

import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from codex_mcp_ls.system import WINDOWS

# Windows' CREATE_NO_WINDOW, without which a child of an editor's process opens a console.
NO_WINDOW = 0x08000000 if WINDOWS else 0
# With CREATE_NEW_PROCESS_GROUP too, neither Ctrl-C nor a closed console reaches the child.
APART = NO_WINDOW | 0x200 if WINDOWS else 0

_VERBATIM = os.path.join(os.path.dirname(__file__), "verbatim.py")


def command_candidates(command: str, search_path: str | None, cwd: str) -> list[str]:
    """The files that Codex would try for `command`, in order."""
    if WINDOWS:
        return _windows_candidates(command, search_path or "", cwd)
    if os.path.dirname(command):
        return [os.path.join(cwd, command)]
    folders = (os.defpath if search_path is None else search_path).split(os.pathsep)
    return [os.path.join(cwd, folder, command) for folder in folders]


def find_command(command: str, search_path: str | None, cwd: str) -> str | None:
    candidates = command_candidates(command, search_path, cwd)
    return next((f for f in candidates if os.path.isfile(f) and os.access(f, os.X_OK)), None)


def startable(words: Sequence[str]) -> list[str]:
    """What to give `subprocess` so that the program, named by its full path, gets these words.

    Windows runs a batch file through cmd.exe, for which Python's quoting leaves `&` and `%` live.
    Raises ValueError for an argument that cannot be passed to one.
    """
    if not WINDOWS:
        return list(words)
    # This also drops trailing dots and spaces, as Windows does before it looks at the extension.
    program = os.path.abspath(words[0])
    if not program.lower().endswith((".cmd", ".bat")):
        return [program, *words[1:]]
    line = " ".join([f'"{program}"', *map(_batch_argument, words[1:])])
    return _through_cmd(f'/e:ON /v:OFF /d /c "{line}"')


def become(program: str, arguments: Sequence[str]) -> NoReturn:
    """Hand the terminal over to a program, and end as it does."""
    import signal

    if sys.platform == "win32":
        import subprocess

        # Windows cannot replace a process. The console sends Ctrl-C to the program as well as us.
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: None)
        try:
            words = startable([program, *arguments])
        except ValueError as error:
            raise OSError(error) from None
        sys.exit(subprocess.call(words))
    # Python ignores these two, and the program and its children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *arguments])


def in_shell(script: str) -> list[str]:
    """The words that run a script in the shell that Codex uses for a header helper."""
    return _through_cmd(f'/q /d /c "{script}"') if WINDOWS else ["/bin/sh", "-c", script]


def shell_line(words: Sequence[str]) -> str:
    """A command for the user to copy. On Windows it is written for PowerShell."""
    if not WINDOWS:
        import shlex

        return shlex.join(words)
    return " ".join(w if re.fullmatch(r"[\w./\\:=-]+", w) else _powershell_text(w) for w in words)


def shell_assignment(name: str, value: str) -> str:
    """What to put before a `shell_line`, so that it runs with this variable."""
    if WINDOWS:
        return f"$env:{name} = {_powershell_text(value)};"
    return f"{name}={shell_line([value])}"


def _windows_candidates(command: str, search_path: str, cwd: str) -> list[str]:
    """Unlike cmd.exe, Codex does not look in the working folder for a bare name."""
    has_extension = bool(os.path.splitext(command)[1])
    known = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    names = [command] * has_extension + [command + suffix for suffix in known if suffix]
    if os.path.dirname(command):
        return [os.path.join(cwd, name) for name in names]
    folders = filter(None, search_path.replace('"', "").split(";"))
    files = [os.path.join(cwd, folder, name) for folder in folders for name in names]
    # Failing that, it finds Windows' own programs whatever the PATH.
    last = command if has_extension else f"{command}.exe"
    return [*files, os.path.join(_system_root(), "System32", last)]


def _batch_argument(word: str) -> str:
    """Quoted as Rust's standard library does it, and so Codex."""
    if "\r" in word or "\n" in word:
        raise ValueError("an argument of a batch file cannot hold a line break")
    if re.fullmatch(r"[A-Za-z0-9#$*+./:?@\\_\xa0-\U0010ffff-]+", word) and word[-1] != "\\":
        return word
    # Backslashes count double before a quote, which is the closing one for those at the end.
    doubled = re.sub(r'(?<!\\)\\++(?="|\Z)', r"\g<0>\g<0>", word).replace('"', '""')
    # An empty slice of a variable after each percent sign keeps `%NAME%` from being expanded.
    return '"' + doubled.replace("%", "%%cd:~,%") + '"'


def _through_cmd(arguments: str) -> list[str]:
    cmd = os.path.join(_system_root(), "System32", "cmd.exe")
    return [sys.executable, "-I", "-S", _VERBATIM, cmd, f"cmd.exe {arguments}"]


def _system_root() -> str:
    return os.environ.get("SYSTEMROOT", r"C:\Windows")


def _powershell_text(text: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"
