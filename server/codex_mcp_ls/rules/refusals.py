"""All that makes Codex refuse the config, on the line that causes it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from codex_mcp_ls.config.keys import SERVER, SERVER_KEYS, SERVERS, TOP_LEVEL_KEYS
from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.servers import BUILT_IN_NAME, Source
from codex_mcp_ls.config.shapes import Problem
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.conversions import conversions, value_fix
from codex_mcp_ls.rules.findings import Finding, Fix, Link, Rule, free_name, nearest, removal
from codex_mcp_ls.rules.rule_inputs import Host, Subject
from codex_mcp_ls.rules.server_lists import unlisting
from codex_mcp_ls.toml.changes import Change, Move, Set
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath

# Making such a fix costs a parse of the whole file.
MAX_LIST_FIXES = 25
MAX_NAMES_TO_COMPARE = 100

_NOTES = '[mcp_servers.notes]\ncommand = "notes-mcp"\n'

INVALID_TYPE = Rule(
    "invalid-type",
    "error",
    "One value of the wrong type stops all of Codex: `args` as a string, `command` as a list, a "
    "quoted boolean, a number in `env`, or `[[mcp_servers]]` as a list.",
    "Converts the value.",
    _NOTES + 'enabled = "false"\n',
)
INVALID_VALUE = Rule(
    "invalid-value",
    "error",
    "A value that is out of range, retired or missing its partner stops all of Codex.",
    "Takes the nearest allowed value, or removes the key.",
    _NOTES + 'default_tools_approval_mode = "approved"\n',
)
NO_TRANSPORT = Rule(
    "no-transport",
    "error",
    "After all files are merged, each server needs a `command` or a `url`, even a disabled one.",
    "Removes the entry, or moves it to the plugin that provides the server.",
    "[mcp_servers.notes]\nenabled = false\n",
)
TRANSPORT_CLASH = Rule(
    "transport-clash",
    "error",
    "Files are merged key by key, and a server cannot have keys of both transports.",
    "Removes the key, or renames one of the two servers.",
    _NOTES + 'url = "https://mcp.example/mcp"\n',
)
UNREADABLE_FILE = Rule(
    "unreadable-file",
    "error",
    "The file is not UTF-8, is not a regular file, or is past one of our limits.",
    "`check --fix` converts UTF-16, which Windows PowerShell and Notepad can write.",
)
BAD_NAMED_FILE = Rule(
    "bad-named-file",
    "error",
    "Codex reads `model_instructions_file`, `model_catalog_json` and "
    "`experimental_compact_prompt_file` as it loads, and stops if one is missing, empty or "
    "malformed. A relative path starts beside the config file.",
    "Removes the key.",
    'model_instructions_file = "no-such-file.md"\n',
)
CODEX_REFUSES = Rule(
    "codex-refuses",
    "error",
    "The installed Codex gave this error. A bad value outside MCP takes every server down too.",
    "Removes the key.",
)
RULES = (
    INVALID_TYPE,
    INVALID_VALUE,
    NO_TRANSPORT,
    TRANSPORT_CLASH,
    UNREADABLE_FILE,
    BAD_NAMED_FILE,
    CODEX_REFUSES,
)
_ON_VALUES = (BAD_NAMED_FILE.code, CODEX_REFUSES.code)
_BY_CODE = {rule.code: rule for rule in RULES}


def check_entry_refusals(subject: Subject) -> Iterator[Finding]:
    server = subject.server
    for problem in server.problems:
        at = problem.path[len(server.key) :]
        if problem.code == "no-transport":
            yield _no_transport(subject, problem)
        elif problem.code == "transport-clash":
            yield from _transport_clash(subject, problem)
        elif (problem.file or (server.decider(*at) or subject.source).path) == subject.file:
            value = lookup(subject.table, at)
            yield _finding(problem, subject.file, value, *conversions(subject, problem, value))


def check_file_refusals(snapshot: Snapshot, layer: Layer) -> Iterator[Finding]:
    """The problems that belong to no single server."""
    of_servers = {p.path for server in snapshot.servers.values() for p in server.problems}
    problems = (
        p for p in snapshot.problems if p.code != "syntax-error" and p.path not in of_servers
    )
    for index, problem in enumerate(problems):
        if snapshot.file_of(problem) == layer.path:
            value, fix = lookup(layer.values, problem.path), None
            if (
                problem.path[:1] == (SERVERS,)
                and layer.kind != "requirements"
                and index < MAX_LIST_FIXES
            ):
                fix = unlisting(layer.document, problem.path) or _naming_fix(
                    snapshot, layer, problem.path
                )
            if problem.path[0:1] == (SERVERS,) and problem.path[1:] in (("command",), ("url",)):
                problem = replace(problem, message=f"The header lacks a name: `[{SERVERS}.NAME]`.")
            yield _finding(problem, layer.path, value, fix or value_fix(problem, value))


def _finding(problem: Problem, file: str, value: Any, *fixes: Fix | None) -> Finding:
    is_leaf = bool(problem.path) and not isinstance(value, dict) and problem.path != (SERVERS,)
    on_value = is_leaf and (problem.expected is not None or problem.code in _ON_VALUES)
    remove = removal(problem.path, value) if is_leaf and isinstance(problem.path[-1], str) else None
    is_stray = len(problem.path) == 2 and problem.path[1] in TOP_LEVEL_KEYS and is_leaf
    cure = "As a setting, it belongs at the top, above every table." if is_stray else ""
    cure = "Correct the path or the file." if problem.code == BAD_NAMED_FILE.code else cure
    return _BY_CODE[problem.code].at(
        file,
        problem.path,
        problem.message,
        *fixes,
        remove,
        on_value=on_value,
        refuses=not problem.is_our_limit,
        cure=cure,
    )


def _naming_fix(snapshot: Snapshot, layer: Layer, path: KeyPath) -> Fix | None:
    """For a server's keys that stand right under `[mcp_servers]`, and for `name = "command"`."""
    entries, value = layer.values[SERVERS], lookup(layer.values, path)
    if len(path) != 2 or not isinstance(entries, dict):
        return None
    if path[1] not in SERVER_KEYS:
        key = "url" if str(value).startswith(("http://", "https://")) else "command"
        return (
            Fix(f"Make it a server's `{key}`", [Set(path, {key: value})])
            if isinstance(value, str)
            else None
        )
    name = free_name(str(entries.get("name", "server")), {*entries, *snapshot.servers})
    keys = [key for key in entries if key in SERVER.keys]
    moves: list[Change] = [Move((SERVERS, key), (SERVERS, name, key)) for key in keys]
    # Until it is moved, a table such as `env` counts as a server.
    return Fix(f"Move these keys into `{plain(name)}`", moves, affects=tuple(keys))


