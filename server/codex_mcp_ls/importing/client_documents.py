"""Finds the servers in another client's parsed settings, or in any part of them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.importing.candidates import Candidate, NeededValue, Provenance, Reading
from codex_mcp_ls.importing.client_keys import GEMINI, GOOSE, OPENCODE, ZED, reshaped
from codex_mcp_ls.importing.names import suggested_name
from codex_mcp_ls.importing.placeholders import with_inputs
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.changes import Remove, changed_values
from codex_mcp_ls.toml.document import Table, lookup
from codex_mcp_ls.toml.locator import MAX_DEPTH, KeyPath

# Each place for a table of servers, with the client that it gives away.
_WRAPPERS: dict[KeyPath, str] = {
    ("mcpServers",): "",
    ("servers",): "",
    ("mcp", "servers"): "",
    ("mcp.servers",): "",
    (SERVERS,): "",
    ("context_servers",): ZED,
    ("mcp",): OPENCODE,
    ("extensions",): GOOSE,
}
# Other settings go by these names too, so they count only if they hold a server.
_COMMON_WORDS = (("mcp",), ("extensions",))
_STARTERS = ("command", "url", "serverUrl", "httpUrl", "cmd", "uri")
_OFF_LISTS = (("disabledMcpServers",), ("mcp", "excluded"), ("excludeMCPServers",))
_ALLOW_LISTS = (("mcp", "allowed"), ("allowMCPServers",))
_INPUTS = (("inputs",), ("mcp", "inputs"))
_MAX_INPUTS = 1000


class _Group(NamedTuple):
    """The servers at one path. `client` is set if only that client keeps them there."""

    path: KeyPath
    client: str
    candidates: list[Candidate]


def read_document(parsed: Any, provenance: Provenance) -> Reading:
    client = provenance.client or (GEMINI if _has_gemini_lists(parsed) else "")
    found: dict[str, Candidate] = {}
    taken: list[KeyPath] = []
    for path, its_client, candidates in _groups(parsed, provenance):
        taken.append(path)
        for candidate in candidates:
            scope = candidate.scope or provenance.scope
            entry = _prepared(replace(candidate, scope=scope), client or its_client)
            if candidate.name in found:
                entry = entry.noting("lost", "An earlier entry of the same name was passed over.")
            found[candidate.name] = entry
    inputs, off = _inputs(parsed), _switched_off(parsed, provenance, list(found))
    candidates = [
        with_inputs(_turned_off(candidate) if name in off else candidate, inputs, provenance)
        for name, candidate in found.items()
    ]
    return Reading(tuple(candidates), rest=_rest(parsed, taken))


def is_entry(value: Any) -> bool:
    """Whether it says how to start a server. A server may well be named `url`."""
    if not isinstance(value, dict):
        return False
    nested = (lookup(value, path) for path in (("command", "path"), ("transport", "type")))
    return any(isinstance(v, str | list) for v in (*map(value.get, _STARTERS), *nested))


def project_settings(parsed: Any, provenance: Provenance) -> Iterator[tuple[str, Table]]:
    """What Claude Code keeps for this project, outermost first. On Windows its keys have `/`."""
    projects = lookup(parsed, ("projects",))
    by_folder = {_spelling(key): key for key in projects} if isinstance(projects, dict) else {}
    for folder in dict.fromkeys(map(_spelling, (provenance.root, provenance.cwd))):
        if (key := by_folder.get(folder)) and isinstance(projects[key], dict):
            yield key, projects[key]


def names_listed(parsed: Any, path: KeyPath) -> set[str]:
    names = lookup(parsed, path)
    return {name for name in names if isinstance(name, str)} if isinstance(names, list) else set()


def as_toml(value: Any, depth: int = 0) -> Any:
    """TOML has no null, and holds only 64-bit numbers and whole characters. Raises ValueError."""
    if depth > MAX_DEPTH // 2:
        raise ValueError("it is nested too deeply")
    if isinstance(value, dict):
        return {as_toml(k): as_toml(v, depth + 1) for k, v in value.items() if v is not None}
    if isinstance(value, list):
        return [as_toml(item, depth + 1) for item in value if item is not None]
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise ValueError("it holds a NUL, or half of a character")
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value


def _groups(parsed: Any, provenance: Provenance) -> list[_Group]:
    groups = [group for path in _WRAPPERS for group in _wrapped(lookup(parsed, path), path)]
    for key, settings in project_settings(parsed, provenance):
        if own := [replace(c, scope="project") for c in _members(settings.get("mcpServers"))]:
            groups.append(_Group(("projects", key, "mcpServers"), "", own))
    if groups or not isinstance(parsed, dict | list):
        return groups
    if isinstance(parsed, list) or is_entry(parsed):
        return [_Group((), "", _members(parsed if isinstance(parsed, list) else [parsed]))]
    return [_Group((name,), "", [Candidate(name, v)]) for name, v in parsed.items() if is_entry(v)]


def _wrapped(table: Any, path: KeyPath) -> Iterator[_Group]:
    """The servers in what stands at one of the usual paths."""
    if not isinstance(table, dict | list):
        return
    client, is_common = _WRAPPERS[path], path in _COMMON_WORDS
    if is_common and not any(map(is_entry, table.values() if isinstance(table, dict) else table)):
        return
    if is_common and isinstance(table, dict):
        names = (n for n, v in table.items() if isinstance(v, dict) and n != "servers")
        yield from (_Group((*path, n), client, [Candidate(n, table[n])]) for n in names)
    elif not is_entry(table):
        yield _Group(path, client, _members(table))


def _members(table: Any) -> list[Candidate]:
    if isinstance(table, dict):
        return [Candidate(name, entry) for name, entry in table.items()]
    entries = table if isinstance(table, list) else ()
    members, counts = [], Counter[str]()
    for member in (_self_named(entry) for entry in entries if isinstance(entry, dict)):
        counts[member.name] += 1
        is_repeat = member.is_name_guessed and counts[member.name] > 1
        members.append(
            replace(member, name=f"{member.name}_{counts[member.name]}") if is_repeat else member
        )
    return members


def _self_named(entry: Table) -> Candidate:
    if isinstance(name := entry.get("name"), str):
        return Candidate(name, {key: value for key, value in entry.items() if key != "name"})
    return Candidate(suggested_name(entry), entry, is_name_guessed=True)


def _prepared(candidate: Candidate, client: str) -> Candidate:
    if not isinstance(candidate.table, dict):
        return replace(candidate, flaw="it is not an object")
    try:
        table = reshaped(as_toml(candidate.table), client)
    except ValueError as error:
        return replace(candidate, flaw=str(error))
    if client == ZED and not is_entry(table):
        return replace(candidate, flaw="a Zed extension starts it, and the file does not say how")
    if client == GOOSE and not is_entry(table):
        return replace(candidate, flaw="it is a part of Goose itself")
    return replace(candidate, table=table)


def _has_gemini_lists(parsed: Any) -> bool:
    return any(names_listed(parsed, ("mcp", key)) for key in ("allowed", "excluded"))


def _switched_off(parsed: Any, provenance: Provenance, names: list[str]) -> set[str]:
    off = {name for name in names if {name, name.lower()} & provenance.switched_off}
    for settings in (parsed, *(table for _, table in project_settings(parsed, provenance))):
        off.update(*(names_listed(settings, path) for path in _OFF_LISTS))
    for path in _ALLOW_LISTS:
        if allowed := names_listed(parsed, path):
            off.update(set(names) - allowed)
    # OpenCode also turns a server off by a pattern for all of its tools.
    patterns = ((name, ("tools", name + end)) for name in names for end in ("*", "_*"))
    return off | {name for name, path in patterns if lookup(parsed, path) is False}


def _turned_off(candidate: Candidate) -> Candidate:
    if candidate.flaw:
        return candidate
    table = {key: value for key, value in candidate.table.items() if key != "disabled"}
    turned_off = replace(candidate, table=table | {"enabled": False})
    return turned_off.noting("info", "It is off, as it was in the other client.")


def _inputs(parsed: Any) -> dict[str, NeededValue]:
    """What VS Code would prompt for."""
    lists = (lookup(parsed, path) for path in _INPUTS)
    listed = [item for items in lists if isinstance(items, list) for item in items[:_MAX_INPUTS]]
    return {
        item["id"]: NeededValue(
            item["id"],
            plain(str(item.get("description") or item["id"]))[:200],
            secret=item.get("password") is True,
            default=item["default"] if isinstance(item.get("default"), str) else None,
            choices=tuple(map(plain, sorted(names_listed(item, ("options",))))),
        )
        for item in listed
        if isinstance(item, dict) and isinstance(item.get("id"), str)
    }


def _rest(parsed: Any, taken: list[KeyPath]) -> Table:
    if () in taken or not isinstance(parsed, dict):
        return {}
    whole = {path[0] for path in taken if len(path) == 1} | {"$schema"}
    rest = {key: value for key, value in parsed.items() if key not in whole}
    for path in (*taken, *_OFF_LISTS, *_ALLOW_LISTS):
        if lookup(rest, path) is not None:
            rest = changed_values(rest, Remove(path))
    return {key: value for key, value in rest.items() if value}


def _spelling(folder: str) -> str:
    is_windows = re.match(r"[A-Za-z]:|\\\\", folder)
    return (folder.replace("\\", "/").lower() if is_windows else folder).rstrip("/")
