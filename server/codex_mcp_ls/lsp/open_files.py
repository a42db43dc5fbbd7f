"""The config files that the editor has open, under the names that it gives them."""

import copy
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path

from codex_mcp_ls.config.disk import MAX_FILE_BYTES
from codex_mcp_ls.config.layers import SET_KINDS, Layer
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.lsp.positions import Counting, Positions
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import Entry, Span
from codex_mcp_ls.workspace.buffers import Buffer
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.workspace import Workspace


class OpenFile:
    """One document of the editor. `published` are the diagnostics that it last got.

    `text` and `is_dirty` are its own, while its Buffer may be shared with another name of the file.
    """

    def __init__(self, uri: str, path: str) -> None:
        self.uri, self.path, self.real = uri, path, os.path.realpath(path)
        self.version: int | None = None
        self.text = ""
        self.is_dirty: bool | None = None
        self.is_too_large = False
        self.published: list[types.Diagnostic] | None = None


class FileView(NamedTuple):
    """An open file as a layer of its workspace, with the buffer's text."""

    file: OpenFile
    services: Services
    layer: Layer
    positions: Positions

    @property
    def workspace(self) -> Workspace:
        return self.services.workspace

    @property
    def snapshot(self) -> Snapshot:
        """What the buffers show, with this file read even if Codex ignores it."""
        return self.workspace.seen_from(self.layer)

    @property
    def holds_sets(self) -> bool:
        return self.layer.kind in SET_KINDS

    def server_entries(self) -> list[tuple[Server, Entry]]:
        """The servers that the file names, each with where its entry starts, from the top."""
        found = [
            (server, entry)
            for server in self.snapshot.servers.values()
            if any(source.path == self.layer.path for source in server.sources)
            if (entry := self.layer.document.find(server.key))
        ]
        return sorted(found, key=lambda pair: pair[1].start)


class OpenFiles:
    """Keeps the application's `buffers` in step with the editor, and calls `on_change` when they
    change. They are by real path, so a link and its target share one."""

    def __init__(
        self, counting: Counting, buffers: dict[str, Buffer], on_change: Callable[[], None]
    ) -> None:
        self.by_uri: dict[str, OpenFile] = {}
        self.buffers = buffers
        self._counting, self._on_change = counting, on_change
        # Neovim closes and opens a file to reload it, and may read a text that is already outdated.
        self._just_closed: dict[str, Buffer] = {}

    def open(self, uri: str, path: str) -> OpenFile:
        self.close(uri)
        file = self.by_uri[uri] = OpenFile(uri, path)
        if earlier := self._just_closed.pop(file.real, None):
            self.buffers[file.real], earlier.is_dirty = earlier, None
        return file

    def close(self, uri: str) -> bool:
        file = self.by_uri.pop(uri, None)
        if file and (other := self.named(file.real)):
            # A draft that has been saved is emptied and closed, after its file has been opened.
            self.set_text(other, other.version, other.text)
            self.buffers[other.real].is_dirty = other.is_dirty
        elif file and (buffer := self.buffers.pop(file.real, None)):
            self._just_closed = {file.real: buffer}
            self._on_change()
        return file is not None

    def set_text(
        self, file: OpenFile, version: int | None, text: str, saved: Document | None = None
    ) -> None:
        """What `saved` has parsed need not be parsed again."""
        file.version, file.is_too_large = version, len(text) > MAX_FILE_BYTES
        if text != file.text:
            file.text, file.is_dirty = text, file.is_dirty or None
        buffer = self.buffers.get(file.real)
        document = Document("" if file.is_too_large else text, buffer.document if buffer else saved)
        if buffer:
            buffer.update(document)
        else:
            self.buffers[file.real] = Buffer(document)
        self._on_change()

    def set_dirty(self, file: OpenFile, is_dirty: bool) -> None:
        file.is_dirty = is_dirty
        if (buffer := self.buffers[file.real]).is_dirty != is_dirty:
            buffer.is_dirty = is_dirty
            self._on_change()

    def apply(
        self, file: OpenFile, version: int | None, change: types.TextDocumentContentChangeEvent
    ) -> None:
        text = change.text
        if isinstance(change, types.TextDocumentContentChangePartial):
            old = self.buffers[file.real].document
            positions = Positions(old, self._counting, old.bom)
            start, end = positions.offset(change.range.start), positions.offset(change.range.end)
            text = old.bom + old.text[:start] + text + old.text[end:]
        self.set_text(file, version, text)

    def follow_link(self, file: OpenFile) -> None:
        """A dotfiles manager may put a link in place of an open file, or point one elsewhere."""
        old, file.real = file.real, os.path.realpath(file.path)
        if file.real != old:
            self.buffers.setdefault(file.real, copy.copy(self.buffers[old]))
            if not self.named(old):
                del self.buffers[old]

    def named(self, real: str) -> OpenFile | None:
        """The one that was opened last, if the file is open under several names."""
        return next((file for file in reversed(self.by_uri.values()) if file.real == real), None)

    def uri_of(self, layer: Layer) -> str:
        file = self.named(layer.real)
        return file.uri if file else Path(layer.path).as_uri()

    def positions(self, layer: Layer) -> Positions:
        buffer = self.buffers.get(layer.real)
        return Positions(layer.document, self._counting, buffer.document.bom if buffer else "")

    def location(self, layer: Layer, span: Span) -> types.Location:
        return types.Location(self.uri_of(layer), self.positions(layer).range(span))


def path_of(uri: str) -> str | None:
    """None unless the URI can name a file on this machine."""
    # VS Code opens a file that does not exist yet as a draft with the file's path.
    uri = re.sub("^untitled:(?=/)", "file:", uri)
    try:
        path = to_fs_path(uri) if uri.startswith("file:") else None
    except ValueError:
        return None
    return path if path and "\0" not in path else None
