"""A spinner on the standard error for slow work. It shows only at a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from codex_mcp_ls.cli import output
from codex_mcp_ls.redact.text import plain

if TYPE_CHECKING:
    from rich.live import Live

    from codex_mcp_ls.workspace.services import ProgressStep

# Quicker work neither flickers nor pays for loading rich.
DELAY_SECONDS = 0.3


@contextmanager
def progress(title: str) -> Iterator[Callable[[ProgressStep], None]]:
    """Meanwhile, print through `output` only. Inside another one, this shows nothing."""
    if not output.is_terminal(sys.stderr) or output.clear_line is not nullcontext:
        yield lambda _: None
        return
    spinner = _Spinner(plain(title))
    timer = threading.Timer(DELAY_SECONDS, spinner.show)
    output.clear_line = spinner.paused
    timer.start()
    try:
        yield spinner.step
    finally:
        timer.cancel()
        timer.join()
        spinner.hide()
        output.clear_line = nullcontext


class _Spinner:
    """One line that is redrawn in place, and leaves nothing behind."""

    def __init__(self, title: str) -> None:
        self._title = self._text = title
        self._live: Live | None = None
        self._lock = threading.RLock()

    def step(self, step: ProgressStep) -> None:
        self._text = f"{self._title}: {step.percent}% ({plain(step.label)})"

    def show(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        console = Console(stderr=True)
        spinner = Spinner("dots" if console.encoding.startswith("utf") else "line", style="cyan")

        def line() -> Spinner:
            spinner.update(text=Text(self._text))
            return spinner

        with self._lock:
            self._live = Live(
                console=console,
                get_renderable=line,
                transient=True,
                refresh_per_second=10,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start(refresh=True)

    def hide(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            was_shown = self._live is not None
            self.hide()
            yield
            if was_shown:
                self.show()
