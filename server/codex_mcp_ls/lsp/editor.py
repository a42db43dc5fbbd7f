"""Reacts to what the editor does, and keeps its diagnostics and lenses fresh."""

import asyncio
from collections.abc import Mapping, Sequence

from lsprotocol import types

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.lsp.client import Client
from codex_mcp_ls.lsp.diagnostics import TOO_LARGE, diagnostics_of
from codex_mcp_ls.lsp.open_files import FileView, OpenFile, OpenFiles, path_of
from codex_mcp_ls.lsp.positions import Positions
from codex_mcp_ls.protocol.methods import DID_CHANGE_STATUS
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.protocol.status import StatusChange
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.application import Application, Folder
from codex_mcp_ls.workspace.buffers import digest
from codex_mcp_ls.workspace.frontend import Frontend
from codex_mcp_ls.workspace.services import Services

# Reports from many servers come in bursts, and one redraw serves them all.
REDRAW_SECONDS = 0.02
ECHO_SECONDS = 1.0


class Editor(Frontend):
    """The application's front end for an editor that speaks LSP."""

    whose_environment = "the editor's environment"
    logs_to_stderr = True

    def __init__(
        self, client: Client, context: Context, options: Options, folders: Sequence[Folder] | None
    ) -> None:
        self.client, self.shows_every_folder = client, client.shows_every_folder
        self.application = application = Application(context, options, self, folders)
        self.files = OpenFiles(client.counting, application.buffers, application.changed)
        # Secrets that a chosen fix is to put into `.env`. The editor gets only their keys.
        self.secrets_to_store: dict[str, tuple[Services, Mapping[str, str]]] = {}
        # The last code actions, for a client that takes them only as commands.
        self.offered: dict[str, types.CodeAction] = {}
        self._is_redraw_due = False
        self._drawn: object = None
        self._edited = asyncio.Event()
        application.watch()

    # What the editor tells us

    def opened(self, uri: str, version: int, text: str) -> None:
        path = path_of(uri)
        self.application.read_disk()
        if not path or not (services := self.application.services_of_file(path)):
            self.client.publish(uri, version, [])
            return
        file, saved = self.files.open(uri, path), services.workspace.saved.layer_at(path)
        self.files.set_text(file, version, text, saved.document if saved else None)
        self._after_typing(file)
        self.application.look_closer(services, services.workspace.as_shown())

    def changed(
        self, uri: str, version: int, changes: Sequence[types.TextDocumentContentChangeEvent]
    ) -> None:
        if file := self.files.by_uri.get(uri):
            for change in changes:
                self.files.apply(file, version, change)
            self._after_typing(file)

    def dirtied(self, uri: str, is_dirty: bool) -> None:
        if file := self.files.by_uri.get(uri):
            self.files.set_dirty(file, is_dirty)

    def saved(self, uri: str) -> None:
        if view := self.view(uri):
            view.workspace.look_at_host(always=True)
            self.application.read_disk()
            if layer := view.workspace.saved.layer_with(view.layer.real):
                self.application.recorder.saw_own_save(view.workspace, layer)
            self.application.look_closer(view.services, view.workspace.saved)

    def closed(self, uri: str) -> None:
        if self.files.close(uri):
            self.client.publish(uri, None, [])

    # For handlers

    def view(self, uri: str) -> FileView | None:
        file = self.files.by_uri.get(uri)
        if file is None or file.is_too_large:
            return None
        self.files.follow_link(file)
        services = self.application.services_of_file(file.path)
        shown = services.workspace.as_shown(viewing=file.real) if services else None
        layer = shown.layer_with(file.real) if shown else None
        if services is None or layer is None:
            return None
        return FileView(file, services, layer, self.files.positions(layer))

    async def holds(self, real: str, expected: int) -> bool:
        """Wait a moment for the editor to report a text with this digest."""
        try:
            async with asyncio.timeout(ECHO_SECONDS):
                while not ((buffer := self.files.buffers.get(real)) and buffer.digest == expected):
                    await self._edited.wait()
        except TimeoutError:
            return False
        return True

    # What the application asks of us

    async def open_url(self, url: str) -> None:
        await self.client.open_url(url)

    def show_error(self, message: str) -> None:
        self.client.show_error(message)

    def rows_changed(self, change: StatusChange) -> None:
        self.client.notify(DID_CHANGE_STATUS, change)

    def state_changed(self) -> None:
        if self.files.by_uri and not self._is_redraw_due:
            self._is_redraw_due = True
            asyncio.get_running_loop().call_later(REDRAW_SECONDS, self._redraw)

    async def edit_buffer(self, real: str, base: Document, new: Document) -> bool:
        file, buffer = self.files.named(real), self.files.buffers.get(real)
        if not file or not buffer or buffer.document.text != base.text:
            return False
        edits = Positions(base, self.client.counting, buffer.document.bom).edits_to(new.text)
        if edits and not await self.client.edit(file.uri, file.version, edits):
            return False
        # Neovim drops a stale edit, and calls it applied.
        return await self.holds(real, digest(new.text)) or self.client.name != "neovim"

    def _after_typing(self, file: OpenFile) -> None:
        self.offered = {}
        self._publish(file, always=True)
        self._edited.set()
        self._edited = asyncio.Event()

    def _publish(self, file: OpenFile, always: bool = False) -> None:
        view = self.view(file.uri)
        found = diagnostics_of(self.files, view) if view else [TOO_LARGE] * file.is_too_large
        if always or found != file.published:
            file.published = found
            self.client.publish(file.uri, file.version, found)

    def _redraw(self) -> None:
        self._is_redraw_due = False
        for file in self.files.by_uri.values():
            with self.application.errors.catch_errors(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS):
                self._publish(file)
        boards = [view.workspace.board for uri in self.files.by_uri if (view := self.view(uri))]
        usage = self.application.usage_labels.generation
        drawn, self._drawn = self._drawn, [usage, *((board, board.generation) for board in boards)]
        if drawn != self._drawn and self.client.can("workspace.code_lens.refresh_support"):
            self.application.tasks.start_soon(
                self.client.ask, types.WORKSPACE_CODE_LENS_REFRESH, None
            )
