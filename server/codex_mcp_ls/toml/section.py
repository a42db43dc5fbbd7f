"""Reads one piece of a TOML text, so that the result serves every version that has the piece."""

import re
from functools import cached_property

import toml_rs
from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.toml.locator import (
    MAX_DEPTH,
    Entry,
    KeyPath,
    Statement,
    read_key,
    scan,
    shallow_prefix,
)
from codex_mcp_ls.toml.pieces import Piece

# The text after this many errors is not read, which keeps junk from filling the memory.
MAX_ERRORS = 200

_HUGE_NUMBER = re.compile(r"[0-9](?:[0-9a-fA-Fxo_]{17}|[eE]\+?[0-9_]{3})")
_TOO_BIG = "the number does not fit in 64 bits"
_TOO_DEEP = f"values are nested deeper than the limit of {MAX_DEPTH} levels"
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-|[0-9]{2}:")
_ENDLESS_INTEGER = re.compile(r"[+-]?[1-9][0-9_]{400,}+")
_DOTTED_KEY = re.compile(r"""(?:\A|\n)[ \t]*+(?:[\w-]++|"[^\n]*?"|'[^'\n]*+')[ \t]*+\.""")
_OPENING = re.compile(r"[ \t]*\[\[?")
_LATER_HEADER = re.compile(r"\n[ \t]*\[")


class ParseError(Struct, frozen=True):
    """Why a statement is not valid TOML. `reason` never quotes the text, which may be secret."""

    reason: str
    offset: int
    statement: Statement
    is_our_limit: bool = False

    @property
    def path(self) -> KeyPath:
        """The key, or else the table, that the broken statement is about."""
        return self.statement.entries[0].path if self.statement.entries else self.statement.table


class Section:
    """One piece of a text with its errors and entries, at offsets that count from its start.

    `source` is the text to parse: it has the same line numbers, and no broken statement.
    `scope` is a prefix of every path in the section. It `spoils_neighbours` if its error is one of
    the whole inline table that it is a piece of.
    """

    def __init__(self, piece: Piece) -> None:
        self.piece, self.length = piece, len(piece.text)
        self.text = self.source = piece.text
        self.errors: list[ParseError] = []
        self.scope: KeyPath = piece.table
        self.has_later_header = self.may_have_dotted_keys = self.spoils_neighbours = False
        self._read()

    @cached_property
    def statements(self) -> list[Statement]:
        return list(scan(self.text, self.piece.table))

    @cached_property
    def entries_under(self) -> dict[KeyPath, list[Entry]]:
        """For each path, the entries at or below it, in the order of the text."""
        index: dict[KeyPath, list[Entry]] = {}
        for statement in self.statements:
            for entry in statement.entries:
                for length in range(len(entry.path) + 1):
                    index.setdefault(entry.path[:length], []).append(entry)
        return index

    def entry_with(self, path: KeyPath) -> Entry | None:
        entries = self.entries_under.get(path)
        if entries is None or len(entries[0].path) == len(path):
            return entries[0] if entries else None
        return self._first_by_path.get(path)

    @cached_property
    def _first_by_path(self) -> dict[KeyPath, Entry]:
        return {entry.path: entry for entry in reversed(self.entries_under[()])}

    def _read(self) -> None:
        text = self.text
        self.has_later_header = _LATER_HEADER.search(text) is not None
        self.may_have_dotted_keys = _DOTTED_KEY.search(text) is not None
        if _needs_a_closer_look(text) or not _parses(text):
            self.source = self._salvage()
        if opening := _OPENING.match(text):
            self.scope = read_key(text, opening.end())[0]
        else:
            self.scope = (self.scope + read_key(text, 0)[0])[:2]
        for statement in self.statements if self.has_later_header or self.errors else ():
            for entry in statement.entries[:1]:
                while entry.path[: len(self.scope)] != self.scope:
                    self.scope = self.scope[:-1]

    def _salvage(self) -> str:
        pieces: list[str] = []
        position, header_is_broken = 0, False
        self.statements = []
        for statement in scan(self.text, self.piece.table):
            if len(self.errors) >= MAX_ERRORS:
                self.statements.append(Statement(statement.start, len(self.text), (), False, ()))
                return "".join(pieces)
            self.statements.append(statement)
            gap = self.text[position : statement.start]
            written = self.text[statement.start : statement.end]
            position = statement.end
            pieces.append(self._check_comments(gap, statement.start - len(gap)))
            source = self._check(statement, written)
            if statement.is_header:
                header_is_broken = source is None
            if source is None or header_is_broken:
                source = "\n" * written.count("\n")
            pieces.append(source)
        return "".join(pieces) + self._check_comments(self.text[position:], position)

    def _check_comments(self, gap: str, start: int) -> str:
        if not gap.strip(" \t\n"):
            return gap
        source = self._check(Statement(start, start + len(gap), (), False, ()), gap)
        return "\n" * gap.count("\n") if source is None else source

    def _check(self, statement: Statement, written: str) -> str | None:
        """The statement's source, or None if it cannot be used."""
        raws = [(entry, self.text[entry.value_start : entry.end]) for entry in statement.entries]
        reason, offset = None, statement.start
        if endless := [entry for entry, raw in raws if _ENDLESS_INTEGER.fullmatch(raw)]:
            reason, offset = _TOO_BIG, endless[0].value_start  # Parsing it takes quadratic time.
        elif statement.too_deep:
            reason = _TOO_DEEP
        else:
            prefix = shallow_prefix(written)
            try:
                # The line break keeps a stray BOM from passing.
                toml_rs.loads(f"\n{prefix}")
            except toml_rs.TOMLDecodeError as error:
                reason, offset = error_reason(error), offset + error_offset(error) - 1
            except UnicodeEncodeError as error:
                reason, offset = "this is not a Unicode character", offset + error.start - 1
            except ValueError:
                pass  # A date that Python cannot hold, such as a leap second.
            reason = reason or (_TOO_DEEP if len(prefix) < len(written) else None)
        pieces, position = [], statement.start
        for entry, raw in () if reason else raws:
            if _DATE.match(raw) and entry.kind != "header":
                spelled = raw if _parses(f"n = {raw}") else f'"{raw}"'
            elif raw.startswith(('"""', "'''")) and "\r\n" in raw:
                spelled = _keep_carriage_returns(raw)
            elif _overflows(raw):
                reason, offset = _TOO_BIG, entry.value_start
                break
            else:
                continue
            pieces += [self.text[position : entry.value_start], spelled]
            position = entry.end
        if reason:
            self.errors.append(ParseError(reason, offset, statement))
            return None
        return "".join(pieces) + self.text[position : statement.end]


