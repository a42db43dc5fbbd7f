"""Turns a value of the wrong type into what was meant."""

import re
from typing import Any

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.shapes import STRING_MAP, Problem, Shape
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.rules.command_words import split_words
from codex_mcp_ls.rules.findings import Fix, nearest
from codex_mcp_ls.rules.launch_lines import SHELL_SYNTAX, command_changes
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.rules.tool_lists import LISTS, tool_list_fixes
from codex_mcp_ls.toml.changes import Change, Move, Quote, Set
from codex_mcp_ls.toml.document import Document, lookup
from codex_mcp_ls.toml.locator import KeyPath
from codex_mcp_ls.toml.splices import EditError

# `/home/me/My Documents` may be one path, or a path and another argument.
_PATH_THEN_WORD = re.compile(r"""^(?!\s*\[)(?:[^"']*\s)?(?:[~.]?/|\w:\\)\S*+ ++(?![-/"'])""")
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "0"), False)
_FREE_TEXT = (("args",), ("env",), ("http_headers",))


def conversions(subject: Subject, problem: Problem, value: Any) -> list[Fix | None]:
    """The fixes for a value in a server's entry."""
    at, path = problem.path[len(subject.server.key) :], problem.path
    if at == ("args",) and isinstance(value, str) and _PATH_THEN_WORD.search(value):
        return [
            Fix("Make it a list of one path", [Set(path, [value])]),
            Fix("Make it a list of its words", [Set(path, split_words(value))]),
        ]
    if at == ("tools",) and _is_words(value):
        return [*tool_list_fixes(subject, "tools", "enabled_tools", value)]
    if len(at) == 1 and at[0] in LISTS and isinstance(value, str):
        return [*tool_list_fixes(subject, str(at[0]), str(at[0]), list_from(value, path))]
    return [_key_fix(subject, at, value) or value_fix(problem, value)]


def fitted(subject: Subject, changes: list[Change]) -> list[Change] | None:
    """The changes, plus the conversions that the moved values need in their new place.

    None if Codex would then have a new reason to refuse the entry.
    """
    if not subject.server.transport:
        return changes  # It is refused as it is, and the next findings lead on from here.
    try:
        moved = subject.after(changes)
    except EditError:
        return None
    known = {(problem.code, problem.path) for problem in subject.server.problems}
    for problem in moved.server.problems:
        if (problem.code, problem.path) not in known:
            value = lookup(moved.table, problem.path[2:])
            fix = next((f for f in conversions(moved, problem, value) if f and f.automatic), None)
            if fix is None:
                return None
            changes = [*changes, *fix.changes]
    return changes


def value_fix(problem: Problem, value: Any) -> Fix | None:
    shape, path = problem.expected, problem.path
    if shape is None:
        return None
    if shape.kind == "string" and isinstance(value, int | float):
        # Elsewhere a string names something, and `cwd = false` does not mean a folder "false".
        is_text = path[0] == SERVERS and path[2:-1] in _FREE_TEXT
        return Fix("Put it in quotes", [Quote(path)], automatic=is_text)
    if shape.kind == "enum" and (right := nearest(str(value), shape.values, 0.6)):
        return Fix(f"Change to `{right}`", [Set(path, right)], right == str(value).lower())
    meant = converted(shape, value, path)
    if meant is None or problem.code != "invalid-type":
        return None
    kind = {"boolean": "a boolean", "list": "a list", "map": "a table"}.get(shape.kind, "a number")
    title, changes = f"Make it {kind}", [Set(path, meant)]
    if shape.kind != "boolean" and meant == 0 and "timeout" in str(path[-1]):
        return Fix(f"{title}, so that it times out at once", changes)
    if shape.kind == "list" and not _splits_one_way(value, meant, path):
        return Fix(f"{title} of its words", changes)
    return Fix(title, changes, automatic=True)


def list_from(text: str, path: KeyPath) -> Any:
    """The list that a string stands for. None if it starts as a TOML list and is not one."""
    if text.lstrip().startswith("["):
        return Document(f"list = {text}").values.get("list")
    is_command_line = path[-1] in ("args", "notify")
    return split_words(text) if is_command_line else text.replace(",", " ").split()


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def _splits_one_way(text: str, words: list[Any], path: KeyPath) -> bool:
    if words == [text] or text.lstrip().startswith("["):
        return True
    if path[-1] == "args":
        has_open_quote = text.count('"') % 2 or text.count("'") % 2
        return not (has_open_quote or ", " in text or SHELL_SYNTAX.search(text))
    return path[0] == SERVERS  # A server's other lists hold names, which have no spaces.


def _key_fix(subject: Subject, at: KeyPath, value: Any) -> Fix | None:
    path, table = subject.path(*at), subject.table
    if at == ("command",) and _is_words(value) and value:
        if not isinstance(arguments := table.get("args", []), list):
            return None
        changes = command_changes(subject, [*value, *arguments])
        return Fix("Split into `command` and `args`", changes, subject.owns("args"))
    if at == ("env",) and _is_words(value) and value and not any("=" in word for word in value):
        if "env_vars" in table:
            return None
        are_names = all(map(is_variable_name, value))
        return Fix("Rename to `env_vars`", [Move(path, subject.path("env_vars"))], are_names)
    if at == ("env_vars",) and isinstance(value, dict):
        if value.keys() - {"source"} == {"name"}:
            return Fix("Make it a list", [Set(path, [value])], automatic=True)
        # `{ KEY = "MY_KEY" }` may be meant to rename a variable, as `env_http_headers` does.
        may_be_names = any(re.fullmatch(r"[A-Z][A-Z0-9_]+", str(item)) for item in value.values())
        title = "Rename to `env`, taking its values literally"
        move = Move(path, subject.path("env"))
        return Fix(title, [move], not may_be_names and "env" not in table)
    return None


def converted(shape: Shape, value: Any, path: KeyPath) -> Any:
    """What the value means as that type. None if it has no such meaning."""
    if shape.kind == "boolean":
        return _BOOLEANS.get(str(value).strip().lower())
    if shape.kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if shape is STRING_MAP and _is_words(value):
        table = dict(item.split("=", 1) for item in value if re.match(r"[\w.-]+=", item))
        return table if len(table) == len(value) else None
    if not isinstance(value, str):
        return None
    if shape.kind == "integer":
        return int(value) if re.fullmatch(r"\s*[0-9]{1,18}\s*", value) else None
    if shape.kind == "seconds":
        match = re.fullmatch(r"\s*([0-9]{1,12}(?:\.[0-9]+)?)\s*(s|sec|ms|m|min)?\s*", value)
        seconds = match and float(match[1]) * {"ms": 0.001, "m": 60, "min": 60}.get(match[2], 1)
        return int(seconds) if isinstance(seconds, float) and seconds.is_integer() else seconds
    return list_from(value, path) if shape.kind == "list" else None
