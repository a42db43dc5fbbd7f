"""Keys that Codex ignores: typos, other clients' words, and keys in the wrong place."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct

from codex_mcp_ls.config.installed import Installed
from codex_mcp_ls.config.keys import (
    CONFIG,
    NOT_FOR_PROJECTS,
    OTHER_SETTINGS,
    PLUGIN_SERVER,
    SERVER,
    SERVER_KEYS,
    SERVERS,
    TOP_LEVEL_KEYS,
)
from codex_mcp_ls.config.layers import Kind, Layer
from codex_mcp_ls.config.resolver import check_setting
from codex_mcp_ls.config.shapes import key_at, unknown_keys
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.conversions import fitted
from codex_mcp_ls.rules.dialects import foreign_key, foreign_table, is_parked, looks_like_server
from codex_mcp_ls.rules.findings import Finding, Fix, Remedies, Rule, nearest, removal, squashed
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.rules.tool_lists import LISTS
from codex_mcp_ls.toml.changes import Change, Move, Remove
from codex_mcp_ls.toml.document import Table, lookup, nest
from codex_mcp_ls.toml.locator import KeyPath

UNKNOWN_KEY = Rule(
    "unknown-key",
    "warning",
    "Codex ignores a key that it does not know, so a typo or another client's word (`disabled`, "
    "`headers`, `timeout`, `[mcpServers]`) silently does nothing. It is an error where whole "
    "servers are lost, and a hint where nothing is.",
    "Renames it to the nearest or the matching key, converts its value, or moves it.",
    '[mcp_servers.notes]\ncommand = "notes-mcp"\ndisabled = true\n',
)
IGNORED_KEY = Rule(
    "ignored-key",
    "warning",
    "Codex knows the key but drops it here: a project may not choose providers or notifications, "
    "and a plugin's server takes only switches.",
    "Removes it.",
    '[plugins."kit@shop".mcp_servers.notes]\nstartup_timeout_sec = 60\n',
)
RULES = (UNKNOWN_KEY, IGNORED_KEY)

_RETIRED = (("features", "rmcp_client"),)
_UNPARKING = ", if it was not switched off on purpose"
# Codex checks more than the type of these, such as that a file or a provider exists.
_UNVERIFIABLE = """default_permissions experimental_compact_prompt_file experimental_thread_store
experimental_thread_store_endpoint forced_chatgpt_workspace_id model_catalog_json
model_instructions_file model_provider oss_provider web_search""".split()
# A line that is added at the end of a file often lands in one of these tables, none of which has
# these settings. For any other pair only the installed Codex can tell.
_PLAIN_TABLES = """analytics feedback history notice sandbox_workspace_write
shell_environment_policy tui windows""".split()
_COMMON_SETTINGS = """approval_policy mcp_oauth_callback_port mcp_oauth_credentials_store
mcp_servers model model_provider model_reasoning_effort sandbox_mode""".split()
# Under a tool or `oauth`, any other key of a server may have been meant for that table alone.
_ONLY_FOR_SERVERS = """bearer_token_env_var command cwd disabled_tools enabled_tools env
env_http_headers env_vars http_headers startup_timeout_sec""".split()


def check_entry_keys(subject: Subject) -> Iterator[Finding]:
    installed, key, table = subject.conditions.installed, subject.server.key, subject.table
    for path in _unknown(installed, list(unknown_keys(SERVER, table, key)), table, key):
        name, value = str(path[-1]), lookup(table, path[len(key) :])
        is_direct = len(path) == len(key) + 1
        if is_direct and name not in SERVER_KEYS and (foreign := foreign_key(subject, name, value)):
            message = f"Codex ignores `{plain(name)}`{foreign.ending}"
            yield UNKNOWN_KEY.at(
                subject.file, path, message, *foreign.fixes, severity=foreign.severity
            )
        elif path[2:3] == ("tools",) and name in ("enabled", "disabled"):
            yield _tool_switch(subject, path, is_off=value is (name == "disabled"))
        elif not is_direct and name in SERVER_KEYS:
            message = f"Codex ignores `{name}` here: it belongs to the server, above this table."
            yield UNKNOWN_KEY.at(subject.file, path, message, move_up(subject, path))
        elif name in TOP_LEVEL_KEYS and name not in SERVER_KEYS:
            message = f"Codex ignores `{name}` here: it belongs at the top, above every table."
            yield UNKNOWN_KEY.at(subject.file, path, message, deferred=moving_to_top(subject, path))
        elif (
            is_direct
            and name.isupper()
            and subject.takes("env", {})
            and lookup(table, ("env", name)) is None
        ):
            message = f"Codex ignores `{key_label(name)}` here: a variable belongs in `env`."
            changes = fitted(subject, [Move(path, subject.path("env", name))])
            fix = Fix("Move it into `env`", changes) if changes else None
            yield UNKNOWN_KEY.at(subject.file, path, message, fix)
        else:
            siblings = lookup(table, path[len(key) : -1])
            yield _plain_unknown(installed, subject.file, path, siblings, partial(fitted, subject))


class FileSettings(Struct, frozen=True):
    """What a file says outside `[mcp_servers]`, whose entries are left out of `values`.

    This is all that `check_file_keys` sees, and the key by which its findings are cached.
    """

    kind: Kind
    file: str
    values: Table
    installed: Installed


def check_file_keys(settings: FileSettings) -> Iterator[Finding]:
    file, values, installed = settings.file, settings.values, settings.installed
    dropped = [name for name in values if name in NOT_FOR_PROJECTS and settings.kind == "project"]
    read = {name: value for name, value in values.items() if name not in dropped}
    ours = [*unknown_keys(CONFIG, read), *(p for p in _RETIRED if lookup(read, p) is not None)]
    profiles = read.get("profiles")
    tables = [
        ("profiles", name, SERVERS) for name in (profiles if isinstance(profiles, dict) else ())
    ]
    ours += (path for path in tables if lookup(read, path) is not None)
    strays = ((table, key) for table in _PLAIN_TABLES if table in read for key in _COMMON_SETTINGS)
    ours += (path for path in strays if lookup(read, path) is not None)
    for path in _unknown(installed, ours, read, ()):
        name, value = str(path[-1]), lookup(read, path)
        if len(path) == 1 and foreign_table(name, value):
            continue  # `check_foreign_tables` reports it.
        if path in tables:
            own_file = f"{plain(str(path[1]))}.config.toml"
            message = f"Codex ignores `{SERVERS}` in a profile's table. Put them in {own_file}."
            yield UNKNOWN_KEY.at(file, path, message)
        elif path[0] == "plugins" and len(path) == 5 and name in SERVER_KEYS:
            allowed = ", ".join(f"`{key}`" for key in PLUGIN_SERVER.keys if key in SERVER_KEYS)
            message = f"Codex ignores `{name}` for a plugin's server, which takes only {allowed}."
            yield IGNORED_KEY.at(file, path, message, removal(path, value))
        elif len(path) > 1 and name in TOP_LEVEL_KEYS and not key_at(CONFIG, path):
            changes = None if name in values else _if_accepted(value, [Move(path, (name,))])
            fix = Fix(f"Move `{name}` to the top of the file", changes) if changes else None
            message = f"Codex ignores `{name}` here: it belongs at the top, above every table."
            yield UNKNOWN_KEY.at(file, path, message, fix, removal(path, value))
        else:
            yield _plain_unknown(
                installed, file, path, lookup(read, path[:-1]), partial(_if_accepted, value)
            )
    for name in dropped:
        message = f"Codex ignores `{name}` in a project file; set it in your user file."
        yield IGNORED_KEY.at(file, (name,), message, removal((name,), values[name]))


def check_foreign_tables(snapshot: Snapshot, layer: Layer) -> Iterator[Finding]:
    """Finds servers under another client's name for `mcp_servers`."""
    for name, value in layer.values.items():
        move = None if name in TOP_LEVEL_KEYS else foreign_table(name, value)
        if move is None or snapshot.installed.knows((name,)):
            continue
        message = (
            f"Codex ignores `{plain('.'.join(map(str, move.path)))}`, so these servers "
            f"never start. It reads them from `[{SERVERS}.NAME]`."
        )
        moved = lookup(nest(move.to, lookup(layer.values, move.path)), (SERVERS,))
        existing = tuple(n for n in moved if n in snapshot.servers) if type(moved) is dict else ()
        changes: list[Change] = [move]
        changes += [Remove((name,))] if len(move.path) > 1 and len(value) == 1 else []
        title = f"Rename to `{SERVERS}`"
        title += f", merging into {plain(', '.join(existing[:5]))}" if existing else ""
        # A list would replace the servers that this file has.
        replaces = not isinstance(moved, dict) and SERVERS in layer.values
        is_meant = is_parked(name) or is_parked(str(move.path[-1]))
        title += _UNPARKING if is_meant else ""
        entries = moved.values() if isinstance(moved, dict) else moved
        is_certain = not is_meant and not existing and all(map(looks_like_server, entries))
        is_sound = not replaces and all(isinstance(entry, dict) for entry in entries)
        fix = Fix(title, changes, is_certain, affects=existing) if is_sound else None
        yield UNKNOWN_KEY.at(
            layer.path, (name,), message, fix, severity=None if is_meant else "error"
        )


