"""Whole files with their secrets masked, line for line, for diffs and conflicts.

Two different secrets may get the same mask, so compare the real texts and show these lines.
"""

import contextlib
import re
from collections.abc import Generator, Iterator

import toml_rs

from codex_mcp_ls.redact.credentials import VALUE_TABLES, is_variable_name
from codex_mcp_ls.redact.masking import with_masks
from codex_mcp_ls.redact.policy import Certainty, Secret, secrets_at, secrets_in_text
from codex_mcp_ls.toml.locator import STRING, Entry, Span, Statement, scan

_WORD = r"""[^\s"'`,=\[\]{}]{8,}+"""
_ENV_STATEMENT = (
    r"""(?m)^[ \t]*+(?P<comment>#[# \t]*+)?(?:(?:export[ \t]++)?(?P<name>[\w.]++)[ \t]*+=(?!=))?"""
    r"""(?P<value>(?(comment).*+|(?:'[^']*+'?|"(?:\\[\s\S]|[^"])*+"?|[ \t]#.*+|\\.|.)*+))"""
)


def masked_toml(text: str, least: Certainty = Certainty.PRIVATE) -> str:
    """A config's text without its secrets, whether or not it parses.

    What is less sure than `least` is shown, which suits only a text that parses.
    """
    found: list[Secret] = []
    # The comments and headers alone, each in its place, since comments often hold old settings.
    parked = list(re.sub(r"[^\r\n]", " ", text))
    start = 1 if text.startswith("\ufeff") else 0
    for statement in scan(" " * start + text[start:]):
        understood = _understood(text, statement)
        found += _in_statement(text, statement)
        if statement.is_header:
            header = statement.entries[0]
            parked[header.start : header.end] = text[header.start : header.end]
        for span in [*understood, (statement.end, statement.end)]:
            found += _between(text, start, span[0], parked)
            start = max(start, span[1])
    found += _between(text, start, len(text), parked)
    parked_text = "".join(parked)
    for statement in scan(parked_text):
        found += _in_statement(parked_text, statement)
    # A secret that is known from one place is hidden in all others.
    known = {text[s.start : s.end]: s for s in found if s.certainty > Certainty.PRIVATE}
    for word in re.finditer(_WORD, text):
        if secret := known.get(word[0]):
            found.append(secret._replace(start=word.start(), end=word.end()))
    return with_masks(text, (secret for secret in found if secret.certainty >= least))


def masked_env(text: str) -> str:
    """The text of a `.env` file with the names of its variables and none of their values."""
    found: list[Secret] = []
    for line in re.finditer(_ENV_STATEMENT, text):
        name, (start, end) = line["name"], line.span("value")
        if name and is_variable_name(name):
            found.append(Secret(start, end, name, Certainty.PRIVATE))
        elif line["comment"] and not name:
            found += _in_prose(text, start, end)
        else:
            found.append(Secret(line.start(), end, "secret", Certainty.PRIVATE))
    return with_masks(text, found)


def _understood(text: str, statement: Statement) -> list[Span]:
    """The keys and plain values of a statement. A line of pasted JSON has a key too."""
    spans = [span for entry in statement.entries for span in entry.keys]
    spans += [(e.value_start, e.end) for e in statement.entries if _is_scalar(text, e)]
    key = re.compile(r'"?([A-Za-z_-]{1,20})"?[ \t]*:').match(text, statement.start)
    return sorted(spans) or ([key.span()] if key else [])


def _between(text: str, start: int, end: int, parked: list[str]) -> Iterator[Secret]:
    """The secrets in comments, and all that is neither a comment nor punctuation."""
    pieces = re.compile(rf"(?P<comment>#[# \t]*+)[^\r\n]*+|(?:{STRING}|[^\s\[\]{{}},.=])[^\r\n]*+")
    for piece in pieces.finditer(text, start, end):
        if piece["comment"]:
            parked[piece.end("comment") : piece.end()] = text[piece.end("comment") : piece.end()]
            yield from _in_prose(text, *piece.span())
        elif re.search(r"\w", piece[0]):
            yield Secret(*piece.span(), "unreadable", Certainty.PRIVATE)


def _in_prose(text: str, start: int, end: int) -> Iterator[Secret]:
    for secret in secrets_in_text(text[start:end]):
        yield secret._replace(start=start + secret.start, end=start + secret.end)
    variables = re.compile(r"""\b([A-Z][A-Z0-9_]++)(?:["']: *+| *+= *+)("[^"]*+"?|\S++)""")
    for variable in variables.finditer(text, start, end):
        yield Secret(*variable.span(2), variable[1], Certainty.PRIVATE)


def _in_statement(text: str, statement: Statement) -> Iterator[Secret]:
    before = ""
    for entry in statement.entries:
        for start, end in entry.keys:
            # People type a whole header, or `NAME=value`, where its name belongs.
            if text[start] in "\"'" or end - start >= 16:
                yield from _in_prose(text, start, end)
        if _is_scalar(text, entry):
            before = yield from _in_value(text, entry, before if entry.kind == "item" else "")
        else:
            before = ""


def _in_value(text: str, entry: Entry, before: str) -> Generator[Secret, None, str]:
    """Yields the secrets in one value, and returns the value."""
    written = text[entry.value_start : entry.end]
    quote = re.match(r"""(?:\"{3}|'{3})(?:\r?\n)?|["'“”‘’]|""", written)
    body = written[quote.end() if quote else 0 :]
    start = entry.end - len(body)
    value = body = re.sub(r"""(?:\"{3}|'{3}|["'“”‘’])\Z""", "", body)
    if written.startswith('"') and "\\" in body:
        with contextlib.suppress(ValueError):
            value = toml_rs.loads(f"value = {written}")["value"]
    path = entry.path
    if written in ("true", "false") and not any(key in VALUE_TABLES for key in path):
        return value
    for secret in secrets_at(path, value, before):
        hidden = value[secret.start : secret.end]
        if value == body:
            yield secret._replace(start=start + secret.start, end=start + secret.end)
        elif body.count(hidden) == 1 == value.count(hidden):
            at = start + body.index(hidden)
            yield secret._replace(start=at, end=at + len(hidden))
        else:
            yield secret._replace(start=start, end=start + len(body))
    return value


def _is_scalar(text: str, entry: Entry) -> bool:
    return entry.kind != "header" and text[entry.value_start : entry.value_start + 1] not in "[{"
