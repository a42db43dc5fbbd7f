"""Suggests what may be typed at a place in `mcp-sets.toml`."""

import re

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.sets import FORMAT, SETS, VERSION
from codex_mcp_ls.features.completion import Suggestion
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import Span, line_start
from codex_mcp_ls.toml.render import render_value
from codex_mcp_ls.toml.words import is_in_comment, word_at
from codex_mcp_ls.workspace.workspace import Workspace

_LINE_START = re.compile(r"\s*(\[?)(\w*)")


def complete_in_sets(
    workspace: Workspace, file: Layer, offset: int
) -> tuple[Span, list[Suggestion]]:
    """The word to replace, and what to replace it with."""
    document, nothing = file.document, ((offset, offset), list[Suggestion]())
    if is_in_comment(document, offset):
        return nothing
    if span := _name_at(document, offset):
        snapshot = workspace.as_edited(trust_all=not file.active)
        taken = _other_names(document, span)
        return span, [
            Suggestion(
                plain(name), "value", render_value(name), f"In {snapshot.short(server.origin.path)}"
            )
            for name, server in snapshot.servers.items()
            if render_value(name)[1:-1] not in taken
        ]
    typed = _LINE_START.fullmatch(document.text, line_start(document.text, offset), offset)
    span = word_at(document, typed.start(2), offset, is_key=True) if typed else None
    if typed is None or span is None:
        return nothing
    header = Suggestion(SETS, "key", SETS if typed[1] else f"[{SETS}]", "The sets, by name")
    version = Suggestion(VERSION, "key", f"{VERSION} = {FORMAT}", "The format of this file")
    if not typed[1] and _is_below_a_header(document, offset):
        return nothing
    offered = [header] if typed[1] else [version, header]
    return span, [suggestion for suggestion in offered if suggestion.label not in file.values]


def _name_at(document: Document, offset: int) -> Span | None:
    """The item of a set that is being typed, or the empty span where a new one would go."""
    entry = document.entry_at(offset)
    if entry is None or entry.kind == "header" or entry.path[0] != SETS:
        return None
    if len(entry.path) == 3 and entry.kind == "item":
        return word_at(document, entry.value_start, offset)
    is_list = len(entry.path) == 2 and document.text.startswith("[", entry.value_start)
    is_past = offset == entry.end and document.text[offset - 1] == "]"
    return (offset, offset) if is_list and offset > entry.value_start and not is_past else None


def _other_names(document: Document, span: Span) -> set[str]:
    """Going by the text, since a list with a half-typed item has no value."""
    statement, path = document.statement_at(span[0]), document.path_at(span[0])[:2]
    return {
        document.text[entry.value_start : entry.end].strip("\"'")
        for entry in (statement.entries if statement else ())
        if entry.kind == "item" and entry.path[:2] == path and entry.value_start != span[0]
    }


def _is_below_a_header(document: Document, offset: int) -> bool:
    return any(entry.kind == "header" and entry.start < offset for entry in document.entries())