def move_up(subject: Subject, path: KeyPath) -> Fix | None:
    """For a server's key that stands in one of its tables."""
    name, holder, value = str(path[-1]), path[2], lookup(subject.table, path[2:])
    move = Move(path, subject.path(name))
    changes = fitted(subject, [move]) if subject.takes(name, value) else None
    if changes is None:
        return None
    if holder in ("tools", "oauth"):
        is_certain = name in _ONLY_FOR_SERVERS or (holder, name) == ("oauth", "scopes")
    else:
        is_certain = not isinstance(value, str)  # A string may be a real variable or header.
    title = f"Move `{name}` up to the server"
    if not is_certain:
        title += f", if it is not meant for `{plain(str(path[-2]))}`"
    if name in subject.table:
        title, is_certain = f"{title}, replacing the one there", False
    return Fix(title, changes, is_certain and not SERVER_KEYS[name].retired)


def moving_to_top(subject: Subject, path: KeyPath) -> Remedies:
    """For a top-level key that stands in a server's entry. The place at the top must be free."""
    name, value = str(path[-1]), lookup(subject.table, path[2:])

    def remedies(snapshot: Snapshot) -> Iterator[Fix]:
        changes = _if_accepted(value, [Move(path, (name,))])
        if changes and name not in snapshot.files[subject.file].document.values:
            yield Fix(f"Move `{name}` to the top of the file", changes)

    return remedies


