"""Positions and edits mean the same to us as to an editor, in every encoding."""

import re

from hypothesis import given
from hypothesis import strategies as st
from lsprotocol.types import Position

from codex_mcp_ls.lsp.positions import Counting, Positions
from codex_mcp_ls.toml.document import Document

TEXTS = st.lists(st.sampled_from(["a", " ", "é", "😀", "\n", "\r\n", "\r", "\u2028"])).map("".join)
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@given(TEXTS, st.sampled_from(list(UNITS)), st.randoms())
def test_positions_in_any_order(text, encoding, rng):
    positions, (codec, unit) = Positions(Document(text), Counting(encoding)), UNITS[encoding]
    offsets = [at for at in range(len(text) + 1) if text[at - 1 : at + 1] != "\r\n"]
    for offset in rng.sample(offsets, len(offsets)):
        *above, line = re.split(r"\r\n?|\n", text[:offset])
        expected = Position(len(above), len(line.encode(codec)) // unit)
        assert positions.range((offset, offset)).start == expected
        assert positions.offset(expected) == offset
    assert positions.offset(Position(10**9, 10**9)) == len(text)


@given(TEXTS, TEXTS, st.sampled_from(list(UNITS)))
def test_edits_give_the_new_text(old, new, encoding):
    positions, text = Positions(Document(old), Counting(encoding)), old
    for edit in reversed(positions.edits_to(new)):
        start, end = map(positions.offset, (edit.range.start, edit.range.end))
        text = text[:start] + edit.new_text + text[end:]
    assert text == new
