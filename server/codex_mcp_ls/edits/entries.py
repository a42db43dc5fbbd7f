"""Adding, removing and renaming servers, and trusting a project."""

from collections.abc import Collection, Sequence

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.launch import forwarded_names
from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import NAME_RULE, Server, Source, build_server, is_valid_name
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import (
    FILES,
    Defined,
    Edit,
    Plan,
    Promise,
    Removed,
    Renamed,
    Scope,
    scoped_layer,
)
from codex_mcp_ls.edits.promises import Comparison, check_defined
from codex_mcp_ls.edits.sharing import git_warnings, left_out_notes, shareable
from codex_mcp_ls.redact.masking import masked_target, variable_label
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.changes import Change, Move, Remove, Set
from codex_mcp_ls.toml.document import Table


def plan_add(
    snapshot: Snapshot, entries: dict[str, Table], scope: Scope, overwrite: bool = False
) -> Plan:
    """With the scope `auto`, a server that exists is replaced in the file that defines it."""
    edits: dict[str, list[Change]] = {}
    promises: dict[str, Promise] = {}
    notes: list[str] = []
    for name, entry in entries.items():
        _check_name(name)
        existing = snapshot.servers.get(name)
        layer = target_for(snapshot, scope, existing)
        for problem in build_server(name, [Source(layer.kind, layer.path, entry)]).problems:
            raise Refusal("invalid", problem.message)
        if layer.kind == "project":
            shared = shareable(name, entry, keeps_settings=True)
            notes += left_out_notes(name, entry, shared)
            entry = shared
        notes += git_warnings(snapshot, layer, name, entry)
        changes = edits.setdefault(layer.path, [])
        if existing:
            notes += _replacement_notes(snapshot, existing, layer, entry)
            if not overwrite:
                place = snapshot.place(existing.origin.path, existing.key)
                message = f"{plain(name)} is already defined in {place}."
                if existing.origin.path != layer.path:
                    message += f" An entry in {snapshot.short(layer.path)} would replace it."
                raise Refusal("exists", message)
            changes.append(Remove((SERVERS, name), drops_comments=True))
        changes.append(Set((SERVERS, name), entry, as_header=True))
        promises[name] = Defined(entry)
    planned = [Edit(snapshot.files[path], changes) for path, changes in edits.items()]
    return Plan(_added(entries), planned, promises, notes)


def joint_addition(plans: Sequence[Plan]) -> Plan:
    """One change for several plans of `plan_add`, without their notes."""
    layers: dict[str, Layer] = {}
    changes: dict[str, list[Change]] = {}
    for edit in (edit for plan in plans for edit in plan.edits if isinstance(edit, Edit)):
        layers[edit.layer.path] = edit.layer
        changes.setdefault(edit.layer.path, []).extend(edit.changes)
    edits = [Edit(layer, changes[path]) for path, layer in layers.items()]
    promises = {name: promise for plan in plans for name, promise in plan.promises.items()}
    stores = {name: value for plan in plans for name, value in plan.stores.items()}
    if any(stores[name] != value for plan in plans for name, value in plan.stores.items()):
        clash = "Two of these servers want different values in one variable."
        raise Refusal("conflict", f"{clash} Add just one of them, or give both the same.")
    question = "\n".join(plan.question for plan in plans if plan.question) or None
    return Plan(_added(promises), edits, promises, question=question, stores=stores)


def plan_remove(snapshot: Snapshot, server: Server, scope: Scope = "auto") -> Plan:
    """The check adds the entries, here and elsewhere, that cannot work without these."""
    name = plain(server.name)
    if server.plugin_id:
        message = f"{name} comes with the plugin {plain(server.plugin_id)}; disable it instead."
        raise Refusal("plugin", message)
    kinds = OURS if scope == "auto" else (scope,)
    doomed = [source for source in server.sources if source.kind in kinds]
    if not doomed:
        place = snapshot.place(server.origin.path, server.key)
        raise Refusal("readOnly", f"{name} is defined in {place}, which this does not change.")
    removal = Remove(server.key, drops_comments=True)
    edits = [Edit(layer, [removal]) for layer in _files_of(snapshot, doomed[::-1])]
    summary, question = f"Removed {name} from {FILES}.", f"Remove {name} from {FILES}?"
    return Plan(summary, edits, {server.name: Removed()}, question=question)


