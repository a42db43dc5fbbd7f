"""A model provider on loopback that answers nothing, and notes the tools in Codex's request."""

import asyncio
import contextlib
import re
import secrets
from collections.abc import AsyncIterator

import msgspec
from msgspec import Struct

from codex_mcp_ls.codex.app_server.rpc import MAX_FRAME_BYTES

_REFUSAL = b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class _Offer(Struct):
    """A tool in a request, or a namespace with its tools."""

    name: str = ""
    tools: list[_Offer] = []


class StandInProvider:
    """`offered` resolves to the names of the tools in each namespace of the first request."""

    def __init__(self) -> None:
        self.url = ""
        self.offered: asyncio.Future[dict[str, set[str]]] = asyncio.Future()
        # Any local program can connect, but only our Codex knows the path.
        self._path = f"/{secrets.token_hex(16)}"

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        with contextlib.closing(await asyncio.start_server(self._serve, "127.0.0.1", 0)) as server:
            self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}{self._path}"
            yield

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        unusable = OSError, EOFError, ValueError, RecursionError, asyncio.LimitOverrunError
        with contextlib.closing(writer), contextlib.suppress(*unusable):
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = re.search(r"(?im)^content-length: *(\d+)", head)
            if length and head.startswith(f"POST {self._path}/"):
                body = await reader.readexactly(min(int(length[1]), MAX_FRAME_BYTES))
                offers = msgspec.json.decode(body, type=_Offer).tools
                if not self.offered.done():
                    self.offered.set_result({o.name: {t.name for t in o.tools} for o in offers})
            writer.write(_REFUSAL)
