"""Other clients' words for what Codex calls something else."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.conversions import fitted, list_from
from codex_mcp_ls.rules.findings import Fix, Severity, removal, squashed
from codex_mcp_ls.rules.references import header_changes, is_sure_reference
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.rules.tool_lists import LISTS, tool_list_fixes
from codex_mcp_ls.toml.changes import Change, Move, Remove, Set

_TABLES = ("mcpservers", "mcpserver", "servers", "contextservers")
_SYNONYMS = {
    foreign: ours
    for ours, words in {
        "url": "serverurl httpurl baseurl uri endpoint",
        "command": "cmd executable",
        "args": "arguments",
        "env": "environment envs environmentvariables",
        "env_vars": "envkeys",
        "http_headers_helper": "headershelper",
        "cwd": "workingdirectory workingdir workdir",
        "enabled_tools": "enabledtools includetools allowedtools allowtools availabletools",
        "disabled_tools": "disabledtools excludetools disallowedtools denytools blockedtools",
    }.items()
    for foreign in words.split()
}
_TIMEOUTS = {
    foreign: ours
    for ours, words in {
        "tool_timeout_sec": "timeout timeoutms timeoutsec tooltimeout tooltimeoutms requesttimeout",
        "startup_timeout_sec": "startuptimeout inittimeout connecttimeout connectiontimeout",
    }.items()
    for foreign in words.split()
}
_TRANSPORTS = ("stdio", "local", "http", "remote", "streamablehttp")
_REMARKS = ("description", "comment", "note", "title", "displayname")
# People switch a key off by spoiling its name: `_args`, `"#args"`, `x-args`, `args_old`, `args2`.
_PARKING_WORD = "x+|old|bak|backup|off|unused|orig"
_PARKED = re.compile(
    rf"(?i)^[\W_]|[\W_\d]$|^({_PARKING_WORD})[_.-]|[_.-]({_PARKING_WORD}|disabled)$"
)


class ForeignKey(NamedTuple):
    """What to say of another client's key. `ending` completes "Codex ignores `key`"."""

    ending: str
    fixes: list[Fix | None]
    severity: Severity = "warning"


def is_parked(name: str) -> bool:
    """Whether the name looks spoilt on purpose, so that Codex would ignore the key."""
    return _PARKED.search(name) is not None


def codex_word(name: str) -> str | None:
    """Codex's key for another client's, if it has one."""
    word = squashed(name)
    return (_SYNONYMS | _TIMEOUTS | {"headers": "http_headers", "disabled": "enabled"}).get(word)


def looks_like_server(entry: Any) -> bool:
    words = (squashed(key) for key in entry) if isinstance(entry, dict) else ()
    return any(_SYNONYMS.get(word, word) in ("command", "url", "transport") for word in words)


def foreign_table(name: str, value: Any) -> Move | None:
    """How to rename a top-level table in which another client keeps its servers."""
    if not isinstance(value, dict | list):
        return None
    if squashed(name) in _TABLES:
        return Move((name,), (SERVERS,))
    if name.startswith(f"{SERVERS}."):
        return Move((name,), (SERVERS, name.removeprefix(f"{SERVERS}.")))
    if name.lower() == "mcp" and isinstance(value, dict):
        inner = next((key for key in value if squashed(key) in _TABLES), None)
        if inner:
            return Move((name, inner), (SERVERS,))
        if value and all(isinstance(entry, dict) for entry in value.values()):
            return Move((name,), (SERVERS,))
    return None


def foreign_key(subject: Subject, name: str, value: Any) -> ForeignKey | None:
    """What to say of a key in a server's entry, if it is another client's word."""
    word, path = squashed(name), subject.path(name)
    if word in _REMARKS and not name.isupper():
        return ForeignKey("; a comment would do as well.", [removal(path, value)], "hint")
    if is_parked(name) or name.isupper():  # `TIMEOUT` and `BASE_URL` are likelier to be variables.
        return None
    if word in ("type", "transport", "transporttype") and isinstance(value, str):
        if value.lower() == "sse":
            caveat = "Codex cannot speak legacy SSE; look for a streamable HTTP address."
            fix = Fix(f"Remove `{plain(name)}`", [Remove(path)], caveat=caveat)
            return ForeignKey(
                ", and cannot speak legacy SSE: `url` must be streamable HTTP.", [fix]
            )
        remove = removal(path, value, automatic=squashed(value) in _TRANSPORTS)
        return ForeignKey("; `command` or `url` picks the transport.", [remove], "hint")
    if word in ("disabled", "disable") and str(value).lower() in ("true", "false"):
        return _switch(subject, name, is_off=str(value).lower() == "true")
    if word == "headers" and isinstance(value, dict):
        return ForeignKey(
            ", so these headers are never sent.", [_headers_fix(subject, name, value)]
        )
    if word in _TIMEOUTS and isinstance(value, str) and re.fullmatch(r"[0-9]{1,12}", value):
        value = int(value)
    if word in _TIMEOUTS and type(value) in (int, float) and 0 <= value < 1e12:
        fixes = list(_timeout_fixes(subject, name, value)) or [removal(path, value)]
        return ForeignKey(f", so the default of `{_TIMEOUTS[word]}` applies.", fixes)
    if word in _SYNONYMS:
        fixes = _synonym_fixes(subject, name, _SYNONYMS[word]) or [removal(path, value)]
        return ForeignKey(f"; its word is `{_SYNONYMS[word]}`.", fixes)
    if word in ("autoapprove", "alwaysallow") and isinstance(value, list):
        return ForeignKey(", so it still asks before these tools.", [_approving(subject, name)])
    if word == "envfile":
        advice = ". Put the variables in `.env` in the Codex home and list them in `env_vars`."
        return ForeignKey(advice, [removal(path, value)])
    return None