def _no_transport(subject: Subject, problem: Problem) -> Finding:
    name, path, message = subject.server.name, subject.path(), problem.message
    if name == BUILT_IN_NAME:
        message = f"The built-in `{name}` server cannot be tuned here: this defines a new one."
    remove = removal(path, subject.table, "Remove this entry")
    merging = None if name == BUILT_IN_NAME else partial(_merging, name)
    return NO_TRANSPORT.at(subject.file, path, message, remove, refuses=True, deferred=merging)


def _merging(name: str, snapshot: Snapshot) -> Iterator[Fix]:
    if len(snapshot.servers) <= MAX_NAMES_TO_COMPARE:
        whole = tuple(s.name for s in snapshot.servers.values() if s.transport and not s.plugin_id)
        if meant := nearest(name, whole, 0.6):
            move = Move((SERVERS, name), (SERVERS, meant))
            yield Fix(f"Merge it into {plain(meant)}", [move], affects=(meant,))


def blame_plugin(finding: Finding, snapshot: Snapshot, host: Host) -> Finding:
    """An entry with no transport may be an attempt to switch a plugin's server."""
    from codex_mcp_ls.config.plugins import shipped_servers

    name, plugins = str(finding.path[-1]), snapshot.value(("plugins",))
    for plugin_id in sorted(plugins) if isinstance(plugins, dict) and name != BUILT_IN_NAME else ():
        if name in shipped_servers(host.context.home, plugin_id, host.disk):
            cause = f"`{plain(name)}` comes from the plugin {plugin_id}, and is switched under it."
            move = Move(finding.path, ("plugins", plugin_id, SERVERS, name))
            fixes = (Fix("Move it to the plugin", [move]), *finding.fixes)
            return replace(finding, cause=cause, fixes=fixes, deferred=None)
    return finding


def _transport_clash(subject: Subject, problem: Problem) -> Iterator[Finding]:
    """Marked on the key, and on the transport too if another file gives that."""
    server, stray = subject.server, str(problem.path[-1])
    chosen = "command" if server.transport == "stdio" else "url"
    for key, other_key in ((stray, chosen), (chosen, stray)):
        other: Source = server.decider(other_key) or subject.source
        is_across_files = other is not subject.source
        if server.decider(key) is not subject.source or (key == chosen and not is_across_files):
            continue
        where = f" from {subject.host.short(other.path)}" if is_across_files else ""
        value = subject.table[key]
        fixes = [removal(subject.path(key), value, automatic=value in ([], {}))]
        if not is_across_files and stray == "url":
            fixes.append(removal(subject.path(chosen), subject.table[chosen]))
        is_two_servers = is_across_files and subject.source.has_transport
        yield TRANSPORT_CLASH.at(
            subject.file,
            subject.path(key),
            f"`{key}` cannot be used with `{other_key}`{where}.",
            *fixes,
            links=[Link(f"`{other_key}` is set here", other.path, subject.path(other_key))],
            refuses=True,
            deferred=partial(_splitting_off, subject) if is_two_servers else None,
        )


def _splitting_off(subject: Subject, snapshot: Snapshot) -> Iterator[Fix]:
    """Only this file's entry is renamed, since the other file means another server."""
    if subject.source.kind in OURS:
        name = free_name(f"{subject.server.name}-{subject.source.kind}", snapshot.servers)
        yield Fix(f"Rename this server to {plain(name)}", [Move(subject.path(), (SERVERS, name))])
