"""A program in a private tmux, seen and typed at as a user would."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.sandbox import COMMAND

PATIENCE = 60
REPOSITORY = Path(__file__).parents[2]


def find_program(name, package, variable=None):
    path = shutil.which(os.environ.get(variable or "") or name)
    if path is None:
        advice = f"{name} is missing. Get it with `micromamba install -c conda-forge {package}`"
        advice += f", and put it on PATH or in {variable}." if variable else "."
        (pytest.fail if "CI" in os.environ else pytest.skip)(advice)
    return os.path.abspath(path)


def documented(language, containing):
    """A code block of the manual, so that what is tested is what people copy."""
    manual = (REPOSITORY / "docs/neovim.md").read_text()
    (block,) = (b for b in re.findall(rf"```{language}\n(.*?)```", manual, re.S) if containing in b)
    return block


def install_server(box):
    (box.bin / "codex-mcp-ls").symlink_to(COMMAND[0])


def install_browser(box):
    """It opens a login's page and follows the redirect, as a user who agrees would."""
    browse = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
    for opener in ("xdg-open", "open"):
        script = f'#!/bin/sh\nexec "{sys.executable}" -c "{browse}" "$1"\n'
        box.write(box.bin / opener, script).chmod(0o755)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


class Terminal:
    def __init__(self, box, argv, columns=100, lines=36, name="tmux"):
        self.box = box
        self._tmux = [find_program("tmux", "tmux"), "-u", "-f", os.devnull, "-S", box.root / name]
        size = "-x", columns, "-y", lines
        self._pid = int(self.tmux("new", "-d", "-P", "-F", "#{pane_pid}", *size, "env", *argv))

    def close(self):
        """Editors take the hang-up as an order to stop, and their servers then see EOF."""
        self.box.run(*self._tmux, "kill-server")
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGTERM)

    def tmux(self, *arguments):
        done = self.box.run(*self._tmux, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.tmux("send-keys", "-l", "--", line)
        self.press("Enter")

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, text):
        """Runs of spaces count as one, and text may wrap within a bordered window."""
        screen = self.screen()
        in_windows = " ".join(re.findall("│(.*)│", screen))
        return text in re.sub(r"\s+", " ", f"{screen} {in_windows}")

    def see(self, *texts):
        self.until(lambda: all(map(self.shows, texts)), f"never showed {texts}")

    def wait_for_wrapped_text(self, text):
        """Wait for `text` in a bordered window, which may wrap it anywhere, as inside a path."""

        def has_text():
            content = "".join(re.findall("│(.*)│", self.screen()))
            return "".join(text.split()) in "".join(content.split())

        self.until(has_text, f"never showed {text!r}")

    def see_no(self, text):
        self.until(lambda: not self.shows(text), f"still shows {text!r}")

    def until(self, condition, complaint="never got there"):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, f"The editor {complaint}:\n{self.screen()}"
            time.sleep(0.02)
        return value
