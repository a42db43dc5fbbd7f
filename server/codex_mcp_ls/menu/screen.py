"""Puts the menu on the terminal with prompt_toolkit, and gives the terminal back on any exit."""

import asyncio
import contextlib
import io
import signal
import sys
import textwrap

from prompt_toolkit.application import Application as TerminalApplication
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import Layout, UIContent, UIControl, Window

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.menu.drawing import draw
from codex_mcp_ls.menu.navigation import Menu
from codex_mcp_ls.menu.pages import Adviser
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.redact.text import without_controls

# How long the rest of an arrow key's sequence may take to follow its Esc.
ESCAPE_SECONDS = 0.1

_NAMED_KEYS = "up down left right home end pageup pagedown enter escape backspace c-u".split()
_OTHER_NAMES = {"c-j": "enter", "c-p": "up", "c-n": "down"}


def show_menu(context: Context, options: Options, adviser: Adviser) -> tuple[int, list[str]]:
    """Gives the exit code, and the lines that the user has yet to read."""
    log = io.StringIO()
    # What is logged meanwhile would be written across the screen, and vanish with it.
    try:
        with contextlib.redirect_stderr(log):
            return asyncio.run(_run(context, options, adviser))
    finally:
        if log.getvalue():
            sys.stderr.write(log.getvalue())


class _Canvas(UIControl):
    """The whole screen, drawn anew from the menu's state."""

    def __init__(self, menu: Menu) -> None:
        self._menu = menu

    def create_content(self, width: int, height: int) -> UIContent:
        try:
            lines = draw(self._menu, width, height)
        except Exception as error:
            message = self._menu.requester.errors.report_error(draw.__name__, error)
            lines = [[("", line)] for line in textwrap.wrap(message, width)]
        return UIContent(lambda index: [*lines[index]], len(lines), show_cursor=False)


async def _run(context: Context, options: Options, adviser: Adviser) -> tuple[int, list[str]]:
    terminal: TerminalApplication[int] = TerminalApplication(
        full_screen=True, include_default_pygments_style=False
    )
    menu = Menu(context, options, adviser, terminal.invalidate)
    terminal.layout = Layout(Window(_Canvas(menu), always_hide_cursor=True))
    terminal.key_bindings, terminal.ttimeoutlen = _bindings(menu), ESCAPE_SECONDS

    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            asyncio.get_running_loop().add_signal_handler(number, _leave, terminal, 128 + number)
    await menu.catch_up()
    keys = asyncio.create_task(menu.run())
    keys.add_done_callback(lambda _: _leave(terminal, 0))
    try:
        code = await terminal.run_async(set_exception_handler=False)
    except EOFError:
        code = 1  # The terminal has gone.
    finally:
        # Keys that came together with a Ctrl-C are taken first.
        await asyncio.sleep(0)
        keys.cancel()
        await menu.requester.close()
    with contextlib.suppress(asyncio.CancelledError):
        await keys
    board = menu.requester.services.workspace.board
    waiting = [row for row in board.rows.values() if row.needs_apply]
    words = [without_controls(notice.text) for notice in reversed(menu.requester.notices)]
    return code, [*words, *(adviser(board.heading, waiting) if waiting else ())]


def _leave(terminal: TerminalApplication[int], code: int) -> None:
    if terminal.is_running and not terminal.is_done:
        terminal.exit(result=code)


def _bindings(menu: Menu) -> KeyBindings:
    bindings = KeyBindings()

    def bind(key: str, name: str) -> None:
        bindings.add(key, eager=True)(lambda _: menu.press(name))

    for key, name in ({key: key for key in _NAMED_KEYS} | _OTHER_NAMES).items():
        bind(key, name)

    @bindings.add(Keys.Any)
    def character(event: KeyPressEvent) -> None:
        if len(event.data) == 1:
            menu.press(event.data)

    bindings.add(Keys.BracketedPaste)(lambda event: menu.paste(event.data))
    bindings.add("c-l")(lambda event: event.app.renderer.clear())
    bindings.add("c-z")(lambda event: event.app.suspend_to_background())
    for interrupt in (Keys.ControlC, Keys.SIGINT):
        bindings.add(interrupt)(lambda event: _leave(event.app, 130))
    return bindings