def _replacing(subject: Subject, name: str, to: str, value: Any) -> list[Change]:
    return [Move(subject.path(name), subject.path(to)), Set(subject.path(to), value)]


def _switch(subject: Subject, name: str, is_off: bool) -> ForeignKey:
    fix = removal(subject.path(name), None)
    if "enabled" not in subject.table:
        title = f"Change to `enabled = {str(not is_off).lower()}`"
        # `disabled = false` comes with pasted entries, and may not be meant to beat another file.
        overrules = not is_off and not subject.server.enabled
        title += ", although another file turns it off" if overrules else ""
        fix = Fix(title, _replacing(subject, name, "enabled", not is_off), not overrules)
    still_runs = is_off and subject.server.enabled
    consequence = ", so this server still runs." if still_runs else "; the switch is `enabled`."
    return ForeignKey(consequence, [fix])


def _timeout_fixes(subject: Subject, name: str, value: float) -> Iterator[Fix | None]:
    """The likeliest reading comes first. Only a name such as `toolTimeoutMs` leaves no doubt."""
    word, label = squashed(name), f"`{plain(name)}`"
    to = _TIMEOUTS[word]
    if to in subject.table:
        return
    if value == 0:
        caveat = f"{label} is 0, which Codex cannot take as no limit, so its default applies."
        title = f"Remove {label}, since 0 would not mean no limit to Codex"
        yield Fix(title, [Remove(subject.path(name))], caveat=caveat)
        return
    readings = {"seconds": value, "milliseconds": value / 1000 if value % 1000 else value // 1000}
    if is_stated := word.endswith(("ms", "sec")):
        units = ["milliseconds" if word.endswith("ms") else "seconds"]
    elif value < 1000:
        units = ["seconds"]
    else:
        # Most clients count milliseconds and a few count seconds, as in 1,800 or 7,200.
        is_whole_minutes = value % 60 == 0 and value % 1000 and value <= 86_400
        units = ["seconds", "milliseconds"] if is_whole_minutes else ["milliseconds", "seconds"]
    for unit in units:
        setting, changes = (
            f"`{to} = {readings[unit]}`",
            _replacing(subject, name, to, readings[unit]),
        )
        if is_stated and word.startswith(("tool", "startup")):
            yield Fix(f"Change to {setting}", changes, automatic=True)
        else:
            guess = "the limit on a tool call" if is_stated else unit
            caveat = f"{label} was taken as {guess}, and became {setting}."
            yield Fix(f"Change to {setting}, taking it as {guess}", changes, caveat=caveat)


def _synonym_fixes(subject: Subject, name: str, to: str) -> list[Fix | None]:
    path, value = subject.path(name), subject.table[name]
    if to in LISTS:
        tools = list_from(value, path) if isinstance(value, str) else value
        return [*tool_list_fixes(subject, name, to, tools)]
    is_free = to not in subject.table and subject.takes(to, value)
    changes = fitted(subject, [Move(path, subject.path(to))]) if is_free else None
    return [Fix(f"Change to `{to}`", changes, automatic=True)] if changes else []


def _approving(subject: Subject, name: str) -> Fix | None:
    remove, tools = Remove(subject.path(name)), [str(tool) for tool in subject.table[name]]
    if "*" in tools:
        mode = Set(subject.path("default_tools_approval_mode"), "approve")
        return Fix("Approve every tool with `default_tools_approval_mode`", [remove, mode])
    if any("*" in tool for tool in tools):
        return None
    modes = [Set(subject.path("tools", tool, "approval_mode"), "approve") for tool in tools]
    title = "Approve these tools under `tools`" if tools else f"Remove `{plain(name)}`"
    return Fix(title, [remove, *modes], automatic=not tools)


def _headers_fix(subject: Subject, name: str, headers: dict[str, Any]) -> Fix | None:
    if subject.server.transport == "stdio":
        return removal(subject.path(name), headers)
    changes: list[Change] = []
    literal = []
    for header, value in headers.items():
        if is_sure_reference(value) and (by_name := header_changes(subject, header, value)):
            changes += [Remove(subject.path(name, header)), *by_name]
        else:
            literal.append(header)
    if not literal:
        changes.append(Remove(subject.path(name)))
        return Fix("Read these headers from variables", changes, automatic=True)
    moving = fitted(subject, [*changes, Move(subject.path(name), subject.path("http_headers"))])
    existing = subject.table.get("http_headers")
    if moving and isinstance(existing, dict) and existing.keys() & set(literal):
        caveat = f"`{plain(name)}` replaced the same headers in `http_headers`."
        return Fix("Merge into `http_headers`, replacing its values", moving, caveat=caveat)
    return Fix("Rename to `http_headers`", moving, automatic=True) if moving else None
