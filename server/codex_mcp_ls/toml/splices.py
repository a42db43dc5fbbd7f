"""The smallest changes of text that set, add to or rename a key, in any TOML spelling."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from codex_mcp_ls.toml.comments import end_of_footnotes
from codex_mcp_ls.toml.document import Document, nest
from codex_mcp_ls.toml.locator import (
    Entry,
    KeyPath,
    comments_in,
    indent_at,
    line_end,
    line_start,
    skip_gap,
)
from codex_mcp_ls.toml.render import render_key, render_pair, render_table, render_value

LINE_ENDING = re.compile(r"[ \t]*+(,?)[ \t]*+(?:#|\r?\n)")


class Splice(NamedTuple):
    """Replaces the characters from `start` to `end` with `text`."""

    start: int
    end: int
    text: str


class EditError(Exception):
    """The text cannot be changed as asked without changing something else."""


def apply_splices(text: str, splices: Iterable[Splice]) -> str:
    pieces, position = [], 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
        if start < position:
            raise EditError("two changes overlap")
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]


def setting(
    document: Document, path: KeyPath, value: Any, as_header: bool, comment: str
) -> list[Splice]:
    entry = document.find(path)
    if entry and entry.path == path and entry.kind != "header":
        if differences := _differences(document, path, value):
            return list(_relisting(document, entry, differences))
        return _replacing(document, entry, value)
    if entry:
        raise EditError("the value is spread over several lines")
    depth = max(n for n in range(len(path)) if n == 0 or document.get(path[:n]) is not None)
    parent, rest = path[:depth], path[depth:]
    if not isinstance(document.get(parent), dict):
        raise EditError("a parent of the key is not a table")
    holder = document.find(parent) if parent else None
    if holder and holder.kind != "header" and (holder.inline or holder.path == parent):
        pair = render_pair(rest[:1], nest(rest[1:], value))
        if last := _last_pair_into(document, parent):
            return _after_inline(document, last, _prefix(document, last, depth) + pair)
        return [_into_empty(document, holder, pair)]
    # A second-level table that has no header gets none for what is put into it.
    is_dotted = depth > 1 and holder is not None and holder.kind != "header" and not comment
    if as_header and not is_dotted:
        return _new_table(document, parent, path, value, comment)
    if (len(rest) == 1 or is_dotted) and (last := _last_pair_into(document, parent)):
        pair = _prefix(document, last, depth) + render_pair(rest, value)
        return [_line_after(document, last.start, last.end, pair)]
    if len(rest) == 1:
        if holder and holder.path == parent:
            return [_line_after(document, holder.start, holder.end, render_pair(rest, value))]
        if not parent:
            # Comments at the top, such as `#:schema`, must stay first.
            top = line_start(document.text, skip_gap(document.text, 0))
            return [Splice(top, top, render_pair(rest, value) + document.newline)]
    return _new_table(document, parent, path[:-1], {path[-1]: value})


def appending(document: Document, path: KeyPath, value: Any) -> list[Splice]:
    if items := _items(document, path):
        return _after_inline(document, items[-1], render_value(value))
    if document.get(path) == [] and (holder := document.find(path)):
        return [_into_empty(document, holder, render_value(value))]
    return setting(document, path, [value], False, "")


def surplus_items(document: Document, path: KeyPath, value: Any) -> list[int]:
    """The indexes of the items that must go before a multi-line list can be set to `value`."""
    return [i for old, new in _differences(document, path, value) for i in old[len(new) :]]


def renaming(document: Document, old: KeyPath, new: KeyPath) -> Iterator[Splice]:
    """Respell the segments that differ, wherever they are written."""
    first = 0
    while first < min(len(old), len(new)) - 1 and old[first] == new[first]:
        first += 1
    same_tail = 0
    while first + same_tail < min(len(old), len(new)) - 1 and old[~same_tail] == new[~same_tail]:
        same_tail += 1
    spelling = render_key(new[first : len(new) - same_tail])
    for entry in document.entries(old):
        start, end = entry.key_span(first), entry.key_span(len(old) - same_tail - 1)
        if start and end:
            yield Splice(start[0], end[1], spelling)


def commenting_above(document: Document, entry: Entry, comments: list[str]) -> Splice:
    """Put comments above an entry, or above the nearest one around it that begins a line."""
    text, path = document.text, entry.path
    holders = (document.find(path[:length]) for length in range(len(path) - 1, 0, -1))
    starts = (e.start for e in chain([entry], holders) if e and e.start <= entry.start <= e.end)
    start = next((start for start in starts if indent_at(text, start) is not None), entry.start)
    at = line_start(text, start)
    lines = (text[at:start] + comment + document.newline for comment in comments)
    return Splice(at, at, "".join(lines))


def leaving_comments(
    document: Document, start: int, end: int, comments: list[str] | None = None
) -> Splice:
    """The statements go, and their comments, or the given ones, stay in their place."""
    text, last = document.text, line_end(document.text, end)
    comments = comments_in(text[start:last]) if comments is None else comments
    if not comments:
        return without_lines(text, start, end)
    return Splice(start, last, (document.newline + (indent_at(text, start) or "")).join(comments))


def without_lines(text: str, start: int, end: int) -> Splice:
    start, newline = line_start(text, start), text.find("\n", end)
    if newline >= 0:
        return Splice(start, newline + 1, "")
    # The file has no final line break, and must not gain one.
    return Splice(line_end(text, line_start(text, start - 1)) if start else 0, len(text), "")


def _items(document: Document, path: KeyPath) -> list[Entry]:
    return [item for item in document.entries(path) if item.kind == "item" and item.table == path]


def _replacing(document: Document, entry: Entry, value: Any) -> list[Splice]:
    splice = Splice(entry.value_start, entry.end, render_value(value))
    comments = comments_in(document.text[entry.value_start : entry.end])
    return [commenting_above(document, entry, comments), splice] if comments else [splice]


def _differences(document: Document, path: KeyPath, value: Any) -> list[tuple[range, list[Any]]]:
    """Each run of a multi-line list's items, with what is to stand there. Else nothing."""
    old, entry = document.get(path), document.find(path)
    if not (isinstance(old, list) and isinstance(value, list) and old and value and entry):
        return []
    if entry.kind == "header" or document.text.find("\n", entry.value_start, entry.end) < 0:
        return []
    from difflib import SequenceMatcher

    opcodes = SequenceMatcher(None, [*map(repr, old)], [*map(repr, value)]).get_opcodes()
    return [
        (range(i, i) if tag == "equal" else range(i, j), [] if tag == "equal" else value[k:n])
        for tag, i, j, k, n in opcodes
    ]


