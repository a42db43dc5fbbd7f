"""Changes a text by what its keys mean, and checks each result against what was asked for.

No change loses a comment, except a `Remove` that is told to.
"""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from codex_mcp_ls.toml.document import Document, lookup, merge
from codex_mcp_ls.toml.excerpts import excerpt
from codex_mcp_ls.toml.locator import KeyPath, comments_in
from codex_mcp_ls.toml.removals import removing, restoring_comments
from codex_mcp_ls.toml.render import Verbatim, render_value
from codex_mcp_ls.toml.splices import (
    EditError,
    Splice,
    appending,
    apply_splices,
    renaming,
    setting,
    surplus_items,
)


class Set(Struct, frozen=True):
    """Gives a key a value.

    With `as_header`, a new table gets a `[header]`, and `comment` follows it on its line.
    `spelled` is the same value with `Verbatim` parts, to be written in its place.
    """

    path: KeyPath
    value: Any
    as_header: bool = False
    comment: str = ""
    spelled: Any = None


class Remove(Struct, frozen=True):
    """Takes a key or an item away, and leaves its comments.

    `drops_comments` is only for an entry that the user asked to go.
    """

    path: KeyPath
    drops_comments: bool = False


class Move(Struct, frozen=True):
    """Gives a value another key. A table is merged into what is there, and wins any clash."""

    path: KeyPath
    to: KeyPath


class Append(Struct, frozen=True):
    """Adds to a list, which may be missing, unless the value is in it."""

    path: KeyPath
    value: Any


class Quote(Struct, frozen=True):
    """Makes a string of a number or boolean as it is written, so that `3.10` keeps its zero."""

    path: KeyPath


ValueChange = Set | Remove | Move | Append | Quote
# A splice is for text that does not parse, and so has no meaning to compare.
Change = ValueChange | Splice


def apply_changes(document: Document, changes: Sequence[Change]) -> Document:
    """Splices refer to the given text. The other changes take effect in order, after them."""
    splices = [change for change in changes if isinstance(change, Splice)]
    if splices:
        document = _spliced(document, splices)
    return _apply(document, [change for change in changes if not isinstance(change, Splice)])


def changed_values(values: Any, change: ValueChange) -> Any:
    """What a change means: a copy of `values` that shares all that it does not touch."""
    draft = _Draft(values)
    draft.apply(change)
    return draft.values


def list_changes(path: KeyPath, old: Sequence[Any], new: Sequence[str]) -> list[Change]:
    """Change single items of a list, so that the comments on the others stay."""
    gone = [Remove((*path, index)) for index, item in enumerate(old) if item not in new]
    return [*reversed(gone), *(Append(path, item) for item in new if item not in old)]


def lost_comments(old: Document, new: Document) -> list[str]:
    """The comments of `old` that `new` does not have, each from its `#` to its line's end."""
    before, after = (
        Counter(comment for text in texts for comment in comments_in(text))
        for texts in old.differing_sections(new)
    )
    return list((before - after).elements())


class _Draft:
    """What values become as changes are made. It copies each table once, however many there are."""

    def __init__(self, values: Any) -> None:
        self.values = values
        self._copies: dict[int, Any] = {}

    def apply(self, change: ValueChange) -> None:
        old = lookup(self.values, change.path)
        match change:
            case Set(path, value):
                self.put(path, value)
            case Quote(path):
                self.put(path, render_value(old))
            case Append(path, value) if value not in self.list_at(path):
                self.put(path, [*self.list_at(path), value])
            case Remove(path):
                self.put(path, None)
            case Move(path, to) if old is not None:
                self.put(path, None)
                self.put(to, merge(lookup(self.values, to), old))

    def list_at(self, path: KeyPath) -> list[Any]:
        items = lookup(self.values, path)
        if not isinstance(items, list | None):
            raise EditError("the value is not a list")
        return items or []

    def put(self, path: KeyPath, value: Any) -> None:
        """None removes what is there."""
        self.values = self._with(self.values, path, value)

    def _with(self, values: Any, path: KeyPath, value: Any) -> Any:
        if not path:
            return value
        if values is None and value is None:
            return None
        copy: Any = {} if values is None else values
        if not isinstance(copy, list if isinstance(path[0], int) else dict):
            raise EditError("a parent of the key is not a table")
        if id(copy) not in self._copies:
            copy = copy.copy()
            self._copies[id(copy)] = copy
        child = self._with(lookup(copy, path[:1]), path[1:], value)
        if child is not None:
            copy[path[0]] = child
        elif lookup(copy, path[:1]) is not None:
            del copy[path[0]]
        return copy


def _apply(document: Document, changes: Sequence[ValueChange]) -> Document:
    if not changes:
        return document
    # Most changes are independent, so one parse checks them all.
    with contextlib.suppress(EditError):
        return _apply_at_once(document, changes)
    if len(changes) == 1:
        return _apply_in_steps(document, changes[0])
    with contextlib.suppress(EditError):
        document, changes = _apply_table_by_table(document, changes)
    for batch in _smaller_batches(changes):
        document = _apply(document, batch)
    return document


def _apply_at_once(document: Document, changes: Sequence[ValueChange]) -> Document:
    splices: list[Splice] = []
    expected = _Draft(document.values)
    for change in changes:
        if isinstance(change, Quote) and (entry := document.find(change.path)):
            change = Set(change.path, document.text[entry.value_start : entry.end])
        match change:
            case Append(path, value) if value not in expected.list_at(path):
                splices += appending(document, path, value)
            case Set(path, value, as_header, comment, spelled):
                splices += setting(document, path, spelled or value, as_header, comment)
            case Remove(path, drops_comments):
                splices += removing(document, path, "go" if drops_comments else "stay")
            case Move(path, to):
                splices += renaming(document, path, to)
        expected.apply(change)
    return _checked(document, splices, expected.values)


