"""The menu's end of the application: it sends requests, and keeps what they have to say."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, NamedTuple

import anyio
import msgspec

from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.features.lookup import request_named
from codex_mcp_ls.features.request import Request
from codex_mcp_ls.menu.listing import ItemKey, MenuItem, Passage
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.protocol.results import Attempt, Result
from codex_mcp_ls.protocol.status import Action
from codex_mcp_ls.workspace.application import Application
from codex_mcp_ls.workspace.frontend import Frontend

# A key that comes sooner than this after a notice was not pressed by someone who has read it.
READING_SECONDS = 2
RELOAD_SECONDS = 5


class Notice(NamedTuple):
    """What a request had to say, and when."""

    text: str
    is_failure: bool
    time: float


class Asking(NamedTuple):
    """A confirmation that waits for the user. `title` says what a yes does."""

    passage: Passage
    title: str
    answer: asyncio.Future[bool]


class Requester(Frontend):
    """Changes are sent one at a time, in the order of their keys. Nothing here delays a key.

    `on_change` is called when there is something new to draw. `catch_up` reads the page anew.
    """

    def __init__(
        self,
        context: Context,
        options: Options,
        on_change: Callable[[], None],
        catch_up: Callable[[], Awaitable[None]],
    ) -> None:
        self.notices: list[Notice] = []
        self.asking: Asking | None = None
        # The titles of the slow requests that are under way.
        self.running: list[str] = []
        self.changes: set[asyncio.Task[None]] = set()
        self._on_change, self._catch_up = on_change, catch_up
        # Where the user has put each box whose change is still to be answered.
        self._wishes: dict[ItemKey, list[bool]] = {}
        self._change_turn, self._asking_turn = asyncio.Lock(), asyncio.Lock()
        self._can_ask = True
        self._application = Application(context, options, self)
        self.errors = self._application.errors
        self.services = self._application.services()
        self._attached = self._application.tasks.start_soon(self._attach)
        self._application.watch()

    def is_checked(self, item: MenuItem) -> bool | None:
        wishes = self._wishes.get(item.key)
        return wishes[-1] if wishes else item.checked

    def switch(self, item: MenuItem, action: Callable[[bool], Action]) -> None:
        """Move a box at once. It stays until the answer to its last switch, whatever else comes."""
        wanted = not self.is_checked(item)
        if item.is_locked:
            return self.send(action(wanted))
        self._wishes.setdefault(item.key, []).append(wanted)
        return self._start_change(action(wanted), item.key)

    def send(self, action: Action) -> None:
        if _request_of(action).writes:
            self._start_change(action)
        else:
            self.start(self._perform(action), action.title)

    def read(self, action: Action, passage: Passage) -> None:
        """Send a request that `is_report`, and put its text into the passage."""

        async def fill() -> None:
            passage.text = (await self._result_of(action, action.params)).as_text()

        self.start(fill(), action.title)

    def start(self, work: Coroutine[Any, Any, object], title: str) -> None:
        """Run slow work beside the keys. Closing the menu cancels it."""

        async def shown() -> None:
            try:
                await self._guarded(work, title)
            finally:
                self.running.remove(title)
                self._on_change()

        self.running.append(title)
        self._application.tasks.start(shown())

    def tell(self, text: str, is_failure: bool = False) -> None:
        others = (notice for notice in self.notices if notice.text != text)
        self.notices = [Notice(text, is_failure, time.monotonic()), *others]
        self._on_change()

    def forget_read_notices(self) -> None:
        """They stay during slow work, since one may hold the address of a login page."""
        if not self.running:
            since = time.monotonic() - READING_SECONDS
            self.notices = [notice for notice in self.notices if notice.time > since]

    def answer(self, is_yes: bool) -> None:
        asking, self.asking = self.asking, None
        if asking and not asking.answer.done():
            asking.answer.set_result(is_yes)

    async def close(self) -> None:
        """What the user has asked for is still saved, and handed to the running Codex."""
        self._can_ask = False
        self.answer(False)
        if self.changes:
            await asyncio.wait(self.changes)
        with anyio.move_on_after(RELOAD_SECONDS):
            await self.services.follower.reloaded()
        await self._application.close()

    # What the application asks of us

    async def open_url(self, url: str) -> None:
        import webbrowser

        self.tell(f"To log in, open {url}")
        await anyio.to_thread.run_sync(webbrowser.open, url, abandon_on_cancel=True)

    def show_error(self, message: str) -> None:
        self.tell(message, is_failure=True)

    def state_changed(self) -> None:
        self._on_change()

    async def _attach(self) -> None:
        try:
            await self._application.attach()
        except Refusal, CodexError:
            return  # The heading says why Codex is away, and the application keeps trying.

    def _start_change(self, action: Action, box: ItemKey | None = None) -> None:
        async def change() -> None:
            async with self._change_turn:
                await self._guarded(self._perform(action), action.title)
                try:
                    await self._catch_up()
                finally:
                    if box:
                        self._wishes[box].pop(0)

        task = self._application.tasks.start_soon(change)
        self.changes.add(task)
        task.add_done_callback(self.changes.discard)
        task.add_done_callback(lambda _: self._on_change())

    async def _result_of(self, action: Action, fields: dict[str, Any]) -> Result:
        # Until Codex has answered, nothing is known of a turn that a change would disturb.
        await asyncio.wait([self._attached])
        self.services.workspace.read_disk()
        request = _request_of(action)
        result: Result = await request(self.services, msgspec.convert(fields, request.params))
        return result

    async def _perform(self, action: Action) -> None:
        fields = action.params
        while (result := await self._result_of(action, fields)).confirm is not msgspec.UNSET:
            if not await self._confirm(result.as_text(), f"{action.title}: {result.confirm.title}"):
                return self.tell(f"Not done: {action.title}.")
            fields = fields | result.confirm.params
        if news := result.as_news():
            self.tell(news, result.failed)
        return None

    async def _confirm(self, text: str, title: str) -> bool:
        async with self._asking_turn:
            if not self._can_ask:
                return False
            answer = asyncio.get_running_loop().create_future()
            self.asking = Asking(Passage(text), title, answer)
            self._on_change()
            return bool(await answer)

    def show_failure(self, operation: str, error: Exception) -> None:
        """Display why `operation` failed. An unexpected exception is also logged."""
        if isinstance(error, Refusal):
            self.show_error(error.message)
        elif isinstance(error, CodexError):
            self.show_error(str(error))
        else:
            self.show_error(self.errors.log_error(operation, error))

    async def _guarded(self, work: Awaitable[object], operation: str) -> None:
        try:
            await work
        except Exception as error:
            self.show_failure(operation, error)


def is_report(action: Action) -> bool:
    """Whether it gives something to read, rather than the outcome of doing something."""
    return not issubclass(_request_of(action).result, Attempt)


def _request_of(action: Action) -> Request[Any, Any]:
    request = request_named(action.method or "")
    assert request, "An action that has a method names one of our requests."
    return request
