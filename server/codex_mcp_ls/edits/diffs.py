"""Which lines differ between two texts, and how to show that without their secrets."""

import difflib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from codex_mcp_ls.config.layers import Kind
from codex_mcp_ls.redact.text import plain, without_controls, without_escapes
from codex_mcp_ls.redact.toml_text import masked_env, masked_toml

CONTEXT_LINES = 3
# The closer comparison takes quadratic time, so a longer stretch counts as replaced.
MAX_LINES_TO_ALIGN = 500


class Hunk(NamedTuple):
    """The old lines from `start` up to `end` became those from `new_start` up to `new_end`."""

    start: int
    end: int
    new_start: int
    new_end: int


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def hunks(old: list[str], new: list[str]) -> Iterator[Hunk]:
    i = j = 0
    for end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        while i < end and j < new_end and old[i] == new[j]:
            i, j = i + 1, j + 1
        stop, new_stop = end, new_end
        while i < stop and j < new_stop and old[stop - 1] == new[new_stop - 1]:
            stop, new_stop = stop - 1, new_stop - 1
        if min(stop - i, new_stop - j) > 0 and max(stop - i, new_stop - j) <= MAX_LINES_TO_ALIGN:
            codes = difflib.SequenceMatcher(None, old[i:stop], new[j:new_stop], False).get_opcodes()
            yield from (
                Hunk(i + a, i + b, j + c, j + d) for tag, a, b, c, d in codes if tag != "equal"
            )
        elif i < stop or j < new_stop:
            yield Hunk(i, stop, j, new_stop)
        i, j = end + 1, new_end + 1


def masked_diff(kind: Kind, path: str, old: str | None, new: str | None) -> str:
    """A unified diff. The real texts are compared, since two secrets may get the same mask."""
    mask = masked_env if kind == "dotenv" else masked_toml
    was, now = (lines_of(mask(text or "")) for text in (old, new))
    groups: list[list[Hunk]] = []
    for hunk in hunks(lines_of(old or ""), lines_of(new or "")):
        if not groups or hunk.start - groups[-1][-1].end > 2 * CONTEXT_LINES:
            groups.append([])
        groups[-1].append(hunk)
    names = ("/dev/null" if text is None else plain(path) for text in (old, new))
    shown = ["--- {}\n+++ {}\n".format(*names)]
    for group in groups:
        first, last = group[0], group[-1]
        above, below = min(CONTEXT_LINES, first.start), min(CONTEXT_LINES, len(was) - last.end)
        spans = (first.start, last.end), (first.new_start, last.new_end)
        shown.append("@@ -{} +{} @@\n".format(*(_span(a - above, b + below) for a, b in spans)))
        at = first.start - above
        for hunk in group:
            shown += _marked(" ", was[at : hunk.start])
            removed, added = was[hunk.start : hunk.end], now[hunk.new_start : hunk.new_end]
            shown += [*_marked("-", removed), *_marked("+", added)]
            if removed == added:
                shown.append("\\ A masked value differs\n")
            at = hunk.end
        shown += _marked(" ", was[at : at + below])
    return "".join(shown)


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of lines that each text has exactly once."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    origin = {places[line]: i for i, line in enumerate(old) if line in places}
    for j in origin:
        length = bisect_left(ends, j)
        previous[j] = ends[length - 1] if length else None
        ends[length : length + 1] = [j]
    run, at = [], ends[-1] if ends else None
    while at is not None:
        run.append((origin[at], at))
        at = previous[at]
    return run[::-1]


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        ending = "\n" if line.endswith("\n") else "\n\\ No newline at end of file\n"
        yield mark + without_controls(without_escapes(line.rstrip("\r\n"))) + ending
