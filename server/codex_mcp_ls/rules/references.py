"""References to variables, in the spellings that other clients and shells expand."""

import re
from typing import Any

from codex_mcp_ls.config.launch import variable_name
from codex_mcp_ls.importing.placeholders import editor_variables
from codex_mcp_ls.rules.rule_inputs import Host, Subject
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.toml.changes import Change, Set
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath

_WINDOWS_FOLDERS = "APPDATA|LOCALAPPDATA|PROGRAMDATA|PROGRAMFILES|SYSTEMROOT|TEMP|USERPROFILE"
# A bare `$NAME` counts only as a word of its own, since passwords hold dollar signs too.
REFERENCE = re.compile(
    r"\$\{(?:env:)?(?P<braced>[A-Za-z_]\w*|/)(?P<default>:-[^}]{0,200})?\}"
    r"|\$\{input:(?P<input>[\w.-]+)\}"
    r"|(?<![^\s/:=,;])\$(?i:env):(?P<powershell>[A-Za-z_]\w*)"
    r"|(?<![^\s/:=,])\$(?P<bare>[A-Z_][A-Z0-9_]*)(?![^\s/:;,\\])"
    rf"|(?<![^\s/:=,;])%(?P<windows>[A-Z_]{{3}}[A-Z0-9_]*|(?i:PATH|{_WINDOWS_FOLDERS}))%"
    r"|\{env:(?P<short>\w+)\}",
    re.ASCII,
)
# Other clients fill these in from a file, a setting or a command of their own.
FOREIGN_REFERENCE = re.compile(r"\{file:[^}]|\$\{(?:command|config|workspaceFolder):")
TILDE = re.compile(r"(?:^|(?<==))~(?=[/\\]|$)")


def known_folders(host: Host) -> dict[str, str]:
    """The references that stand for a folder that we know, or for a part of a path, by name."""
    context = host.context
    homes = dict.fromkeys(("HOME", "USERPROFILE"), context.user_dir)
    names = _WINDOWS_FOLDERS.split("|") if WINDOWS else ()
    folders = {name: context.environ[name] for name in names if name in context.environ}
    return folders | homes | editor_variables(host.project_root, context.user_dir)


def name_in(reference: re.Match[str]) -> str:
    """The variable that is meant. For a value that VS Code would prompt for, a likely name."""
    if reference["input"]:
        return variable_name(reference["input"])
    if reference["windows"]:
        return reference["windows"].upper()
    if name := reference["powershell"]:
        return name.upper() if re.fullmatch(f"(?i)PATH|{_WINDOWS_FOLDERS}", name) else name
    return str(next(filter(None, reference.group("braced", "bare", "short"))))


def sole_reference(value: Any, prefix: str = "") -> str | None:
    """The variable's name, if the value is the prefix and one reference with no default."""
    if not isinstance(value, str) or value[: len(prefix)].lower() != prefix.lower():
        return None
    reference = REFERENCE.fullmatch(value[len(prefix) :])
    return name_in(reference) if reference and reference["default"] in (None, ":-") else None


def is_sure_reference(value: Any) -> bool:
    """`$NAME` may be a password, and `${input:name}` names a prompt and no variable."""
    return isinstance(value, str) and re.search(r"(\$\{(?!input:)|\{env:)", value) is not None


def default_changes(subject: Subject, at: KeyPath, value: str) -> list[Change]:
    """How to keep `${NAME:-default}` where no shell can expand it, if each reference has one.

    A header that Codex reads from a variable falls back on the literal one.
    """
    references = list(REFERENCE.finditer(value))
    defaults = [(reference["default"] or "")[2:] for reference in references]
    if at[0] in ("args", "env") or not defaults or not all(defaults):
        return []
    literal = REFERENCE.sub(lambda reference: reference["default"][2:], value)
    changes: list[Change] = [Set(subject.path(*at), literal)]
    if at[0] == "http_headers" and references[0][0] == value:
        changes.append(Set(subject.path("env_http_headers", at[1]), name_in(references[0])))
    return changes


def header_changes(subject: Subject, header: str, value: Any) -> list[Change]:
    """How to have Codex fill a header from the variable that its value names, if it can."""
    is_free = "bearer_token_env_var" not in subject.table
    if header.lower() == "authorization" and is_free and (name := sole_reference(value, "Bearer ")):
        return [Set(subject.path("bearer_token_env_var"), name)]
    is_taken = lookup(subject.table, ("env_http_headers", header)) is not None
    if not is_taken and (name := sole_reference(value)):
        return [Set(subject.path("env_http_headers", header), name)]
    return []
