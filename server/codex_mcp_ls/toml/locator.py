"""Finds where things are in TOML 1.1 text, broken or not. It never decides a value."""

import re
from collections.abc import Iterator
from typing import Literal

import toml_rs
from msgspec import Struct

KeyPath = tuple[str | int, ...]
Span = tuple[int, int]

# Codex's own limit. Far past it, the parser would overflow its stack.
MAX_DEPTH = 80
# Dotted keys in nested tables add up.
MAX_PATH = 3 * MAX_DEPTH
# Past this, a value is junk, and its parts are not worth their memory.
_MAX_MISSING_COMMAS = 50

_MULTILINE = r'''(?<!\\)"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}|\'\'\'[\s\S]*?'{3,5}'''
STRING = rf"""{_MULTILINE}|"(?:[^"\\\r\n]++|\\[^\r\n])*+"?|'[^'\r\n]*+'?"""
_SEGMENT = re.compile(
    r"""[ \t]*+("(?:[^"\\\r\n]++|\\[^\r\n])*+"|'[^'\r\n]*+'|[^\s.=\[\]{},#"']++)[ \t]*+(\.?)"""
)
_SCALAR = re.compile(rf"""{STRING}|(?:[ \t]*+[^\s,\]}}#]++)*+""")
_GAP = re.compile(r"(?:[ \t\r\n]++|#.*+)*+")
_GAP_OR_COMMA = re.compile(r"(?:[ \t\r\n,]++|#.*+)*+")
_EQUALS = re.compile(r"=[ \t]*+")
_LOOSE_EQUALS = re.compile(
    rf"{_GAP.pattern}=(?:{_GAP.pattern}(?![\w.-]++[ \t]*+=|[,}}]|\Z)|[ \t]*+)"
)
_PAIR_START = re.compile(r"[\w.-]++[ \t]*+=")
_STRING = re.compile(STRING)
TOKEN = re.compile(rf"""{STRING}|#[^\r\n]*+|[\[\]{{}}.,\n]|\r(?!\n)""")


class Entry(Struct, frozen=True):
    """A header, a `key = value` pair or an array item.

    `keys` are the spans of the segments written here: the last ones of `path`.
    The tables of a `[[list]]` all have the list's path.
    """

    kind: Literal["header", "pair", "item"]
    path: KeyPath
    keys: tuple[Span, ...]
    start: int
    value_start: int
    end: int
    inline: bool = False

    @property
    def table(self) -> KeyPath:
        """The header, inline table or array that this entry is written in."""
        return self.path[: len(self.path) - (len(self.keys) or 1)]

    def key_span(self, index: int) -> Span | None:
        """Where segment `index` of the path is written, if it is written here."""
        position = index - len(self.path) + len(self.keys)
        return self.keys[position] if 0 <= position < len(self.keys) else None

    def shifted(self, by: int) -> Entry:
        keys = tuple([(start + by, end + by) for start, end in self.keys])
        start, value_start, end = self.start + by, self.value_start + by, self.end + by
        return Entry(self.kind, self.path, keys, start, value_start, end, self.inline)


class Statement(Struct, frozen=True):
    """One header, one pair or junk: the unit that an error spoils.

    It ends before its line break. Only a broken pair of a top-level inline table ends earlier.
    """

    start: int
    end: int
    table: KeyPath
    is_header: bool
    entries: tuple[Entry, ...]
    too_deep: bool = False

    def shifted(self, by: int) -> Statement:
        entries = tuple([entry.shifted(by) for entry in self.entries])
        start, end = self.start + by, self.end + by
        return Statement(start, end, self.table, self.is_header, entries, self.too_deep)


def scan(text: str, table: KeyPath = ()) -> Iterator[Statement]:
    """The statements of a text that starts in `table`."""
    position = _skip(_GAP, text, 0)
    while position < len(text):
        entries: list[Entry] = []
        is_header, too_deep = text[position] == "[", False
        try:
            if is_header:
                entries.append(_header(text, position))
                table, end = entries[0].path, entries[0].end
            else:
                end = _pair(text, position, table, entries, depth=0)
        except _TooDeepError:
            entries, end, too_deep = [], len(text), True
        end = line_end(text, max(end, position + 1))
        yield Statement(position, end, table, is_header, tuple(entries), too_deep)
        position = _skip(_GAP, text, end)


