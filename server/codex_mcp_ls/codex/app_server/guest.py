"""Keeps a connection to the user's running Codex, and follows its threads without joining them."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.codex.app_server.connect import Endpoint, NotRunning, attach
from codex_mcp_ls.codex.app_server.rpc import (
    CodexError,
    Connection,
    UnsupportedVersionError,
    expect,
)
from codex_mcp_ls.redact.text import plain

POLL_SECONDS = 1.0
FIRST_TRY_SECONDS = 5
# A connection through the proxy first has to start a process, which is slow on a busy machine.
PROXY_FIRST_TRY_SECONDS = 15
MAX_BACKOFF_SECONDS = 30.0
PING_SECONDS = 10.0
MAX_NAME_LENGTH = 80

_CHANGES = ("thread/status/changed", "thread/name/updated", "thread/closed")

Listener = Callable[[str, dict[str, Any]], None]
ErrorListener = Callable[[str, Exception], object]


class Thread(Struct, frozen=True):
    """One of the user's conversations in Codex. It is `active` during a turn."""

    id: str
    cwd: str
    name: str
    active: bool


class _ThreadStatus(Struct, frozen=True):
    """What a thread is doing, such as "idle", "active" or "notLoaded"."""

    type: str


class _Loaded(Struct, frozen=True, rename="camel"):
    """A thread as Codex describes it. It may be a sub-agent's and not the user's."""

    id: str
    cwd: str
    status: _ThreadStatus
    name: str | None = None
    preview: str | None = None
    source: Any = None
    thread_source: str | None = None
    parent_thread_id: str | None = None
    recency_at: float | None = None

    @property
    def is_users(self) -> bool:
        # The terminal UI says "user"; other clients say nothing.
        sub_agent = isinstance(self.source, dict) and "subAgent" in self.source
        return self.thread_source in (None, "user") and not (sub_agent or self.parent_thread_id)

    def summary(self) -> Thread:
        name = _title(self.name or self.preview)
        return Thread(self.id, self.cwd, name, self.status.type == "active")


class _Change(Struct, frozen=True, rename="camel"):
    """A notification that a thread has a new status or name, or has closed."""

    thread_id: str
    status: _ThreadStatus | None = None
    thread_name: str | None = None


