"""Turns an exception from an LSP handler into an error response or a message."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInternalError

from codex_mcp_ls.lsp.messages import PlainRequest
from codex_mcp_ls.protocol.methods import DID_CHANGE_DIRTY
from codex_mcp_ls.workspace.internal_errors import ErrorReporter

type Handler = Callable[..., Any]


def wrap_handler(
    method: str, handler: Handler, get_reporter: Callable[[], ErrorReporter]
) -> Handler:
    """Return `handler` with error handling. `method` is an LSP method or the name of a command."""

    @contextmanager
    def handle_errors(arguments: tuple[Any, ...]) -> Iterator[None]:
        try:
            yield
        except JsonRpcException:
            raise
        except Exception as error:
            if _is_notification(method):
                get_reporter().report_error(method, error, *arguments)
                return
            request = arguments[0] if arguments else None
            operation = request.method if isinstance(request, PlainRequest) else method
            message = get_reporter().log_error(operation, error, *arguments)
            raise JsonRpcInternalError(message) from None

    def call(*arguments: Any) -> Any:
        with handle_errors(arguments):
            return handler(*arguments)

    async def call_async(*arguments: Any) -> Any:
        with handle_errors(arguments):
            return await handler(*arguments)

    return functools.wraps(handler)(call_async if inspect.iscoroutinefunction(handler) else call)


def _is_notification(method: str) -> bool:
    message_types = types.METHOD_TO_TYPES.get(method)
    return message_types[1] is None if message_types else method == DID_CHANGE_DIRTY