def shallow_prefix(text: str) -> str:
    """The text, or if it cannot be valid, enough of it to show that.

    The parser reads on after an error, and would descend into whatever nests there.
    """
    if text.count("[") + text.count("{") + text.count(".") <= MAX_PATH:
        return text
    closers: list[tuple[str, int]] = []
    depth = 0
    for match in TOKEN.finditer(text):
        token, start = match[0], match.start()
        if token in "[{.":
            depth += 1
            closers += [] if token == "." else [("]" if token == "[" else "}", depth)]
            is_sound = len(closers) <= MAX_DEPTH and depth <= 2 * MAX_PATH
        elif token in "]}":
            is_sound = bool(closers) and closers.pop()[0] == token
        elif token in ",\n":
            depth, is_sound = closers[-1][1] if closers else 0, True
        elif token[0] in "\"'":
            follows_word = start and text[start - 1] not in " \t\n=,.[{"
            if follows_word or text.startswith(token[0], match.end()):
                return text[: start + 3]  # The parser may not take this for a string.
            is_sound = len(token) > 1 and token[-1] == token[0]
        else:
            is_sound = token != "\r"
        if not is_sound:
            return text[: match.end() + 1]
    return text


def read_key(text: str, position: int) -> tuple[tuple[str, ...], tuple[Span, ...], int]:
    """The segments of a dotted key, their spans, and the position after it."""
    names, spans = [], []
    while match := _SEGMENT.match(text, position):
        names.append(_unquote(match[1]))
        spans.append(match.span(1))
        position = match.end()
        if not match[2] or len(names) > MAX_DEPTH:
            break
    return tuple(names), tuple(spans), position


def comments_in(text: str) -> list[str]:
    return [comment for _, comment in comments_between(text, 0, len(text))] if "#" in text else []


def comments_between(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Each comment with its offset. `start` must not be inside a string."""
    return ((m.start(), m[0]) for m in TOKEN.finditer(text, start, end) if m[0][0] == "#")


def indent_at(text: str, position: int) -> str | None:
    """The blanks before `position`, or None if it is not first on its line."""
    start = before_blanks(text, position)
    return text[start:position] if text[start - 1 : start] in ("", "\n") else None


def before_blanks(text: str, position: int) -> int:
    while position and text[position - 1] in " \t":
        position -= 1
    return position


def line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def line_end(text: str, position: int) -> int:
    """The end of the line at `position`, before its LF or CRLF."""
    end = text.find("\n", position)
    if end < 0:
        return len(text)
    return end - 1 if end > position and text[end - 1] == "\r" else end


def skip_gap(text: str, position: int) -> int:
    return _skip(_GAP, text, position)


class _TooDeepError(Exception):
    """Ends the scan of a statement that nests past the limit."""


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _unquote(segment: str) -> str:
    if segment[0] not in "\"'":
        return segment
    if segment[0] == '"' and "\\" in segment:
        try:
            return str(toml_rs.loads(f"key = {segment}")["key"])
        except ValueError:
            pass
    return segment[1:-1]


def _header(text: str, start: int) -> Entry:
    brackets = 2 if text.startswith("[[", start) else 1
    names, spans, end = read_key(text, start + brackets)
    if len(names) > MAX_DEPTH:
        raise _TooDeepError
    if text.startswith("]" * brackets, end):
        end += brackets
    return Entry("header", names, spans, start, start, end)


def _pair(text: str, start: int, table: KeyPath, entries: list[Entry], depth: int) -> int:
    names, spans, position = read_key(text, start)
    if len(names) > MAX_DEPTH:
        raise _TooDeepError
    # Inside braces, Codex's parser allows line breaks around the `=`.
    equals = (_LOOSE_EQUALS if depth else _EQUALS).match(text, position)
    if not names or not equals:
        return position
    nested: list[Entry] = []
    end = _value(text, equals.end(), table + names, nested, depth)
    entries.append(Entry("pair", table + names, spans, start, equals.end(), end, depth > 0))
    entries += nested
    return end


def _value(text: str, start: int, path: KeyPath, entries: list[Entry], depth: int) -> int:
    closer = {"[": "]", "{": "}"}.get(text[start : start + 1])
    if closer is None:
        return _skip(_SCALAR, text, start)
    if depth >= MAX_DEPTH or len(path) > MAX_PATH:
        raise _TooDeepError
    end, index, missing_commas = start + 1, 0, 0
    while (position := _skip(_GAP_OR_COMMA, text, end)) < len(text):
        if text[position] == closer:
            return position + 1
        missing_commas += text.find(",", end, position) < 0
        if missing_commas > _MAX_MISSING_COMMAS:
            break
        if closer == "}":
            after = _pair(text, position, path, entries, depth + 1)
        elif _PAIR_START.match(text, position):
            break  # The array was left open, and the next key has begun.
        else:
            nested: list[Entry] = []
            after = _value(text, position, (*path, index), nested, depth + 1)
            entries.append(Entry("item", (*path, index), (), position, position, after, True))
            entries += nested
            index += 1
        end = after if after > position else max(_skip(_STRING, text, position), position + 1)
    return end