class BracedSection(Section):
    """A piece of a top-level inline table. It is read as if the table held nothing else."""

    def _read(self) -> None:
        kind, table, text = self.piece
        self._lead = "" if kind == "opening" else f"{table[0]} = {{"
        tail = "" if kind == "closing" else "}"
        self._whole = Section(Piece("lines", (), self._lead + text + tail))
        self.errors = self._whole.errors
        self.source = self._whole.source.removeprefix(self._lead).removesuffix(tail)
        if kind == "member":
            self.scope += read_key(text, 0)[0][:1]
        if self.errors:
            self._confine_error()

    def _confine_error(self) -> None:
        """A half-typed pair counts as a statement of its own, so that the others are still read."""
        entries, error = self.statements[0].entries, self.errors[0]
        is_one_pair = len(self._whole.statements) == 1 and all(
            entry.path[:2] == self.scope for entry in entries
        )
        if self.piece.kind == "member" and entries and entries[0].start == 0 and is_one_pair:
            offset = min(max(error.offset - len(self._lead), 0), self.length)
            statement = Statement(0, max(entries[0].end, offset), self.piece.table, False, entries)
            self.errors = [replace(error, offset=offset, statement=statement)]
            self.source = re.sub(".", " ", self.text)
        else:
            self.spoils_neighbours = True

    @cached_property
    def statements(self) -> list[Statement]:
        statement = self._whole.statements[0].shifted(-len(self._lead))
        return [replace(statement, entries=statement.entries[1:]) if self._lead else statement]


class UnreadSection(Section):
    """The text past one of our limits, which counts as one statement that says nothing."""

    def _read(self) -> None:
        self.source, self.statements = "", [Statement(0, self.length, (), False, ())]


def read_section(piece: Piece) -> Section:
    return BracedSection(piece) if piece.is_in_braces else Section(piece)


def error_offset(error: toml_rs.TOMLDecodeError) -> int:
    # The parser counts bytes.
    return len(error.doc.encode()[: error.pos].decode(errors="ignore"))


def error_reason(error: toml_rs.TOMLDecodeError) -> str:
    return error.msg.rpartition("\n")[2]


def _parses(text: str) -> bool:
    try:
        toml_rs.loads(f"\n{text}")
    except ValueError:
        return False
    return True


def _needs_a_closer_look(text: str) -> bool:
    """Whether toml-rs may read this differently from Codex, or fill the memory with its errors."""
    return (
        len(text) > 100_000
        or text.count("[") + text.count("{") + text.count(".") >= MAX_DEPTH
        or ("\r" in text and ('"""' in text or "'''" in text))
        or _HUGE_NUMBER.search(text) is not None
    )


def _overflows(raw: str) -> bool:
    if not raw[:1].isdigit() and not raw.startswith(("+", "-")):
        return False
    number = toml_rs.loads(f"n = {raw}")["n"]
    if isinstance(number, int):
        return not -(2**63) <= number < 2**63
    return number in (float("inf"), float("-inf")) and "inf" not in raw


def _keep_carriage_returns(raw: str) -> str:
    """Escape the CRs of a multi-line string, which toml-rs drops and Codex keeps."""
    body = raw[3:-3]
    if raw[0] == "'":
        body = body.replace("\\", "\\\\").replace('"', '\\"')
    untouched = r"\A\r\n|\\[ \t]*\r?\n\s*|\\."
    return '"""' + re.sub(rf"({untouched})|\r", lambda m: m[1] or "\\r", body) + '"""'
