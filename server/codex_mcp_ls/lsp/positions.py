"""Offsets to and from the editor's positions, and the edits that turn one text into another."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple

from lsprotocol import types

from codex_mcp_ls.lsp.light_types import LightPosition, LightRange
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import Span
from codex_mcp_ls.toml.splices import Splice

TOP = types.Range(types.Position(0, 0), types.Position(0, 0))
# Past this, one edit replaces all the lines from the first change to the last.
MAX_LINES_TO_DIFF = 1000
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Counting(NamedTuple):
    """How an editor counts. LSP ends a line at a lone CR; Neovim and Helix do not."""

    encoding: str = "utf-16"
    ends_lines_at_cr: bool = True


class Positions:
    """Converts for one text. `bom` is the BOM in the editor's copy, which most leave out."""

    def __init__(self, document: Document, counting: Counting, bom: str = "") -> None:
        self.text = text = document.text
        self._codec, self._unit = _CODECS[counting.encoding]
        self._is_ascii = text.isascii()
        self._bom_width = self._width(bom)
        self._starts = document.line_starts
        # The start of the line, the offset and the column that `_column` measured last.
        self._last = 0, 0, 0
        if counting.ends_lines_at_cr and "\r" in text and text.count("\r") != text.count("\r\n"):
            self._starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]

    def range(self, span: Span) -> types.Range:
        return types.Range(*(types.Position(*self._place(offset)) for offset in span))

    def light_range(self, span: Span) -> LightRange:
        start, end = span
        return LightRange(LightPosition(*self._place(start)), LightPosition(*self._place(end)))

    def offset(self, position: types.Position) -> int:
        line, character = position.line, position.character
        if line >= len(self._starts):
            return len(self.text)
        start = self._starts[line]
        end = self._starts[line + 1] if line + 1 < len(self._starts) else len(self.text)
        units = max(character - (0 if line else self._bom_width), 0)
        before = self.text[start:end].rstrip("\r\n").encode(self._codec)[: units * self._unit]
        return start + len(before.decode(self._codec, errors="ignore"))

    def edits_to(self, new_text: str) -> list[types.TextEdit]:
        splices = _differences(self.text, new_text)
        return [types.TextEdit(self.range((start, end)), text) for start, end, text in splices]

    def _place(self, offset: int) -> tuple[int, int]:
        """The line and the character."""
        line = bisect_right(self._starts, offset) - 1
        start = self._starts[line]
        character = offset - start if self._is_ascii else self._column(start, offset)
        return line, character if line else character + self._bom_width

    def _column(self, start: int, offset: int) -> int:
        """Measured from the last position on the same line, as one line can hold every server."""
        _, known, column = self._last if self._last[0] == start else (start, start, 0)
        column += self._width(self.text[known:offset]) - self._width(self.text[offset:known])
        self._last = start, offset, column
        return column

    def _width(self, text: str) -> int:
        return len(text.encode(self._codec)) // self._unit


def _differences(old_text: str, new_text: str) -> Iterator[Splice]:
    # Neovim has no line after the last line break, and adds a blank one for an edit there.
    ending = next((e for e in ("\r\n", "\n") if old_text.endswith(e) and new_text.endswith(e)), "")
    old_text, new_text = old_text.removesuffix(ending), new_text.removesuffix(ending)
    old, new = old_text.splitlines(keepends=True), new_text.splitlines(keepends=True)
    same_start = _shared(old, new)
    same_end = _shared(old[same_start:][::-1], new[same_start:][::-1])
    base = sum(map(len, old[:same_start]))
    old, new = old[same_start : len(old) - same_end], new[same_start : len(new) - same_end]
    starts = [*accumulate(map(len, old), initial=base)]
    if len(old) == len(new):
        hunks = [(i, i + 1, i, i + 1) for i in range(len(old)) if old[i] != new[i]]
    elif len(old) + len(new) <= MAX_LINES_TO_DIFF:
        opcodes = difflib.SequenceMatcher(None, old, new).get_opcodes()
        hunks = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
    else:
        hunks = [(0, len(old), 0, len(new))]
    for old_start, old_end, new_start, new_end in hunks:
        before, after = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        yield _trimmed(starts[old_start], before, after)


def _shared(old: list[str], new: list[str]) -> int:
    """How many items both begin with."""
    return next(compress(count(), map(ne, old, new, strict=False)), min(len(old), len(new)))


def _trimmed(start: int, before: str, after: str) -> Splice:
    """Only whole words change, so no position falls inside a CRLF."""
    old, new = (re.findall(r"\r\n|\w+|[\s\S]", text) for text in (before, after))
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    start += sum(map(len, old[:head]))
    length = sum(map(len, old[head : len(old) - tail]))
    return Splice(start, start + length, "".join(new[head : len(new) - tail]))
