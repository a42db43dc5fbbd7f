"""How far a plan reaches: which servers and keys, and whether other folders and projects."""

from collections.abc import Iterator, Sequence

from codex_mcp_ls.config.keys import SERVERS, SWITCH_KEYS
from codex_mcp_ls.config.layers import SET_KINDS, Layer
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.places import Touched
from codex_mcp_ls.edits.plans import Edit, Plan, Removed, Renamed, Rewrite, Switched
from codex_mcp_ls.toml.changes import Append, Change, Move, Remove, Set
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath
from codex_mcp_ls.toml.splices import Splice


def needs_survey(plan: Plan, snapshot: Snapshot) -> bool:
    """Valid switches on entries that exist cannot break Codex anywhere else."""
    for name, promise in plan.promises.items():
        # A project may not turn an `ema_auth` server back on.
        if not isinstance(promise, Switched) or "auth" in snapshot.servers[name].written:
            return bool(plan.edits)
    return not all(
        plan.kind == "request"
        and isinstance(edit, Edit)
        and all(_only_switches(edit.layer, change) for change in edit.changes)
        for edit in plan.edits
        if edit.layer.kind not in SET_KINDS
    )


def reaches_other_projects(plan: Plan, snapshot: Snapshot) -> bool:
    follows = any(isinstance(promise, Renamed | Removed) for promise in plan.promises.values())
    own = {layer.path for layer in snapshot.projects}
    return follows or bool(plan.stores) or any(edit.layer.path not in own for edit in plan.edits)


def touched_by(plan: Plan, files: Sequence[FileChange]) -> Touched:
    new_names = (p.to for p in plan.promises.values() if isinstance(p, Renamed))
    touched = Touched(frozenset((*plan.promises, *new_names)))
    if plan.kind == "request":
        # Each change was verified as it was made, so its path says all that it did.
        paths = [path for edit in plan.edits for path in _paths(edit)]
        if all(len(path) > 1 for path in paths):
            names = frozenset(str(path[1]) for path in paths if path[0] == SERVERS)
            keys = frozenset(str(path[0]) for path in paths) - {SERVERS}
            return touched | Touched(names, keys)
    texts = {file.real: file.new for file in files if file.kind != "dotenv"}
    for layer in (edit.layer for edit in plan.edits if edit.layer.real in texts):
        touched |= Touched.between(layer.values, layer.holding(texts[layer.real]).values)
    return touched


def _only_switches(layer: Layer, change: Change) -> bool:
    """Whether it sets a switch of an entry that is there, or changes an item of one."""
    match change:
        case Set(path) | Append(path) | Remove((*_, int()) as path):
            has_entry = isinstance(lookup(layer.values, path[:2]), dict)
        case _:
            return False
    # A plugin's server lies two keys deeper than a configured one.
    setting = path[2:] if path[0] == SERVERS else path[4:] if path[0] == "plugins" else ()
    return has_entry and bool(setting) and setting[0] in SWITCH_KEYS


def _paths(edit: Edit | Rewrite) -> Iterator[KeyPath]:
    """The keys that an edit changes. The empty path stands for any."""
    for change in edit.changes if isinstance(edit, Edit) else [None]:
        yield () if change is None or isinstance(change, Splice) else change.path
        if isinstance(change, Move):
            yield change.to
