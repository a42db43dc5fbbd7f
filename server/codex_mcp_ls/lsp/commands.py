"""The `codexMcp/` requests, and the commands by which any editor reaches them."""

import asyncio
import contextlib
import uuid
from typing import Annotated, Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.plans import FILES, Plan
from codex_mcp_ls.features.lookup import request_named
from codex_mcp_ls.features.request import Request
from codex_mcp_ls.lsp.editor import Editor
from codex_mcp_ls.protocol.methods import SAVE_BUFFER
from codex_mcp_ls.protocol.params import ChangeParams, Params
from codex_mcp_ls.protocol.results import Result
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.workspace.services import Services

RUN = "codexMcp.run"
APPLY = "codexMcp.apply"
AFTER_EDIT = "codexMcp.afterEdit"


class Run(msgspec.Struct):
    """A request on behalf of a file, whose result the server shows."""

    uri: str
    method: str
    params: dict[str, Any] = {}


class FileToSave(msgspec.Struct, array_like=True):
    """A file that had no other changes. The digest is text, since JavaScript would round it."""

    uri: str
    real: str
    expected_digest: Annotated[str, msgspec.Meta(pattern=r"^-?[0-9]{1,20}$")]


class AfterEdit(msgspec.Struct, omit_defaults=True):
    """What follows a code action's edit. `store` is a key of `Editor.secrets_to_store`."""

    save: list[FileToSave] = []
    store: str | None = None


def run_command(title: str, uri: str, method: str, params: dict[str, Any]) -> types.Command:
    return types.Command(title=title, command=RUN, arguments=[Run(uri, method, params)])


def as_commands(editor: Editor, actions: list[types.CodeAction]) -> list[types.Command]:
    """For a client that cannot take an edit in a code action. `apply` sends it the edit later."""
    editor.offered, found = {}, []
    for action in actions:
        if action.edit:
            editor.offered[key := uuid.uuid4().hex] = action
            found.append(types.Command(title=action.title, command=APPLY, arguments=[key]))
        elif action.command:
            found.append(action.command)
    return found


def decode[T](params: Any, kind: type[T]) -> T:
    """A null counts as left out, and so does a `[]` that does not fit: that is Lua's `{}`."""
    try:
        with contextlib.suppress(msgspec.ValidationError):
            return msgspec.convert(_without(params, None), kind)
        return msgspec.convert(_without(params, None, []), kind)
    except msgspec.ValidationError as error:
        raise JsonRpcInvalidParams(plain(str(error))[:200]) from None


def _without(params: Any, *left_out: object) -> Any:
    if isinstance(params, dict):
        return {name: value for name, value in params.items() if value not in left_out}
    return params or {}


async def answer[P: Params, R: Result](
    editor: Editor, request: Request[P, R], fields: Any, services: Services | None = None
) -> R:
    """`services` are those of the workspace to act in, if the params are not to choose it."""
    application, params = editor.application, decode(fields, request.params)
    if services is None and params.uri is not None:
        if (view := editor.view(params.uri)) is None:
            raise JsonRpcInvalidParams("That file is not open, or Codex does not read it.")
        services = view.services
        services.workspace.read_disk()
    chosen = services or application.services(params.cwd, params.pinned_thread())

    async def with_progress(title: str) -> R:
        with editor.client.progress(plain(title), lookup(fields, ("workDoneToken",))) as report:
            return await request(chosen._replace(progress=report), params)

    await chosen.ready()
    if request.asks_codex:
        await chosen.follower.link.first_try()
    try:
        if request.writes:
            return await application.tasks.to_its_end(request(chosen, params))
        if request.progress:
            return await application.tasks.start(with_progress(request.progress(params)))
        return await request(chosen, params)
    except Refusal as refusal:
        raise JsonRpcInvalidParams(refusal.message) from None
    except CodexError as error:
        message = cause(str(error), chosen.workspace.secrets_of())
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed) from None


async def run(editor: Editor, command: Run) -> None:
    request, view = request_named(command.method), editor.view(command.uri)
    if request is None or view is None:
        raise JsonRpcInvalidParams("There is no such request, or its file is not open.")
    params = command.params
    try:
        result: Result = await answer(editor, request, params, view.services)
        while result.confirm is not msgspec.UNSET:
            if not await editor.client.confirm(result.as_text(), result.confirm.title):
                return
            params = params | result.confirm.params
            result = await answer(editor, request, params, view.services)
    except asyncio.CancelledError:
        return  # The user has cancelled the progress.
    if news := result.as_news():
        editor.client.show(news, result.failed)


async def apply(editor: Editor, key: Any) -> None:
    action = editor.offered.get(str(key))
    if action is None or action.edit is None:
        raise JsonRpcInvalidParams("The text has changed since that was offered.")
    if await editor.client.apply(action.edit) and action.command:
        await after_edit(editor, decode(next(iter(action.command.arguments or ())), AfterEdit))


async def after_edit(editor: Editor, command: AfterEdit) -> None:
    if command.store:
        await _store(editor, command.store)
    for file in command.save if editor.client.saves_buffers else ():
        if await editor.holds(file.real, int(file.expected_digest)):
            await editor.client.ask(SAVE_BUFFER, {"uri": file.uri})
            editor.application.read_disk()


async def _store(editor: Editor, key: str) -> None:
    """Put the secret that a fix has just cut from a buffer into `.env`."""
    if key not in editor.secrets_to_store:
        return editor.client.show("Undo the edit: the fix is too old to store its value.", True)
    services, variables = editor.secrets_to_store.pop(key)
    plan = Plan(f"Stored {plain(', '.join(variables))} in {FILES}.", stores=variables)
    saving = services.saver.save(lambda _: plan, ChangeParams(confirmed=True))
    outcome = await editor.application.tasks.to_its_end(saving)
    advice = "Undo the edit: the value was not stored. " * outcome.failed
    editor.client.show(advice + outcome.message, outcome.failed)
    return editor.application.read_disk(with_host=True)
