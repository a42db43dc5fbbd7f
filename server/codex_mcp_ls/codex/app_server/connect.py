"""The ways to reach an app server: join one that runs, or start a private one."""

import ipaddress
import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    aclosing,
    asynccontextmanager,
    suppress,
)
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import anyio
from msgspec import Struct

from codex_mcp_ls.codex.app_server.proxy import Relay
from codex_mcp_ls.codex.app_server.rpc import (
    LOST,
    MAX_FRAME_BYTES,
    CodexError,
    Connection,
    converse,
)
from codex_mcp_ls.config.context import Context, daemon_socket, make_context
from codex_mcp_ls.config.disk import changed_at
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.system.programs import NO_WINDOW, startable

if TYPE_CHECKING:
    from anyio.abc import Process
    from websockets.asyncio.client import ClientConnection

# The first client's name is stamped on the user's threads, so Codex's own UI must be first.
SETTLE_SECONDS = 2
EXIT_SECONDS = 2
LOCAL_OPEN_SECONDS = 20
# A killed daemon leaves its socket behind, and each try through the proxy costs a process.
DEAD_SOCKET_SECONDS = 60
PROXY_PING_SECONDS = 0.5

_PROXY_REFUSED = 1
_dead_until: dict[tuple[str, int], float] = {}


class NotRunning(CodexError):
    """Nothing listens at the endpoint, which is usual and no fault."""

    def __init__(self) -> None:
        super().__init__("No Codex listens at that address")


class Endpoint(Struct, frozen=True):
    """Where a running Codex listens.

    `url` is unix://, unix://PATH, ws:// or wss://. None means the daemon under `home`. `proxy` is
    the `codex` through which a socket is reached, if not directly.
    """

    home: str
    url: str | None = None
    token: str | None = None
    proxy: str | None = None

    def __repr__(self) -> str:
        return f"Endpoint(home={self.home!r}, remote={self.url is not None})"

    @property
    def socket_path(self) -> str | None:
        if self.url and not self.url.startswith("unix://"):
            return None
        return (self.url or "").removeprefix("unix://") or daemon_socket(self.home)


@asynccontextmanager
async def attach(endpoint: Endpoint) -> AsyncIterator[Connection]:
    """Join a Codex that is running. Raises `NotRunning` if there is none."""
    async with _websocket(endpoint) as websocket, _converse_over(websocket) as connection:
        yield connection


def proxy_for(context: Context, configured_codex: str | None) -> str | None:
    """The `Endpoint.proxy` for this machine. The variable lets Windows' way be tested elsewhere."""
    chosen = context.environ.get("CODEX_MCP_LS_PROXY")
    if chosen or not WINDOWS:
        return chosen or None
    from codex_mcp_ls.codex.binary.installation import find_codex

    return find_codex(context, configured_codex)


def _converse_over(websocket: ClientConnection) -> AbstractAsyncContextManager[Connection]:
    from websockets.exceptions import ConnectionClosed

    async def send(text: str) -> None:
        try:
            await websocket.send(text)
        except ConnectionClosed:
            raise CodexError(LOST) from None

    async def frames() -> AsyncIterator[bytes]:
        with suppress(ConnectionClosed):
            while True:
                yield await websocket.recv(decode=False)

    return converse(send, frames())


def converse_with(process: Process) -> AbstractAsyncContextManager[Connection]:
    """A connection over the pipes of an app server that we have started."""

    async def send(text: str) -> None:
        assert process.stdin
        try:
            await process.stdin.send(text.encode() + b"\n")
        except anyio.BrokenResourceError, anyio.ClosedResourceError, OSError:
            raise CodexError(LOST) from None

    return converse(send, output_lines(process))


@asynccontextmanager
async def run_codex(
    binary: str, context: Context, arguments: Sequence[str], stderr: int
) -> AsyncIterator[Process]:
    """A Codex process that ends with the block, also when that is cancelled."""
    # This loads tempfile and hashlib, which joining a running Codex does without.
    from codex_mcp_ls.codex.binary.installation import native_binary

    overrides = [f"--config={override}" for override in context.overrides]
    try:
        process = await anyio.open_process(
            startable([native_binary(binary), *overrides, *arguments]),
            cwd=context.cwd,
            env=context.environ,
            stderr=stderr,
            creationflags=NO_WINDOW,
        )
    except (OSError, ValueError) as error:
        raise CodexError(f"Could not start Codex: {getattr(error, 'strerror', error)}") from None
    try:
        yield process
    finally:
        with anyio.move_on_after(EXIT_SECONDS, shield=True):
            with suppress(ProcessLookupError):
                process.terminate()
            # This closes the pipes, and kills the process if the time runs out.
            await process.aclose()


async def output_lines(process: Process) -> AsyncIterator[bytes]:
    from anyio.streams.buffered import BufferedByteReceiveStream

    assert process.stdout
    stream = BufferedByteReceiveStream(process.stdout)
    with suppress(anyio.IncompleteRead, anyio.DelimiterNotFound):
        while True:
            yield await stream.receive_until(b"\n", MAX_FRAME_BYTES)


