"""Finds entries in the sections of a text, and keeps the sections that an edit spares."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, compress, count
from operator import attrgetter, itemgetter

from msgspec.structs import replace

from codex_mcp_ls.toml.locator import Entry, KeyPath, Statement, line_end
from codex_mcp_ls.toml.pieces import START, Piece, cut
from codex_mcp_ls.toml.section import MAX_ERRORS, Section, UnreadSection, read_section

_SCOPE, _ERRORS, _LENGTH = attrgetter("scope"), attrgetter("errors"), attrgetter("length")


class _BrokenBracesError(Exception):
    """A top-level inline table is too broken to be read in pieces."""


class Outline:
    """Knows where everything is written in a text, and nothing of its values.

    `starts` has the offset of each section, and then the length of the text. `broken` has the
    indexes of the sections with errors.
    """

    def __init__(self, text: str, sections: list[Section]) -> None:
        self.text, self.sections = text, sections
        self.starts = [0, *accumulate(map(_LENGTH, sections))]
        self.broken = list(compress(count(), map(_ERRORS, sections)))
        self._groups: dict[int | None, dict[KeyPath, list[int]]] = {}
        self._braced: dict[int, Statement] = {}

    def edited(self, text: str) -> tuple[Outline, list[Section], list[Section]]:
        """The outline of another text, then the run of sections that went and the run that came."""
        first, last = self._touched_by(text)
        try:
            came, end = self._read(text, first, last, opens_braces=True)
        except _BrokenBracesError:
            first = 0
            came, end = self._read(text, 0, len(self.sections), opens_braces=False)
        went = self.sections[first:end]
        outline = Outline(text, self.sections[:first] + came + self.sections[end:])
        if list(map(_SCOPE, came)) == list(map(_SCOPE, went)):
            outline._groups = self._groups
        return outline, went, came

    def find(self, path: KeyPath) -> Entry | None:
        """The entry at `path`, or else the first one below it."""
        found, by_scope = None, self._grouped(None)
        for length in range(len(path), -1, -1):
            for index in by_scope.get(path[:length], ()):
                section = self.sections[index]
                if exact := section.entry_with(path):
                    return self._placed(exact, index)
                if not found and (entries := section.entries_under.get(path)):
                    found = self._placed(entries[0], index)
        return found or next(self.entries(path), None)

    def entries(self, path: KeyPath, backwards: bool = False) -> Iterator[Entry]:
        indexes = self.indexes_with(path)
        for index in reversed(indexes) if backwards else indexes:
            entries = self.sections[index].entries_under.get(path, ())
            for entry in reversed(entries) if backwards else entries:
                yield self._placed(entry, index)

    def indexes_with(self, path: KeyPath) -> list[int]:
        """The sections that may have entries at or below `path`, and those that enclose them."""
        stem = path[:2]
        groups = self._grouped(len(stem))
        return sorted([index for n in range(len(stem) + 1) for index in groups.get(stem[:n], ())])

    def statements_from(self, offset: int) -> Iterator[Statement]:
        """The last statement that starts at or before `offset`, and all that follow."""
        return (each.shifted(by) if by else each for each, by in self.unplaced_from(offset))

    def unplaced_from(self, offset: int) -> Iterator[tuple[Statement, int]]:
        """The same, each with what its offsets lack. Adding that to every key's is slow."""
        index = max(bisect_right(self.starts, offset, hi=len(self.sections)) - 1, 0)
        while index < len(self.sections):
            section, start = self.sections[index], self.starts[index]
            if section.piece.is_in_braces:
                opening, index = self._braces_around(index)
                yield self._braced_statement(opening, index), 0
            else:
                statements = section.statements
                at = bisect_right(statements, offset - start, key=attrgetter("start"))
                for position in range(max(at - 1, 0), len(statements)):
                    yield statements[position], start
            index += 1

    def _touched_by(self, text: str) -> tuple[int, int]:
        """The first section to cut again, and the first from which the old cuts may hold."""
        old, starts, indexes = self.text, self.starts, range(len(self.sections))
        changed = bisect_left(
            indexes, True, key=lambda i: not text.startswith(old[: starts[i + 1]])
        )
        spared = bisect_left(indexes, True, key=lambda i: text.endswith(old[starts[i] :]))
        # A piece ends where the next begins, and what was left open may now be closed far away.
        first = max(min([changed - 1, *self.broken[:1]]), 0)
        is_unread = bool(self.sections) and isinstance(self.sections[-1], UnreadSection)
        if is_unread:
            return 0, len(self.sections)
        return first, max([spared, first, *(index + 1 for index in self.broken[-1:])])

    def _read(
        self, text: str, first: int, last: int, opens_braces: bool
    ) -> tuple[list[Section], int]:
        """Cut from section `first` until the cuts meet old ones. Also tells where they met."""
        known = {section.piece: section for section in self.sections[first : last + 1]}
        start, growth = self.starts[first], len(text) - len(self.text)
        before = self.sections[first - 1].piece if first else START
        sections: list[Section] = []
        errors = 0
        for piece in cut(text, start, before, opens_braces):
            if errors >= MAX_ERRORS:
                sections.append(UnreadSection(Piece("lines", (), text[start:])))
                break
            old = bisect_left(self.starts, start - growth, lo=last)
            is_aligned = old < len(self.sections) and self.starts[old] == start - growth
            if is_aligned and self.sections[old].piece == piece:
                return sections, old
            sections.append(section := known.get(piece) or read_section(piece))
            start, errors = start + section.length, errors + len(section.errors)
            if section.spoils_neighbours or (piece.is_in_braces and errors >= MAX_ERRORS):
                raise _BrokenBracesError
        return sections, len(self.sections)

    def _grouped(self, depth: int | None) -> dict[KeyPath, list[int]]:
        """The indexes of the sections, by the first keys of their scopes."""
        if depth not in self._groups:
            groups: dict[KeyPath, list[int]] = {}
            for index, section in enumerate(self.sections):
                groups.setdefault(section.scope[:depth], []).append(index)
            self._groups[depth] = groups
        return self._groups[depth]

    def _placed(self, entry: Entry, index: int) -> Entry:
        """A section's entry with the offsets of the whole text."""
        entry = entry.shifted(self.starts[index])
        if self.sections[index].piece.kind == "opening":
            return replace(entry, end=self.starts[self._braces_around(index)[1]] + 1)
        return entry

    def _braces_around(self, index: int) -> tuple[int, int]:
        """The indexes of the opening and the closing of the inline table that holds a section."""
        return self._braces[bisect_right(self._braces, index, key=itemgetter(0)) - 1]

    @cached_property
    def _braces(self) -> list[tuple[int, int]]:
        ends = [i for i, s in enumerate(self.sections) if s.piece.kind in ("opening", "closing")]
        return list(zip(ends[::2], ends[1::2], strict=True))

    def _braced_statement(self, opening: int, closing: int) -> Statement:
        if opening not in self._braced:
            entries = tuple(
                self._placed(entry, index)
                for index in range(opening, closing)
                for entry in self.sections[index].entries_under.get((), ())
            )
            end = line_end(self.text, entries[0].end)
            self._braced[opening] = Statement(entries[0].start, end, (), False, entries)
        return self._braced[opening]
