"""Respells one statement that does not parse, so that it does."""

import re
from collections.abc import Callable

from msgspec import Struct

from codex_mcp_ls.config.keys import CONFIG
from codex_mcp_ls.config.shapes import key_at
from codex_mcp_ls.importing.json_text import CURLY_DOUBLE
from codex_mcp_ls.rules import punctuation
from codex_mcp_ls.rules.backslashes import WINDOWS_BACKSLASH, is_windows_path
from codex_mcp_ls.rules.findings import Rule
from codex_mcp_ls.rules.refusals import INVALID_TYPE
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.render import render_value
from codex_mcp_ls.toml.section import ParseError
from codex_mcp_ls.toml.splices import Splice

SYNTAX_ERROR = Rule(
    "syntax-error",
    "error",
    "The file is not valid TOML 1.1, so Codex loads nothing.",
    "Adds a missing quote, comma, bracket or `=`, respells a JSON object or comment, or removes a "
    "stray comma or a Markdown fence.",
    "[mcp_servers.notes]\ncommand = notes-mcp\n",
)
TYPOGRAPHIC_QUOTES = Rule(
    "typographic-quotes",
    "error",
    "Chat tools and word processors curl quotes, and TOML knows only straight ones.",
    "Straightens all of them.",
    "[mcp_servers.notes]\ncommand = “notes-mcp”\n",
)

_CURLY = CURLY_DOUBLE | str.maketrans("‘’‚", "'''")
MAX_STATEMENT = 10_000

_DOUBLE_QUOTED = re.compile(r"""'[^'\n]*'|#.*|"([^"\n]*)\"""")
_VALID_ESCAPE = re.compile(r"\\([btnfre\\]|x[0-9a-fA-F]{2}|[uU][0-9a-fA-F]{4}|$)")


class Repair(Struct, frozen=True):
    """One way to respell a statement. It is `automatic` if the result can have no other meaning."""

    respell: Callable[[str], str]
    rule: Rule
    title: str
    cause: str
    automatic: bool = False


class Repaired(Struct, frozen=True):
    """`first` names the cause. `naming` titles the fix: it is the first guess, if there was one."""

    first: Repair
    naming: Repair
    splice: Splice


def repaired(text: str, error: ParseError) -> Repaired | None:
    """Apply repairs in turn until the statement parses."""
    start, end = error.statement.start, error.statement.end
    statement, used = text[start:end], []
    if error.statement.too_deep or end - start > MAX_STATEMENT or _is_valid(statement):
        return None
    key = key_at(CONFIG, error.path)
    for repair in _REPAIRS:
        if repair.respell is _lower_boolean and key and key.shape.kind == "string":
            continue  # A variable's value may well be the word `True`.
        if (respelled := repair.respell(statement)) != statement:
            statement = respelled
            used.append(repair)
            if _is_valid(statement):
                naming = next((repair for repair in used if not repair.automatic), used[0])
                return Repaired(used[0], naming, Splice(start, end, statement))
    return None


def _is_valid(text: str) -> bool:
    return not Document(text).errors


def _straighten(statement: str) -> str:
    # Curly quotes inside a proper string or a comment are just text.
    sound = r"""((?<=[=\[,{])\s*"[^"\n]*"(?=\s*(?:[,\]}#]|$))|(?<=\s)#[^”\n]*$)"""
    pieces = re.split(sound, statement, flags=re.MULTILINE)
    for quotes in (CURLY_DOUBLE, _CURLY):
        careful = "".join(p if i % 2 else p.translate(quotes) for i, p in enumerate(pieces))
        if _is_valid(_lower_boolean(_single_quote(careful))):
            return careful
    return statement


def _straighten_all(statement: str) -> str:
    return statement if _is_valid(_single_quote(statement)) else statement.translate(_CURLY)


