"""What a switch writes into the file that `targets` chooses."""

from collections.abc import Sequence
from typing import Any

from codex_mcp_ls.config.keys import SERVERS, SWITCH_KEYS
from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server, Source
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import (
    FILES,
    Edit,
    Plan,
    Scope,
    Switched,
)
from codex_mcp_ls.edits.sharing import shareable
from codex_mcp_ls.edits.targets import target_of
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.changes import Change, Remove, Set
from codex_mcp_ls.toml.document import Table, lookup
from codex_mcp_ls.toml.locator import KeyPath, line_end

OVERRIDE_NOTE = "turns off a server that another file defines"


def is_only_override(snapshot: Snapshot, server: Server) -> bool:
    """Whether all there is of the server here is an entry that turns it off somewhere else."""
    layer = snapshot.files.get(server.sources[0].path)
    return len(server.sources) == 1 and layer is not None and _has_override_note(server, layer)


def plan_toggle(snapshot: Snapshot, wanted: dict[str, bool], scope: Scope = "auto") -> Plan:
    """`wanted` holds names of servers in the snapshot."""
    edits: dict[str, list[Change]] = {}
    questions = []
    promises = {name: Switched({("enabled",): enabled}) for name, enabled in wanted.items()}
    for name, enabled in wanted.items():
        server = snapshot.servers[name]
        layer = target_of(snapshot, server, scope)
        if server.enabled == enabled and (enabled or scope == "auto"):
            continue
        if enabled and is_only_override(snapshot, server):
            place = snapshot.place(server.origin.path, server.key)
            message = f"{place} only turns {plain(name)} off, and no file here defines it."
            raise Refusal("notDefined", message)
        changes = _turn_on(server, layer) if enabled else _turn_off(server, layer)
        if changes is None:
            changes = copied_entry(server, layer, {"enabled": True})
            promises[name] = Switched({("enabled",): True}, is_copied=True)
            questions.append(copy_question(snapshot, server, layer, f"turn {plain(name)} on"))
        if changes:
            edits.setdefault(layer.path, []).extend(changes)
    summary = _summary(wanted, bool(edits))
    planned = [Edit(snapshot.files[path], changes) for path, changes in edits.items()]
    return Plan(summary, planned, promises, question=" ".join(questions) or None)


def setting_changes(server: Server, layer: Layer, setting: KeyPath, value: Any) -> list[Change]:
    """Set one value, and repeat the transport where the entry would not load without it."""
    own = _own_entry(server, layer)
    if server.plugin_id or lookup(own, setting) is not None or own.keys() & {"command", "url"}:
        return [Set((*server.key, *setting), value)]
    transport = repeated_transport(server, layer)
    if lookup(layer.values, server.key) is None and setting == ("enabled",):
        return [Set(server.key, transport | {"enabled": value}, True, OVERRIDE_NOTE)]
    repeated = [Set((*server.key, key), item) for key, item in transport.items()]
    return [*repeated, Set((*server.key, *setting), value)]


def _own_entry(server: Server, layer: Layer) -> Table:
    entry = lookup(layer.values, server.key)
    return entry if isinstance(entry, dict) else {}


def repeated_transport(server: Server, layer: Layer) -> Table:
    key = "command" if server.transport == "stdio" else "url"
    if key not in server.settings:
        raise Refusal("invalidConfig", f"{plain(server.name)} has no valid `command` or `url`.")
    # Repeat the value that holds at this layer, so that the override changes nothing else.
    below = [s for s in server.sources if key in s.table and s.kind in _kinds_up_to(layer)]
    transport = {key: (below[-1].table if below else server.settings)[key]}
    return shareable(server.name, transport) if layer.kind == "project" else transport


def _kinds_up_to(layer: Layer) -> Sequence[str]:
    kinds = ("system", *OURS)
    return kinds[: kinds.index(layer.kind) + 1]


def _turn_off(server: Server, layer: Layer) -> list[Change]:
    if _own_entry(server, layer).get("enabled") is False:
        return []
    return setting_changes(server, layer, ("enabled",), False)


def _turn_on(server: Server, layer: Layer) -> list[Change] | None:
    """None if the entry must be copied whole: a bare `npx` that is on would run for teammates."""
    own = _own_entry(server, layer)
    others = [source for source in server.sources if source.path != layer.path]
    if server.plugin_id or not any(source.has_transport for source in others):
        return [Set((*server.key, "enabled"), True)]
    if _is_override(server, layer, others):
        switches = [source.table["enabled"] for source in others if "enabled" in source.table]
        if switches[-1:] != [False]:
            return [Remove(server.key, drops_comments=True)]
    is_stub = "enabled" in own and not own.keys() & {"command", "url"}
    if not is_stub and lacks_launch(server, layer):
        return None
    return setting_changes(server, layer, ("enabled",), True)


def _is_override(server: Server, layer: Layer, others: list[Source]) -> bool:
    """Whether the entry only repeats another file's transport in order to turn it off."""
    own = _own_entry(server, layer)
    key = "command" if "command" in own else "url"
    if own.keys() != {key, "enabled"}:
        return False
    if _has_override_note(server, layer):
        return True
    # The user's own short definition must not be taken for an override of a project's copy.
    return any(
        source.table.get(key) == own[key]
        and (source.kind in _kinds_up_to(layer) or source.table.keys() - {key, *SWITCH_KEYS})
        for source in others
    )


def _has_override_note(server: Server, layer: Layer) -> bool:
    """An entry that has since been given more keys is the user's own, whatever the note says."""
    if _own_entry(server, layer).keys() - {"command", "url", "enabled"}:
        return False
    entry, text = layer.document.find(server.key), layer.document.text
    if entry is None or entry.kind != "header":
        return False
    return OVERRIDE_NOTE in text[entry.end : line_end(text, entry.end)]


def lacks_launch(server: Server, layer: Layer) -> bool:
    """Whether a project's entry does not say all that a teammate needs to start the server."""
    needed = server.settings.keys() & {"command", "url", "args"}
    return layer.kind == "project" and not _own_entry(server, layer).keys() >= needed


def copy_question(snapshot: Snapshot, server: Server, layer: Layer, aim: str) -> str:
    return (
        f"To {aim} for this project alone, its entry ({masked_target(server.settings)}) is copied "
        f"to {snapshot.short(layer.path)}, without the values of variables and headers."
    )


def copied_entry(server: Server, layer: Layer, switches: Table) -> list[Change]:
    own = _own_entry(server, layer)
    entry = shareable(server.name, server.settings) | switches
    if not own or _has_override_note(server, layer):
        return [
            Remove(server.key, drops_comments=True),
            Set((SERVERS, server.name), entry, as_header=True),
        ]
    return [Set((*server.key, key), value) for key, value in entry.items() if own.get(key) != value]


def _summary(wanted: dict[str, bool], has_edits: bool) -> str:
    parts = []
    for enabled, word in ((True, "enabled"), (False, "disabled")):
        names = [plain(name) for name, value in wanted.items() if value is enabled]
        if names:
            listed = ", ".join(names) if len(names) <= 5 else f"{len(names)} servers"
            parts.append(f"{word} {listed}" if has_edits else f"already {word}: {listed}")
    text = " and ".join(parts) or "nothing to change"
    return f"{text[0].upper()}{text[1:]}{f' in {FILES}' if has_edits else ''}."
