"""One version of a TOML text: its values, its errors, and where each key is."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from operator import attrgetter
from typing import Any

import toml_rs

from codex_mcp_ls.toml.locator import Entry, KeyPath, Span, Statement, line_end
from codex_mcp_ls.toml.outline import Outline
from codex_mcp_ls.toml.pieces import Piece
from codex_mcp_ls.toml.section import (
    MAX_ERRORS,
    ParseError,
    Section,
    UnreadSection,
    error_offset,
    error_reason,
)

Table = dict[str, Any]

BOM = "\ufeff"
# Each key that is defined twice costs one more parse.
MAX_DUPLICATES = 20
# Past this many changed tables, one parse of the whole text is quicker.
MAX_PATCHED_TABLES = 20
# Counted roughly, by their punctuation. Each costs far more memory than its text.
MAX_ENTRIES = 200_000
LATE_DOTTED_KEY = "a dotted key cannot add to a table that an earlier header goes through"
_MAY_HAVE_DOTTED_KEYS = attrgetter("may_have_dotted_keys")


class Document:
    """A TOML text, broken or not, that can be asked for values and for their places.

    `text` has no BOM. With errors, `values` holds what the sound statements say. Given a
    `previous` version, only what differs is read, and the two share the other tables, so nobody
    may change `values` in place.
    """

    def __init__(self, text: str, previous: Document | None = None) -> None:
        self.bom = BOM if text.startswith(BOM) else ""
        self.text = text = text.removeprefix(BOM)
        self.values: Table = {}
        self.errors: list[ParseError] = []
        self.outline: Outline
        # Whether every error lies within one section, and none between two.
        self._sections_agree = False
        if len(text) > MAX_ENTRIES and sum(map(text.count, "=,[")) > MAX_ENTRIES:
            self.outline = Outline(text, [UnreadSection(Piece("lines", (), text))])
            reason = f"there are more keys and items than the limit of {MAX_ENTRIES:,}"
            self.errors = [ParseError(reason, 0, Statement(0, 0, (), False, ()), is_our_limit=True)]
            return
        self.outline, went, came = (previous.outline if previous else Outline("", [])).edited(text)
        sections, starts = self.outline.sections, self.outline.starts
        self.errors = [
            ParseError(error.reason, error.offset + starts[i], error.statement.shifted(starts[i]))
            for i in self.outline.broken
            for error in sections[i].errors
        ]
        errors_within = len(self.errors)
        if not (previous and previous._sections_agree and self._patch(previous.values, went, came)):
            self.values = self._parse()
            if any(map(_MAY_HAVE_DOTTED_KEYS, sections)):
                self.errors += islice(self._late_dotted_keys(range(len(sections))), MAX_ERRORS)
        self._sections_agree = len(self.errors) == errors_within < MAX_ERRORS

    @property
    def with_bom(self) -> str:
        """The text as its file has it."""
        return self.bom + self.text

    @cached_property
    def newline(self) -> str:
        return "\r\n" if self.text.startswith("\r\n", line_end(self.text, 0)) else "\n"

    def get(self, path: KeyPath) -> Any:
        return lookup(self.values, path)

    def find(self, path: KeyPath) -> Entry | None:
        """The entry at `path`, or else the first one below it."""
        return self.outline.find(path)

    def entries(self, path: KeyPath = (), backwards: bool = False) -> Iterator[Entry]:
        """Every entry at or below `path`, in the order of the text."""
        return self.outline.entries(path, backwards)

    def key_span(self, path: KeyPath) -> Span | None:
        entry = self.find(path)
        return (entry.key_span(len(path) - 1) or (entry.start, entry.end)) if entry else None

    def statement_at(self, offset: int) -> Statement | None:
        statement = next(self.outline.statements_from(offset), None)
        return statement if statement and statement.start <= offset else None

    def entry_at(self, offset: int) -> Entry | None:
        """The innermost entry that touches `offset`."""
        statement = self.statement_at(offset)
        entries = reversed(statement.entries if statement else ())
        return next((entry for entry in entries if entry.start <= offset <= entry.end), None)

    def path_at(self, offset: int) -> KeyPath:
        """The path of what is at `offset`; between statements, that of the table."""
        if entry := self.entry_at(offset):
            return entry.path
        statement = self.statement_at(offset)
        if statement and statement.entries and offset <= statement.end:
            return statement.entries[0].path
        return statement.table if statement else ()

    def table_end(self, offset: int) -> int:
        """The end of the last statement before the header that follows `offset`."""
        end = offset
        for statement, shift in self.outline.unplaced_from(offset):
            if statement.is_header and statement.start + shift > offset:
                break
            end = statement.end + shift
        return end

    def differing_sections(self, other: Document) -> tuple[list[str], list[str]]:
        """The pieces of text that only this version has, and those that only `other` has."""
        ours, theirs = (Counter(map(attrgetter("text"), d.outline.sections)) for d in (self, other))
        changed = sorted({text for text, _ in ours.items() ^ theirs.items()})
        return (
            [text for text in changed for _ in range(ours[text] - theirs[text])],
            [text for text in changed for _ in range(theirs[text] - ours[text])],
        )

    @cached_property
    def line_starts(self) -> list[int]:
        lengths = [len(line) + 1 for line in self.text.split("\n")[:-1]]
        return [0, *accumulate(lengths)]

    def line_and_column(self, offset: int) -> tuple[int, int]:
        """Both count from 1, the column in code points."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def _patch(self, old: Table, went: list[Section], came: list[Section]) -> bool:
        """Parse only the second-level tables whose sections changed. False if that cannot do.

        A statement can clash only with those of its own second-level table, and with the headers
        and braces around that, so these sections are all that the parser needs to see.
        """
        before, after, sections = _by_stem(went), _by_stem(came), self.outline.sections
        if list(before) != list(after):
            return False
        stems = [stem for stem in after if after[stem] != before[stem]]
        if len(stems) > MAX_PATCHED_TABLES or () in stems or len(self.errors) >= MAX_ERRORS:
            return False
        indexes = sorted({index for stem in stems for index in self.outline.indexes_with(stem)})
        if any(sections[index].has_later_header for index in indexes):
            return False
        try:
            parsed = toml_rs.loads("".join([sections[index].source for index in indexes]))
        except toml_rs.TOMLDecodeError:
            return False
        self.values = old
        for stem in stems:
            if lookup(old, stem) is None or (value := lookup(parsed, stem)) is None:
                return False
            if len(stem) == 2:
                value = self.values[str(stem[0])] | {stem[1]: value}
            self.values = self.values | {str(stem[0]): value}
        return not any(self._late_dotted_keys(indexes))

    def _late_dotted_keys(self, indexes: Iterable[int]) -> Iterator[ParseError]:
        """Codex refuses `b.x = 1` under `[a]` after `[a.b.c]`, though toml-rs takes it."""
        implied: set[KeyPath] = set()
        for index in indexes:
            section, start = self.outline.sections[index], self.outline.starts[index]
            scope, is_table = section.scope, section.piece.kind == "table"
            if not section.has_later_header and scope not in implied:
                while is_table and (scope := scope[:-1]) and scope not in implied:
                    implied.add(scope)
                continue
            for statement in section.statements:
                if not statement.entries or section.piece.is_in_braces:
                    continue
                entry = statement.entries[0]
                if statement.is_header:
                    implied.update(entry.path[:n] for n in range(1, len(entry.path)))
                elif (
                    len(entry.keys) > 1
                    and entry.path[:-1] in implied
                    # The tables of a `[[list]]` share their paths, but not their headers.
                    and isinstance(self.get(entry.path[:-1]), dict)
                ):
                    yield ParseError(LATE_DOTTED_KEY, start + entry.start, statement.shifted(start))

    def _parse(self) -> Table:
        """Every statement is sound by now, so what is left to find is one that clashes."""
        source = "".join([section.source for section in self.outline.sections])
        duplicates = 0
        while True:
            try:
                return toml_rs.loads(source)
            except toml_rs.TOMLDecodeError as error:
                at = error_offset(error)
                line, column = source.count("\n", 0, at), at - source.rfind("\n", 0, at) - 1
                offset = min(self.line_starts[line] + column, len(self.text))
                statement = self.statement_at(offset) or Statement(0, len(self.text), (), False, ())
                self.errors.append(ParseError(error_reason(error), offset, statement))
            duplicates += 1
            if duplicates > MAX_DUPLICATES + 1:
                return {}
            end = self.table_end(statement.start) if statement.is_header else statement.end
            lines = source.split("\n")
            first, last = self.line_and_column(statement.start)[0], self.line_and_column(end)[0]
            last = len(lines) if duplicates > MAX_DUPLICATES else last
            lines[first - 1 : last] = [""] * (last - first + 1)
            source = "\n".join(lines)