def plan_rename(snapshot: Snapshot, server: Server, new_name: str) -> Plan:
    """The check adds the entries elsewhere. The notes name what still has the old name."""
    _check_name(new_name)
    name = plain(server.name)
    if new_name == server.name:
        raise Refusal("exists", f"{name} has that name already.")
    if new_name in snapshot.servers:
        raise Refusal("exists", f"There is already a server named {new_name}.")
    for source in server.sources:
        if source.kind not in OURS:
            place = snapshot.place(source.path, server.key)
            raise Refusal("readOnly", f"{name} is also in {place}, which cannot be changed here.")
    notes = []
    if "url" in server.settings and "bearer_token_env_var" not in server.settings:
        notes.append(f"A login to {name} stays under the old name, so log in again.")
    if rule := snapshot.requirements.at(server.key):
        place = snapshot.place(rule.file, rule.path)
        notes.append(f"The allow-list in {place} names {name}, so {new_name} will be blocked.")
    move = Move(server.key, (SERVERS, new_name))
    edits = [Edit(layer, [move]) for layer in _files_of(snapshot, server.sources)]
    summary = f"Renamed {name} to {new_name} in {FILES}."
    return Plan(summary, edits, {server.name: Renamed(new_name)}, notes)


def plan_trust(snapshot: Snapshot, if_trusted: Snapshot) -> Plan:
    ignored = [layer for layer in snapshot.projects if not layer.active]
    if not ignored:
        return Plan("This project is already trusted.")
    paths = {layer.path for layer in ignored}
    commands = [
        f"{plain(server.name)}: {describe_launch(server)}"
        for server in if_trusted.servers.values()
        if any(source.path in paths for source in server.sources)
    ]
    keys = sorted({layer.trust_key or layer.folder for layer in ignored})
    folders = " and ".join(map(snapshot.short, keys))
    others = sorted({key for layer in ignored for key in layer.values} - {SERVERS})
    question = f"Trust {folders}? Codex will then read its .codex folders, hooks and rules included"
    question += f", and may run:\n{chr(10).join(commands)}" if commands else "."
    question += f"\nIt also sets: {plain(', '.join(others))}" if others else ""
    changes = [Set(("projects", key, "trust_level"), "trusted") for key in keys]
    return Plan(f"Trusted {folders}.", [Edit(snapshot.user, changes)], question=question)


def describe_launch(server: Server, target: str = "", separator: str = ", ") -> str:
    """All that a user must see before agreeing to start a stranger's entry."""
    settings = server.settings
    parts = [target or masked_target(settings)]
    if helper := settings.get("http_headers_helper"):
        parts.append(f"with headers from {masked_target({'command': helper})}")
    if "cwd" in settings:
        parts.append(f"in {plain(settings['cwd'])}")
    if settings.get("env"):
        parts.append(f"setting {plain(', '.join(settings['env']))}")
    given = forwarded_names(settings)
    given += [
        *settings.get("env_http_headers", {}).values(),
        settings.get("bearer_token_env_var", ""),
    ]
    if any(given):
        parts.append(f"given your {', '.join(map(variable_label, filter(None, given)))}")
    return separator.join(parts)


def _added(names: Collection[str]) -> str:
    shown = ", ".join(map(plain, names)) if len(names) <= 10 else f"{len(names)} servers"
    return f"Added {shown} to {FILES}."


def target_for(snapshot: Snapshot, scope: Scope, existing: Server | None) -> Layer:
    if scope == "auto" and existing and existing.origin.kind in OURS:
        return snapshot.files[existing.origin.path]
    return scoped_layer(snapshot, scope)


def _replacement_notes(snapshot: Snapshot, old: Server, layer: Layer, entry: Table) -> list[str]:
    """Refuses, before anyone is asked to agree, if other files would have a part in the result."""
    others = {} if old.plugin_id else {source.path: source for source in old.sources}
    sources = others | {layer.path: Source(layer.kind, layer.path, entry)}
    new = build_server(old.name, [sources[path] for path in snapshot.files if path in sources])
    check_defined(Comparison("", snapshot, snapshot, [layer.path]), new, entry)
    decider = new.decider("enabled")
    if new.enabled or not decider or decider.path == layer.path:
        return []
    return [f"{snapshot.place(decider.path, old.key)} keeps {plain(old.name)} off."]


def _files_of(snapshot: Snapshot, sources: Sequence[Source]) -> list[Layer]:
    """A file that two layers link to is edited once, by the name that may be written."""
    layers = [snapshot.files[source.path] for source in sources]
    writable = {layer.real: layer for layer in layers if layer.writable}
    return list({x.real: writable.get(x.real, x) for x in layers}.values())


def _check_name(name: str) -> None:
    if not is_valid_name(name):
        raise Refusal("invalid", f"A server's name may hold only {NAME_RULE}")
