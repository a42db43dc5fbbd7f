"""Runs one command in the application, attached to the running Codex if there is one."""

import asyncio
from argparse import Namespace
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
import msgspec
from msgspec.structs import replace

from codex_mcp_ls.cli.advice import command_line, with_advice
from codex_mcp_ls.cli.context import context_of, options_of
from codex_mcp_ls.cli.output import INTERNAL_ERROR_EXIT_CODE, fail, note, say
from codex_mcp_ls.cli.progress import progress
from codex_mcp_ls.cli.prompts import can_ask, confirm
from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.config.context import Context
from codex_mcp_ls.features.request import Request
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Attempt, Result
from codex_mcp_ls.workspace.application import Application
from codex_mcp_ls.workspace.frontend import Frontend
from codex_mcp_ls.workspace.services import ProgressStep, Services
from codex_mcp_ls.workspace.workspace import Workspace

_FLAGS = {"confirmed": "--yes", "force": "--force", "overwrite": "--overwrite"}


class Terminal(Frontend):
    """The application's front end for a command that prints its result and ends."""

    draws_rows = False

    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        self.has_internal_error = False

    def command_line(self, workspace: Workspace, *words: str) -> str:
        return command_line(self.arguments, *words)

    def show_error(self, message: str) -> None:
        self.has_internal_error = True
        fail(message)

    async def open_url(self, url: str) -> None:
        say("To log in, open:", url)
        if not getattr(self.arguments, "no_browser", False):
            import webbrowser

            await anyio.to_thread.run_sync(webbrowser.open, url, abandon_on_cancel=True)


def in_application(
    arguments: Namespace, work: Callable[[Services], Awaitable[int]], context: Context | None = None
) -> int:
    """`context` is for work on this machine's files, in another folder than the options name."""
    # A command asks Codex about a server only when it needs to know.
    options = replace(options_of(arguments), live_states=False)
    options = replace(options, remote_url="") if context else options
    terminal = Terminal(arguments)

    async def main() -> int:
        application = Application(context or context_of(arguments), options, terminal)
        try:
            with progress("Connecting to Codex"):
                services = await application.attach()
            if not getattr(arguments, "dry_run", False):
                application.recorder.look(services.workspace)
            return await work(services)
        except CodexError as error:
            return fail(with_advice(str(error), "codexError", arguments))
        finally:
            await application.close()

    exit_code = asyncio.run(main())
    return INTERNAL_ERROR_EXIT_CODE if terminal.has_internal_error else exit_code


async def perform[P: Params, R: Result](request: Request[P, R], services: Services, params: P) -> R:
    """Make a request, with progress if it is slow. A confirmation is asked for at a terminal;
    elsewhere the result says which option gives the answer. A refusal gains its advice."""
    result = await _with_progress(request, services, params)
    while isinstance(result, Attempt) and (asked := result.confirm) is not msgspec.UNSET:
        if not can_ask():
            flag = _FLAGS[next(iter(asked.params))]
            return replace(result, message=f"{result.message}\nTo go on, add {flag}.")
        note(result.message)
        if not await confirm(asked.title):
            return replace(result, message="Nothing was done.")
        fields: dict[str, Any] = msgspec.to_builtins(params) | asked.params
        params = msgspec.convert(fields, request.params)
        result = await _with_progress(request, services, params)
    if isinstance(result, Attempt) and isinstance(terminal := services.frontend, Terminal):
        return replace(
            result, message=with_advice(result.message, result.reason, terminal.arguments)
        )
    return result


async def _with_progress[P: Params, R: Result](
    request: Request[P, R], services: Services, params: P
) -> R:
    if request.progress is None:
        return await request(services, params)
    with progress(request.progress(params)) as show:

        def report(step: ProgressStep) -> None:
            show(step)
            services.progress(step)

        return await request(services._replace(progress=report), params)
