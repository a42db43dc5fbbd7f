"""Finds the word that is being typed, in text that may not parse because of it."""

import re

from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import STRING, Span, line_start

_STRING_OR_COMMENT = re.compile(rf"{STRING}|#[^\n]*+")
_CLOSED = re.compile(r""""(?:[^"\\\r\n]++|\\.)*+"|'[^'\r\n]*+'""")
_PUNCTUATION = re.compile(r"[,\]}#=\r]")
_REST_OF_VALUE = re.compile(r"""[^\s,\]}#="']*+""")
_REST_OF_KEY = re.compile(r"[\w-]*+")


def word_at(document: Document, start: int, cursor: int, is_key: bool = False) -> Span | None:
    """The key or value that begins at `start`, with its quotes. None if the cursor is past it.

    To the parser, a string that is left open runs on to the next quote or the end of the line.
    Here it stops before the first punctuation, which belongs to what is around the string.
    """
    text = document.text
    if text.startswith(('"""', "'''"), start):
        return None
    quote = text[start : start + 1] if text.startswith(('"', "'"), start) else ""
    closed = _CLOSED.match(text, start)
    if closed and (not _PUNCTUATION.search(closed[0]) or _parses_at(document, start)):
        return closed.span() if cursor <= closed.end() else None
    typed = text[start:cursor]
    if _PUNCTUATION.search(typed) or (not quote and re.search(r"""[\s"']""", typed)):
        return None
    rest = (_REST_OF_KEY if is_key else _REST_OF_VALUE).match(text, max(cursor, start + len(quote)))
    return start, rest.end() if rest else cursor


def is_in_comment(document: Document, offset: int) -> bool:
    text, statement = document.text, document.statement_at(offset)
    start = statement.start if statement and offset <= statement.end else line_start(text, offset)
    tokens = _STRING_OR_COMMENT.finditer(text, start, offset)
    return any(token.end() == offset and token[0].startswith("#") for token in tokens)


def _parses_at(document: Document, offset: int) -> bool:
    broken = (error.statement for error in document.errors)
    return not any(statement.start <= offset <= statement.end for statement in broken)
