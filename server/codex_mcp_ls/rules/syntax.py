"""Finds why a file does not parse, and which statements to blame."""

import re
from collections.abc import Iterator
from typing import Any

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.policy import may_hold_secret
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.backslashes import WINDOWS_BACKSLASH
from codex_mcp_ls.rules.findings import Finding, Fix, Link, Rule, servers_at
from codex_mcp_ls.rules.pasted_text import Paste, check_paste, paste_at
from codex_mcp_ls.rules.rule_inputs import Host
from codex_mcp_ls.rules.syntax_repairs import SYNTAX_ERROR, TYPOGRAPHIC_QUOTES, repaired
from codex_mcp_ls.toml.changes import Set
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import KeyPath, Span, line_end
from codex_mcp_ls.toml.render import render_key
from codex_mcp_ls.toml.section import ParseError
from codex_mcp_ls.toml.splices import Splice, leaving_comments, without_lines

MAX_ERRORS = 100

LONE_CARRIAGE_RETURN = Rule(
    "lone-carriage-return",
    "error",
    "A carriage return without a line feed is invisible in most editors, and is not a line end.",
    "Replaces it with the file's line end.",
)
DUPLICATE_DEFINITION = Rule(
    "duplicate-definition",
    "error",
    "TOML lets a key or table be defined once, and an inline table cannot be reopened.",
    "Merges the two, or removes the later one.",
    '[mcp_servers.notes]\ncommand = "notes-mcp"\n[mcp_servers.notes]\nenabled = false\n',
)
RULES = (
    SYNTAX_ERROR,
    TYPOGRAPHIC_QUOTES,
    LONE_CARRIAGE_RETURN,
    DUPLICATE_DEFINITION,
)

_LONE_CR = re.compile(r"\r(?!\n)")
_FENCE = re.compile(r"```\w*[ \t]*(?=\r?\n|\Z)")


def check_syntax(snapshot: Snapshot, layer: Layer, host: Host) -> Iterator[Finding]:
    document, text = layer.document, layer.document.text
    errors = sorted(document.errors, key=lambda error: error.offset)
    errors, pastes = _outside_pastes(text, errors, host)
    repairs = {e.offset: repaired(text, e) for e in errors if e.statement.start not in pastes}
    broken = servers_at(*(error.path for error in errors))
    for error in errors:
        start, end = error.statement.start, error.statement.end
        span = token_at(text, error)
        if carriage_return := _LONE_CR.search(text, start, end + 2):
            yield _lone_carriage_return(layer, carriage_return.span(), tuple(snapshot.servers))
        elif _FENCE.match(text, start):
            message = "This is a Markdown code fence, copied with the text."
            fences = [without_lines(text, *fence) for fence in _fences(text, errors)]
            fix = Fix("Remove the code fences", fences, automatic=True)
            yield SYNTAX_ERROR.at(layer.path, (), message, fix, span=(start, end), refuses=True)
        elif start in pastes:
            yield check_paste(snapshot, layer, pastes[start], host)
        elif error.reason.startswith(("duplicate key", "cannot extend")):
            yield _duplicate(layer, error, span)
        elif repair := repairs[error.offset]:
            rule, naming = repair.first.rule, repair.naming
            alike = [other.splice for other in repairs.values() if other and other.naming is naming]
            fix = Fix(naming.title, alike, naming.automatic, affects=broken)
            entry = document.entry_at(error.offset)
            if rule is WINDOWS_BACKSLASH and entry and entry.value_start <= error.offset:
                span = entry.value_start, entry.end
            yield rule.at(layer.path, (), repair.first.cause, fix, span=span, refuses=True)
        else:
            message = f"Not valid TOML: {plain(error.reason)}."
            yield SYNTAX_ERROR.at(
                layer.path, (), message, span=span, refuses=not error.is_our_limit
            )


def _outside_pastes(
    text: str, errors: list[ParseError], host: Host
) -> tuple[list[ParseError], dict[int, Paste]]:
    """The errors, with one for each piece of pasted text, and those pieces by their starts."""
    kept: list[ParseError] = []
    pastes, covered = {}, 0
    for error in errors:
        if (start := error.statement.start) >= covered and len(kept) < MAX_ERRORS:
            kept.append(error)
            if paste := paste_at(text, error.statement, host.context.cwd):
                pastes[start], covered = paste, paste.end
    return kept, pastes


def _fences(text: str, errors: list[ParseError]) -> Iterator[Span]:
    matches = (_FENCE.match(text, error.statement.start) for error in errors)
    return (match.span() for match in matches if match)


def token_at(text: str, error: ParseError) -> Span:
    """What is at the error, or the character before it at the end of a line."""
    if error.offset >= line_end(text, error.offset):
        return max(min(error.offset, error.statement.end) - 1, 0), error.offset
    match = re.compile(r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s\]=.,]+|.)""").match(text, error.offset)
    return match.span() if match else (error.offset, error.offset)


def _lone_carriage_return(layer: Layer, span: Span, names: tuple[str, ...]) -> Finding:
    document = layer.document
    splices = [
        Splice(*match.span(), document.newline) for match in _LONE_CR.finditer(document.text)
    ]
    message = "An invisible carriage return (^M) here is not a line end."
    # What follows a lone carriage return is misread, up to and including later headers.
    fix = Fix("Replace lone carriage returns with line ends", splices, True, affects=names)
    return LONE_CARRIAGE_RETURN.at(layer.path, (), message, fix, span=span, refuses=True)


def _duplicate(layer: Layer, error: ParseError, span: Span) -> Finding:
    document, statement = layer.document, error.statement
    entry = statement.entries[0] if statement.entries else None
    written = entry.path if entry else ()
    spans = {entry.key_span(i): i for i in range(len(written))} if entry else {}
    length = next((i + 1 for s, i in spans.items() if s and s[0] <= error.offset < s[1]), 0)
    path = written[: length or len(written)]
    first = next(document.entries(path), None) if path else None
    links = []
    if first and first.start < statement.start:
        links = [Link("First defined here", layer.path, span=first.key_span(len(path) - 1))]

    end = document.table_end(statement.start) if statement.is_header else statement.end
    later = Document(document.text[statement.start : end])
    leaves = list(_leaves(later.values, () if statement.is_header else statement.table))
    old = {leaf: document.get(leaf) for leaf, _ in leaves}
    new = [(leaf, value) for leaf, value in leaves if old[leaf] != value]
    lost = [(leaf, old[leaf]) for leaf, _ in new if old[leaf] is not None]
    drop = leaving_comments(document, statement.start, end)
    fixes, affects = [], servers_at(path, *old)
    if not later.errors and not document.text.startswith("[[", statement.start):
        if new and not _holds_secret(lost):
            title = "Merge into the first definition" + (", replacing its values" if lost else "")
            fixes.append(
                Fix(title, [drop, *(Set(leaf, value) for leaf, value in new)], affects=affects)
            )
        if not _holds_secret(new):
            fixes.append(Fix("Keep only the first definition", [drop], affects=affects))
    message = f"`{plain(render_key(path))}` is defined twice."
    return DUPLICATE_DEFINITION.at(
        layer.path, (), message, *fixes, span=span, links=links, refuses=True
    )


def _holds_secret(pairs: list[tuple[KeyPath, Any]]) -> bool:
    return any(may_hold_secret(value, leaf[-1:]) for leaf, value in pairs)


def _leaves(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    else:
        yield path, value
