"""Lifts one second-level table out of a text, so that editing it costs only its own size."""

from typing import NamedTuple

from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import KeyPath, indent_at
from codex_mcp_ls.toml.splices import EditError, Splice


class Excerpt(NamedTuple):
    """One table as a document of its own, and the way back into the text that it came from.

    `document` is that text from `start` to `end`, between a made-up `lead` and `tail`.
    """

    document: Document
    start: int
    end: int
    lead: str
    tail: str
    has_header: bool

    def put_back(self, edited: Document) -> Splice:
        text, sections = edited.text, edited.outline.sections
        # A new header would take in the lines that follow the excerpt.
        gains_header = not self.has_header and any(s.piece.kind == "table" for s in sections)
        if gains_header or not (text.startswith(self.lead) and text.endswith(self.tail)):
            raise EditError("the edit reaches beyond the table")
        return Splice(self.start, self.end, text.removeprefix(self.lead).removesuffix(self.tail))


def excerpt(document: Document, table: KeyPath) -> Excerpt:
    text, outline, newline = document.text, document.outline, document.newline
    own = [i for i in outline.indexes_with(table) if outline.sections[i].scope[:2] == table]
    if not own or own[-1] - own[0] >= len(own):
        raise EditError("the table is not written in one place")
    start, end = outline.starts[own[0]], outline.starts[own[-1] + 1]
    indent = indent_at(text, start)
    start, end = start - len(indent or ""), end - len(indent_at(text, end) or "")
    piece, tail = outline.sections[own[0]].piece, ""
    if piece.kind == "member":
        lead, tail = f"{table[0]} = {{" + newline * (indent is not None), "}" + newline
    else:
        # A first line shows the line ending, and keeps the table from seeming to open a file.
        lead = (f"[{table[0]}]" if piece.table else "#") + newline
    alone = Document(lead + text[start:end] + tail)
    return Excerpt(alone, start, end, lead, tail, piece.kind == "table")
