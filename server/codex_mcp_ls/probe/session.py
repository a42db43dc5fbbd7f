"""Codex's side of the MCP conversation.

The SDK's `ClientSession` is both stricter and laxer than Codex about versions and schemas, so this
uses the dispatcher below it, and checks replies against the shapes that Codex demands.
"""

import itertools
import re
from collections.abc import Mapping
from typing import Any

import anyio
from mcp import types
from mcp.shared.dispatcher import CallOptions, Dispatcher
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from codex_mcp_ls.probe.evidence import Evidence, Failure
from codex_mcp_ls.probe.limits import DISCOVER_SECONDS, MAX_ITEMS, MAX_PAGES
from codex_mcp_ls.probe.result import MODERN_HTTP
from codex_mcp_ls.probe.shapes import (
    Discovered,
    Initialized,
    Json,
    Named,
    Page,
    check,
    check_nesting,
    make_rejection,
)

CLIENT = {"name": "codex-mcp-client", "title": "Codex", "version": "0.183.0"}
_CAPABILITIES: Json = {"elicitation": {"form": {}, "url": {}}}
_DISCOVER_VERSION = "2026-07-28"
_INITIALIZE_VERSION = "2025-06-18"
_KNOWN_VERSIONS = ("2024-11-05", "2025-03-26", _INITIALIZE_VERSION, "2025-11-25", _DISCOVER_VERSION)
_DISCOVER_META = {
    types.PROTOCOL_VERSION_META_KEY: _DISCOVER_VERSION,
    types.CLIENT_INFO_META_KEY: CLIENT,
    types.CLIENT_CAPABILITIES_META_KEY: _CAPABILITIES,
}


class Conversation:
    """Sends one server the requests that Codex would. A server's fault raises `Failure`."""

    def __init__(self, dispatcher: Dispatcher[Any], evidence: Evidence) -> None:
        self._dispatcher, self._evidence = dispatcher, evidence
        self._meta: Json = {}
        self._headers: dict[str, str] = {}
        self.capabilities: Json = {}
        self.instructions = ""
        # A recording answers Codex only if our requests are numbered as its own are.
        self._ids = itertools.count()

    async def discover(self) -> None:
        """The handshake of a first launch on stdio, and over HTTP if a feature asks for it."""
        try:
            with anyio.fail_after(DISCOVER_SECONDS):
                reply = await self._send("server/discover", {"_meta": _DISCOVER_META})
        except TimeoutError:
            raise Failure("timeout", "It did not answer server/discover.") from None
        except MCPError as error:
            match error.error.data:
                case {"supported": [*versions]} if error.code == types.UNSUPPORTED_PROTOCOL_VERSION:
                    raise _version_failure([str(version) for version in versions]) from None
            reply = {}
        if not reply:
            return await self.initialize()
        found = check(reply, Discovered, "reply to server/discover")
        if _DISCOVER_VERSION not in found.supported_versions:
            raise _version_failure(found.supported_versions)
        self._meta, self.capabilities = _DISCOVER_META, reply["capabilities"]
        self.instructions = found.instructions or ""
        return None

    async def initialize(self) -> None:
        offer = {"protocolVersion": _INITIALIZE_VERSION, "capabilities": _CAPABILITIES}
        reply = await self._ask("initialize", offer | {"clientInfo": CLIENT})
        found = check(reply, Initialized, "reply to initialize")
        if found.protocol_version not in _KNOWN_VERSIONS:
            raise make_rejection(
                "reply to initialize", f'it does not know MCP version "{found.protocol_version}"'
            )
        self.capabilities, self.instructions = reply["capabilities"], found.instructions or ""
        self._headers = {"mcp-protocol-version": found.protocol_version}
        await self._dispatcher.notify("notifications/initialized", None, {"headers": self._headers})

    async def request(self, method: str, params: Json) -> Json:
        return await self._ask(method, params | {"_meta": self._meta | {"progressToken": 0}})

    async def list_all(self, method: str, key: str, shape: type[Named]) -> list[Json]:
        items: list[Json] = []
        cursors: list[str] = []
        for _ in range(MAX_PAGES):
            page = await self.request(method, {"cursor": cursors[-1]} if cursors else {})
            check(page, Page, f"reply to {method}")
            items += check(page.get(key), list[Json], f"list of {key}")
            if len(items) > MAX_ITEMS:
                raise Failure("limit", f"It lists more than Codex's limit of {MAX_ITEMS:,} {key}.")
            for item in page[key]:
                check(item, shape, f'entry "{item.get("name", "")}" in {method}')
            if page.get("nextCursor") is None:
                return items
            cursor = check(page["nextCursor"], str, f"cursor in {method}")
            if cursor in cursors:
                raise Failure(
                    "protocol", f"It repeats a cursor in {method}, so the list never ends."
                )
            cursors.append(cursor)
        raise Failure("limit", f"Its {key} run to more than Codex's limit of {MAX_PAGES} pages.")

    async def _send(self, method: str, params: Json) -> Json:
        headers, request_id = self._headers, next(self._ids)
        if types.PROTOCOL_VERSION_META_KEY in params.get("_meta", ()):
            headers = {"mcp-protocol-version": _DISCOVER_VERSION, "mcp-method": method}
            if re.fullmatch(r"[!-~]+", params.get("name", "")):
                headers["mcp-name"] = params["name"]
        self._evidence.saw_request(request_id, method)
        # The connection ends with an abandoned request, so a notice would only delay that.
        options: CallOptions = {
            "request_id": request_id,
            "headers": headers,
            "cancel_on_abandon": False,
        }
        reply = await self._dispatcher.send_raw_request(method, params, options)
        check_nesting(reply, f"reply to {method}")
        return reply

    async def _ask(self, method: str, params: Json) -> Json:
        try:
            return await self._send(method, params)
        except MCPError as error:
            if method == "initialize" and (mismatch := self._version_mismatch(error)):
                raise mismatch from None
            closed = isinstance(error, ConnectionClosedError)
            explained = self._evidence.explanation and self._evidence.explanation()
            # A server that exits after an error reply has said more in the reply.
            if explained and (closed or explained.cause != "exited"):
                raise explained from None
            reason = error.message.rstrip(".")
            raise Failure("protocol", f"Its answer to {method} was an error: {reason}.") from None

    def _version_mismatch(self, error: MCPError) -> Failure | None:
        """Over HTTP, Codex speaks the newest version only if a feature is on."""
        target = self._evidence.target
        if "url" not in target.settings or target.options.get(MODERN_HTTP) is True:
            return None
        if _DISCOVER_VERSION not in f"{error.message} {error.error.data}":
            return None
        message = f"It speaks only MCP {_DISCOVER_VERSION}, which is off in Codex for HTTP."
        return Failure("version", message, cure=f"Set `{MODERN_HTTP} = true`.")


async def answer_request(_: object, method: str, params: Mapping[str, Any] | None) -> Json:
    if method == "ping":
        return {}
    if method == "roots/list":
        return {"roots": []}
    if method == "elicitation/create":
        return {"action": "decline"}
    raise MCPError(code=types.METHOD_NOT_FOUND, message="Method not found")


async def ignore_notification(_: object, method: str, params: Mapping[str, Any] | None) -> None:
    pass


def _version_failure(versions: list[str]) -> Failure:
    """An older version is reached by `initialize`, on the second launch."""
    message = f"It speaks only MCP {', '.join(versions)}, which Codex does not."
    return Failure("protocol", message, final=all(v > _DISCOVER_VERSION for v in versions))