class Guest:
    """Our presence in a Codex that the user runs: it connects, reconnects and tracks the threads.

    It is a guest because it only looks on. It never starts Codex, subscribes to a thread or
    answers a request that is meant for the user.

    `threads` holds the user's threads, the one last started or used at the end. `busy` holds every
    thread that is in a turn, also a sub-agent's. `problem` says why we are not attached, and is
    None if simply nothing is running. `on_change` is called when one of these or `connection`
    changes, and `on_event` gets the notifications that are not about threads coming and going.
    `on_error` gets the name of a failed operation and its unexpected exception.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        on_change: Callable[[], None],
        on_event: Listener,
        on_error: ErrorListener,
    ) -> None:
        self.endpoint = endpoint
        self.connection: Connection | None = None
        self.threads: dict[str, Thread] = {}
        self.busy: set[str] = set()
        self.problem: str | None = None
        self.is_unsupported = False
        self._on_change = on_change
        self._on_event = on_event
        self._on_error = on_error
        self._others: set[str] = set()
        self._resumed: dict[str, float] = {}
        self._has_tried = asyncio.Event()

    def began(self, thread_id: str) -> float:
        """When the thread was loaded, or earlier if it was resumed while we were away."""
        return self._resumed.get(thread_id) or _created(thread_id) or 0

    async def first_try(self) -> None:
        """Wait until `run` has attached, or has found that it cannot."""
        seconds = PROXY_FIRST_TRY_SECONDS if self.endpoint.proxy else FIRST_TRY_SECONDS
        with anyio.move_on_after(seconds):
            await self._has_tried.wait()
        if not self._has_tried.is_set():
            self.problem = f"Codex did not answer within {seconds:g} s"
            self._announce()

    def _announce(self) -> None:
        self._has_tried.set()
        self._on_change()

    async def run(self) -> None:
        backoff = POLL_SECONDS
        while True:
            began, is_unsupported = anyio.current_time(), False
            try:
                await self._visit()
                problem = None
            except NotRunning:
                problem = None
            except CodexError as error:
                problem, is_unsupported = str(error), isinstance(error, UnsupportedVersionError)
            except Exception as error:
                self._on_error("connection to Codex", error)
                problem = "An internal error closed the connection to Codex"
            self.is_unsupported = is_unsupported
            if self.connection or problem != self.problem:
                self.connection, self.threads, self.busy, self.problem = None, {}, set(), problem
                self._on_change()
            self._has_tried.set()
            if problem is None or anyio.current_time() - began > MAX_BACKOFF_SECONDS:
                backoff = POLL_SECONDS
            await anyio.sleep(backoff)
            backoff = min(backoff * 2, MAX_BACKOFF_SECONDS)

    async def _visit(self) -> None:
        """Returns when Codex goes away, and raises if it hangs."""
        async with attach(self.endpoint) as codex:
            # What happens while we list the threads waits here, to be applied on top of the list.
            with codex.notifications() as inbox:
                self._others.clear()
                self._resumed.clear()
                for thread in await _loaded_threads(codex):
                    self._add(thread)
                self.connection, self.problem, self.is_unsupported = codex, None, False
                self._announce()
                while not codex.closed.is_set():
                    notification = None
                    with anyio.move_on_after(PING_SECONDS), suppress(anyio.EndOfStream):
                        notification = await inbox.receive()
                    if notification:
                        await self._notice(codex, *notification)
                    else:
                        await _ping(codex)

    async def _notice(self, codex: Connection, method: str, params: dict[str, Any]) -> None:
        if method not in ("thread/started", *_CHANGES):
            try:
                self._on_event(method, params)
            except Exception as error:
                # A notification that makes no sense to the listener must not end the connection.
                self._on_error(method, error)
            return
        before = list(self.threads.values()), set(self.busy)
        with suppress(CodexError):
            if method == "thread/started":
                self._add(expect(params.get("thread"), _Loaded))
            else:
                await self._change(codex, method, expect(params, _Change))
        if before != (list(self.threads.values()), self.busy):
            self._on_change()

    async def _change(self, codex: Connection, method: str, change: _Change) -> None:
        thread_id, status = change.thread_id, change.status and change.status.type
        thread = self.threads.get(thread_id)
        if method == "thread/closed" or status == "notLoaded":
            self.threads.pop(thread_id, None)
            self.busy.discard(thread_id)
            self._others.discard(thread_id)
            self._resumed.pop(thread_id, None)
        elif method == "thread/name/updated":
            if thread:
                self.threads[thread_id] = replace(thread, name=_title(change.thread_name))
        elif status:
            active = status == "active"
            # A resumed thread is not announced, and a new one has a preview only after a turn.
            unseen = not thread and thread_id not in self._others
            if unseen:
                self._resumed[thread_id] = time.time()
            if unseen or (thread and not thread.name and not active):
                with suppress(CodexError):
                    read = await _read_thread(codex, thread_id)
                    if read.is_users:
                        thread = read.summary()
                    else:
                        self._others.add(thread_id)
            if thread:
                if active and thread_id not in self.busy:
                    self.threads.pop(thread_id, None)
                self.threads[thread_id] = replace(thread, active=active)
            (self.busy.add if active else self.busy.discard)(thread_id)

    def _add(self, loaded: _Loaded) -> None:
        if loaded.status.type == "active":
            self.busy.add(loaded.id)
        if loaded.is_users:
            self.threads.pop(loaded.id, None)
            self.threads[loaded.id] = loaded.summary()
        else:
            self._others.add(loaded.id)


async def _loaded_threads(connection: Connection) -> list[_Loaded]:
    """Oldest first."""
    threads = []
    for thread_id in await connection.call_pages("thread/loaded/list", {}):
        try:
            threads.append(await _read_thread(connection, thread_id))
        except CodexError as error:
            # Codex refuses to read a thread that has closed since it was listed.
            if error.code is None:
                raise
    return sorted((t for t in threads if t.status.type != "notLoaded"), key=_last_use)


async def _read_thread(connection: Connection, thread_id: str) -> _Loaded:
    answer = expect(await connection.call("thread/read", {"threadId": thread_id}), dict[str, Any])
    return expect(answer.get("thread"), _Loaded)


def _last_use(thread: _Loaded) -> tuple[float, str]:
    """Until its first turn a thread's times read "now"."""
    if not thread.preview and (created := _created(thread.id)) is not None:
        return int(created), thread.id
    return thread.recency_at or 0, thread.id


def _created(thread_id: str) -> float | None:
    """An id is a UUIDv7, which begins with the time in milliseconds."""
    with suppress(ValueError):
        return int(thread_id.replace("-", "")[:12], 16) / 1000
    return None


async def _ping(connection: Connection) -> None:
    """Raise if Codex is still connected but has stopped answering."""
    try:
        await connection.call("thread/loaded/list", {"limit": 1}, timeout=PING_SECONDS)
    except CodexError as error:
        if error.code is None and not connection.closed.is_set():
            raise


def _title(text: str | None) -> str:
    return plain(" ".join((text or "").split()))[:MAX_NAME_LENGTH]
