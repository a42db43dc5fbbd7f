"""What the installed Codex has said about keys and values. It outranks our key table."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct

from codex_mcp_ls.config.keys import CONFIG
from codex_mcp_ls.config.shapes import Problem, pattern_of, unknown_keys
from codex_mcp_ls.toml.document import Table, lookup
from codex_mcp_ls.toml.locator import KeyPath


class RefusedValue(NamedTuple):
    """A value at which Codex stopped, with its words. That lapses when the value changes."""

    path: KeyPath
    value: Any
    words: str


class Installed(Struct, frozen=True):
    """The points on which the installed Codex's verdict adds to our key table, or differs from it.

    Keys are patterns, so that an answer also holds for servers that are typed later.
    """

    version: str | None = None
    known: frozenset[KeyPath] = frozenset()
    unknown: frozenset[KeyPath] = frozenset()
    accepted: frozenset[tuple[KeyPath, str]] = frozenset()
    refusal: RefusedValue | None = None

    def knows(self, path: KeyPath) -> bool:
        return bool(self.known) and pattern_of(CONFIG, path) in self.known

    def accepts(self, path: KeyPath, value: Any) -> bool:
        return bool(self.accepted) and (pattern_of(CONFIG, path), repr(value)) in self.accepted

    def unknown_in(self, values: Any, path: KeyPath) -> Iterator[KeyPath]:
        """The keys that this Codex does not know, in `values`, which is what lies at `path`."""
        for table, names in _by_table(self.unknown).items():
            if len(table) >= len(path) and all(
                want in ("*", key) for want, key in zip(table, path, strict=False)
            ):
                yield from _expand(values, table[len(path) :], names, path)


def learn(
    version: str,
    values: Table,
    our_problems: tuple[Problem, ...],
    unknown: frozenset[KeyPath],
    error: tuple[KeyPath, str] | None,
) -> Installed:
    """Compare Codex's verdict on `values` with our own."""
    theirs = frozenset(pattern_of(CONFIG, path) for path in unknown)
    ours = {pattern_of(CONFIG, path) for path in unknown_keys(CONFIG, values)}
    # Codex reports no unknown key of a plugin, and may not have looked past an error.
    known = frozenset(() if error else (p for p in ours - theirs if p[0] != "plugins"))
    accepted = frozenset(
        (pattern_of(CONFIG, problem.path), repr(lookup(values, problem.path)))
        for problem in our_problems
        if problem.code in ("invalid-value", "invalid-type") and not problem.file and not error
    )
    refusal = error and RefusedValue(error[0], lookup(values, error[0]), error[1])
    return Installed(version, known, theirs, accepted, refusal)


@lru_cache(maxsize=8)
def _by_table(patterns: frozenset[KeyPath]) -> dict[KeyPath, set[str | int]]:
    """Group keys by the pattern of their table, so that many cost a server no more than one."""
    tables: dict[KeyPath, set[str | int]] = {}
    for pattern in sorted(filter(None, patterns), key=str):
        tables.setdefault(pattern[:-1], set()).add(pattern[-1])
    return tables


def _expand(values: Any, table: KeyPath, names: set[str | int], path: KeyPath) -> Iterator[KeyPath]:
    if not isinstance(values, dict):
        return
    if not table:
        yield from ((*path, key) for key in values if key in names)
    else:
        for key in values if table[0] == "*" else values.keys() & {table[0]}:
            yield from _expand(values[key], table[1:], names, (*path, key))
