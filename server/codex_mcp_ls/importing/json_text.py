"""Reads JSON as people save and paste it: with comments, trailing commas, `...` or no braces."""

import json
import re
from collections.abc import Iterator
from typing import Any

from codex_mcp_ls.importing.candidates import Parsed, UnreadableError
from codex_mcp_ls.toml.locator import line_end

CURLY_DOUBLE = str.maketrans("“”„‟＂\u00a0", '""""" ')
JSON_START = re.compile(r'\{|["“][^"”\n]*+["”]\s*+:')

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = r"(?://|#).*+|/\*[\s\S]*?(?:\*/|\Z)"
# A README writes `...`, or `...other servers`, for what the reader already has.
_ELLIPSIS = r'(?:\.{3}|…)[^\n"{}\[\],]*+,?|"(?:\.{3}|…)"\s*+:\s*+(?:"[^"\n]*+"|\{[.…\s]*+\}),?'
_NOISE = re.compile(rf"{_ELLIPSIS}|({_STRING})|{_COMMENT}|[\u00a0\u200b]")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+(?:[\]}}]|\Z))")
_TOKENS = re.compile(
    rf'"(?:[^"\\\n]++|\\.)*+"|“[^”\n]*+”|{_COMMENT}|[{{}}]'
    r"|\n(?=[ \t]*+(?:\[[A-Za-z]|[\w.-]++ *+=|```))"
)
_NEXT_MEMBER = re.compile(r'\s*+,(?:\s++|//.*+|\.{3},?)*+["“]')


def looks_like_json(text: str) -> bool:
    lead = re.match(rf"(?:[\s,]++|{_COMMENT}|{_ELLIPSIS})*+(?:\[\s*+(?=\{{))?", text)
    return JSON_START.match(text, lead.end() if lead else 0) is not None


def parse_json(text: str) -> Parsed:
    """A run of `"name": value` members is read as an object."""
    try:
        return _parse(text)  # Most files are sound, and some are many megabytes long.
    except UnreadableError:
        pass
    try:
        return _parse(_tidied(text))
    except UnreadableError:
        if (straight := text.translate(CURLY_DOUBLE)) == text:
            raise
    return _parse(_tidied(straight))


def json_end(text: str, start: int) -> int:
    """Where the object, or the run of members, that begins at `start` in a TOML text ends."""
    depth, end = 0, len(text)
    for token in _TOKENS.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if token[0] == "\n":
            end = token.start()
            break
        if token[0] == "}" and depth <= 0 and not _NEXT_MEMBER.match(text, token.end()):
            closers = re.compile(r"(?:[\s,]*+\})*+").match(text, token.end())
            return line_end(text, closers.end() if closers else token.end())
    return start + len(text[start:end].rstrip())


def comment_lines(text: str) -> Iterator[str]:
    """The lines of the text's comments, without their markers."""
    for match in re.finditer(rf"{_STRING}|“[^”\n]*+”|({_COMMENT})", text):
        if comment := match[1]:
            body = re.sub(r"\A(?:#|//|/\*)|\*/\Z", "", comment)
            yield from filter(None, map(str.strip, body.splitlines()))


def _tidied(text: str) -> str:
    """Plain JSON, with each line where it was."""
    text = _NOISE.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    text = re.sub(r"\A(\s*+),", r"\1", _LAST_COMMA.sub(lambda match: match[1] or "", text))
    if not text.lstrip().startswith('"'):
        return text
    # A selection often takes the closing braces of the objects around the members along.
    bare = re.sub(_STRING, "", text)
    for _ in range(min(bare.count("}") - bare.count("{"), 4)):
        text = text.rstrip().removesuffix("}")
    return f"{{{text}}}"


def _parse(text: str) -> Parsed:
    has_repeats = False

    def as_table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal has_repeats
        table = dict(pairs)
        has_repeats |= len(table) < len(pairs)
        return table

    try:
        return Parsed(json.loads(text, object_pairs_hook=as_table), has_repeats)
    except json.JSONDecodeError as error:
        is_at_escape = "\\" in text[max(error.pos - 1, 0) : error.pos + 1]
        reason = "each backslash in a path must be doubled" if is_at_escape else error.msg
        raise UnreadableError(f"line {error.lineno} is not valid JSON: {reason}") from None
    except RecursionError, ValueError:
        raise UnreadableError("it is nested too deeply, or holds an endless number") from None
