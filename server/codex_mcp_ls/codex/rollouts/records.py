"""The few records of a rollout that bear on MCP servers.

A line is recognised by how it begins, so a record that is quoted in a conversation, an argument or
a result is none. The types name only the fields that we need, and the decoder skips the rest.
"""

import re
from datetime import datetime

import msgspec
from msgspec import UNSET, Struct, UnsetType

from codex_mcp_ls.codex.rollouts.failures import FailureKind, kind_of
from codex_mcp_ls.codex.rollouts.files import MAX_LINE_BYTES

# Codex's own tools, which it records as calls to whichever server the model names.
RESOURCE_TOOLS = frozenset(
    ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")
)

is_of_interest = re.compile(
    rb'\{"timestamp": ?"[^"]*+", ?(?:"ordinal": ?\d++, ?|)"type": ?"'
    rb'(?:event_msg", ?"payload": ?\{"type": ?"'
    rb'(?:item_completed"[^{]*+\{"type": ?"McpToolCall"|mcp_tool_call_end")'
    rb'|turn_context"|world_state"|session_meta")'
).match

_LONG_LINE_BYTES = 8192
_INSTRUCTIONS, _AFTER_INSTRUCTIONS = b',"base_instructions":', b',"history_mode":'


class _Duration(Struct, gc=False):
    """How long a call took."""

    secs: int
    nanos: int


class _ToolResult(Struct, gc=False, rename={"is_error": "isError", "ok": "Ok", "error": "Err"}):
    """What a tool answered. A legacy record wraps that in `ok`, or has an `error` instead."""

    is_error: bool | None = None
    ok: _ToolResult | None = None
    error: str | None = None


class _CallError(Struct, gc=False):
    """Why a call got no answer."""

    message: str = ""


class _CallItem(Struct, gc=False):
    """A call in a paginated history. A legacy one has only the server and the tool here."""

    server: str
    tool: str
    id: str = ""
    status: str = ""
    duration: _Duration | None = None
    result: _ToolResult | None = None
    error: _CallError | None = None


class CallEnd(Struct, gc=False):
    """The end of one call, in either of Codex's two forms."""

    turn_id: str | None = None
    item: _CallItem | None = None
    call_id: str = ""
    invocation: _CallItem | None = None
    duration: _Duration | None = None
    result: _ToolResult | None = None

    def outcome(self) -> tuple[FailureKind | None, int | None]:
        """How it failed, if it did, and its microseconds, if the server was asked."""
        if item := self.item:
            duration, result = item.duration, item.result
            error = item.error.message if item.error else None
        else:
            duration, result = self.duration, self.result and self.result.ok
            error = self.result.error if self.result else None
        failure: FailureKind | None = None
        if error is not None:
            failure = kind_of(error)
        elif result and result.is_error:
            failure = "toolError"
        elif item and item.status == "failed":
            failure = "other"
        if duration is None or failure == "notApproved":
            return failure, None
        return failure, duration.secs * 1_000_000 + duration.nanos // 1000


class HistoryBase(Struct, gc=False):
    """The place in another rollout from which a session goes on, without copying it."""

    thread_id: str
    end_ordinal_exclusive: int = 0


class _SessionStart(Struct, gc=False):
    """Where a session began. A fork without a `history_base` repeats its parent's records."""

    cwd: str = ""
    forked_from_id: str | None = None
    history_base: HistoryBase | None = None


class _TurnStart(Struct, gc=False):
    """The folder of a turn."""

    cwd: str
    turn_id: str | None = None


class _Surroundings(Struct, gc=False):
    """`tools` has the namespaces that the model can ask for. In a change, null takes away."""

    tools: dict[str, str | None] | UnsetType | None = UNSET


class _StateChange(Struct, gc=False):
    """All that the model is told of its surroundings if `full`, and else what has changed."""

    state: _Surroundings
    full: bool = False


class _Line(Struct, gc=False, tag_field="type", kw_only=True):
    """What every record has."""

    timestamp: datetime
    ordinal: int = 0


class SessionRecord(_Line, tag="session_meta"):
    """The first line of a rollout."""

    payload: _SessionStart


class TurnRecord(_Line, tag="turn_context"):
    """Written as a turn begins."""

    payload: _TurnStart


class StateRecord(_Line, tag="world_state"):
    """Written before a model request whose surroundings are new."""

    payload: _StateChange


class CallRecord(_Line, tag="event_msg"):
    """Written as an MCP call ends."""

    payload: CallEnd


AnyRecord = SessionRecord | TurnRecord | StateRecord | CallRecord
_decode = msgspec.json.Decoder(AnyRecord).decode


def decode_record(line: bytes) -> AnyRecord | None:
    """None for a line that is torn, or whose shape we do not know."""
    if len(line) >= MAX_LINE_BYTES:
        # The names come before the arguments, three objects deep, so the call still counts.
        line = line[: max(line.find(b'"arguments":'), 0)].rstrip(b", ") + b"}}}"
    elif len(line) > _LONG_LINE_BYTES and (start := line.find(_INSTRUCTIONS, 0, 2048)) > 0:
        # The first line has some 20 KB of instructions, which would be most of what is decoded.
        end = line.rfind(_AFTER_INSTRUCTIONS, start)
        if end > 0 and b'"type":"session_meta"' in line[:100]:
            line = line[:start] + line[end:]
    try:
        record: AnyRecord = _decode(line)
    except ValueError, RecursionError:
        return None
    return record
