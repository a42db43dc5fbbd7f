"""Changes to `mcp-sets.toml`: saving and removing a set, and following a server that goes."""

from collections.abc import Sequence

from msgspec.structs import replace

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal, check_servers_are_known, find_server
from codex_mcp_ls.config.set_lookup import check_has_set_files, find_set
from codex_mcp_ls.config.sets import FORMAT, SETS, VERSION, file_fault, sets_in
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import (
    FILES,
    Edit,
    Plan,
    Removed,
    Renamed,
    Rewrite,
    Scope,
    listed,
    scoped_layer,
)
from codex_mcp_ls.edits.set_switches import obstacle
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.changes import Change, Remove, Set, list_changes
from codex_mcp_ls.toml.document import Document

_NEW_FILE = f"""\
# Sets of MCP servers, for `codex-mcp-ls use` and `codex-mcp-ls launch`.
{VERSION} = {FORMAT}

[{SETS}]
"""


def plan_save_set(
    snapshot: Snapshot, name: str, servers: Sequence[str] | None, scope: Scope = "auto"
) -> Plan:
    """Without `servers`, the set holds those that are on."""
    if not name.strip() or not name.isprintable() or name.startswith("-"):
        raise Refusal("invalid", "A set's name must be visible text that does not start with `-`.")
    file = _scoped_file(snapshot, scope)
    if servers is None:
        check_servers_are_known(snapshot)
        servers = [server.name for server in snapshot.servers.values() if server.enabled]
    names = [find_server(snapshot, server).name for server in dict.fromkeys(servers)]
    path, edits = (SETS, name), list[Edit | Rewrite]()
    old = file.document.get(path)
    if not file.document.text.strip():
        edits.append(Rewrite(file, Document(_NEW_FILE)))
    elif VERSION not in file.values:
        edits.append(Edit(file, [Set((VERSION,), FORMAT)]))
    if SETS not in file.values and file.document.text.strip():
        edits.append(Edit(file, [Set((SETS,), {name: names}, as_header=True)]))
    elif isinstance(old, list):
        edits.append(Edit(file, list_changes(path, old, names)))
    else:
        edits.append(Edit(file, [Set(path, names)]))
    above = snapshot.set_files[: snapshot.set_files.index(file)]
    notes = [
        f"The one in {snapshot.short(other.file.path)} has the same name, and counts here."
        for other in sets_in(above)
        if other.name == name
    ]
    if kept := [plain(each) for each in names if obstacle(snapshot, snapshot.servers[each])]:
        notes.append(
            f"Using it leaves the project's and locked servers as they are: {listed(kept)}."
        )
    verb, members = "Saved" if old is None else "Replaced", listed([*map(plain, names)])
    summary = f"{verb} the set {plain(name)} in {FILES}: {members or 'no servers'}."
    return Plan(summary, edits, notes=notes)


def plan_remove_set(snapshot: Snapshot, name: str, scope: Scope = "auto") -> Plan:
    """With the scope `auto`, it is the set that counts here. Dropping a shared one is asked."""
    file = find_set(snapshot, name).file if scope == "auto" else _scoped_file(snapshot, scope)
    if file.document.get((SETS, name)) is None:
        raise Refusal("unknownSet", f"{snapshot.short(file.path)} has no set named {plain(name)}.")
    is_unasked = file.kind == "project_sets" and scope == "auto"
    return Plan(
        f"Removed the set {plain(name)} from {FILES}.",
        [Edit(file, [Remove((SETS, name))])],
        question=f"Remove the set {plain(name)} from {FILES}?" if is_unasked else None,
    )


def followed_into_sets(plan: Plan, snapshot: Snapshot) -> Plan:
    """The plan, with its renames and removals made in the sets too.

    A file that cannot be edited gets a note, and never stops the change.
    """
    edited = {edit.layer.real for edit in plan.edits}
    fates: dict[str, str | None] = {}
    for name, promise in plan.promises.items():
        if isinstance(promise, Renamed):
            fates[name] = promise.to
        elif isinstance(promise, Removed) and not _outlives(snapshot, name, edited):
            fates[name] = None
    edits, notes = list(plan.edits), list(plan.notes)
    for file in snapshot.set_files if fates and edited else ():
        if not file.active or file.real in edited:
            continue
        edited.add(file.real)
        fault, changes = file_fault(file), _following(file, fates)
        if changes and not file.writable:
            fault = f"it {file.protection or 'is read-only'}"
        if fault and (file.unreadable or any(name in file.document.text for name in fates)):
            notes.append(f"{snapshot.short(file.path)} was left alone: {fault}.")
        elif changes and not fault:
            edits.append(Edit(file, changes))
    return replace(plan, edits=edits, notes=notes)


def _outlives(snapshot: Snapshot, name: str, edited: set[str]) -> bool:
    """Whether a file that the plan leaves alone still defines the server."""
    sources = snapshot.servers[name].sources if name in snapshot.servers else ()
    return any(s.has_transport and snapshot.files[s.path].real not in edited for s in sources)


def _following(file: Layer, fates: dict[str, str | None]) -> list[Change]:
    """`fates` has each server's new name, or None if it goes."""
    changes: list[Change] = []
    for each in sets_in([file]):
        names = file.values[SETS][each.name]
        for index in reversed(range(len(names))):
            if names[index] in fates:
                path, to = (SETS, each.name, index), fates[names[index]]
                changes.append(Remove(path) if to is None or to in names else Set(path, to))
    return changes


def _scoped_file(snapshot: Snapshot, scope: Scope) -> Layer:
    """Profiles have no sets of their own, so any scope but the project's means the user's file."""
    check_has_set_files(snapshot)
    file, *shared = snapshot.set_files
    if scope == "project":
        folder = scoped_layer(snapshot, scope).folder
        file = next(other for other in shared if other.folder == folder)
    if fault := file_fault(file):
        raise Refusal("invalidSets", f"{snapshot.short(file.path)} was left alone: {fault}.")
    return file
