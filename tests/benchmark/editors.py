"""The list of servers as real Neovim and real VS Code draw it.

Each editor times itself, from the key or click to the drawing, so the driver's delay is left out.
"""

import contextlib
import json
import os
import statistics
import sys
import time
from pathlib import Path

from playwright.sync_api import expect

from codex_mcp_ls.rows.labels import LABELS
from tests.benchmark import inputs
from tests.benchmark.timing import SETTLE
from tests.editors.neovim import Neovim
from tests.editors.terminal import install_server
from tests.editors.vscode import VsCode

FRAME_MS = 16
# After one to warm up. The number is odd, so that the server ends as it began.
RUNS = 5
# VS Code redraws a tree at most every 200 ms, and one click must not wait for the last.
PAUSE_BETWEEN_CLICKS = 0.3
# It is first in each list, and on.
NAME = "server-0"


def neovim(box, _):
    """The server is running, and no config is open."""
    if _is_missing("NVIM_BIN"):
        return
    install_server(box)
    script = json.dumps(str(Path(__file__).with_name("stopwatch.lua")))
    for count in (20, 200, 2000):
        box.write(box.config, inputs.config(count))
        report = box.root / f"{count}.json"
        with contextlib.closing(Neovim(box, name=f"nvim-{count}")) as nvim:
            nvim.open_menu(f"[x] {NAME} On")
            nvim.close_menu()
            time.sleep(SETTLE)
            nvim.lua(f"dofile({script})({json.dumps(NAME)}, {RUNS}, {json.dumps(str(report))})")
            while not report.exists():
                time.sleep(0.2)
        samples = json.loads(report.read_text())
        assert isinstance(samples, list), samples
        yield from _rows("Neovim", count, samples)


def vscode(box, _):
    if _is_missing("CODE_SERVER_BIN"):
        return
    with VsCode(box) as editor:
        editor.url = editor.direct_url
        window = editor.open(box.project)
        for count in (20, 200):
            box.write(box.config, inputs.config(count))
            expect(window.status).to_contain_text(f"/{count} on")
            time.sleep(SETTLE)
            for place, run in (("quick pick", _in_quick_pick), ("side bar", _in_side_bar)):
                samples = [run(window, is_on=index % 2 == 1) for index in range(RUNS + 1)]
                yield from _rows(f"VS Code's {place}", count, samples[1:])


def _in_quick_pick(window, is_on):
    row = ".quick-input-widget .monaco-list-row.focused"
    icon = "pass-filled" if is_on else "circle-large-outline"
    opening = _timed(window, window.status.click, opened=(row, NAME))
    switching = _timed(
        window,
        lambda: window.press("Enter"),
        moved=(f"{row}:has(.codicon-{icon})", NAME),
        saved=(row, _saved_text(is_on)),
    )
    window.press("Escape")
    return opening | switching


def _in_side_bar(window, is_on):
    row = ".part.sidebar .customview-tree .monaco-list-row"
    icon = window.page.locator('.activitybar a[aria-label^="Codex MCP"]')
    icon.click()
    opening = _timed(window, icon.click, opened=(row, NAME))
    return opening | _timed(
        window,
        window.box(NAME).click,
        moved=(f'{row}:has([role=checkbox][aria-checked="{json.dumps(is_on)}"])', NAME),
        saved=(row, _saved_text(is_on)),
    )


def _saved_text(is_on):
    return NAME + LABELS["enabled" if is_on else "disabled"]


def _timed(window, act, **sights):
    """Milliseconds from `act` until each sight, a selector and the start of its text, shows."""
    time.sleep(PAUSE_BETWEEN_CLICKS)
    window.page.evaluate(Path(__file__).with_name("stopwatch.js").read_text(), sights)
    act()
    return window.page.evaluate("window.times")


def _rows(editor, count, samples):
    def median(step):
        return statistics.median(sample[step] for sample in samples)

    yield f"{editor}: open the list, {count:,}", median("opened"), None, None, None
    yield f"{editor}: the box moves, {count:,}", median("moved"), "a frame", FRAME_MS, 1
    yield f"{editor}: the row says it is saved, {count:,}", median("saved"), None, None, None


def _is_missing(variable):
    if is_missing := not os.environ.get(variable):
        print(f"Skipped an editor: {variable} does not name its program.", file=sys.stderr)
    return is_missing
