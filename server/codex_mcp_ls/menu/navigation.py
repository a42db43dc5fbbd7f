"""What the menu does with each key, and which page is in front."""

import asyncio
import sys
from collections.abc import Callable

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.menu.listing import ItemList, Passage
from codex_mcp_ls.menu.pages import Adviser, MenuPage, MessagesPage, ServersPage, Typing
from codex_mcp_ls.menu.requester import Requester
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.actions import request

_LETTERS_THAT_MOVE = {"k": "up", "j": "down", "g": "home", "G": "end"}


class Menu:
    """Keys are taken strictly in order, each on the page that the one before it has opened, so
    typing ahead does what typing slowly would.

    A key is one character, or a name such as "up", "enter" or "escape".
    """

    def __init__(
        self, context: Context, options: Options, adviser: Adviser, redraw: Callable[[], None]
    ) -> None:
        # The lines that the list had when it was last drawn, which is how far a page key moves.
        self.page_height = 1
        self.is_filtering = False
        self._redraw, self._is_leaving = redraw, False
        # None stands for news from the application.
        self._events: asyncio.Queue[str | None] = asyncio.Queue()
        self._has_news = False
        self.requester = Requester(context, options, self._hear_news, self.catch_up)
        self.pages: list[MenuPage] = [ServersPage(self.requester, adviser)]

    @property
    def page(self) -> MenuPage:
        return self.pages[-1]

    def press(self, key: str) -> None:
        self._events.put_nowait(key)

    def paste(self, text: str) -> None:
        """Pasted text is never taken for keys."""
        self._events.put_nowait(f"paste:{plain(text)}")

    async def run(self) -> None:
        """Returns when the user has closed the menu, and every change has had its answer."""
        while not self._is_leaving or self.requester.changes:
            key = await self._events.get()
            page = self.page
            if key is None:
                self._has_news = False
            else:
                try:
                    self._take(key)
                except Exception as error:
                    self.requester.show_failure(page.title, error)
            if key is None or self.page is not page or self.page.is_done:
                await self.catch_up()
            self._redraw()

    async def catch_up(self) -> None:
        """Load the page in front. One that fails to load gives way to the one behind it."""
        while True:
            page = self.page
            try:
                await page.load()
            except Exception as error:
                if page is self.pages[0]:
                    # It stays open and is reloaded at each event, so it reports an error once.
                    self.requester.errors.report_error(page.title, error)
                else:
                    self.requester.show_failure(page.title, error)
                    page.is_done = True
            if not page.is_done:
                return
            if page is self.page:
                self.pages.pop()
                self.is_filtering = False

    def remarks(self) -> list[tuple[str, bool]]:
        """What to say below the list, the most pressing first, each with whether it is bad news."""
        page, item = self.page, self.page.listing.selected
        if isinstance(page, MessagesPage):
            return []
        found = [(notice.text, notice.is_failure) for notice in self.requester.notices]
        found += ((f"{title}…", False) for title in self.requester.running)
        if item:
            about = [(item.note, False), (page.message, page.is_broken)]
            found += reversed(about) if page.is_broken else about
        return [remark for remark in found if remark[0]]

    def _hear_news(self) -> None:
        if not self._has_news:
            self._has_news = True
            self._events.put_nowait(None)

    def _take(self, key: str) -> None:
        page, asking = self.page, self.requester.asking
        if asking:
            # Space and Enter are no answer: they may have been meant for the list.
            if key in ("y", "Y", "n", "N", "escape"):
                self.requester.answer(key in ("y", "Y"))
            self._move(asking.passage, key)
        elif self._is_leaving:
            return
        elif page.typing:
            self._type(page, page.typing, key)
        elif self.is_filtering:
            self._filter(page.listing, key)
        elif key == "m" and (remarks := self.remarks()):
            text = "\n\n".join(text for text, _ in remarks)
            self.pages.append(MessagesPage(self.requester, "Messages", text))
        else:
            self.requester.forget_read_notices()
            self._command(page, _LETTERS_THAT_MOVE.get(key, key))

    def _command(self, page: MenuPage, key: str) -> None:
        is_first = page is self.pages[0]
        if key == "escape" and page.listing.filter:
            page.listing.narrow("")
        elif key in ("escape", "q") and is_first:
            self._is_leaving = True
        elif key in ("escape", "q", "left"):
            page.is_done = not is_first
        elif key == "/":
            self.is_filtering = page.passage is None
        elif key == "u":
            self.requester.send(request("undo", "Undo", "undo"))
        elif opened := page.press(key):
            self.pages.append(opened)
        else:
            self._move(page.passage or page.listing, key)

    def _filter(self, listing: ItemList, key: str) -> None:
        self.is_filtering = key not in ("enter", "escape")
        text = "" if key == "escape" else _edited(listing.filter, key)
        if text != listing.filter:
            listing.narrow(text)
        self._move(listing, key)

    def _type(self, page: MenuPage, typing: Typing, key: str) -> None:
        is_over = key in ("enter", "escape")
        page.typing = None if is_over else typing._replace(text=_edited(typing.text, key))
        if key == "enter":
            typing.accept(typing.text)

    def _move(self, view: ItemList | Passage, key: str) -> None:
        steps = {"up": -1, "down": 1, "home": -sys.maxsize, "end": sys.maxsize}
        steps |= {"pageup": -self.page_height, "pagedown": self.page_height}
        if key in steps:
            view.move(steps[key])


def _edited(text: str, key: str) -> str:
    if key == "backspace":
        return text[:-1]
    if key == "c-u":
        return ""
    if key.startswith("paste:"):
        return text + key.removeprefix("paste:")
    return text + key if len(key) == 1 and key.isprintable() else text
