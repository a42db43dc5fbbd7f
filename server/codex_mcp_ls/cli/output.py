"""Printing. Results go to the standard output, and everything else to the standard error.

Nothing here reads markup. Text from a config or a server must have been through `redact.text`.
"""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, TextIO

from codex_mcp_ls.system.streams import is_console

# EX_SOFTWARE of sysexits.h, which `os` does not define on Windows.
INTERNAL_ERROR_EXIT_CODE = 70

Style = Literal["good", "bad", "warning", "name", "heading", "faint"]

_STYLES: dict[Style, dict[str, Any]] = {
    "good": {"color": "green"},
    "bad": {"color": "red", "attrs": ["bold"]},
    "warning": {"color": "yellow"},
    "name": {"color": "cyan"},
    "heading": {"attrs": ["bold"]},
    "faint": {"attrs": ["dark"]},
}

# `progress` replaces this while it draws, to take its line away for whatever is printed.
clear_line: Callable[[], AbstractContextManager[object]] = nullcontext
# What `say` could not write, for the exit code.
write_errors: list[OSError] = []


def is_terminal(stream: TextIO) -> bool:
    return is_console(stream) and os.environ.get("TERM") != "dumb"


def has_screen() -> bool:
    """Whether a program could take over the terminal and read its keys."""
    return is_terminal(sys.stdin) and is_terminal(sys.stdout)


def paint(text: str, style: Style, stream: TextIO | None = None) -> str:
    """Colour text that is bound for `stream`, by default the standard output. Pad it first."""
    is_wanted = os.environ.get("FORCE_COLOR") or is_terminal(stream or sys.stdout)
    if not text or not is_wanted or os.environ.get("NO_COLOR"):
        return text
    from termcolor import colored

    return colored(text, force_color=True, **_STYLES[style])


def say(*lines: str, stream: TextIO | None = None, end: str = "\n") -> None:
    """Print at once. Unlike `print`, this is safe while progress is shown."""
    stream = stream or sys.stdout
    with clear_line():
        try:
            print(*lines, sep="\n", end=end, file=stream, flush=True)
        except OSError as error:
            # The command goes on, so that a change is not left half announced to Codex.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            write_errors.append(error)


def note(*lines: str) -> None:
    """Tell the user something that is not the command's result."""
    say(*lines, stream=sys.stderr)


def fail(message: str, code: int = 1) -> int:
    """Say what went wrong, and give the exit code. That of a wrong command line is 2."""
    first, *rest = message.split("\n")
    note(paint(first, "bad", sys.stderr), *rest)
    return code


def print_json(value: object) -> None:
    """In ASCII, whose escapes keep C1 controls from the terminal and can spell any file's name."""
    # These take longer to load than all that `help` or a Tab needs.
    import json

    import msgspec

    say(json.dumps(msgspec.to_builtins(value), separators=(",", ":")))