@asynccontextmanager
async def _websocket(endpoint: Endpoint) -> AsyncIterator[ClientConnection]:
    async with AsyncExitStack() as stack:
        path = endpoint.socket_path
        if path and endpoint.proxy:
            websocket = await _open_through_proxy(endpoint, endpoint.proxy, path, stack)
        else:
            websocket = await _open_websocket(endpoint, _unix_socket(path) if path else None)
        try:
            if path:
                await _let_settle(path)
            yield websocket
        finally:
            # A closing handshake would wait for a Codex that hangs.
            websocket.transport.abort()
            await anyio.lowlevel.cancel_shielded_checkpoint()


async def _open_through_proxy(
    endpoint: Endpoint, binary: str, path: str, stack: AsyncExitStack
) -> ClientConnection:
    made = changed_at(path)
    if made is None or time.monotonic() < _dead_until.get((path, made), 0):
        raise NotRunning
    await _let_settle(path)
    context = make_context(endpoint.home, environ={**os.environ, "CODEX_HOME": endpoint.home})
    arguments = ["app-server", "proxy", "--sock", os.path.realpath(path)]
    proxy = await stack.enter_async_context(
        run_codex(binary, context, arguments, subprocess.DEVNULL)
    )
    relay = await stack.enter_async_context(aclosing(Relay(proxy)))
    try:
        return await _open_websocket(endpoint, relay.socket)
    except CodexError:
        with anyio.move_on_after(EXIT_SECONDS):
            await proxy.wait()
        if relay.has_heard or proxy.returncode != _PROXY_REFUSED:
            raise
    _dead_until[path, made] = time.monotonic() + DEAD_SOCKET_SECONDS
    raise NotRunning


async def _open_websocket(endpoint: Endpoint, local: socket.socket | None) -> ClientConnection:
    url = endpoint.url or ""
    options: dict[str, Any]
    if local:
        # The handshake includes the start of the proxy, if there is one.
        url, options = "ws://localhost/", {"sock": local, "open_timeout": LOCAL_OPEN_SECONDS}
    else:
        options = {"proxy": None if _check_url(url, endpoint.token) else True}

    from websockets.asyncio.client import connect
    from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException

    class ConnectWithoutRedirects(connect):
        """A redirect could lead to an address that `_check_url` has not seen."""

        def process_redirect(self, exc: Exception) -> Exception:
            return exc

    try:
        return await ConnectWithoutRedirects(
            url,
            additional_headers=_authorization(endpoint.token),
            compression=None,
            max_size=MAX_FRAME_BYTES,
            # The proxy notices that Codex has gone only when it has something to pass on.
            ping_interval=PROXY_PING_SECONDS if local and endpoint.proxy else None,
            ping_timeout=None,
            close_timeout=EXIT_SECONDS,
            # The library's debug log would hold the token and the config's secrets.
            logger=logging.Logger(__name__, logging.ERROR),
            **options,
        )
    except ConnectionRefusedError:
        raise NotRunning from None
    except InvalidStatus as error:
        status = error.response.status_code
        advice = ": check the token" if status == 401 else ""
        raise CodexError(f"Codex's address answered HTTP {status}{advice}") from None
    except InvalidURI as error:
        raise CodexError(f"Codex's address is not valid: {error.msg}") from None
    except (OSError, ValueError, ImportError, WebSocketException) as error:
        raise CodexError(f"Could not connect to Codex: {error}") from None


def _authorization(token: str | None) -> dict[str, str]:
    if token and not (token.isascii() and token.isprintable()):
        raise CodexError("The token has a character that cannot be sent in a header")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _check_url(url: str, token: str | None) -> bool:
    """Refuse an address that we must not use, and tell whether it is on this machine."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise CodexError("Codex's address is not valid") from None
    if parts.scheme not in ("ws", "wss"):
        raise CodexError("Codex's address must begin with unix://, ws:// or wss://")
    loopback = parts.hostname == "localhost"
    with suppress(ValueError):
        loopback = ipaddress.ip_address(parts.hostname or "").is_loopback
    if parts.scheme == "ws" and not loopback and (token or parts.password):
        raise CodexError("A token is not sent in clear to another machine: use wss://")
    return loopback


def _unix_socket(path: str) -> socket.socket:
    """Connect without websockets, which is worth importing only once something listens."""
    if sys.platform == "win32":
        if os.path.lexists(path):
            raise CodexError("Joining Codex on Windows takes `codex`, which was not found")
        raise NotRunning
    client = socket.socket(socket.AF_UNIX)
    client.setblocking(False)
    try:
        # The link's own path may be too long for a socket address.
        client.connect(os.path.realpath(path))
    except OSError as error:
        client.close()
        if isinstance(error, FileNotFoundError | NotADirectoryError | ConnectionRefusedError):
            raise NotRunning from None
        raise CodexError(f"Could not connect to Codex: {error.strerror or error}") from None
    return client


async def _let_settle(path: str) -> None:
    try:
        age = time.time() - os.stat(path).st_mtime
    except OSError:
        raise NotRunning from None
    await anyio.sleep(min(max(SETTLE_SECONDS - age, 0), SETTLE_SECONDS))
