"""The config files that are open in the editor, and whether each has changes of its own."""

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.toml.document import BOM, Document

MAX_DISK_VERSIONS = 50


class Buffer:
    """One open file.

    `is_dirty` is the editor's word on whether it has unsaved changes. LSP has no such flag, so
    with most editors it is None. The buffer then has changes unless it holds something that the
    disk has held since the two last matched.
    """

    def __init__(self, document: Document) -> None:
        self.is_dirty: bool | None = None
        self._disk_data: bytes | object | None = object()
        self._disk_versions: list[int] = []
        self.update(document)

    def update(self, document: Document) -> None:
        self.document = document
        # That the old text was saved says nothing of the new one.
        self.is_dirty = self.is_dirty or None
        self.digest = digest(document.text)
        self._forget_older_versions()

    def saw_disk(self, layer: Layer) -> None:
        if layer.data != self._disk_data:
            self._disk_data = layer.data
            version = digest((layer.data or b"").decode(errors="replace"))
            self._disk_versions = [*self._disk_versions[-MAX_DISK_VERSIONS:], version]
            self._forget_older_versions()

    @property
    def has_changes(self) -> bool:
        return self.digest not in self._disk_versions if self.is_dirty is None else self.is_dirty

    @property
    def is_behind(self) -> bool:
        """Whether it is clean, and its file has changed since it was read."""
        return not self.has_changes and self._disk_versions[-1:] not in ([], [self.digest])

    def _forget_older_versions(self) -> None:
        while self.digest in self._disk_versions[1:]:
            del self._disk_versions[0]


def digest(text: str) -> int:
    """The same whatever an editor does to the BOM, the line ends and the final line break."""
    text = text.removeprefix(BOM)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return hash(text.removesuffix("\n"))
