"""What a key means and what it comes to, in plain text that holds no secret."""

from typing import Any

from codex_mcp_ls.config.keys import CONFIG, SERVERS
from codex_mcp_ls.config.launch import forwarded_names, startup_seconds
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.shapes import Problem, conform, key_at
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.credentials import NAMING_KEYS
from codex_mcp_ls.redact.masking import (
    key_label,
    masked_target,
    masked_value,
    scrub,
    secret_values,
    variable_label,
)
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows import text
from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.row import build_row
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import KeyPath, Span
from codex_mcp_ls.toml.render import render_value
from codex_mcp_ls.workspace.details import variables_of
from codex_mcp_ls.workspace.tool_lists import with_inventory
from codex_mcp_ls.workspace.workspace import Workspace


def key_under(document: Document, offset: int) -> tuple[KeyPath, Span] | None:
    """The path up to the key segment at the offset. On a value, its key's."""
    entry = document.entry_at(offset)
    if entry is None:
        return None
    for index in range(len(entry.path)):
        if (span := entry.key_span(index)) and offset <= span[1]:
            return entry.path[: index + 1], span
    return entry.path, (entry.value_start, entry.end)


def server_at(snapshot: Snapshot, path: KeyPath) -> Server | None:
    """The server whose entry holds the path."""
    length = 2 if path[:1] == (SERVERS,) else 4
    server = snapshot.servers.get(str(path[length - 1])) if len(path) >= length else None
    return server if server and server.key == path[:length] else None


def hover(workspace: Workspace, layer: Layer, path: KeyPath) -> str | None:
    snapshot = workspace.seen_from(layer)
    server = server_at(snapshot, path)
    if server and path == server.key:
        return _server(workspace, snapshot, server, layer)
    described = next(
        (
            path[:n]
            for n in range(len(path), 0, -1)
            if (k := key_at(CONFIG, path[:n])) and k.description
        ),
        None,
    )
    key = described and key_at(CONFIG, path) and key_at(CONFIG, described)
    if not key or not described or layer.kind == "requirements":
        return None
    lines = [f"{described[-1]}: {key.shape.description}", key.description]
    if key.default is not None:
        lines.append(f"Default: {render_value(key.default)}")
    decider, problems = snapshot.decider(described), list[Problem]()
    # A value of the wrong shape is not in effect, and may be a secret in the wrong place.
    value = conform(key.shape, snapshot.value(described), described, problems)
    if server and described[-1] == "startup_timeout_ms":
        lines.append(f"In effect: {startup_seconds(server.settings):g} s")
    elif server and described[-1] == "enabled" and server.blocked_by:
        lines.append(f"In effect: false, from {snapshot.short(server.blocked_by.file)}")
    elif decider and len(described) > 1 and value is not None and not problems:
        shown = scrub(_shown(described, value), _private_values(server))
        lines.append(f"In effect: {shown[:300]}, from {snapshot.place(decider.path, described)}")
    return "\n".join(lines)


def _server(workspace: Workspace, snapshot: Snapshot, server: Server, layer: Layer) -> str:
    row = workspace.board.rows.get(server.name) if layer.active else None
    if row is None:
        row = build_row(snapshot, server, Facts(), turn_active=False, is_remote=False)
        row.label = "Not saved yet" if layer.active else "Ignored: the project is not trusted"
    results = workspace.probe_results
    row = with_inventory(workspace, row, server, results.inventory(server), full=True)
    variables, probe = variables_of(workspace), results.probe_of(server)
    return "\n".join(text.details(snapshot, server, row, variables, probe))


def _private_values(server: Server | None) -> set[str]:
    return secret_values(server.written, {}) if server else set()


def _shown(path: KeyPath, value: Any) -> str:
    name = path[-1]
    if name in NAMING_KEYS:
        items = list(value.values()) if isinstance(value, dict) else value
        names = [items] if isinstance(items, str) else forwarded_names({"env_vars": items})
        return ", ".join(map(variable_label, names))
    if isinstance(value, dict):
        return ", ".join(map(key_label, value))
    if name in ("command", "args", "http_headers_helper"):
        return masked_target({"command": value})
    masked = masked_value(path, value)
    return plain(masked if name == "url" else render_value(masked))
