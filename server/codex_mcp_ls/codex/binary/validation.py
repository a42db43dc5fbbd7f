"""One run of the installed Codex on a set of values, to hear its first objection to them.

`--print-startup-config` validates and exits: it starts no server and opens no database.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from codex_mcp_ls.codex.binary.reduction import PLACEHOLDER
from codex_mcp_ls.codex.binary.scratch_home import NoAnswer, run_in_scratch_home
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath
from codex_mcp_ls.toml.render import render_key, render_pair


class Objection(Struct, frozen=True):
    """Why Codex refuses a config. `path` is empty if Codex gave no line."""

    path: KeyPath
    message: str


class _Details(Struct, frozen=True, rename="camel"):
    """What is wrong with the config, and where."""

    detail: str
    file_path: str | None = None
    line: int | None = None


class _Error(Struct, frozen=True):
    """The JSON-RPC error that Codex prints for a config that it refuses."""

    data: _Details


class _Output(Struct, frozen=True, rename="camel"):
    """What Codex prints: its version if the config loads, and otherwise an error."""

    app_server_version: str | None = None
    error: _Error | None = None


def validate(binary: str, values: Mapping[str, Any], strict: bool) -> Objection | None:
    """Run Codex on these very values. A strict run also refuses an unknown key."""
    lines = list(_lines(values))
    arguments = ["app-server", "--print-startup-config", *(["--strict-config"] if strict else [])]
    printed, home = run_in_scratch_home(binary, arguments, "".join(f"{t}\n" for _, t in lines))
    try:
        output = msgspec.json.decode(printed, type=_Output)
    except msgspec.DecodeError:
        raise NoAnswer from None
    if output.app_server_version:
        return None
    if not output.error:
        raise NoAnswer
    details = output.error.data
    if details.file_path and os.path.basename(home) not in details.file_path:
        # Codex has stopped at a system file, which says nothing of these values.
        raise NoAnswer
    message = details.detail.removeprefix(f"{details.file_path}:").replace(home, PLACEHOLDER)
    path = lines[details.line - 1][0] if details.line and 0 < details.line <= len(lines) else ()
    return Objection(path, re.sub(r"^\d+:\d+: ", "", message))


def paths_in(value: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The path of every key and list item, parents first."""
    children = value.items() if isinstance(value, Mapping) else ()
    for key, child in enumerate(value) if isinstance(value, list) else children:
        yield (*path, key)
        yield from paths_in(child, (*path, key))


def drop(values: dict[str, Any], path: KeyPath) -> None:
    """Remove a key. An item takes its whole list along, as the others would be renumbered."""
    if not path:
        raise NoAnswer
    if isinstance(path[-1], int):
        drop(values, path[:-1])
    elif isinstance(table := lookup(values, path[:-1]), dict):
        # It may have gone already, with a table that held it.
        table.pop(path[-1], None)


def _lines(table: Mapping[str, Any], path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Lay out one key or header to a line, so that a line number in an error names a path."""
    tables = {}
    for key, value in table.items():
        items = value if isinstance(value, list) and value else [value]
        if all(isinstance(item, dict) for item in items):
            tables[(*path, key)] = value
        else:
            yield (*path, key), render_pair((key,), value)
    for inner, value in tables.items():
        name = render_key(tuple(key for key in inner if isinstance(key, str)))
        if isinstance(value, dict):
            yield inner, f"[{name}]"
            yield from _lines(value, inner)
        else:
            for index, item in enumerate(value):
                yield (*inner, index), f"[[{name}]]"
                yield from _lines(item, (*inner, index))
