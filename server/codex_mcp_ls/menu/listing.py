"""The two things that scroll: a list with a cursor and a filter, and a passage of text."""

from collections.abc import Sequence
from typing import NamedTuple

from codex_mcp_ls.protocol.status import Action
from codex_mcp_ls.rows.table import Tone

ItemKey = tuple[str, ...]


class MenuItem(NamedTuple):
    """One line of a list. `key` stays the same when its words or its place change.

    It has no box if `checked` is None. `aside` follows the label, and `note` is shown below the
    list while the cursor is here. `group` is the heading that it stands under.
    """

    key: ItemKey
    title: str
    checked: bool | None = None
    label: str = ""
    tone: Tone | None = None
    aside: str = ""
    note: str = ""
    group: str = ""
    is_locked: bool = False
    action: Action | None = None


class ItemList:
    """The cursor belongs to an item, not to a place, so it stays there whatever else changes."""

    def __init__(self) -> None:
        self.items: Sequence[MenuItem] = ()
        self.matching: Sequence[MenuItem] = ()
        self.filter = ""
        self._key: ItemKey | None = None
        self._index = 0
        # How far below the top of the view the cursor was last drawn.
        self._depth = 0
        self._lines: list[MenuItem | str] = []
        self._line_of: list[int] = []

    @property
    def selected(self) -> MenuItem | None:
        return self.matching[self._index] if self.matching else None

    def show(self, items: Sequence[MenuItem]) -> None:
        self.items = items
        self._arrange(self._index)

    def narrow(self, text: str) -> None:
        """Only titles count. A label changes with a switch, which would take the row away."""
        self.filter = text
        self._arrange(0)

    def move(self, steps: int) -> None:
        if self.matching:
            before = self._line_of[self._index]
            self._select(self._index + steps)
            self._depth += self._line_of[self._index] - before

    def window(self, height: int) -> list[MenuItem | str]:
        """The items and group headings in view. It scrolls no further than it must."""
        if not self.matching:
            return []
        line = self._line_of[self._index]
        # The first item of a group brings its heading into view.
        least = int(line > 0 and isinstance(self._lines[line - 1], str))
        depth = min(max(self._depth, least), height - 1)
        top = max(0, min(line - depth, len(self._lines) - height))
        self._depth = line - top
        return self._lines[top : top + height]

    def position(self) -> str:
        return f"{self._index + 1:,} of {len(self.matching):,}" if self.matching else ""

    def _arrange(self, otherwise: int) -> None:
        wanted = self.filter.casefold()
        self.matching = [item for item in self.items if wanted in item.title.casefold()]
        self._lines, self._line_of, group = [], [], ""
        for item in self.matching:
            if item.group != group:
                self._lines.append(group := item.group)
            self._line_of.append(len(self._lines))
            self._lines.append(item)
        if self.matching:
            places = (i for i, item in enumerate(self.matching) if item.key == self._key)
            self._select(next(places, otherwise))

    def _select(self, index: int) -> None:
        self._index = max(0, min(index, len(self.matching) - 1))
        self._key = self.matching[self._index].key


class Passage:
    """Text that may be longer than its room."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self._top = 0

    def move(self, steps: int) -> None:
        self._top = max(0, self._top + steps)

    def window(self, lines: Sequence[str], height: int) -> Sequence[str]:
        """Those of the text's wrapped `lines` that are in view."""
        self._top = max(0, min(self._top, len(lines) - height))
        return lines[self._top : self._top + height]