def _if_accepted(value: Any, moves: list[Change]) -> list[Change] | None:
    """The moves, if we know that Codex takes the value in its new place outside any entry."""
    for to in (move.to for move in moves if isinstance(move, Move)):
        name = str(to[0])
        is_opaque = name in OTHER_SETTINGS and isinstance(value, dict) and name != "features"
        if is_opaque or name in _UNVERIFIABLE:
            return None
        if name == SERVERS:
            if not isinstance(value, dict) or not all(map(looks_like_server, value.values())):
                return None
        elif check_setting(name, nest(to[1:], value)):
            return None
    return moves


def _tool_switch(subject: Subject, path: KeyPath, is_off: bool) -> Finding:
    tool, fix = str(path[3]), removal(path, None)
    message = f"Codex ignores `{path[-1]}` for one tool"
    if is_off:
        message += f", so the model still gets `{plain(tool)}`"
        is_alone = len(subject.table["tools"][tool]) == 1
        changes = [
            Remove(path[:-1] if is_alone else path),
            *subject.append("disabled_tools", tool),
        ]
        fix = Fix(
            f"List `{plain(tool)}` in `disabled_tools`",
            changes,
            "*" not in tool and not subject.is_overridden("disabled_tools"),
        )
    return UNKNOWN_KEY.at(subject.file, path, f"{message}.", fix)


def _unknown(
    installed: Installed, ours: list[KeyPath], values: Table, at: KeyPath
) -> list[KeyPath]:
    if not installed.version:
        return ours
    paths = [path for path in ours if not installed.knows(path)]
    return list(dict.fromkeys([*paths, *installed.unknown_in(values, at)]))


def _plain_unknown(
    installed: Installed,
    file: str,
    path: KeyPath,
    siblings: Table,
    fit: Callable[[list[Change]], list[Change] | None],
) -> Finding:
    """`fit` completes a rename, or gives None if Codex would refuse the value under that name."""
    name = str(path[-1])
    parent = key_at(CONFIG, path[:-1])
    keys = parent.shape.keys if parent else {}
    if name in keys:
        version = installed.version
        message = f"Your Codex {version} does not know `{name}` yet, and ignores it."
        return UNKNOWN_KEY.at(file, path, message, removal(path, siblings[name]))
    message, fix = f"Codex does not know `{key_label(name)}`, and ignores it.", None
    right = nearest(name, tuple(key for key in keys if not keys[key].retired or "_ms" in key))
    if right:
        message += f" Did you mean `{right}`?"
    if right and right not in siblings and (changes := fit([Move(path, (*path[:-1], right))])):
        value, title = siblings[name], f"Rename to `{right}`"
        is_respelling = squashed(right) == squashed(name) and not name.isupper()
        # What else Codex needs of a setting outside MCP, or whether to trust, is not ours to say.
        is_ours = path[0] in (SERVERS, "plugins") or right.startswith("mcp_")
        if is_parked(name):
            title, is_ours = title + _UNPARKING, False
        elif doubt := _doubt_about(right, value):
            title, is_ours = f"{title}, {doubt}", False
        affects = tuple(value) if right == SERVERS and isinstance(value, dict) else ()
        fix = Fix(title, changes, is_respelling and is_ours, affects=affects)
    return UNKNOWN_KEY.at(file, path, message, fix, removal(path, siblings[name]))


def _doubt_about(key: str, value: Any) -> str | None:
    """What a value would do under this key that its author may not expect."""
    if "timeout" in key and value == 0:
        return "so that it times out at once"
    if key in LISTS and isinstance(value, list) and any("*" in str(tool) for tool in value):
        return "although its wildcards will match nothing"
    return "taking it to allow no tool" if key == "enabled_tools" and value == [] else None
