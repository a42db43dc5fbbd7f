"""Feeds pygls's message loop from the standard input."""

import asyncio
import io
from collections.abc import Callable
from concurrent.futures import Executor


class InputReader:
    """A reader for pygls that goes to a thread only for bytes that have not arrived yet.

    pygls's own reader goes there for each header line and for the body, which takes longer than
    most of our answers. Every read still lets other tasks run, so that a request starts before
    the next message is handled.
    """

    def __init__(self, stream: io.BufferedIOBase, executor: Executor) -> None:
        self._stream, self._executor = stream, executor
        self._arrived = io.BytesIO()

    async def readline(self) -> bytes:
        await asyncio.sleep(0)
        if not (line := self._arrived.readline()):
            self._arrived = io.BytesIO(await self._wait_for(self._stream.read1))
            line = self._arrived.readline()
        if line and not line.endswith(b"\n"):
            line += await self._wait_for(self._stream.readline)
        return line

    async def readexactly(self, n: int) -> bytes:
        await asyncio.sleep(0)
        data = self._arrived.read(n)
        if len(data) < n:
            data += await self._wait_for(self._stream.read, n - len(data))
        return data

    def _wait_for(self, read: Callable[[int], bytes], size: int = -1) -> asyncio.Future[bytes]:
        return asyncio.get_running_loop().run_in_executor(self._executor, read, size)
