"""Plans that take back a change from the history."""

import contextlib
from collections.abc import Callable, Sequence
from itertools import takewhile

from msgspec.structs import replace

from codex_mcp_ls.config.dotenv import read_dotenv
from codex_mcp_ls.config.encodings import utf16_fault
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import EMPTY, Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.diffs import masked_diff
from codex_mcp_ls.edits.history import ChangeRecord, FileRecord, History
from codex_mcp_ls.edits.merging import MergeConflict, merged_back, merged_lines, with_entries
from codex_mcp_ls.edits.outside_changes import entries_in
from codex_mcp_ls.edits.plans import FILES, Edit, Plan, Renamed, Rewrite
from codex_mcp_ls.edits.recoding import meant_text
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.changes import Move, apply_changes, lost_comments
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.splices import EditError


def chosen_change(history: History, number: int | None) -> tuple[int, ChangeRecord]:
    """Without a number, the last change that is neither an undo nor undone."""
    for found, record, is_undone in history.with_states():
        if found == number and is_undone:
            raise Refusal("nothingToUndo", f"Change {number} has been undone already.")
        if found == number or (number is None and not is_undone and record.undoes is None):
            return found, record
    what = "nothing to undo" if number is None else f"no change {number}"
    raise Refusal("nothingToUndo", f"The history has {what}.")


def plan_undo(
    snapshot: Snapshot,
    history: History,
    number: int,
    record: ChangeRecord,
    read: Callable[[FileRecord], Layer],
) -> Plan:
    """`read` gives a file as it is now, which may lie in any project."""
    pairs = [(file, read(file)) for file in reversed(record.files)]
    for file, layer in pairs:
        if layer.real != file.real:
            raise Refusal("conflict", f"{snapshot.short(file.path)} now leads to another file.")
    if record.undoes is None:
        summary = f"Undid change {number}: {record.summary}"
    else:
        summary = f"Undid change {number}, the undo of change {record.undoes}, in {FILES}."
    plan = Plan(summary, undoes=number, tolerates=set(record.mended))
    if any(file.before_bytes for file in record.files):
        return _encoded_as_before(snapshot, plan, pairs)
    if record.renamed:
        # Entries that have been edited or added since must take the old name too.
        old, new = ((SERVERS, name) for name in record.renamed)
        plan = replace(plan, promises={new[1]: Renamed(old[1])})
        edits = [Edit(x, [Move(new, old)]) for _, x in pairs if x.document.get(new) is not None]
        if edits and any(_text(layer) != file.after for file, layer in pairs):
            return replace(plan, edits=edits)
        if not edits and all(layer.document.get(old) is None for _, layer in pairs):
            cause = f"{plain(record.renamed[1])} has been removed or renamed since"
            raise Refusal("conflict", f"Change {number} cannot be undone: {cause}.")
    later = takewhile(lambda found: found[0] > number, history.newest_first())
    renames = [change for _, change in later if change.renamed][::-1]
    rewrites = [
        Rewrite(layer, _restored(snapshot, number, record, file, layer, renames), file.made_folder)
        for file, layer in pairs
    ]
    if all(_text(x.layer) == (x.document and x.document.with_bom) for x in rewrites):
        return replace(plan, summary=f"Change {number} had been taken back already.")
    return replace(plan, edits=rewrites, kind="undo", stores=_stored_again(snapshot, rewrites))


def _encoded_as_before(
    snapshot: Snapshot, plan: Plan, pairs: Sequence[tuple[FileRecord, Layer]]
) -> Plan:
    edits, notes = [], []
    for file, layer in pairs:
        place = snapshot.short(file.path)
        if meant_text(layer) != file.after:
            message = f"Change {plan.undoes} cannot be undone: {place} has changed since."
            raise Refusal("conflict", message)
        edits.append(Rewrite(layer, Document(file.after or ""), data=file.before_bytes))
        if utf16_fault(file.before_bytes or b""):
            notes.append(f"Codex cannot read {place} like that.")
    return replace(plan, edits=edits, notes=notes, kind="recoding")


def _restored(
    snapshot: Snapshot,
    number: int,
    record: ChangeRecord,
    file: FileRecord,
    layer: Layer,
    renames: Sequence[ChangeRecord],
) -> Document | None:
    now, text = layer.document, _text(layer)
    before, after = (Document(version or "", now) for version in (file.before, file.after))
    try:
        is_wholly_undone = not record.dropped or _only_dropped(record, before, after)
        if text == file.before or (text == file.after and (is_wholly_undone or after.errors)):
            return None if file.before is None else before
        for rename in renames:
            if rename.renamed and any(other.real == file.real for other in rename.files):
                before, after = _under_new_name(before, after, *rename.renamed)
        if record.dropped:
            if is_wholly_undone and not after.errors:
                with contextlib.suppress(MergeConflict):
                    return merged_back(before, after, now)
            missing = [name for name in record.dropped if name not in entries_in(now)]
            return with_entries(now, before, missing)
        if file.kind != "dotenv":
            return merged_back(before, after, now)
        if (merged := merged_lines(before.text, after.text, now.text)) is not None:
            return Document(now.bom + merged)
    except MergeConflict, EditError:
        pass
    place = snapshot.short(file.path)
    if text is None:
        raise Refusal("conflict", f"Change {number} cannot be undone: {place} is gone.")
    raise Refusal(
        "conflict",
        f"Change {number} cannot be undone: the same part of {place} has changed since.\n"
        f"The change:\n{masked_diff(file.kind, file.path, file.before, file.after)}"
        f"Since then:\n{masked_diff(file.kind, file.path, file.after, text)}".rstrip("\n"),
    )


def _under_new_name(
    before: Document, after: Document, name: str, new_name: str
) -> tuple[Document, Document]:
    """Both sides of a change as if a later rename had come first, unless the names clash."""
    move = Move((SERVERS, name), (SERVERS, new_name))
    is_clear = all(not side.errors and side.get(move.to) is None for side in (before, after))
    if not is_clear or after.get(move.path) is None:
        return before, after
    moved = before if before.get(move.path) is None else apply_changes(before, [move])
    return moved, apply_changes(after, [move])


def _stored_again(snapshot: Snapshot, rewrites: Sequence[Rewrite]) -> dict[str, str]:
    """The variables that come back to `.env`, which must pass what their first move passed."""
    for rewrite in rewrites:
        if rewrite.layer.kind == "dotenv" and rewrite.document:
            old, new = (
                read_dotenv(document.text, snapshot.context.environ).variables
                for document in (rewrite.layer.document, rewrite.document)
            )
            return {name: value for name, value in new.items() if name not in old}
    return {}


def _only_dropped(record: ChangeRecord, before: Document, after: Document) -> bool:
    """Whether the other program did nothing that is worth keeping."""
    if before.text.startswith(after.text):
        return True
    kept = {name: e for name, e in entries_in(before).items() if name not in record.dropped}
    old, new = before.values | {SERVERS: kept}, after.values | {SERVERS: entries_in(after)}
    return not after.errors and old == new and not lost_comments(after, before)


def _text(layer: Layer) -> str | None:
    return None if layer.document is EMPTY else layer.document.with_bom
