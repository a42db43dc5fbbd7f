"""Tells whether another program has dropped servers from a file, and records that."""

import time

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.servers import transport_of
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.history import FORMAT, ChangeRecord, FileRecord, History
from codex_mcp_ls.edits.plans import listed
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Document, Table

# An editor tells of its save a moment after the file has changed.
OWN_SAVE_SECONDS = 2


def record_drops(folder: str, snapshot: Snapshot, layer: Layer, old: bytes) -> bool:
    """Compare the file with its `old` bytes. False if these must be kept for the next look."""
    history = History(folder)
    # A program that empties a file before it writes it again has dropped nothing.
    number, last = _last_drop(history, layer)
    if last and (last.files[0].after or "").encode() == old and _are_back(last, layer.document):
        history.discard(number)
    if record := drop_in(snapshot, layer, old):
        history.add(record)
    return record is not None or not layer.document.errors


def drop_in(snapshot: Snapshot, layer: Layer, old: bytes) -> ChangeRecord | None:
    """The loss of servers since the file held `old`, if there is one that we can be sure of."""
    document, is_cut_off = layer.document, old.startswith(layer.data or b"")
    if old == layer.data or (document.errors and not is_cut_off and SERVERS in document.text):
        return None
    before = Document(old.decode(errors="replace"), document)
    had, has = entries_in(before), entries_in(document)
    if is_cut_off:
        # What is left of an entry that was cut through is no server.
        has = {name: e for name, e in has.items() if _starts(e) or not _starts(had.get(name))}
    # An entry that is still there under another name was renamed.
    added = [has[name] for name in has.keys() - had.keys()]
    dropped = [name for name in had if name not in has and had[name] not in added]
    if not dropped:
        return None
    names = listed([plain(name) for name in dropped])
    summary = f"Another program dropped {names} from {snapshot.short(layer.path)}."
    after = None if layer.data is None else document.with_bom
    file = FileRecord(layer.kind, layer.path, layer.real, before.with_bom, after)
    return ChangeRecord(FORMAT, time.time(), summary, [file], tuple(dropped))


def forget_own_save(folder: str, layer: Layer) -> None:
    """What was just taken for another program's change was the user's own save.

    An editor may write in place, so we may have seen only the start of the text, or none of it.
    """
    history = History(folder)
    number, last = _last_drop(history, layer)
    is_recent = last and time.time() - last.time < OWN_SAVE_SECONDS
    if last and is_recent and (layer.data or b"").startswith((last.files[0].after or "").encode()):
        history.discard(number)


def entries_in(document: Document) -> Table:
    entries = document.values.get(SERVERS)
    return entries if isinstance(entries, dict) else {}


def _are_back(record: ChangeRecord, document: Document) -> bool:
    had, has = entries_in(Document(record.files[0].before or "", document)), entries_in(document)
    return all(
        name in has and _starts(has[name]) >= _starts(had.get(name)) for name in record.dropped
    )


def _starts(entry: object) -> bool:
    return isinstance(entry, dict) and transport_of(entry) is not None


def _last_drop(history: History, layer: Layer) -> tuple[int, ChangeRecord | None]:
    number, record = next(history.newest_first(), (0, None))
    is_drop = record and record.dropped and record.files[0].real == layer.real
    return number, record if is_drop else None
