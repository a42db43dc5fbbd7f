"""How pygls reads and writes our messages, set through its public hooks."""

from typing import Any

import attrs
import msgspec
from cattrs import Converter
from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import LanguageServerProtocol, default_converter, lsp_method

from codex_mcp_ls.protocol.methods import DID_CHANGE_DIRTY, DID_CHANGE_STATUS, PREFIX
from codex_mcp_ls.redact.text import plain

# Only a handler can answer a request, so one that cannot be read is routed to this method's.
REJECT = "$/codexMcp/reject"
# Every `codexMcp/` request is routed to this method's, which loads the feature when it is needed.
DISPATCH = "$/codexMcp/dispatch"


@attrs.define
class PlainRequest:
    """A request whose params stay JSON. pygls's own type would drop keys such as `a.b`."""

    id: Any
    method: str
    jsonrpc: str
    params: Any = None


@attrs.define
class PlainNotification:
    """A notification whose params stay JSON."""

    method: str
    jsonrpc: str
    params: Any = None


class Protocol(LanguageServerProtocol):
    """pygls's protocol, except that a request with bad params gets an error and not silence."""

    is_initialized = False

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """pygls's own handler keeps a future for each keystroke, and a text that we do not use."""
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    def get_message_type(self, method: str) -> type[Any] | None:
        if method == DID_CHANGE_DIRTY:
            return PlainNotification
        is_our_request = method.startswith(PREFIX) and method != DID_CHANGE_STATUS
        return PlainRequest if is_our_request else super().get_message_type(method)

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls calls this for nested objects too, which may only look like messages."""
        return data

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, dict) or "jsonrpc" not in message:
            raise JsonRpcInvalidRequest
        try:
            typed = self._structured(message)
        except JsonRpcException as error:
            if not message.keys() >= {"id", "method"}:
                raise
            typed = PlainRequest(message["id"], REJECT, self.VERSION, error)
        super().handle_message(typed)

    def _structured(self, message: dict[str, Any]) -> Any:
        method = message.get("method")
        if self.is_initialized and method == types.INITIALIZE:
            raise JsonRpcInvalidRequest("The server is already initialized.")
        if not self.is_initialized and method not in (types.INITIALIZE, types.EXIT):
            raise JsonRpcServerNotInitialized("Send `initialize` first.")
        try:
            typed = super().structure_message(_whole_characters(message))
        except JsonRpcException, RecursionError:
            # The errors of cattrs quote the params, which may hold secrets.
            raise JsonRpcInvalidParams(
                f"The params of {plain(str(method))} are not valid."
            ) from None
        if isinstance(typed, PlainRequest):
            return PlainRequest(typed.id, DISPATCH, typed.jsonrpc, typed)
        return typed


def make_converter() -> Converter:
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    # We show no details of an error, and the code that gathers them is slow to generate.
    converter.detailed_validation = False
    converter.register_unstructure_hook(msgspec.Struct, msgspec.to_builtins)
    converter.register_unstructure_hook(types.ResponseError, _without_details)
    return converter


def _without_details(error: types.ResponseError) -> dict[str, Any]:
    """Omit the message and traceback of an exception that pygls caught, which are not masked."""
    is_unmasked = error.code == types.ErrorCodes.InternalError and error.data is not None
    message = "Internal error in `pygls`. See the server's log." if is_unmasked else error.message
    return {"code": error.code, "message": message}


def _whole_characters(value: Any) -> Any:
    """An editor's buffer can hold half a surrogate pair. Its stand-in has the same UTF-16 width."""
    if isinstance(value, dict):
        return {_whole_characters(key): _whole_characters(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_whole_characters, value))
    if isinstance(value, str) and not value.isascii():
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value
