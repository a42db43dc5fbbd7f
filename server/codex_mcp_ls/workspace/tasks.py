"""Work that goes on beside the requests, and ends with the application."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

from codex_mcp_ls.workspace.internal_errors import ErrorReporter

STOP_SECONDS = 5


class Tasks:
    """Unlike a task group, it lets one task fail without ending the others."""

    def __init__(self, errors: ErrorReporter) -> None:
        self.errors = errors
        self._tasks: set[asyncio.Task[Any]] = set()
        self._writes: set[asyncio.Task[Any]] = set()

    def start_soon(
        self, work: Callable[..., Coroutine[Any, Any, Any]], *arguments: Any
    ) -> asyncio.Task[Any]:
        """Start `work`, whose result nobody awaits, and report an exception that it raises."""
        task = self.start(work(*arguments))
        task.add_done_callback(partial(self._report_failure, work.__qualname__))
        return task

    def run_periodically(
        self, step: Callable[[], Awaitable[None]], interval_seconds: float, delay_seconds: float
    ) -> asyncio.Task[None]:
        """Call `step` after `delay_seconds`, and again `interval_seconds` after each call ends.

        An exception from `step` is reported and does not end the loop.
        """

        async def repeat() -> None:
            await asyncio.sleep(delay_seconds)
            while True:
                with self.errors.catch_errors(step.__qualname__):
                    await step()
                await asyncio.sleep(interval_seconds)

        return self.start(repeat())

    def start[T](self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def to_its_end[T](self, write: Coroutine[Any, Any, T]) -> Awaitable[T]:
        """Neither a cancel nor a shutdown stops a write halfway."""
        task = asyncio.create_task(write)
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        return asyncio.shield(task)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        if running := self._tasks | self._writes:
            await asyncio.wait(running, timeout=STOP_SECONDS)

    def _report_failure(self, operation: str, task: asyncio.Task[Any]) -> None:
        if not task.cancelled() and (error := task.exception()):
            self.errors.report_error(operation, error)
