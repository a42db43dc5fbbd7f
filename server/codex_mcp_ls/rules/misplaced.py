"""Keys and quotes that are right in themselves, but stand in the wrong place."""

import re
from collections.abc import Iterator

from codex_mcp_ls.config.keys import SERVER_KEYS, SERVERS, TOP_LEVEL_KEYS
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Finding, Fix, Rule
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.rules.unknown_keys import move_up, moving_to_top
from codex_mcp_ls.toml.changes import Change, Move, Remove
from codex_mcp_ls.toml.document import Table
from codex_mcp_ls.toml.locator import KeyPath

MISPLACED_KEY = Rule(
    "misplaced-key",
    "warning",
    "A key belongs to the nearest header above it, so one that is added below "
    "`[mcp_servers.NAME.env]` becomes a variable.",
    "Moves it to the server, or to the top of the file.",
    '[mcp_servers.notes]\ncommand = "notes-mcp"\n[mcp_servers.notes.env]\nenabled = false\n',
)
MISQUOTED_NAME = Rule(
    "misquoted-name",
    "error",
    'Quotes decide where a name ends: `"notes.env"` is a second server, and `my.notes` without '
    "them is a table inside the server `my`.",
    "Moves the quotes.",
    '[mcp_servers.notes]\ncommand = "notes-mcp"\n[mcp_servers."notes.env"]\nMODE = "read"\n',
)
RULES = (MISPLACED_KEY, MISQUOTED_NAME)

_SUB_TABLE = re.compile(r"(.+)\.(env|http_headers|env_http_headers|oauth|tools)(?:\.(.+))?")
_WRAPPERS = ("transport", "config", "settings", "options")


def check_name_quotes(subject: Subject, snapshot: Snapshot) -> Finding | None:
    """For an entry with no transport. If this finds something, other findings would mislead."""
    name, table = subject.server.name, subject.table
    if match := _SUB_TABLE.fullmatch(name):
        to = (SERVERS, *filter(None, match.groups()))
        is_certain = snapshot.value(to) is None and match[1] in snapshot.servers
        title = f"Make it a table of {plain(match[1])}"
        fix = Fix(title, [Move(subject.path(), to)], is_certain, affects=(match[1],))
        message = f"The quotes make `{plain(name)}` a second server, with no command."
        return MISQUOTED_NAME.at(subject.file, subject.path(), message, fix, refuses=True)
    inner = _tables_with_transport(table)
    is_dotted = inner and len(inner) == len(table) and not set(inner) & SERVER_KEYS.keys()
    if is_dotted and not check_wrapper(subject):
        names = {key: f"{name}.{key}" for key in inner}
        moves: list[Change] = [Move(subject.path(key), (SERVERS, names[key])) for key in inner]
        quote = Fix("Put quotes round the whole name", [*moves, Remove(subject.path())])
        fixes = [] if set(names.values()) & snapshot.servers.keys() else [quote]
        message = f"A name with a dot needs quotes; this defines `{plain(name)}`."
        return MISQUOTED_NAME.at(subject.file, subject.path(), message, *fixes, refuses=True)
    return None


def check_wrapper(subject: Subject) -> Finding | None:
    """Finds a server's keys one table too deep, where other findings would mislead."""
    table = subject.table
    inner = [] if subject.server.transport else _tables_with_transport(table)
    if len(inner) != 1 or inner[0] not in _WRAPPERS:
        return None
    wrapper, keys = subject.path(inner[0]), table[inner[0]]
    lifts = [Move((*wrapper, key), subject.path(key)) for key in keys]
    is_free = not keys.keys() & table.keys()
    fix = Fix("Move them up to the server", [*lifts, Remove(wrapper)], is_free)
    message = f"Codex does not look for a server's keys inside `{inner[0]}`."
    return MISPLACED_KEY.at(subject.file, wrapper, message, fix, severity="error", refuses=True)


def _tables_with_transport(table: Table) -> list[str]:
    return [k for k, v in table.items() if isinstance(v, dict) and v.keys() & {"command", "url"}]


def check_placement(subject: Subject) -> Iterator[Finding]:
    table = subject.table
    for key in ("env", "http_headers", "env_http_headers", "tools"):
        for name, value in table[key].items() if isinstance(table.get(key), dict) else ():
            if name in SERVER_KEYS or name in TOP_LEVEL_KEYS:
                yield from _misplaced_key(subject, subject.path(key, name), value)


def _misplaced_key(subject: Subject, path: KeyPath, value: object) -> Iterator[Finding]:
    name, holder = str(path[-1]), path[-2]
    is_fatal = not isinstance(value, dict if holder == "tools" else str)
    needs_transport = name in ("command", "url") and not subject.server.transport
    # A variable, header or tool may well be called `url` or `name`.
    is_unmistakable = holder != "tools" and ("_" in name or name in ("cwd", "enabled", "required"))
    if not (is_fatal or needs_transport or is_unmistakable) or name == "name":
        return
    fix, deferred = None, None
    if name in SERVER_KEYS:
        home, fix = "to the server, above this table", move_up(subject, path)
    elif "_" in name or isinstance(value, dict | list):
        home, deferred = "at the top of the file", moving_to_top(subject, path)
    else:
        return
    effect = "" if is_fatal else " Here it has no effect as a setting."
    yield MISPLACED_KEY.at(
        subject.file,
        path,
        f"`{name}` has landed in `{holder}`; it belongs {home}.{effect}",
        fix,
        severity="error" if is_fatal else None,
        refuses=is_fatal,
        deferred=deferred,
    )
