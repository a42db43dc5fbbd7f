"""The splices that remove a key in any TOML spelling, and those that take its comments along."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from codex_mcp_ls.toml.comments import (
    blank_line_above,
    end_of_footnotes,
    ends_paragraph,
    is_anothers,
    start_of_heading,
)
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import (
    Entry,
    KeyPath,
    before_blanks,
    comments_between,
    comments_in,
    indent_at,
    line_end,
    line_start,
    skip_gap,
)
from codex_mcp_ls.toml.splices import (
    LINE_ENDING,
    Splice,
    commenting_above,
    leaving_comments,
    without_lines,
)

# What becomes of the comments of a removed key: they stay, they go for good, or they go to be
# put back elsewhere, in which case a doubtful one may go too.
Fate = Literal["stay", "go", "move"]

_COMMA = re.compile(r"[ \t]*+,[ \t]*+")


def removing(document: Document, path: KeyPath, fate: Fate) -> list[Splice]:
    splices: list[Splice] = []
    hoisted: list[Splice] = []
    for first, last, end in _runs(document, path):
        if first.inline:
            *commas, splice = _without_inline(document, replace(first, end=end), splices, fate)
        else:
            commas, splice = [], _without_statements(document, path, first, last, end, fate)
        if fate == "stay" and (comments := comments_in(document.text[splice.start : splice.end])):
            if first.inline and document.text[splice.end - 1] != "\n":
                hoisted.append(commenting_above(document, first, comments))
            else:
                splice = leaving_comments(document, first.start, end)
        splices += [*commas, splice]
    return hoisted + splices


def restoring_comments(
    old: Document, new: Document, path: KeyPath, to: KeyPath, lost: list[str]
) -> Iterator[Splice]:
    """Put each comment that went with `path` beside the same key below `to`."""
    placed: dict[Entry, list[tuple[str, bool]]] = {}
    for owner, comment, trails in _owned_comments(old, path, Counter(lost)):
        target = (*to, *owner.path[len(path) :])
        entries = (new.find(target[:length]) for length in range(len(target), -1, -1))
        placed.setdefault(next(filter(None, entries)), []).append((comment, trails))
    for entry, comments in placed.items():
        end = line_end(new.text, entry.end)
        if comments[-1][1] and not new.text[entry.end : end].strip(" \t,"):
            yield Splice(end, end, f" {comments.pop()[0]}")
        yield commenting_above(new, entry, [comment for comment, _ in comments])


def _owned_comments(
    document: Document, path: KeyPath, wanted: Counter[str]
) -> Iterator[tuple[Entry, str, bool]]:
    """The wanted comments of `path`, each with the entry that it trails or leads, and which."""
    text, owners = document.text, list(_outermost(document, path))
    for removal in removing(document, path, "move"):
        for start, comment in comments_between(text, removal.start, removal.end):
            if wanted[comment] > 0:
                wanted[comment] -= 1
                trails = indent_at(text, start) is None
                index = bisect_right(owners, start, key=lambda owner: owner.start) - trails
                yield owners[max(min(index, len(owners) - 1), 0)], comment, trails


def _outermost(document: Document, path: KeyPath) -> Iterator[Entry]:
    """The entries at or below `path` that are not inside another one's value."""
    end = 0
    for entry in document.entries(path):
        if entry.start >= end:
            end = entry.end
            yield entry


def _runs(document: Document, path: KeyPath) -> list[tuple[Entry, Entry, int]]:
    """Each stretch of text that writes only `path`: its first and last entry, and its end."""
    text = document.text
    runs: list[tuple[Entry, Entry, int]] = []
    for entry in _outermost(document, path):
        if runs and entry.start < runs[-1][2]:
            continue
        if entry.kind == "header":
            end = document.table_end(entry.start)
        else:
            end = entry.end if entry.inline else line_end(text, entry.end)
        is_next = runs and _follows(text, path, *runs[-1][1:], entry)
        runs.append((runs.pop()[0] if is_next else entry, entry, end))
    return runs


def _follows(text: str, path: KeyPath, last: Entry, end: int, entry: Entry) -> bool:
    if last.inline or entry.inline:
        return _COMMA.fullmatch(text, end, entry.start) is not None
    return skip_gap(text, end) == entry.start and not any(
        is_anothers(comment, path, _table_after(last))
        for comment in comments_in(text[end : entry.start])
    )


def _table_after(entry: Entry) -> KeyPath:
    return entry.path if entry.kind == "header" else entry.table


def _without_statements(
    document: Document, path: KeyPath, first: Entry, last: Entry, end: int, fate: Fate
) -> Splice:
    """A table goes with the blank line above it, unless comments stay in its place."""
    text, start = document.text, line_start(document.text, first.start)
    if fate != "stay":
        end = end_of_footnotes(text, end, path, _table_after(last))
        start = _with_heading(text, first, end, fate)
    if first.kind != "header" or (fate == "stay" and comments_in(text[start:end])):
        return without_lines(text, start, end)
    blank = blank_line_above(text, start)
    splice = without_lines(text, start if blank is None else blank, end)
    if splice.start == 0 and text.startswith(document.newline, splice.end):
        return splice._replace(end=splice.end + len(document.newline))
    return splice


def _with_heading(text: str, first: Entry, end: int, fate: Fate) -> int:
    """Comments above some lines are plainly theirs if the two make a paragraph."""
    start, heading = line_start(text, first.start), start_of_heading(text, first.start)
    if fate == "stay" or heading == start:
        return start
    blank = blank_line_above(text, heading)
    if blank is not None and first.kind != "header" and ends_paragraph(text, end):
        return blank
    return heading if fate == "move" or (blank is not None and first.kind == "header") else start


def _without_inline(
    document: Document, entry: Entry, taken: list[Splice], fate: Fate
) -> list[Splice]:
    """The entry goes with one comma, so that this undoes an insertion byte for byte."""
    text = document.text
    start = before_blanks(text, entry.start)
    if text[start - 1] == "," and indent_at(text, start - 1) is None:
        return [Splice(before_blanks(text, start - 1), entry.end, "")]
    comma, end = _COMMA.match(text, entry.end), entry.end
    commas = []
    if comma:
        end = comma.end()
    elif text.startswith(",", after := skip_gap(text, end)):
        commas.append(Splice(after, after + 1, ""))
    else:
        # It is the last, so the nearest comma before it that is still there goes.
        for other in document.entries(entry.table, backwards=True):
            if other.inline and other.table == entry.table and other.end <= entry.start:
                after = skip_gap(text, other.end)
                if not any(splice.start <= after < splice.end for splice in taken):
                    commas.append(Splice(after, after + 1, ""))
                    break
    ends_line = LINE_ENDING.match(text, end)
    if ends_line and text[start - 1] == "\n":
        return [*commas, without_lines(text, _with_heading(text, entry, end, fate), end)]
    is_first_on_line = text[start - 1] == "\n"
    return [*commas, Splice(entry.start if comma or is_first_on_line else start, end, "")]
