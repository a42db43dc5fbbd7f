"""Cuts TOML text into pieces that can be read alone, about one for each server in any spelling."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from codex_mcp_ls.toml.locator import STRING, TOKEN, KeyPath, read_key, skip_gap

# A line such as `["a"]` or `[1]` may be an element of an array, so no table is ended there.
_SURE_HEADER = r"""[ \t]*\[\[?[ \t]*(?:(?!(?:true|false|inf|nan)\b)[A-Za-z_]|["'][\w-]+["'] *\.)"""
_HEADER = re.compile(_SURE_HEADER)
_TABLE = re.compile(rf"""[ \t]*+\[(?:[^"'#\n]++|\n(?!{_SURE_HEADER})|{STRING}|#.*+)*+\n?""")
_TOP_HEADER = re.compile(r"""[ \t]*+\[ *(["']?)([\w-]++)\1 *\][ \t]*+(#[^\r\n]*)?\r?\n""", re.ASCII)
# An inline table that is empty or starts with a plain setting is small, and not worth cutting.
_TOP_BRACE = re.compile(
    r"""[ \t]*+(["']?)([\w-]++)\1[ \t]*+=[ \t]*+\{(?! *+(?:\}|[\w-]++ *+= *+[^{]))""", re.ASCII
)


class Piece(NamedTuple):
    """A stretch of the text. Its pairs are written in `table`, unless it has a header of its own.

    - `table`: a header such as `[a.b]`, with all its lines.
    - `header`: the line `[a]` alone. The lines below it are cut further, as are those at the top.
    - `lines`: one statement there, or several that start with the same two levels of keys.
    - `opening`, `member` and `closing`: the `a = {`, one pair, and the `}` of a top-level table.
    """

    kind: Literal["table", "header", "lines", "opening", "member", "closing"]
    table: KeyPath
    text: str

    @property
    def is_in_braces(self) -> bool:
        return self.kind in ("opening", "member", "closing")


START = Piece("lines", (), "")


def cut(text: str, start: int, before: Piece, opens_braces: bool) -> Iterator[Piece]:
    """The pieces from `start`, which is where the piece `before` ends."""
    while start < len(text):
        before = _next_piece(text, start, before, opens_braces)
        start += len(before.text)
        yield before
    if before.kind in ("opening", "member"):
        yield Piece("closing", before.table, "")


def _next_piece(text: str, start: int, before: Piece, opens_braces: bool) -> Piece:
    if before.kind in ("opening", "member"):
        if text[start] != "}" and (end := _member_end(text, start)):
            return Piece("member", before.table, text[start:end])
        return Piece("closing", before.table, text[start : _statement_end(text, start)])
    if (header := _TOP_HEADER.match(text, start)) and (header[3] or "").isprintable():
        return Piece("header", (header[2],), text[start : skip_gap(text, header.end())])
    if whole := _TABLE.match(text, start):
        return Piece("table", (), whole[0])
    table = () if before.kind == "closing" else before.table
    if opens_braces and not table and (brace := _TOP_BRACE.match(text, start)):
        return Piece("opening", (brace[2],), text[start : skip_gap(text, brace.end())])
    end = _statement_end(text, start)
    if deeper := read_key(text, start)[1][2 - len(table) :]:
        shared_keys = text[start : deeper[0][0]]
        while text.startswith(shared_keys, end):
            end = _statement_end(text, end)
    return Piece("lines", table, text[start:end])


def _statement_end(text: str, start: int) -> int:
    """Where the next statement starts."""
    ends = (at for mark, at, depth in _marks(text, start) if mark == "\n" and depth <= 0)
    return skip_gap(text, next(ends, len(text)))


def _member_end(text: str, start: int) -> int | None:
    """Where the next pair or the closing brace starts. None if the table is never closed."""
    for mark, at, depth in _marks(text, start):
        if depth < 0:
            return at if mark == "}" else None
        if mark == "," and depth == 0:
            return skip_gap(text, at + 1)
    return None


def _marks(text: str, start: int) -> Iterator[tuple[str, int, int]]:
    """Each token, its offset, and how many brackets are open after it. A header closes them all."""
    depth = 0
    for match in TOKEN.finditer(text, start):
        mark = match[0]
        if mark in "[{":
            depth += 1
        elif mark in "]}":
            depth -= 1
        elif mark == "\n" and _HEADER.match(text, match.end()):
            depth = -1
        yield mark, match.start(), depth
