"""Reaches the daemon's socket through `codex app-server proxy`, which never starts a daemon.

Python for Windows has no Unix sockets. The proxy copies bytes between its pipes and the socket,
and we copy them between those pipes and a pair of sockets, on which a WebSocket can be opened.
"""

import asyncio
import socket
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

if TYPE_CHECKING:
    from anyio.abc import Process

_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Relay:
    """Whatever is sent to `socket` goes to the proxy, and back. It closes when the proxy ends."""

    def __init__(self, process: Process) -> None:
        self.socket, self._inner = socket.socketpair()
        if self.socket.family == socket.AF_INET:
            # Windows makes the pair of TCP sockets, which would hold a small message back.
            for end in (self.socket, self._inner):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.has_heard = False
        self._inner.setblocking(False)
        self._process, self._loop = process, asyncio.get_running_loop()
        self._copying = [asyncio.create_task(copy()) for copy in (self._send, self._receive)]

    async def aclose(self) -> None:
        for task in self._copying:
            task.cancel()
        with anyio.CancelScope(shield=True), self._inner:
            await asyncio.wait(self._copying)

    async def _send(self) -> None:
        assert self._process.stdin
        with suppress(*_GONE):
            while data := await self._loop.sock_recv(self._inner, 2**16):
                await self._process.stdin.send(data)

    async def _receive(self) -> None:
        assert self._process.stdout
        with suppress(*_GONE):
            async for data in self._process.stdout:
                self.has_heard = True
                await self._loop.sock_sendall(self._inner, data)
        with suppress(OSError):
            self._inner.shutdown(socket.SHUT_WR)