def _single_quote(statement: str, is_wanted: Callable[[str], bool] = bool) -> str:
    """Respell the wanted strings that do not parse, so that their backslashes are just text."""

    def respell(match: re.Match[str]) -> str:
        body = match[1]
        if body is None or _is_valid(f"key = {match[0]}") or not is_wanted(body):
            return match[0]
        return render_value(body[:1] + body[1:].replace("\\\\", "\\"))

    return _DOUBLE_QUOTED.sub(respell, statement)


def _has_no_meant_escape(body: str) -> bool:
    return is_windows_path(body) or not _VALID_ESCAPE.search(body)


def _lower_boolean(statement: str) -> str:
    return re.sub(
        r"^([^=]++=\s*+)(True|TRUE|False|FALSE)\b", lambda m: m[1] + m[2].lower(), statement
    )


def _quote_value(statement: str) -> str:
    match = re.match(
        r"""([^=]++=\s*+)([^\s"'\[{#](?:[^\s"]| ++(?![#\s]|$))*+)(?=\s*+(#|$))""", statement
    )
    if not match or "true".startswith(match[2]) or "false".startswith(match[2]):
        return statement
    return match[1] + render_value(match[2]) + statement[match.end() :]


def _inline_json(statement: str) -> str:
    return re.sub(r'("(?:[^"\\\n]|\\.)*")(\s*:)?', lambda m: m[1] + " =" * bool(m[2]), statement)


_CURLED = "TOML takes no curly quotes or no-break spaces."
_ESCAPED = "In double quotes, a backslash starts an escape."
_JOINED = "TOML joins a key and value with `=`."
_UNQUOTED = "A string needs quotes in TOML."
_REPAIRS = (
    Repair(
        punctuation.hash_comments,
        SYNTAX_ERROR,
        "Start the comment with `#`",
        "A comment starts with `#` in TOML.",
        automatic=True,
    ),
    Repair(_straighten, TYPOGRAPHIC_QUOTES, "Use plain quotes and spaces", _CURLED, automatic=True),
    Repair(
        _straighten_all,
        TYPOGRAPHIC_QUOTES,
        "Use plain quotes and spaces, inside strings too",
        _CURLED,
    ),
    Repair(
        lambda statement: _single_quote(statement, _has_no_meant_escape),
        WINDOWS_BACKSLASH,
        "Keep the backslashes",
        _ESCAPED,
        automatic=True,
    ),
    Repair(
        _single_quote,
        WINDOWS_BACKSLASH,
        "Keep the backslashes, taking none for an escape",
        _ESCAPED,
    ),
    Repair(punctuation.with_equals_sign, SYNTAX_ERROR, "Join the key and value with `=`", _JOINED),
    Repair(punctuation.with_equals_signs_inside, SYNTAX_ERROR, "Replace `:` with `=`", _JOINED),
    Repair(_inline_json, SYNTAX_ERROR, "Replace `:` with `=`", _JOINED),
    Repair(
        punctuation.without_last_comma,
        SYNTAX_ERROR,
        "Remove the mark at the end",
        "In TOML, no comma or semicolon follows a key's value.",
        automatic=True,
    ),
    Repair(
        _lower_boolean,
        INVALID_TYPE,
        "Use lower case",
        "TOML spells `true` and `false` in lower case.",
        automatic=True,
    ),
    Repair(
        punctuation.with_missing_quotes,
        SYNTAX_ERROR,
        "Add the missing quote",
        "A string needs a quote at both ends.",
    ),
    Repair(_quote_value, SYNTAX_ERROR, "Put it in quotes", _UNQUOTED),
    Repair(
        punctuation.with_brackets, SYNTAX_ERROR, "Add the missing bracket", "A bracket is missing."
    ),
    Repair(punctuation.with_quoted_items, SYNTAX_ERROR, "Put the items in quotes", _UNQUOTED),
    Repair(
        punctuation.with_commas,
        SYNTAX_ERROR,
        "Put one comma between the items",
        "Exactly one comma goes between two items.",
    ),
)
