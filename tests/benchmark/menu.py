"""The terminal menu, on a pseudo-terminal."""

import contextlib
import os
import pty
import subprocess
import termios

from tests.benchmark import inputs
from tests.benchmark.timing import medians
from tests.support.sandbox import COMMAND
from tests.wording import phrases


def first_draw(box, _):
    for count in (20, 2000):
        box.write(box.config, inputs.config(count))
        with contextlib.ExitStack() as last:

            def prepare():
                last.close()
                screen, terminal = pty.openpty()
                last.callback(os.close, screen)
                termios.tcsetwinsize(terminal, (40, 100))
                return lambda: _until_drawn(box, screen, terminal, last)

            [taken] = medians(prepare, runs=11)
        yield f"`menu` to first draw, {count:,}", taken, "the goal", 400, 1


def _until_drawn(box, screen, terminal, afterwards):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    environment = box.env | {"TERM": "xterm-256color"}
    menu = subprocess.Popen([*COMMAND, "menu"], cwd=box.project, env=environment, **streams)
    afterwards.callback(menu.wait)
    afterwards.callback(menu.kill)
    os.close(terminal)
    drawn = b""
    while phrases.MENU_UNDO_KEY.split()[-1].encode() not in drawn:  # The last word on the screen.
        drawn += os.read(screen, 65536)
    assert b"server-0" in drawn
