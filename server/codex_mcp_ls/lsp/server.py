"""Registers every handler, and runs the server until the editor leaves."""

import asyncio
import contextlib
import io
import logging
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer

from codex_mcp_ls import __version__
from codex_mcp_ls.config.context import Context
from codex_mcp_ls.features.lookup import request_named
from codex_mcp_ls.lsp import code_actions, commands, language, lenses, settings
from codex_mcp_ls.lsp.client import Client
from codex_mcp_ls.lsp.editor import Editor
from codex_mcp_ls.lsp.error_handling import wrap_handler
from codex_mcp_ls.lsp.input_reader import InputReader
from codex_mcp_ls.lsp.messages import DISPATCH, REJECT, PlainRequest, Protocol, make_converter
from codex_mcp_ls.lsp.offered_edits import survey_ahead
from codex_mcp_ls.lsp.open_files import FileView, path_of
from codex_mcp_ls.protocol.methods import DID_CHANGE_DIRTY
from codex_mcp_ls.protocol.params import DirtyChange, Options
from codex_mcp_ls.system.folders import working_folder
from codex_mcp_ls.system.streams import is_closed_pipe
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.workspace.application import Folder
from codex_mcp_ls.workspace.internal_errors import ErrorReporter, list_context_inputs


class McpLanguageServer(LanguageServer):
    """pygls's server, with the `editor` that `initialize` creates."""

    editor: Editor
    protocol: Protocol
    is_shut_down = False

    def __init__(self, context: Context) -> None:
        super().__init__(
            "codex-mcp-ls",
            __version__,
            text_document_sync_kind=types.TextDocumentSyncKind.Full,
            protocol_cls=Protocol,
            converter_factory=make_converter,
        )
        self._context = context

    def feature[F: Callable[..., Any]](
        self, feature_name: str, options: Any | None = None
    ) -> Callable[[F], F]:
        return self._add_error_handling(feature_name, super().feature(feature_name, options))

    def command[F: Callable[..., Any]](self, command_name: str) -> Callable[[F], F]:
        return self._add_error_handling(command_name, super().command(command_name))

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Handle an exception that pygls caught outside our handlers."""
        original = sys.exception() or error
        if isinstance(original, JsonRpcException):
            return
        if source is JsonRpcException:
            # The client sent a frame that is not JSON. The exception's message may quote it.
            print(f"codex-mcp-ls: invalid message: {type(original).__name__}", file=sys.stderr)
        else:
            self._get_reporter().report_error("pygls", original)

    def _add_error_handling[F: Callable[..., Any]](
        self, method: str, register: Callable[[F], F]
    ) -> Callable[[F], F]:
        return lambda handler: register(cast(F, wrap_handler(method, handler, self._get_reporter)))

    def _get_reporter(self) -> ErrorReporter:
        if self.protocol.is_initialized:
            return self.editor.application.errors
        return ErrorReporter(partial(list_context_inputs, self._context), lambda _: None, True)


class _OutputWriter(StdoutWriter):
    """Drops a message that a timer or a task sends after `exit`, or after the editor has gone."""

    def write(self, data: bytes) -> None:
        try:
            super().write(data)
        except ValueError:
            return
        except OSError as error:
            if not is_closed_pipe(error):
                raise


def serve_stdio(context: Context, options: Options, has_folder: bool) -> int:
    """With `has_folder`, the command line's folder counts and the editor's does not."""
    # pygls logs payloads, and payloads hold secrets.
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)
    server = McpLanguageServer(context)
    _register_life_cycle(server, context, options, has_folder)
    _register_documents(server)
    _register_features(server)
    _register_requests(server)
    # Nothing but the protocol may write to stdout, so everything else is sent to stderr.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    server.protocol.set_writer(_OutputWriter(output))
    reader = InputReader(cast(io.BufferedReader, sys.stdin.buffer), server.thread_pool)
    messages = run_async(
        threading.Event(), reader, server.protocol, error_handler=server.report_server_error
    )
    # pygls answers `exit` with SystemExit.
    with contextlib.suppress(BrokenPipeError, KeyboardInterrupt, SystemExit):
        asyncio.run(messages)
    return 0 if server.is_shut_down else 1


def _register_life_cycle(
    server: McpLanguageServer, context: Context, options: Options, has_folder: bool
) -> None:
    def folders(root_uri: str | None = None) -> list[Folder] | None:
        named = {folder.uri: folder.name for folder in server.workspace.folders.values()}
        named = named or ({root_uri: ""} if root_uri else {})
        paths = ((uri, name, path_of(uri)) for uri, name in named.items())
        found = [Folder(uri, name, working_folder(path)) for uri, name, path in paths if path]
        return None if has_folder else found

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        client, given = Client(server, params), params.initialization_options
        chosen = settings.read_options(
            lookup(given, ("codexMcp",)) or given, client, options, options
        )
        server.editor = Editor(client, context, chosen, folders(server.workspace.root_uri))
        server.protocol.is_initialized = True

    @server.feature(types.INITIALIZED)
    def initialized(_: types.InitializedParams) -> None:
        settings.warn_of_missing_profile(server.editor)
        server.editor.application.tasks.start_soon(settings.warn_of_wrong_codex, server.editor)

    @server.feature(types.SHUTDOWN)
    async def shutdown(_: None) -> None:
        server.is_shut_down = True
        await server.editor.application.close()

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def did_change_configuration(params: types.DidChangeConfigurationParams) -> None:
        editor, given = server.editor, lookup(params.settings, ("codexMcp",))
        application, old = editor.application, editor.application.options
        if given is not None:
            application.configure(options=settings.read_options(given, editor.client, options, old))
        if application.options.codex_path != old.codex_path:
            application.tasks.start_soon(settings.warn_of_wrong_codex, editor)

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def did_change_folders(_: types.DidChangeWorkspaceFoldersParams) -> None:
        server.editor.application.configure(folders())

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def did_change_files(_: types.DidChangeWatchedFilesParams) -> None:
        server.editor.application.read_disk()


def _register_documents(server: McpLanguageServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        server.editor.opened(item.uri, item.version, item.text)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        item = params.text_document
        server.editor.changed(item.uri, item.version, params.content_changes)

    @server.feature(DID_CHANGE_DIRTY)
    def did_change_dirty(params: Any) -> None:
        change = commands.decode(params, DirtyChange)
        server.editor.dirtied(change.uri, change.dirty)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        server.editor.saved(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        server.editor.closed(params.text_document.uri)


def _register_features(server: McpLanguageServer) -> None:
    def view_for(method: str, params: Any) -> FileView | None:
        """A file of sets has no entries to describe or to act on, so it gets only completion."""
        server.editor.application.read_disk()
        view = server.editor.view(params.text_document.uri)
        is_idle = view and view.holds_sets and method != types.TEXT_DOCUMENT_COMPLETION
        return None if is_idle else view

    def on_file(method: str, handler: Callable[[FileView, Any], Any], options: Any = None) -> None:
        @server.feature(method, options)
        def handle(params: Any) -> Any:
            view = view_for(method, params)
            return view and handler(view, params)

    def on_file_after_survey(
        method: str,
        needs_survey: Callable[[FileView, Any], bool],
        handler: Callable[[FileView, Any], Any],
        options: Any = None,
    ) -> None:
        """For an answer with edits, which are checked against the files of other folders."""

        @server.feature(method, options)
        async def handle(params: Any) -> Any:
            view = view_for(method, params)
            if view and needs_survey(view, params):
                text = view.layer.document.text
                await survey_ahead(view, is_rename=method == types.TEXT_DOCUMENT_RENAME)
                view = server.editor.view(params.text_document.uri)
                if view and view.layer.document.text != text:
                    code = types.LSPErrorCodes.ContentModified
                    raise JsonRpcException("The text has changed meanwhile.", code)
            return view and handler(view, params)

    def offset(view: FileView, params: Any) -> int:
        return view.positions.offset(params.position)

    def at_position(
        method: str, handler: Callable[[Editor, FileView, int], Any], options: Any = None
    ) -> None:
        on_file(
            method, lambda view, params: handler(server.editor, view, offset(view, params)), options
        )

    def code_actions_or_commands(view: FileView, params: types.CodeActionParams) -> object:
        actions = code_actions.code_actions(server.editor, view, params)
        if server.editor.client.can("text_document.code_action.code_action_literal_support"):
            return actions
        return commands.as_commands(server.editor, actions)

    triggers = types.CompletionOptions(trigger_characters=[".", '"', "["])
    at_position(types.TEXT_DOCUMENT_COMPLETION, language.completion, triggers)
    at_position(types.TEXT_DOCUMENT_HOVER, language.hovering)
    at_position(types.TEXT_DOCUMENT_DEFINITION, language.definition)
    at_position(types.TEXT_DOCUMENT_PREPARE_RENAME, language.prepare_rename)
    on_file_after_survey(
        types.TEXT_DOCUMENT_RENAME,
        lambda *_: True,
        lambda view, params: language.rename(
            server.editor, view, offset(view, params), params.new_name
        ),
    )
    on_file(
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lambda view, _: language.symbols(server.editor, view)
    )
    on_file(
        types.TEXT_DOCUMENT_CODE_LENS,
        lambda view, _: lenses.code_lenses(view, server.editor.application.usage_labels),
    )
    on_file_after_survey(
        types.TEXT_DOCUMENT_CODE_ACTION,
        code_actions.may_offer_fixes,
        code_actions_or_commands,
        types.CodeActionOptions(code_action_kinds=code_actions.KINDS),
    )


def _register_requests(server: McpLanguageServer) -> None:
    @server.feature(DISPATCH)
    async def dispatch(sent: Any) -> Any:
        if not isinstance(sent, PlainRequest) or not (request := request_named(sent.method)):
            raise JsonRpcMethodNotFound
        return await commands.answer(server.editor, request, sent.params)

    @server.feature(REJECT)
    def reject(error: Any) -> None:
        raise error if isinstance(error, JsonRpcException) else JsonRpcMethodNotFound

    @server.command(commands.RUN)
    async def run(*arguments: Any) -> None:
        await commands.run(server.editor, commands.decode(_first(arguments), commands.Run))

    @server.command(commands.APPLY)
    async def apply(*arguments: Any) -> None:
        await commands.apply(server.editor, _first(arguments))

    @server.command(commands.AFTER_EDIT)
    async def after_edit(*arguments: Any) -> None:
        command = commands.decode(_first(arguments), commands.AfterEdit)
        await commands.after_edit(server.editor, command)


def _first(arguments: tuple[Any, ...]) -> Any:
    return arguments[0] if arguments else None
