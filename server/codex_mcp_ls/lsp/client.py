"""What we tell and ask the editor."""

import asyncio
import contextlib
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from codex_mcp_ls.lsp.positions import Counting
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.workspace.services import ProgressStep

ANSWER_SECONDS = 10


class Client:
    """The editor at the other end: what it can do, and the messages that we send it."""

    def __init__(self, server: LanguageServer, params: types.InitializeParams) -> None:
        self._protocol, self._progress = server.protocol, server.work_done_progress
        self._capabilities = params.capabilities
        self.name = params.client_info.name.lower() if params.client_info else ""
        encoding = server.workspace.position_encoding or types.PositionEncodingKind.Utf16
        self.counting = Counting(
            types.PositionEncodingKind(encoding).value, self.name not in ("neovim", "helix")
        )
        self.saves_buffers, self.shows_every_folder = (
            lookup(params.capabilities.experimental, ("codexMcp", name)) is True
            for name in ("saveBuffer", "folders")
        )

    def can(self, capability: str) -> Any:
        """A capability by its dotted name in lsprotocol, or None."""
        value: Any = self._capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    def notify(self, method: str, params: object) -> None:
        self._protocol.notify(method, params)

    async def ask(self, method: str, params: object, seconds: float | None = ANSWER_SECONDS) -> Any:
        """The result, or None if the editor fails or does not answer."""
        with contextlib.suppress(JsonRpcException, TimeoutError):
            return await asyncio.wait_for(
                self._protocol.send_request_async(method, params), seconds
            )

    def publish(self, uri: str, version: int | None, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri=uri, version=version, diagnostics=diagnostics)
        self.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    async def edit(self, uri: str, version: int | None, edits: list[types.TextEdit]) -> bool:
        edit = types.WorkspaceEdit(changes={uri: edits})
        # Neovim checks versions without saying so.
        if self.name == "neovim" or self.can("workspace.workspace_edit.document_changes"):
            target = types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version)
            change = types.TextDocumentEdit(text_document=target, edits=edits)
            edit = types.WorkspaceEdit(document_changes=[change])
        return await self.apply(edit)

    async def apply(self, edit: types.WorkspaceEdit) -> bool:
        answer = await self.ask(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(edit))
        return bool(answer and answer.applied)

    def show(self, message: str, is_failure: bool = False) -> None:
        kind = types.MessageType.Warning if is_failure else types.MessageType.Info
        params = types.ShowMessageParams(type=kind, message=_inert(message))
        self.notify(types.WINDOW_SHOW_MESSAGE, params)

    def show_error(self, message: str) -> None:
        """Display an internal error. Clients offer the log for this message type alone."""
        params = types.ShowMessageParams(type=types.MessageType.Error, message=_inert(message))
        self.notify(types.WINDOW_SHOW_MESSAGE, params)

    async def confirm(self, message: str, title: str) -> bool:
        params = types.ShowMessageRequestParams(
            type=types.MessageType.Warning,
            message=_inert(message),
            actions=[types.MessageActionItem(title), types.MessageActionItem("Cancel")],
        )
        answer = await self.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, params, seconds=None)
        return bool(answer and answer.title == title)

    async def open_url(self, url: str) -> None:
        shown = None
        if self.can("window.show_document.support"):
            params = types.ShowDocumentParams(uri=url, external=True)
            shown = await self.ask(types.WINDOW_SHOW_DOCUMENT, params)
        if not (shown and shown.success):
            self.show(f"To log in, open {url}")

    @contextlib.contextmanager
    def progress(
        self, title: str, token: object = None
    ) -> Iterator[Callable[[ProgressStep], None]]:
        """Cancelling the progress in the editor cancels the current task."""
        progress, task = self._progress, asyncio.current_task()
        if token is None and self.can("window.work_done_progress"):
            token = str(uuid.uuid4())
            # Editors take messages in order, so there is no need to wait for the answer.
            params = types.WorkDoneProgressCreateParams(token=token)
            self._protocol.send_request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params)
        if not isinstance(token, str | int) or task is None:
            yield lambda _: None
            return

        def report(step: ProgressStep) -> None:
            value = types.WorkDoneProgressReport(
                message=_inert(step.label), percentage=step.percent
            )
            progress.report(token, value)

        progress.begin(token, types.WorkDoneProgressBegin(title=_inert(title), cancellable=True))
        progress.tokens[token].add_done_callback(lambda _: task.cancel())
        try:
            yield report
        finally:
            progress.end(token, types.WorkDoneProgressEnd())
            progress.tokens.pop(token, None)


def _inert(message: str) -> str:
    """VS Code makes links of Markdown in a notification, and such a link can run a command."""
    return message.replace("](", "] (")
