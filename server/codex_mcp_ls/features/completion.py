"""Suggests the keys, names and values that may be typed at a place in a config file."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from codex_mcp_ls.config.keys import CONFIG, SERVERS
from codex_mcp_ls.config.launch import INHERITED
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.servers import HELPER_VARIABLES, transport_of
from codex_mcp_ls.config.shapes import Key, key_at
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath, Span, line_start, read_key
from codex_mcp_ls.toml.render import render_key, render_value
from codex_mcp_ls.toml.words import is_in_comment, word_at
from codex_mcp_ls.workspace.tool_lists import known_inventory
from codex_mcp_ls.workspace.workspace import Workspace


class Suggestion(NamedTuple):
    """One thing to type. `snippet` is in LSP's snippet syntax, and holds only our own words."""

    label: str
    kind: Literal["key", "name", "value", "snippet"]
    text: str
    detail: str = ""
    snippet: str | None = None


_HEADER = "[mcp_servers.${1:name}]\n"
_BY_URL = _HEADER + 'url = "${2:https://}"\n'
_ENTRIES = {
    "MCP server (command)": _HEADER + 'command = "${2:npx}"\nargs = ["${3:-y}", "${4:package}"]\n',
    "MCP server (URL)": _BY_URL,
    "MCP server (URL with token)": _BY_URL + 'bearer_token_env_var = "${3:TOKEN}"\n',
}
_PLACEHOLDERS = {"string": '"$1"', "list": '["$1"]', "map": "{ $1 }", "table": "{ $1 }"}
_TYPED_KEY = re.compile(r"""((?:\s*(?:"[^"]*"|'[^']*'|[\w-]+)\s*\.)*+)\s*("[^"]*|'[^']*|[\w-]*)""")


def complete(workspace: Workspace, layer: Layer, offset: int) -> tuple[Span, list[Suggestion]]:
    """The word to replace, and what to replace it with."""
    snapshot, document = workspace.seen_from(layer), layer.document
    text, entry = document.text, document.entry_at(offset)
    before, table = text[line_start(text, offset) : offset], document.path_at(offset)
    nothing: tuple[Span, list[Suggestion]] = (offset, offset), []
    if is_in_comment(document, offset) or (entry and entry.kind == "header" and not before.strip()):
        return nothing
    if entry and entry.kind != "header" and offset >= entry.value_start:
        opener = text[entry.value_start : entry.value_start + 1]
        if opener not in ("[", "{"):
            span = word_at(document, entry.value_start, offset)
            return (span, list(_values(workspace, snapshot, entry.path))) if span else nothing
        is_closed = text[entry.end - 1] == {"[": "]", "{": "}"}[opener]
        if offset == entry.value_start or (is_closed and offset == entry.end):
            return nothing
        if opener == "[":
            return (offset, offset), list(_values(workspace, snapshot, (*entry.path, 0)))
        before = re.split(r"[{,]", before)[-1]
    elif entry and entry.kind == "pair":
        table, before = entry.table, text[entry.start : offset]
    is_header = before.lstrip().startswith("[")
    typed = _TYPED_KEY.fullmatch(before.lstrip().lstrip("["))
    span = word_at(document, offset - len(typed[2]), offset, is_key=True) if typed else None
    if typed is None or span is None:
        return nothing
    path = (*(() if is_header else table), *read_key(typed[1], 0)[0])
    is_bare = is_header or text[span[1] : span[1] + 100].lstrip(" \t").startswith(("=", "."))
    suggestions = list(_keys(workspace, snapshot, layer, path, is_header, is_bare))
    if before.strip() == typed[2] and not entry:
        suggestions += _new_entries(document.newline)
    return span, suggestions


def _new_entries(newline: str) -> Iterator[Suggestion]:
    for label, body in _ENTRIES.items():
        snippet = body.replace("\n", newline)
        text = re.sub(r"\$\{\d:([^}]*)\}", r"\1", snippet)
        yield Suggestion(label, "snippet", text, "A new entry", snippet)


def _keys(
    workspace: Workspace,
    snapshot: Snapshot,
    layer: Layer,
    path: KeyPath,
    is_header: bool,
    is_bare: bool,
) -> Iterator[Suggestion]:
    parent = key_at(CONFIG, path)
    if parent is None:
        return
    for name, detail in _names(workspace, snapshot, path):
        yield Suggestion(plain(name), "name", render_key((name,)), detail)
    present, merged = lookup(layer.values, path), snapshot.value(path)
    transport = transport_of(merged) if isinstance(merged, dict) else None
    for name, key in parent.shape.keys.items():
        is_table = key.shape.kind in ("map", "table")
        is_taken = isinstance(present, dict) and name in present and not is_bare
        fits = transport is None or key.transport in (None, transport)
        if (
            key.description
            and not key.retired
            and fits
            and not is_taken
            and (is_table or not is_header)
        ):
            snippet = None if is_bare else f"{name} = {_placeholder(key)}"
            yield Suggestion(
                name, "key", name if is_bare else f"{name} = ", key.description, snippet
            )


def _placeholder(key: Key) -> str:
    if key.shape.kind == "boolean":
        return "${1|false,true|}" if key.default else "${1|true,false|}"
    if key.shape.kind == "enum":
        return '"${1|' + ",".join(key.shape.values) + '|}"'
    return _PLACEHOLDERS.get(key.shape.kind, f"${{1:{key.default or 1}}}")


def _names(workspace: Workspace, snapshot: Snapshot, path: KeyPath) -> Iterator[tuple[str, str]]:
    """Names that are the user's or a server's to choose."""
    servers = snapshot.servers.values()
    if path[-1:] == (SERVERS,):
        for server in servers:
            if server.key[:-1] == path and server.transport:
                yield server.name, f"Defined in {snapshot.short(server.origin.path)}"
    elif path == ("plugins",):
        yield from ((name, "A plugin") for name in {s.plugin_id for s in servers} if name)
    elif path[-1:] == ("tools",):
        yield from _tools(workspace, snapshot, path[:-1])


def _values(workspace: Workspace, snapshot: Snapshot, path: KeyPath) -> Iterator[Suggestion]:
    key, setting = key_at(CONFIG, path), path[2:3]
    if key is None:
        return
    options: list[tuple[object, str]] = [(value, "") for value in key.shape.values]
    if key.shape.kind == "boolean":
        options = [(True, ""), (False, "")]
    elif len(path) > 2 and path[-2] in ("enabled_tools", "disabled_tools"):
        listed = snapshot.value(path[:-1]) or ()
        options += (t for t in _tools(workspace, snapshot, path[:-2]) if t[0] not in listed)
    elif key.shape.kind in ("string", "variable") and path[0] == SERVERS and setting in (
        ("env_vars",), ("bearer_token_env_var",), ("env_http_headers",), (HELPER_VARIABLES,)
    ):  # fmt: skip
        names = workspace.host.environment.keys() - INHERITED
        options += (
            (n, "A variable that is set here") for n in sorted(names) if is_variable_name(n)
        )
    for value, detail in options:
        label = plain(value) if isinstance(value, str) else render_value(value)
        yield Suggestion(label, "value", render_value(value), detail)


def _tools(workspace: Workspace, snapshot: Snapshot, key: KeyPath) -> Iterator[tuple[str, str]]:
    name = str(key[-1]) if key else ""
    server = snapshot.servers.get(name) or workspace.saved.servers.get(name)
    if server and (inventory := known_inventory(workspace, server)):
        yield from ((tool.name, tool.description) for tool in inventory.tools)
