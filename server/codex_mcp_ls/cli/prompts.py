"""Questions for the user. Ask only if `can_ask()`; elsewhere, name the option that answers."""

import getpass
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import anyio

from codex_mcp_ls.cli.output import note, paint, say
from codex_mcp_ls.system.streams import is_console


def can_ask() -> bool:
    return is_console(sys.stdin) and is_console(sys.stderr)


async def confirm(question: str) -> bool:
    """Anything but a yes is a no."""
    return (await ask(f"{question}? [y/N]")).lower() in ("y", "yes")


async def ask(question: str, is_secret: bool = False) -> str:
    """One line, which is empty at the end of input. A secret is not shown as it is typed."""
    prompt = f"{paint(question, 'heading', sys.stderr)} "
    read = _read_secret if is_secret else _read_line
    # Ctrl-C leaves the reading thread behind, which then cannot turn the echo back on.
    with _restoring_terminal():
        return (await anyio.to_thread.run_sync(read, prompt, abandon_on_cancel=True)).strip()


async def choose(question: str, labels: Sequence[str]) -> int | None:
    """The index of the chosen label, or None after an empty answer."""
    numbers = [str(number + 1) for number in range(len(labels))]
    note(*(f"  {number}. {label}" for number, label in zip(numbers, labels, strict=True)))
    while answer := await ask(f"{question} [1-{len(labels)}]"):
        if answer in numbers:
            return numbers.index(answer)
    return None


def _read_line(prompt: str) -> str:
    say(prompt, end="", stream=sys.stderr)
    return sys.stdin.readline()


def _read_secret(prompt: str) -> str:
    try:
        return getpass.getpass(prompt, sys.stderr)
    except EOFError:
        return ""


@contextmanager
def _restoring_terminal() -> Iterator[None]:
    with ExitStack() as stack:
        if sys.platform != "win32" and os.isatty(0):
            import termios

            stack.callback(termios.tcsetattr, 0, termios.TCSANOW, termios.tcgetattr(0))
        yield
