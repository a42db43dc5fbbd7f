"""Works out the new bytes of each file in a plan, and guards what no file may lose."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.disk import MAX_FILE_BYTES, Observations
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import EMPTY, Kind, Layer, LayerReader
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.resolver import MAX_SERVERS
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.env_file import with_variables
from codex_mcp_ls.edits.plans import Edit, Plan, Rewrite, read_only_message
from codex_mcp_ls.toml.changes import Remove, apply_changes, lost_comments
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.splices import EditError


class FileChange(Struct, frozen=True):
    """One file before and after. `before` is what the disk holds, and None stands for no file.

    `old` is the text that was edited, which may be a buffer's, and `new` is that of `after`.
    """

    kind: Kind
    path: str
    real: str
    before: bytes | None
    after: bytes | None
    old: Document
    new: Document
    takes_folder: bool = False
    is_recoding: bool = False

    @property
    def texts(self) -> tuple[str | None, str | None]:
        """The old text and the new one, with None for no file."""
        old = None if self.old is EMPTY else self.old.with_bom
        return old, None if self.after is None else self.new.with_bom


def file_changes(
    plan: Plan, snapshot: Snapshot, buffers: Mapping[str, Document], open_file: str | None
) -> list[FileChange]:
    """The files that really change, in the plan's order. A secret is stored before it is cut."""
    by_file: dict[str, list[Edit | Rewrite]] = {}
    for edit in (*([_stored(snapshot, plan.stores)] if plan.stores else ()), *plan.edits):
        by_file.setdefault(edit.layer.real, []).append(edit)
    files = []
    for real, edits in by_file.items():
        layer = edits[0].layer
        if layer.protection or not (layer.writable or real == open_file):
            raise Refusal("readOnly", read_only_message(snapshot, layer))
        if isinstance(edits[0], Rewrite) and edits[0].data is not None:
            if real in buffers:
                raise Refusal("unsavedFile", f"Save {snapshot.short(layer.path)} first.")
            text, data = edits[0].document or EMPTY, edits[0].data
            change = FileChange(layer.kind, layer.path, real, layer.data, data, text, text)
            files.append(replace(change, is_recoding=True))
            continue
        if layer.unreadable and real not in buffers:
            message = f"{snapshot.short(layer.path)} cannot be read: {layer.unreadable}."
            raise Refusal("invalidConfig", message)
        keeps_comments = plan.kind in ("request", "repair") and layer.kind != "dotenv"
        try:
            new = _edited(layer.document, edits, keeps_comments)
        except EditError as error:
            message = f"{snapshot.short(layer.path)} was left alone: {error}."
            raise Refusal("invalidConfig", message) from None
        is_left_broken = new and new.errors and layer.kind != "dotenv" and real not in buffers
        if new and is_left_broken and plan.kind == "request":
            raise _syntax_refusal(snapshot, layer, new)
        takes_folder = any(isinstance(edit, Rewrite) and edit.takes_folder for edit in edits)
        files.append(replace(_change(layer, new), takes_folder=takes_folder))
    return [file for file in files if _differs(file)]


def _edited(old: Document, edits: list[Edit | Rewrite], keeps_comments: bool) -> Document | None:
    new: Document | None = old
    drops = []
    for edit in edits:
        if isinstance(edit, Rewrite):
            new = edit.document
        else:
            new = apply_changes(new or EMPTY, edit.changes)
            drops += [c for c in edit.changes if isinstance(c, Remove) and c.drops_comments]
    if keeps_comments and (lost := Counter(lost_comments(old, new or EMPTY))):
        lost -= Counter(lost_comments(old, apply_changes(old, drops)))
        # In a line that does not parse, what looks like a comment may be part of a value.
        if any(not (old.errors and new and comment in new.text) for comment in lost):
            raise EditError("the edit would lose a comment")
    return new


def _change(layer: Layer, new: Document | None) -> FileChange:
    after = None if new is None else new.with_bom.encode()
    entries = new.values.get(SERVERS) if new else None
    is_crowded = isinstance(entries, dict) and len(entries) > MAX_SERVERS
    if is_crowded or len(after or b"") > MAX_FILE_BYTES:
        raise Refusal("invalid", "The file would grow past the size that can be read back.")
    old = layer.document
    return FileChange(layer.kind, layer.path, layer.real, layer.data, after, old, new or EMPTY)


def _differs(file: FileChange) -> bool:
    if file.after is None or file.is_recoding:
        return file.after != file.before
    return file.old.with_bom != file.new.with_bom or file.old is EMPTY


def _syntax_refusal(snapshot: Snapshot, layer: Layer, new: Document) -> Refusal:
    # The user will look at the text as it is, so its line numbers count.
    broken = layer.document if len(layer.document.errors) == len(new.errors) else new
    error = broken.errors[0]
    place = f"{snapshot.short(layer.path)}:{broken.line_and_column(error.offset)[0]}"
    return Refusal("invalidConfig", f"Fix {place} first: {error.reason}.")


def _stored(snapshot: Snapshot, variables: Mapping[str, str]) -> Rewrite:
    layer = LayerReader().read("dotenv", snapshot.context.dotenv_file, Observations(), {})
    text = with_variables(snapshot.context, layer.document.with_bom, variables)
    return Rewrite(layer, Document(text))
