"""Turns the menu's state into the lines of one screen. No text is ever read as markup.

From the top: a title, the list, a rule, remarks, and the keys. The remarks have a fixed room, so
that a message which comes or goes moves no row.
"""

from collections.abc import Sequence
from functools import lru_cache

from prompt_toolkit.utils import get_cwidth
from wcwidth import wrap

from codex_mcp_ls.menu.listing import MenuItem
from codex_mcp_ls.menu.navigation import Menu
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.table import Tone

# Pieces of text, each after its style.
StyledLine = list[tuple[str, str]]

_STYLES: dict[Tone | None, str] = {
    "good": "ansigreen",
    "bad": "ansired bold",
    "warning": "ansiyellow",
    "heading": "bold",
    "faint": "dim",
    None: "",
}
_KEY = "ansicyan"
_MORE = "… m shows all"


def draw(menu: Menu, width: int, height: int) -> list[StyledLine]:
    keys = _packed(_hints(menu), width)[: max(1, height // 5)]
    room = max(0, height - len(keys) - 2)
    if asking := menu.requester.asking:
        lines = _wrapped(asking.passage.text, width)
        shown = asking.passage.window(lines, room)
        remarks = [[(_STYLES["warning"], line)] for line in shown]
        remarks += [[]] * (_remarks_height(room, width) - len(remarks))
        rule = _rule(asking.title, "↑↓ more" if len(shown) < len(lines) else "", width)
    else:
        needs_room = menu.page.passage is None or menu.remarks()
        remarks = _remarks(menu, width, _remarks_height(room, width) if needs_room else 0)
        rule = _rule_of_page(menu, width)
    menu.page_height = max(1, room - len(remarks))
    body = _body(menu, width, room - len(remarks))
    body += [[]] * (room - len(remarks) - len(body))
    title = [("bold", menu.page.title), ("", f"  {menu.page.summary}")]
    return [_fitted(line, width) for line in (title, *body, rule, *remarks, *keys)]


def _body(menu: Menu, width: int, height: int) -> list[StyledLine]:
    page, listing = menu.page, menu.page.listing
    if height < 1:
        return []
    if page.passage:
        lines = _wrapped(page.passage.text, width)
        return [[("", line)] for line in page.passage.window(lines, height)]
    if not listing.matching:
        text = "Nothing matches." if listing.items else page.message
        style = _STYLES["bad" if page.is_broken else None]
        return [[(style, line)] for line in _wrapped(text, width)[:height]]
    widest = max(get_cwidth(item.title) for item in listing.matching)
    column = min(widest, (width - 6) // 2)
    return [
        [("dim", line)] if isinstance(line, str) else _item(menu, line, column)
        for line in listing.window(height)
    ]


def _item(menu: Menu, item: MenuItem, column: int) -> StyledLine:
    is_selected, checked = item is menu.page.listing.selected, menu.requester.is_checked(item)
    line = [(f"{_KEY} bold", "> " if is_selected else "  ")]
    if checked is not None:
        box = ("({}) " if item.is_locked else "[{}] ").format("x" if checked else " ")
        line.append((_STYLES["good" if checked else "faint"], box))
    title = _clipped(item.title, column) if item.label or item.aside else item.title
    line += ("reverse" if is_selected else "", title), ("", " " * (column - get_cwidth(title)))
    words = (_STYLES[item.tone], item.label), ("dim", item.aside)
    return line + [(style, f"  {text}") for style, text in words if text]


def _remarks_height(room: int, width: int) -> int:
    return min(room // 3, 4 if width >= 70 else 6)


def _remarks(menu: Menu, width: int, height: int) -> list[StyledLine]:
    lines = [
        [(_STYLES["bad" if is_bad else None], line)]
        for text, is_bad in menu.remarks()
        for line in _wrapped(text, width)
    ]
    if 0 < height < len(lines):
        last = _fitted(lines[height - 1], width - len(_MORE), ending="")
        lines[height - 1] = [*last, (_KEY, _MORE)]
    return (lines + [[]] * height)[:height]


def _rule_of_page(menu: Menu, width: int) -> StyledLine:
    """It names the selected item, whose title the list may have cut. Typing takes its place."""
    page, listing = menu.page, menu.page.listing
    if page.typing or menu.is_filtering:
        label, text = (
            (page.typing.label, page.typing.text) if page.typing else ("/", listing.filter)
        )
        tail = _clipped(text[::-1], width - len(label) - 1)[::-1]
        return [(_KEY, label), ("", tail), ("reverse", " ")]
    where = f"/{listing.filter}  " * bool(listing.filter) + listing.position()
    return _rule(listing.selected.title if listing.selected else "", where, width)


def _rule(left: str, right: str, width: int) -> StyledLine:
    right = f" {_clipped(right, width // 2)} " if right else ""
    left = f" {_clipped(left, width - get_cwidth(right) - 4)} " if left else ""
    middle = "─" * (width - get_cwidth(left + right) - 2)
    return [("dim", "─"), ("bold", left), ("dim", f"{middle}{right}─")]


def _hints(menu: Menu) -> Sequence[str]:
    page = menu.page
    if menu.requester.asking:
        return "y yes", "n no"
    if page.typing:
        return f"Enter {page.typing.verb}", "Esc cancel"
    if menu.is_filtering:
        return "↑↓ move", "Enter keep the filter", "Esc clear"
    leaving = "clear" if page.listing.filter else "close" if page is menu.pages[0] else "back"
    # A low window shows only the first line of these, which must tell the way out.
    return *page.hints[:1], f"Esc {leaving}", *page.hints[1:]


def _packed(hints: Sequence[str], width: int) -> list[StyledLine]:
    lines: list[StyledLine] = []
    used = width
    for hint in hints:
        if used + len(hint) > width:
            lines.append([])
            used = 0
        key, _, meaning = hint.partition(" ")
        lines[-1] += (_KEY, key), ("dim", f" {meaning}  "[: width - used - len(key)])
        used += len(hint) + 2
    return lines


@lru_cache(maxsize=32)
def _wrapped(text: str, width: int) -> list[str]:
    lines: list[str] = []
    for line in map(plain, text.splitlines()):
        if get_cwidth(line) <= width:
            lines.append(line)
        else:
            indent = " " * min(len(line) - len(line.lstrip(" ")), width // 4)
            lines += wrap(line, max(width, 2), subsequent_indent=indent, break_on_hyphens=False)
    return lines


def _fitted(line: StyledLine, width: int, ending: str = "…") -> StyledLine:
    fitted = []
    for style, text in line:
        fitted.append((style, _clipped(plain(text), width, ending)))
        width -= get_cwidth(plain(text))
        if width <= 0:
            break
    return fitted


def _clipped(text: str, width: int, ending: str = "…") -> str:
    """Measured as the terminal library will measure it, one character at a time."""
    if get_cwidth(text) <= width:
        return text
    room = width - len(ending)
    for index, character in enumerate(text):
        room -= get_cwidth(character)
        if room < 0:
            return text[:index] + ending
    return text