def lookup(values: Any, path: KeyPath) -> Any:
    """The value at `path`, or None. TOML has no null, so None means absent."""
    for key in path:
        if isinstance(values, dict):
            values = values.get(key)
        elif isinstance(values, list) and isinstance(key, int) and key < len(values):
            values = values[key]
        else:
            return None
    return values


def merge(lower: Any, higher: Any) -> Any:
    """Tables merge key by key at every depth. Anything else is replaced."""
    if not (isinstance(lower, dict) and isinstance(higher, dict)):
        return higher
    return lower | {key: merge(lower.get(key), value) for key, value in higher.items()}


def merged_at(tables: Iterable[Table], path: KeyPath) -> Any:
    """The value at `path` in the merge of the tables, lowest first, without merging the rest."""
    result = None
    for table in tables:
        value: Any = table
        for depth, key in enumerate(path):
            if not isinstance(value, dict):
                result = lookup(value, path[depth:])
                break
            if (value := value.get(key)) is None:
                break
        else:
            result = merge(result, value)
    return result


def nest(path: KeyPath, value: Any) -> Any:
    for key in reversed(path):
        value = {key: value}
    return value


def _by_stem(sections: list[Section]) -> dict[KeyPath, list[Section]]:
    """The sections by the first two keys of their scopes."""
    groups: dict[KeyPath, list[Section]] = {}
    for section in sections:
        groups.setdefault(section.scope[:2], []).append(section)
    return groups
