"""Asks a Codex thread about its MCP servers, reloads them and runs their tools."""

import re
from collections.abc import Collection
from typing import Any

from msgspec import Struct

from codex_mcp_ls.codex.app_server.rpc import CodexError, Connection, expect
from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.config.inventory import Inventory, tool_from_json
from codex_mcp_ls.redact.masking import scrub
from codex_mcp_ls.redact.text import plain

RELOAD_SECONDS = 30
_PAST_THE_END = "1000000"


class ServerReport(Struct, frozen=True):
    """What Codex says of one server: its state, its login and its tools, with secrets masked.

    Without `lists_tools`, the inventory is empty because nobody asked for it.
    """

    name: str
    runtime_status: str | None
    auth_status: str
    error: str | None
    inventory: Inventory
    lists_tools: bool = True


class _Named(Struct, frozen=True):
    """A server, a resource or a template, of which only the name is kept."""

    name: str


class _Status(Struct, frozen=True, rename="camel"):
    """One item of `mcpServerStatus/list`, as Codex sends it."""

    name: str
    runtime_status: str | None = None
    auth_status: str | None = None
    tools_error: str | None = None
    tools: dict[str, dict[str, Any]] | None = None
    resources: list[_Named] | None = None
    resource_templates: list[_Named] | None = None


async def status_only(
    connection: Connection, thread_id: str, secrets: Collection[str]
) -> list[ServerReport] | None:
    """Every server's state, with no discovery. None if this Codex cannot give that."""
    async with connection.status_only_lock:
        if connection.lacks_status_only:
            return None
        params = {"threadId": thread_id, "detail": "statusOnly"}
        try:
            return await _list(connection, params, secrets, 10)
        except CodexError as error:
            # An unknown thread has the same code, and says nothing of what Codex can do.
            about_thread = "thread" in str(error).lower() and "statusOnly" not in str(error)
            if error.code not in (-32600, -32602) or about_thread:
                raise
        connection.lacks_status_only = True
        return None


async def ask(
    connection: Connection,
    thread_id: str | None,
    name: str,
    secrets: Collection[str],
    full: bool = False,
) -> ServerReport | None:
    """One server, once it has started or failed. With no thread, Codex tries a copy of it."""
    params = {"threadId": thread_id, "serverName": name, "detail": _detail(full)}
    reports = await _list(connection, params, secrets, None)
    return next((report for report in reports if report.name == name), None)


async def count(connection: Connection, thread_id: str) -> int | None:
    """How many servers the files and the thread's own settings name together.

    Codex gives the number as it refuses a page past the end, for which it starts nothing.
    """
    try:
        await connection.call("mcpServerStatus/list", _page(thread_id, _PAST_THE_END))
    except CodexError as error:
        if found := re.search(r"exceeds total MCP servers (\d+)", str(error)):
            return int(found[1])
    return None


async def name_at(connection: Connection, thread_id: str, position: int) -> str | None:
    """Of the servers that `count` counts, sorted by name.

    Unless that server is off or connected, Codex starts a throw-away copy of its saved definition.
    """
    params = _page(thread_id, str(position))
    page = expect(await connection.call("mcpServerStatus/list", params, None), dict[str, Any])
    return next((item.name for item in expect(page.get("data"), list[_Named])), None)


async def reload(connection: Connection, with_plugins: bool = False) -> None:
    """Have every loaded thread take the config that is on disk."""
    if with_plugins:
        # A thread reads `plugins` again only after a write. An empty one leaves the file alone.
        params = {"edits": [], "reloadUserConfig": True}
        await connection.call("config/batchWrite", params, RELOAD_SECONDS)
    await connection.call("config/mcpServer/reload", timeout=RELOAD_SECONDS)


async def call_tool(
    connection: Connection,
    thread_id: str,
    server: str,
    tool: str,
    arguments: dict[str, Any],
    timeout: float | None,
) -> dict[str, Any]:
    params = {"threadId": thread_id, "server": server, "tool": tool, "arguments": arguments}
    return expect(await connection.call("mcpServer/tool/call", params, timeout), dict[str, Any])


def _page(thread_id: str, cursor: str) -> dict[str, Any]:
    return {"threadId": thread_id, "detail": _detail(full=False), "cursor": cursor, "limit": 1}


def _detail(full: bool) -> str:
    return "full" if full else "toolsAndAuthOnly"


async def _list(
    connection: Connection, params: dict[str, Any], secrets: Collection[str], timeout: float | None
) -> list[ServerReport]:
    try:
        statuses = await connection.call_pages("mcpServerStatus/list", params, timeout)
    except CodexError as error:
        raise CodexError(cause(str(error), secrets), error.code, error.data) from None
    return [
        _report(status, secrets, params["detail"]) for status in expect(statuses, list[_Status])
    ]


def _report(status: _Status, secrets: Collection[str], detail: str) -> ServerReport:
    full = detail == "full"

    def names(items: list[_Named] | None) -> tuple[str, ...] | None:
        return tuple(plain(scrub(item.name, secrets)) for item in items or ()) if full else None

    try:
        tools = [tool_from_json(t, secrets) for _, t in sorted((status.tools or {}).items())]
    except AttributeError, KeyError, TypeError:
        raise CodexError(f"Codex listed a malformed tool for {status.name}") from None
    return ServerReport(
        name=status.name,
        runtime_status=status.runtime_status and plain(status.runtime_status),
        auth_status=plain(status.auth_status or "unknown"),
        error=cause(status.tools_error, secrets) if status.tools_error else None,
        inventory=Inventory(
            tuple(tools), names(status.resources), names(status.resource_templates)
        ),
        lists_tools=detail != "statusOnly",
    )