def _relisting(
    document: Document, holder: Entry, differences: list[tuple[range, list[Any]]]
) -> Iterator[Splice]:
    """Change and add items one by one, so that the others keep their lines and comments."""
    items = _items(document, holder.path)
    for old, new in differences:
        if len(old) > len(new):
            raise EditError("items must be removed first")
        for index, value in zip(old, new, strict=False):
            yield from _replacing(document, items[index], value)
        added = [render_value(value) for value in new[len(old) :]]
        if added and old.stop:
            yield from _after_inline(document, items[old.stop - 1], *added)
        elif LINE_ENDING.match(document.text, opened := holder.value_start + 1):
            yield from (_line_after(document, items[0].start, opened, f"{x},") for x in added)
        else:
            yield from (Splice(items[0].start, items[0].start, f"{x}, ") for x in added)


def _last_pair_into(document: Document, table: KeyPath) -> Entry | None:
    def writes_into(entry: Entry) -> bool:
        return entry.kind == "pair" and len(entry.table) <= len(table) < len(entry.path)

    return next(filter(writes_into, document.entries(table, backwards=True)), None)


def _prefix(document: Document, sibling: Entry, depth: int) -> str:
    """The dotted keys, as the sibling spells them, that lead to its table at `depth`."""
    span = sibling.key_span(depth)
    return document.text[sibling.start : span[0]] if span else ""


def _line_after(document: Document, start: int, end: int, line: str) -> Splice:
    at = line_end(document.text, end)
    return Splice(
        at, at, _newline_at(document, at) + (indent_at(document.text, start) or "") + line
    )


def _newline_at(document: Document, end_of_line: int) -> str:
    """A file may mix them, and removing a line takes the one after it."""
    return {"\r": "\r\n", "\n": "\n"}.get(
        document.text[end_of_line : end_of_line + 1], document.newline
    )


def _after_inline(document: Document, last: Entry, *added: str) -> list[Splice]:
    text = document.text
    ending = LINE_ENDING.match(text, last.end)
    if not ending or indent_at(text, last.start) is None:
        return [Splice(last.end, last.end, f", {item}") for item in added]
    if line_end(text, last.end) == last.end:
        # Each brings the comma before it, so that any number of these can be made at once.
        after_comma = (_line_after(document, last.start, last.end, item) for item in added)
        return [line._replace(text=f",{line.text}") for line in after_comma]
    lines = [f"{item}," for item in added[:-1]] + [added[-1] + ending[1]]
    commas = [] if ending[1] else [Splice(last.end, last.end, ",")]
    return commas + [_line_after(document, last.start, last.end, line) for line in lines]


def _into_empty(document: Document, holder: Entry, item: str) -> Splice:
    """The blanks and comments between the brackets stay."""
    text, at = document.text, holder.value_start + 1
    if LINE_ENDING.match(text, at):
        return _line_after(document, holder.start, at, f"  {item},")
    return Splice(at, at, f" {item}" if text[at] in " \t" else item)


def _new_table(
    document: Document, parent: KeyPath, path: KeyPath, table: Any, comment: str = ""
) -> list[Splice]:
    """Put a table after its relatives, above any comment that leads the next table."""
    relative = next(document.entries(parent, backwards=True), None) if parent else None
    text = document.text
    at = len(text)
    if relative and (statement := document.statement_at(relative.start)):
        at = document.table_end(relative.start)
        at = end_of_footnotes(text, at, statement.table, statement.table)
    newline = _newline_at(document, at)
    written = render_table(path, table, newline, comment)
    if relative:
        return [Splice(at, at, newline * 2 + written)]
    if text and not text.endswith("\n"):
        return [Splice(len(text), len(text), newline * 2 + written)]
    return [Splice(len(text), len(text), (newline if text else "") + written + newline)]
