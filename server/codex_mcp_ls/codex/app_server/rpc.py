"""Requests and notifications of Codex's app server, over any transport."""

import itertools
import math
import random
import re
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, Any

import anyio
import msgspec
from msgspec import Struct

from codex_mcp_ls import __version__
from codex_mcp_ls.codex.versions import UPGRADE_ADVICE, get_unsupported_reason

if TYPE_CHECKING:
    from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from codex_mcp_ls.redact.text import plain

CLIENT_NAME = "codex-mcp-ls"
MAX_FRAME_BYTES = 32 * 1024 * 1024
MAX_PAGES = 1000
OVERLOADED = -32001
FIRST_BACKOFF_SECONDS = 0.02
MAX_BACKOFF_SECONDS = 1.0
LOST = "The connection to Codex was lost"

Notification = tuple[str, dict[str, Any]]


class CodexError(Exception):
    """Codex could not be asked, or refused. `code` is set only if Codex itself answered."""

    def __init__(self, message: str, code: int | None = None, data: Any = None) -> None:
        super().__init__(plain(message))
        self.code = code
        self.data = data


class UnsupportedVersionError(CodexError):
    """The app server is older than `versions.MIN_VERSION`."""


class _Failure(Struct, frozen=True):
    """The error in a JSON-RPC response."""

    message: str = "Codex refused the request"
    code: int | None = None
    data: Any = None


class _Message(Struct, frozen=True):
    """Any frame from Codex: a response, a notification or a request."""

    id: int | str | None = None
    method: str | None = None
    params: dict[str, Any] | None = None
    result: Any = None
    error: _Failure | None = None


class _Greeting(Struct, frozen=True, rename="camel"):
    """The reply to `initialize`, whose user agent holds Codex's version."""

    user_agent: str = ""


class _Page(Struct, frozen=True, rename="camel"):
    """One page of a list that Codex sends in parts."""

    data: list[Any]
    next_cursor: str | None = None


class Connection:
    """One JSON-RPC conversation with an app server, from `initialize` until it is `closed`.

    `connect.attach` and `connect.converse_with` make one. It matches responses to calls, which may
    overlap, and hands out notifications. It never reconnects; `Guest` does that. An unsupported
    version of Codex raises `UnsupportedVersionError` before the connection is handed out.
    """

    def __init__(self, send: Callable[[str], Awaitable[None]]) -> None:
        self.version_text = "unknown"
        self.closed = anyio.Event()
        # `statusOnly` is tried once: whoever holds the lock finds out for the others.
        self.lacks_status_only = False
        self.status_only_lock = anyio.Lock()
        # How many calls Codex has turned away as overloaded, and are waiting to be sent again.
        self.backing_off = 0
        self._send = send
        self._ids = itertools.count(1)
        self._waiting: dict[object, MemoryObjectSendStream[_Message]] = {}
        self._inboxes: list[MemoryObjectSendStream[Notification]] = []

    async def call(self, method: str, params: Any = None, timeout: float | None = 10) -> Any:
        """A call that finds Codex overloaded was not carried out, so it is sent again."""
        pause = FIRST_BACKOFF_SECONDS
        with anyio.move_on_after(timeout):
            while (answer := await self._exchange(method, params)).error:
                if answer.error.code != OVERLOADED:
                    raise CodexError(answer.error.message, answer.error.code, answer.error.data)
                self.backing_off += 1
                try:
                    await anyio.sleep(pause * random.uniform(0.5, 1.5))
                finally:
                    self.backing_off -= 1
                pause = min(pause * 2, MAX_BACKOFF_SECONDS)
            return answer.result
        raise CodexError(f"Codex did not answer within {timeout:g} s")

    async def _exchange(self, method: str, params: Any) -> _Message:
        if self.closed.is_set():
            raise CodexError(LOST)
        request_id = next(self._ids)
        sender, answers = anyio.create_memory_object_stream[_Message](math.inf)
        self._waiting[request_id] = sender
        try:
            with sender, answers:
                await self._write({"id": request_id, "method": method, "params": params})
                return await answers.receive()
        except anyio.EndOfStream:
            raise CodexError(LOST) from None
        finally:
            del self._waiting[request_id]

    async def call_pages(
        self, method: str, params: dict[str, Any], timeout: float | None = 10
    ) -> list[Any]:
        """The `data` of every page of a list."""
        items: list[Any] = []
        for _ in range(MAX_PAGES):
            page = expect(await self.call(method, params, timeout), _Page)
            items += page.data
            if not page.next_cursor:
                return items
            params = params | {"cursor": page.next_cursor}
        raise CodexError(f"Codex sent more than {MAX_PAGES} pages")

    @contextmanager
    def notifications(self) -> Iterator[MemoryObjectReceiveStream[Notification]]:
        """Collects the notifications from now on. The stream ends with the connection."""
        sender, inbox = anyio.create_memory_object_stream[Notification](math.inf)
        self._inboxes.append(sender)
        try:
            with sender, inbox:
                yield inbox
        finally:
            self._inboxes.remove(sender)

    async def _write(self, message: dict[str, Any]) -> None:
        await self._send(msgspec.json.encode(message).decode())

    async def _initialize(self) -> None:
        client = {"clientInfo": {"name": CLIENT_NAME, "version": __version__}}
        greeting = expect(await self.call("initialize", client), _Greeting)
        await self._write({"method": "initialized"})
        # The agent reads "FIRST CLIENT/VERSION (system) ...", and a client may have any name.
        if found := re.search(r"/(\d+\.\d+\.\d+[\w.+-]*)(?: \(|$)", greeting.user_agent):
            self.version_text = found[1]
        if reason := get_unsupported_reason(self.version_text):
            raise UnsupportedVersionError(f"{reason} {UPGRADE_ADVICE}")

    async def _read(self, frames: AsyncIterable[str | bytes]) -> None:
        try:
            async for frame in frames:
                self._dispatch(frame)
                # Buffered frames arrive without a pause, so a flood would starve other tasks.
                await anyio.lowlevel.checkpoint()
        finally:
            self.closed.set()
            for sender in self._waiting.values():
                sender.close()
            for inbox in self._inboxes:
                inbox.close()

    def _dispatch(self, frame: str | bytes) -> None:
        try:
            message = msgspec.json.decode(frame, type=_Message)
        except msgspec.DecodeError, UnicodeError, RecursionError:
            return
        if message.method is None:
            if sender := self._waiting.get(message.id):
                sender.send_nowait(message)
        # A request is left alone: any reply, even an error, settles the user's pending approval.
        elif message.id is None:
            for inbox in self._inboxes:
                inbox.send_nowait((message.method, message.params or {}))


@asynccontextmanager
async def converse(
    send: Callable[[str], Awaitable[None]],
    frames: AsyncIterable[str | bytes],
) -> AsyncIterator[Connection]:
    """An initialized connection. On a loss, `send` raises CodexError and `frames` ends."""
    connection = Connection(send)
    failure = None
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(connection._read, frames)
        try:
            await connection._initialize()
            yield connection
        except Exception as error:
            # Raised from inside the task group, it would reach the caller in an ExceptionGroup.
            failure = error
        tasks.cancel_scope.cancel()
    if failure:
        raise failure


def expect[T](value: Any, shape: type[T]) -> T:
    """Check a part of an answer from Codex."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise CodexError(f"Codex sent an unexpected answer: {error}") from None
