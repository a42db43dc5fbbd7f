"""Every frame that the menu would draw, which a terminal shows too briefly to check."""

import asyncio
import contextlib

from prompt_toolkit.utils import get_cwidth

from codex_mcp_ls.menu.drawing import draw
from codex_mcp_ls.menu.navigation import Menu
from codex_mcp_ls.protocol.params import Options
from tests.menu.driving import entries, switched_on
from tests.support.daemon import eventually


def frame(menu, width=60, height=16):
    return ["".join(text for _, text in line) for line in draw(menu, width, height)]


@contextlib.asynccontextmanager
async def filmed(box):
    frames = []
    menu = Menu(box.context(), Options(), lambda *_: (), lambda: frames.append(frame(menu)))
    await menu.catch_up()
    keys = asyncio.create_task(menu.run())
    try:
        yield menu, frames
    finally:
        keys.cancel()
        await menu.requester.close()


def selected(lines):
    return next((place, line) for place, line in enumerate(lines) if line.startswith(">"))


async def test_no_late_answer_moves_a_box(box):
    box.write(box.config, entries("a"))
    async with filmed(box) as (menu, frames):
        for _ in range(7):
            menu.press(" ")
        await eventually(lambda: len(frames) > 7 and not menu.requester.changes)
    boxes = [selected(lines)[1][2:5] for lines in frames]
    assert boxes[:6] == ["[ ]", "[x]"] * 3
    assert set(boxes[6:]) == {"[ ]"}
    assert switched_on(box) == set()


async def test_a_refused_switch_goes_back_and_says_why(box):
    box.write(box.config, entries("a") + "args = [\n")
    async with filmed(box) as (menu, frames):
        menu.press(" ")
        await eventually(lambda: menu.requester.notices and not menu.requester.changes)
        assert [selected(lines)[1][2:5] for lines in (frames[0], frame(menu))] == ["[ ]", "[x]"]
        assert menu.requester.notices[0].is_failure


async def test_rows_that_come_and_go_leave_the_cursor_where_it_is(box):
    names = [f"s{number:02}" for number in range(40)]
    box.write(box.config, entries(*names))
    async with filmed(box) as (menu, frames):
        for key in ["down"] * 20 + ["up"] * 3:
            menu.press(key)
        await eventually(lambda: frames and "s17" in selected(frames[-1])[1])
        before = selected(frames[-1])
        frames.clear()
        for others in (["a", "b", "c", *names], names[5:]):
            box.write(box.config, entries(*others))
            total = f"/{len(others)} "
            await eventually(lambda total=total: frames and total in frames[-1][0])
    assert {selected(lines) for lines in frames} == {before}


async def test_every_page_fits_every_size(box):
    box.write(box.config, entries("日本語" * 20, "e\\u0301\\t👩‍💻", "b"))
    async with filmed(box) as (menu, frames):
        for key in ("end", "d", "left", "a", "end", "enter", "n", "m", "left", "s", "n", "語"):
            frames.clear()
            menu.press(key)
            await eventually(
                lambda: frames and (menu.requester.asking or not menu.requester.changes)
            )
            for width, height in ((1, 3), (5, 4), (39, 9), (40, 24), (200, 60)):
                lines = frame(menu, width, height)
                assert len(lines) == height
                assert max(map(get_cwidth, lines)) <= width
        assert menu.page.typing.text == "語"
