"""Takes one change out of a text that has been edited since, and keeps those later edits."""

import contextlib
from collections.abc import Collection, Iterator
from functools import reduce
from typing import Any

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.edits.diffs import hunks, lines_of
from codex_mcp_ls.toml.changes import Remove, Set, apply_changes, changed_values, lost_comments
from codex_mcp_ls.toml.document import Document, lookup
from codex_mcp_ls.toml.locator import KeyPath, comments_in
from codex_mcp_ls.toml.splices import EditError, commenting_above

# The order of their items means nothing, so two changes to one of these lists can be told apart.
_SETS = ("enabled_tools", "disabled_tools", "env_vars")


class MergeConflict(Exception):
    """The same thing has been changed again since."""


def merged_back(before: Document, after: Document, now: Document) -> Document:
    """`now` without the change from `before` to `after`.

    Merging lines keeps the spelling, but is trusted only if it gives the values that it should.
    """
    by_lines = merged_lines(before.text, after.text, now.text)
    bom = before.bom if now.bom == after.bom else now.bom
    merged = None if by_lines is None else Document(bom + by_lines, now)
    if before.errors or after.errors or now.errors:
        if merged is None:
            raise MergeConflict
        return merged
    changes = list(_reversals((), before.values, after.values, now.values))
    try:
        expected = reduce(changed_values, changes, now.values)
        if merged and not merged.errors and _meaning(merged.values) == _meaning(expected):
            return merged
        names = [c.path[1] for c in changes if _is_entry(c.path) and now.get(c.path) is None]
        others = [c for c in changes if not (_is_entry(c.path) and c.path[1] in names)]
        edited = apply_changes(now, [_with_own_comments(c, after, now) for c in others])
        return with_entries(edited, before, [str(name) for name in names])
    except EditError:
        raise MergeConflict from None


def holds_change(before: Document, after: Document, now: Document) -> bool:
    """Whether `now` still has values that the change from `before` to `after` gave."""
    try:
        return bool(list(_reversals((), before.values, after.values, now.values)))
    except MergeConflict:
        return False


def merged_lines(before: str, after: str, now: str) -> str | None:
    """None if the change and a later edit touch the same lines."""
    old, base, new = map(lines_of, (before, after, now))
    back = [(h.start, h.end, old[h.new_start : h.new_end]) for h in hunks(base, old)]
    since = [(h.start, h.end, new[h.new_start : h.new_end]) for h in hunks(base, new)]
    merged: list[str] = []
    at, last = 0, None
    for hunk in sorted([*back, *since], key=lambda hunk: hunk[:2]):
        if hunk == last:
            continue
        if hunk[0] < at:
            return None
        merged += base[at : hunk[0]] + hunk[2]
        at, last = hunk[1], hunk
    merged += base[at:]
    return "".join(merged) if all(line.endswith("\n") for line in merged[:-1]) else None


def with_entries(now: Document, source: Document, names: Collection[str]) -> Document:
    """`now` with these servers as `source` has them, comments included."""
    if not names:
        return now
    sets = [Set((SERVERS, name), source.get((SERVERS, name)), as_header=True) for name in names]
    block = _text_of(source, names, now)
    gap = now.newline * (0 if not now.text else 1 if now.text.endswith("\n") else 2)
    appended = Document(now.with_bom + gap + block, now)
    expected = reduce(changed_values, sets, now.values)
    if not appended.errors and _meaning(appended.values) == _meaning(expected):
        return appended
    # The entries had no headers of their own, or the other tool keeps all servers in one line.
    result = apply_changes(now, sets)
    for name, change in zip(names, sets, strict=True):
        comments = [c for c in comments_in(_text_of(source, [name], now)) if c not in now.text]
        if comments and (entry := result.find(change.path)):
            result = apply_changes(result, [commenting_above(result, entry, comments)])
    return result


def _text_of(source: Document, names: Collection[str], now: Document) -> str:
    """The lines of these entries, and the comments right above them that `now` has lost."""
    rest = apply_changes(source, [Remove((SERVERS, name), drops_comments=True) for name in names])
    lines, cut, end = lines_of(source.text), [], 0
    for hunk in hunks(lines, lines_of(rest.text)):
        start = hunk.start
        while (
            start > end and (above := lines[start - 1].strip())[:1] == "#" and above not in now.text
        ):
            start -= 1
        cut += lines[start : (end := hunk.end)]
    return "".join(line.rstrip("\r\n") + now.newline for line in cut).lstrip("\r\n")


def _reversals(path: KeyPath, before: Any, after: Any, now: Any) -> Iterator[Set | Remove]:
    if _meaning(before) in (_meaning(after), _meaning(now)):
        return
    versions = before, after, now
    is_whole = _is_entry(path) and None in versions
    if all(isinstance(v, dict | None) for v in versions) and not is_whole:
        for key in {**(before or {}), **(after or {})}:
            yield from _reversals((*path, key), *(lookup(v, (key,)) for v in versions))
    elif _meaning(now) == _meaning(after):
        yield Remove(path) if before is None else Set(path, before)
    elif path[-1] in _SETS and all(isinstance(v, list | None) for v in versions):
        old, new, current = (version or [] for version in versions)
        kept = [item for item in current if item in old or item not in new]
        yield Set(path, kept + [item for item in old if item not in new and item not in kept])
    else:
        raise MergeConflict


def _with_own_comments(change: Set | Remove, after: Document, now: Document) -> Set | Remove:
    """An entry that goes takes the comments that came with it, but none that were added since."""
    if isinstance(change, Remove) and _is_entry(change.path):
        dropping = Remove(change.path, drops_comments=True)
        with contextlib.suppress(EditError):
            if all(c in after.text for c in lost_comments(now, apply_changes(now, [dropping]))):
                return dropping
    return change


def _is_entry(path: KeyPath) -> bool:
    return len(path) == 2 and path[0] == SERVERS


def _meaning(value: Any) -> Any:
    """Equal for equal values: an empty table is none, `true` is not 1, and NaN is itself."""
    if isinstance(value, dict):
        items = ((key, _meaning(item)) for key, item in value.items())
        return {key: item for key, item in items if item is not None} or None
    if isinstance(value, list):
        return [_meaning(item) for item in value]
    return None if value is None else repr(value)
