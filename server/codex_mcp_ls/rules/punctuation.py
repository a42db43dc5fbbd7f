"""Puts back the quotes, commas and brackets of one TOML statement that was typed in a hurry.

Each function gives the statement unchanged if it has nothing to say about it.
"""

import re
from itertools import pairwise

from codex_mcp_ls.toml.render import render_value

# Each place for a quote costs a reading of the line. This allows 20 items in 500 characters.
MAX_QUOTE_WORK = 20_000

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_KEY = rf"(?:[\w.-]++|{_STRING})++"
_SCALAR = re.compile(r"true|false|[+-]?\d[\d_]*+(?:\.\d++)?")
_VALUE_START = rf"""(?:^(?![ \t]*+{_KEY} *+=)|[=\[,{{])[ \t]*+(?=[^\s"'\[{{])"""
_TOKEN = re.compile(
    rf"(?P<gap>\s++|#.*+)|{_STRING}|[\[\]{{}},=]"
    r"""|(?P<bare>[^\s"'\[\]{},=#](?:\$\{[^}\n]*+\}|[^\s"'\[\]{},=])*+)|."""
)


def hash_comments(statement: str) -> str:
    """The `//` of a URL follows no blank."""
    pattern = rf"({_STRING}|#.*+)|(?<![^\s,\]}}\"'])//|/\*(.*?)\*/(?=[ \t]*+\r?$)"
    return re.sub(
        pattern, lambda m: m[1] or f"#{(m[2] or '').rstrip()}", statement, flags=re.MULTILINE
    )


def with_equals_sign(statement: str) -> str:
    """For `key: value` and `key "value"`."""
    return re.sub(
        rf"""\A({_KEY})(?:[ \t]*+:(?!//)[ \t]*+|[ \t]++(?=["'\[{{]))""", r"\1 = ", statement
    )


def with_equals_signs_inside(statement: str) -> str:
    pattern = rf"([{{,]\s*+{_KEY})\s*+:(?!//)[ \t]*+|({_STRING}|#.*+)"
    is_table = re.match(rf"{_KEY}\s*+=\s*+\{{", statement)
    return re.sub(pattern, lambda m: m[2] or f"{m[1]} = ", statement) if is_table else statement


def without_last_comma(statement: str) -> str:
    """A comma after a bare word may be a part of it, so that stays."""
    tokens = _code(statement)
    if len(tokens) < 4 or tokens[-1][0] not in (",", ";") or _open_brackets(tokens):
        return statement
    if tokens[-2]["bare"] and not _SCALAR.fullmatch(tokens[-2][0]):
        return statement
    return statement[: tokens[-1].start()] + statement[tokens[-1].end() :]


def with_missing_quotes(statement: str) -> str:
    """Mends the first line that has a quote too few."""
    lines = statement.splitlines(keepends=True)
    for index in (i for i, line in enumerate(lines) if _has_stray_quote(line)):
        return "".join([*lines[:index], _with_missing_quote(lines[index]), *lines[index + 1 :]])
    return statement


def with_quoted_items(statement: str) -> str:
    """Quotes the bare words in a list, and the bare values in an inline table."""
    if not re.match(rf"{_KEY}\s*+=\s*+[\[{{]", statement):
        return statement
    is_list = re.match(rf"{_KEY}\s*+=\s*+\[[^{{]*+\Z", statement)
    # In a list, `--port=80` is one word and no pair.
    word = r"""[^\s"'\[\],#][^\s"'\[\],]*+""" if is_list else r"""[^\s"'\[\]{},=#]++(?!\s*+=)"""
    start = statement.index("=") + 1

    def quoted(match: re.Match[str]) -> str:
        if match[1] or (not is_list and _SCALAR.fullmatch(match[0])):
            return match[0]
        return render_value(match[0])

    pattern = rf"({_STRING}|#.*+)|(?<![^\s\[,=]){word}"
    return statement[:start] + re.sub(pattern, quoted, statement[start:])


def with_commas(statement: str) -> str:
    """One comma between neighbours in brackets, where there are none or two."""
    pieces, position, depth, before = [], 0, 0, None
    for token in _code(statement):
        if depth and before and before[0] == token[0] == ",":
            pieces.append(statement[position : token.start()])
            position = token.end()
        elif depth and before and before[0] not in "[{,=" and token[0] not in "]},=":
            pieces += [statement[position : before.end()], ","]
            position = before.end()
        depth += (token[0] in "[{") - (token[0] in "]}")
        before = token
    is_header = statement.startswith("[")
    return statement if is_header else "".join(pieces) + statement[position:]


def with_brackets(statement: str) -> str:
    """An open inline table takes in the pairs below it, so it is closed on its first line."""
    first_line = statement.splitlines()[0]
    if re.match(rf"{_KEY}\s*+=\s*+\{{\s*+[^\s#]", first_line) and _open_brackets(_code(first_line)):
        rest = statement[len(first_line) :]
        if not _open_brackets(_code(statement)):
            return statement
        return _closed(first_line) + rest
    if (pair := re.match(rf"{_KEY}\s*+=\s*+(?=[\"'])", statement)) and len(_code(statement)) > 3:
        has_end = _code(statement)[-1][0] == "]"
        if has_end or any(token[0] == "," for token in _code(statement)[:-1]):
            return _closed(f"{pair[0]}[{statement[pair.end() :]}")
    return _closed(statement)


def _closed(text: str) -> str:
    tokens = _code(text)
    closers = "".join("]" if bracket == "[" else " }" for bracket in _open_brackets(tokens)[::-1])
    return text[: tokens[-1].end()] + closers + text[tokens[-1].end() :] if closers else text


def _code(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token["gap"]]


def _open_brackets(tokens: list[re.Match[str]]) -> list[str]:
    opened: list[str] = []
    for token in tokens:
        if token[0] in "[{":
            opened.append(token[0])
        elif token[0] in "]}" and opened:
            opened.pop()
    return opened


def _with_missing_quote(line: str) -> str:
    """Tries the one missing quote at each place where a value starts or ends."""
    ends = [m.start() for m in re.finditer(r"(?<=\S)(?=\s*+(?:[,\]}]|\Z)|\s++#)", line)]
    starts = [m.end() for m in re.finditer(_VALUE_START, line)]
    if (len(ends) + len(starts)) * len(line) > MAX_QUOTE_WORK:
        return line
    attempts = [f"{line[:at]}{quote}{line[at:]}" for quote in "\"'" for at in (*ends, *starts)]
    # A string that is closed by the other kind of quote.
    attempts.insert(0, re.sub(r"""(["'])([^"'\n]*+)["'](?=\s*+(?:[,\]}#]|\Z))""", r"\1\2\1", line))
    sound = [each for each in attempts if not _has_stray_quote(each) and _is_orderly(each)]
    return min(sound, key=_unquoted_words, default=line)


def _has_stray_quote(line: str) -> bool:
    return any(token[0] in ('"', "'") for token in _code(line))


def _is_orderly(line: str) -> bool:
    """No two values touch, and nothing but punctuation lies outside a list that has ended."""
    tokens = _code(line)
    is_header = line.lstrip().startswith("[")
    touching = any(
        left[0] not in "[{,=" and right[0] not in "]},=" for left, right in pairwise(tokens)
    )
    has_loose_comma = len(tokens) > 3 and tokens[1][0] == "=" and tokens[2][0] not in "[{"
    return is_header or not (touching or has_loose_comma)


def _unquoted_words(line: str) -> int:
    return sum(bool(token["bare"]) for token in _code(line)) + len(_open_brackets(_code(line)))
