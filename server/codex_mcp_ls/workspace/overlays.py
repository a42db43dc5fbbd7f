"""Resolves a folder's config with the text of the editor's buffers in place of their files."""

from collections.abc import Callable, Mapping

from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.buffers import Buffer

MAX_KEPT = 3


class Overlays:
    """The snapshots that build on one saved snapshot. It keeps the last few, since one keystroke
    asks for the same ones many times. Buffers and texts are by real path."""

    def __init__(self, resolver: Resolver, saved: Snapshot, buffers: Mapping[str, Buffer]) -> None:
        self._resolver, self._saved, self._buffers = resolver, saved, buffers
        self._kept: dict[tuple[object, ...], Snapshot] = {}

    def shown_texts(self, viewing: str | None) -> dict[str, Document]:
        """A buffer that the disk has moved on from counts only for the one who is `viewing` it."""
        return self._texts(lambda real, buffer: real == viewing or not buffer.is_behind)

    def edited_texts(self) -> dict[str, Document]:
        return self._texts(lambda _, buffer: buffer.has_changes)

    def resolve(self, texts: dict[str, Document], trust_all: bool = False) -> Snapshot:
        if not texts and not trust_all:
            return self._saved
        key = trust_all, *texts.items()
        if key not in self._kept:
            if len(self._kept) >= MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[key] = self._resolver.resolve(texts, trust_all, self._saved.disk)
        return self._kept[key]

    def _texts(self, is_wanted: Callable[[str, Buffer], bool]) -> dict[str, Document]:
        """Those of the wanted buffers that differ from their files."""
        texts = {}
        for layer in (*self._saved.files.values(), *self._saved.set_files) if self._buffers else ():
            if buffer := self._buffers.get(layer.real):
                buffer.saw_disk(layer)
                differs = layer.unreadable or buffer.document.text != layer.document.text
                if differs and is_wanted(layer.real, buffer):
                    texts[layer.real] = buffer.document
        return texts
