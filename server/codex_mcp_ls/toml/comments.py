"""Tells which comments around some lines are plainly theirs, and which may be another's."""

import re

from codex_mcp_ls.toml.locator import KeyPath, line_end, line_start, read_key

_COMMENTED_OUT = re.compile(r"""#\s*+(\[+)?(?(1)|(?=[\w.'"-]+\s*=))""")
_REST_OF_A_VALUE = re.compile(r"""#\s*["'\]}]""")


def start_of_heading(text: str, start: int) -> int:
    """The start of the prose comments right above the line at `start`, or of that line.

    Those at the top are about the file, and those beside commented-out TOML are about that.
    """
    start = above = line_start(text, start)
    while line := _line_above(text, above):
        if not line.startswith("#"):
            break
        if _COMMENTED_OUT.match(line):
            return start
        above = line_start(text, above - 1)
    return above or start


def blank_line_above(text: str, start: int) -> int | None:
    """The start of the blank line right above the line that begins at `start`."""
    return line_start(text, start - 1) if start and not _line_above(text, start) else None


def end_of_footnotes(text: str, end: int, path: KeyPath, table: KeyPath) -> int:
    """The end of the comments of `path` that follow its last line, which is written in `table`.

    Its commented-out keys are its own. Under its header, so is prose that leads nothing else.
    """
    own = end
    while (start := text.find("\n", end) + 1) and (line := _line_at(text, start)):
        if not line.startswith("#") or is_anothers(line, path, table):
            return own
        is_toml = _COMMENTED_OUT.match(line) or (own == end and _REST_OF_A_VALUE.match(line))
        end = line_end(text, start)
        own = end if is_toml else own
    return end if table[: len(path)] == path else own


def is_anothers(comment: str, path: KeyPath, table: KeyPath) -> bool:
    """Whether a comment in `table` is a commented-out header or key that is not below `path`."""
    if not (match := _COMMENTED_OUT.match(comment)):
        return False
    written = (() if match[1] else table) + read_key(comment, match.end())[0]
    return written[: len(path)] != path or written == path


def ends_paragraph(text: str, end: int) -> bool:
    """Whether no other key follows right below the line at `end`."""
    start = text.find("\n", end) + 1
    return not start or _line_at(text, start)[:1] in ("", "[", "}")


def _line_at(text: str, start: int) -> str:
    return text[start : line_end(text, start)].strip()


def _line_above(text: str, start: int) -> str:
    return _line_at(text, line_start(text, start - 1)) if start else ""
