"""Reads the `.env` file in the Codex home as Codex does, which is not as a shell would.

Codex first cuts the text into statements, where an open quote carries on to the next line, and
then reads each one. It skips a statement that it cannot read, without a word. The two steps
disagree on small things, such as a backslash in single quotes, and so do ours.
"""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from itertools import pairwise

from msgspec import Struct

from codex_mcp_ls.system.variables import environment_of

# What Rust takes for white space, besides line ends.
_BLANKS = " \t\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_SPACE = _BLANKS + "\r\n"
_NAME = r"[A-Za-z_][A-Za-z0-9_.]*+"
_ASSIGNMENT = rf"(?s)(?:export[{_SPACE}]++)?({_NAME})[{_SPACE}]*+=[{_SPACE}]*+(.*)"
# A bare `$NAME` ends at an underscore, and the character after it loses any special meaning.
_PIECE = r"(?s)\$\{(?P<braced>[^}]*+)\}|\$(?!\{)(?P<bare>[^\W_]*+)(?P<after>[^$]?)|\\.?|\w++|."
_ESCAPED = {"\\n": "\n", "\\": ""} | {f"\\{character}": character for character in "\\'\"$ "}


class Dotenv(Struct, frozen=True):
    """What Codex takes from the file, and the first line of each statement that it skips."""

    variables: dict[str, str]
    skipped_lines: list[int]


def read_dotenv(text: str, environ: Mapping[str, str]) -> Dotenv:
    """`environ` is what Codex starts with. Bytes that are not UTF-8 come as lone surrogates."""
    variables = environment_of()
    # Codex does not set its own variables from the file, but later lines can refer to them.
    reserved: dict[str, str] = {}
    known = ChainMap(variables, environment_of(environ), reserved)
    skipped = []
    for line, statement in _statements(text):
        found = re.fullmatch(_ASSIGNMENT, statement.strip(_SPACE)) if statement else None
        value = _value(found[2], known) if found else None
        if found and value is not None:
            (reserved if is_reserved(found[1]) else variables)[found[1]] = value
        else:
            skipped.append(line)
    return Dotenv(dict(variables), skipped)


def unread_names(text: str) -> dict[str, int]:
    """The names that seem to be set in statements that Codex skips, and where each of those begins.

    An open quote takes the following lines into its statement.
    """
    lines, skipped = text.split("\n"), set(read_dotenv(text, {}).skipped_lines)
    starts = [line for line, _ in _statements(text)]
    return {
        found[1]: start
        for start, end in pairwise([*starts, len(lines) + 1])
        if start in skipped
        for line in lines[start - 1 : end - 1]
        if (found := re.match(rf"\ufeff?\s*+(?:(?:export|set)\s++)?({_NAME})\s*+[=:]", line))
    }


def is_reserved(name: str) -> bool:
    """Whether Codex declines to set this variable from the file."""
    return name.upper().startswith("CODEX_")


def assignment(name: str, value: str) -> str:
    """A statement from which Codex reads exactly this value."""
    if not re.search(r"['\\\n]", value):
        return f"{name}='{value}'"
    escaped = re.sub(r'[\\"$]', r"\\\g<0>", value).replace("\n", "\\n")
    return f'{name}="{escaped}"'


def _statements(text: str) -> Iterator[tuple[int, str | None]]:
    """Each statement with its first line. None stands for one that is unfinished or not UTF-8."""
    statement, quote, first = "", "", 0
    for number, line in enumerate(re.findall(r"[^\n]*\n|[^\n]+", text), 1):
        first = first if statement else number
        if re.search("[\ud800-\udfff]", line):
            yield first, None
            statement = quote = ""
        elif statement or line.lstrip(_SPACE)[:1] not in ("", "#"):
            kept, quote = _without_comment(line, quote)
            statement += kept
            if not quote:
                yield first, statement
                statement = ""
    if statement:
        yield first, None


def _without_comment(line: str, quote: str) -> tuple[str, str]:
    """The line up to its comment, and what is still open after it, given what was open before."""
    is_escaped = follows_blank = False
    for index, character in enumerate(line):
        if is_escaped:
            is_escaped = False
        elif follows_blank and character == "#":
            return line[:index], ""
        elif character == "\\":
            is_escaped = True
        elif character in "'\"" and quote in ("", character):
            quote = "" if quote else character
        elif not quote and not follows_blank and character in _BLANKS:
            # Blanks cancel in pairs, so a `#` after two of them starts no comment in this step.
            follows_blank = True
            continue
        follows_blank = False
    # At the very end of the file, a blank or a backslash leaves the statement unfinished.
    return line, quote or (line[-1] if is_escaped or follows_blank else "")


def _value(text: str, known: Mapping[str, str]) -> str | None:
    if text.startswith("#"):
        return ""
    parts, position, is_quoted = [], 0, False
    pieces = re.compile(_PIECE)
    while piece := pieces.match(text, position):
        written, position = piece[0], piece.end()
        if (name := piece["braced"] if piece["bare"] is None else piece["bare"]) is not None:
            parts += [known.get(name, ""), piece["after"] or ""]
        elif written == "$" or (written[0] == "\\" and written not in _ESCAPED):
            return None
        elif written == '"':
            is_quoted = not is_quoted
        elif written == "'" and not is_quoted:
            if (end := text.find("'", position)) < 0:
                return None
            parts.append(text[position:end])
            position = end + 1
        elif written in " \t" and not is_quoted:
            return "".join(parts) if text[position:].lstrip(" \t")[:1] in ("", "#") else None
        else:
            parts.append(_ESCAPED.get(written, written))
    return None if is_quoted else "".join(parts)
