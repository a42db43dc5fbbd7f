"""LSP's types for the answers that have an item for every server.

lsprotocol's own types take three times as long to build and to turn into JSON.
"""

from msgspec import Struct

from codex_mcp_ls.protocol.wire import Wire


class LightPosition(Struct):
    """LSP's `Position`."""

    line: int
    character: int


class LightRange(Struct):
    """LSP's `Range`."""

    start: LightPosition
    end: LightPosition


class LightCommand(Struct):
    """LSP's `Command`."""

    title: str
    command: str
    arguments: list[Struct]


class LightLens(Struct):
    """LSP's `CodeLens`."""

    range: LightRange
    command: LightCommand


class LightSymbol(Wire):
    """LSP's `DocumentSymbol`."""

    name: str
    detail: str
    kind: int
    range: LightRange
    selection_range: LightRange