def _apply_table_by_table(
    document: Document, changes: Sequence[ValueChange]
) -> tuple[Document, list[ValueChange]]:
    """Edit each second-level table alone where that can be done. Also gives the changes left."""
    by_table: dict[KeyPath, list[ValueChange]] = {}
    reached_from_outside: set[KeyPath] = set()
    for change in changes:
        if (table := _table_of(change)) and all(len(path) > 2 for path in _paths(change)):
            by_table.setdefault(table, []).append(change)
        else:
            reached_from_outside.update(path[:2] for path in _paths(change))
    splices, expected = {}, _Draft(document.values)
    for table, own in by_table.items() if len(by_table) > 1 else ():
        if reached_from_outside.isdisjoint([table, table[:1]]):
            with contextlib.suppress(EditError):
                alone = excerpt(document, table)
                edited = _apply(alone.document, own)
                splices[table] = alone.put_back(edited)
                expected.put(table, edited.get(table))
    left = [change for change in changes if _table_of(change) not in splices]
    return _checked(document, splices.values(), expected.values), left


def _smaller_batches(changes: Sequence[ValueChange]) -> list[Sequence[ValueChange]]:
    """Each table's first change, then each one's second, and so on. Failing that, two halves."""
    rounds: dict[int, list[ValueChange]] = {}
    if all(map(_table_of, changes)):
        turns: Counter[KeyPath] = Counter()
        for change in changes:
            turns[change.path[:2]] += 1
            rounds.setdefault(turns[change.path[:2]], []).append(change)
    if 1 < len(rounds) < len(changes):
        return list(rounds.values())
    if len(rounds) == 1:
        return [changes[::2], changes[1::2]]  # These are independent, and only neighbours clash.
    return [changes[: len(changes) // 2], changes[len(changes) // 2 :]]


def _paths(change: ValueChange) -> list[KeyPath]:
    return [change.path, change.to] if isinstance(change, Move) else [change.path]


def _table_of(change: ValueChange) -> KeyPath | None:
    """The second-level table that a change is confined to, if there is one."""
    table = change.path[:2]
    return table if len(table) == 2 and all(p[:2] == table for p in _paths(change)) else None


def _apply_in_steps(document: Document, change: ValueChange) -> Document:
    """Make a change that no set of splices can make in place."""
    if not isinstance(change, Set | Move) or document.get(change.path) is None:
        raise EditError("the edit would change more than was asked")
    if isinstance(change, Move):
        return _checked(_moved(document, change), [], changed_values(document.values, change))
    if surplus := surplus_items(document, change.path, change.spelled or change.value):
        removals = [Remove((*change.path, index)) for index in reversed(surplus)]
        return _apply(_apply(document, removals), [change])
    return _apply_at_once(_apply_at_once(document, [Remove(change.path)]), [change])


def _moved(document: Document, move: Move) -> Document:
    """Take a value away, write it at its new place as it was spelled, and add its comments."""
    path, to = move.path, move.to
    value = document.get(path)
    if isinstance(value, dict) and value and isinstance(document.get(to), dict):
        with contextlib.suppress(EditError):
            moves = [Move((*path, key), (*to, key)) for key in value]
            document = _apply_at_once(document, moves)
            if document.get(path) is None:
                return document
            # The comments of a header that is left over belong with what was under it.
            value, to = document.get(path), moves[0].to
    emptied = _checked(
        document, removing(document, path, "move"), changed_values(document.values, Remove(path))
    )
    sets = _rewriting(document, path, move.to, value, emptied.get(move.to))
    result = _apply(emptied, list(sets))
    lost = lost_comments(document, result)
    return _spliced(result, restoring_comments(document, result, path, to, lost))


def _rewriting(
    document: Document, path: KeyPath, to: KeyPath, value: Any, there: Any
) -> Iterator[Set]:
    """What merges the `value` that `document` has at `path` into what is `there` at `to`."""
    spelled = _as_spelled(document, path, value)
    has_only_tables = isinstance(spelled, dict) and {*map(type, value.values())} == {dict}
    if has_only_tables or (isinstance(value, dict) and isinstance(there, dict)):
        if there is not None and not isinstance(there, dict):
            yield Set(to, {}, as_header=True)
        for key, item in value.items():
            yield from _rewriting(document, (*path, key), (*to, key), item, lookup(there, (key,)))
    else:
        yield Set(to, value, isinstance(spelled, dict), spelled=spelled)


def _as_spelled(document: Document, path: KeyPath, value: Any) -> Any:
    entry = document.find(path)
    if entry and entry.path == path and entry.kind != "header":
        return Verbatim(document.text[entry.value_start : entry.end])
    if isinstance(value, dict):
        return {key: _as_spelled(document, (*path, key), item) for key, item in value.items()}
    return value


def _checked(document: Document, splices: Iterable[Splice], expected: Any) -> Document:
    result = _spliced(document, splices)
    if len(result.errors) > len(document.errors) or not _same(result.values, expected):
        raise EditError("the edit would change more than was asked")
    return result


def _spliced(document: Document, splices: Iterable[Splice]) -> Document:
    text = apply_splices(document.text, splices)
    return document if text == document.text else Document(document.bom + text, document)


def _same(actual: Any, expected: Any) -> bool:
    """Equal, but for NaN and for parents that vanished with their last key."""
    if actual == expected:
        return True
    if isinstance(expected, dict) and isinstance(actual, dict | None):
        actual = actual or {}
        return all(_same(actual.get(key), expected.get(key)) for key in {*actual, *expected})
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(_same, actual, expected, strict=True))
    return bool(actual != actual and expected != expected)
