"""What a probe takes and gives. Importing this loads no MCP code."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec import Struct

from codex_mcp_ls.config.inventory import Inventory
from codex_mcp_ls.probe.limits import MAX_CALL_CHARACTERS
from codex_mcp_ls.redact.masking import scrub

Step = Literal["launch", "handshake", "tools"]
Remedy = tuple[str, Any]

MODERN_HTTP = "features.mcp_2026_07_28"
LOGIN_STORE = "mcp_oauth_credentials_store"
# The settings outside an entry that bear on a connection.
CONNECTION_OPTIONS = (MODERN_HTTP, LOGIN_STORE)


class Target(Struct, frozen=True):
    """A merged, valid server table, with the folder and variables of the Codex that starts it.

    `options` are the `CONNECTION_OPTIONS` that the config sets.
    """

    name: str
    settings: Mapping[str, Any]
    cwd: str
    environment: Mapping[str, str]
    options: Mapping[str, Any] = {}


class ProbeResult(Struct, frozen=True, kw_only=True):
    """Whether a server starts, with its tools if it does and the cause if it does not.

    `ok` is None if only Codex can tell, as when it may hold a login that we lack.

    `cause` is one of command-not-found, not-executable, missing-cwd, missing-variable,
    invalid-name, exited, timeout, refused, redirect, legacy-sse, unauthorized, http-error,
    header-helper, protocol, framing, version, certificate, proxy, limit, unreachable, needs-login
    and rejected, which is by Codex alone. `duration_ms` covers the last launch only.
    `fix` is a server key and the value to give it; a URL in it keeps the entry's own secrets.
    `cure` says what to do where no such key would help. `judged_by` is the version of the Codex
    that has tried the server too. A result that `is_remembered` is from an earlier run, and
    one that `is_filtered` lacks the tools that the entry's lists hide.
    """

    ok: bool | None
    message: str
    step: Step | None = None
    cause: str | None = None
    duration_ms: int = 0
    exit_code: int | None = None
    stderr: str = ""
    stdout: str = ""
    http_status: int | None = None
    inventory: Inventory = Inventory()
    fix: Remedy | None = None
    finished_at: float = 0.0
    cure: str | None = None
    auth_status: str = "unknown"
    judged_by: str | None = None
    is_remembered: bool = False
    is_filtered: bool = False


class CallResult(Struct, frozen=True):
    """What came of running one tool, as text that is safe to show.

    It was not `sent` if the server did not start.
    """

    ok: bool
    text: str
    duration_ms: int
    sent: bool = True


def call_result(
    mcp_result_json: Mapping[str, Any], secrets: Iterable[str], duration_ms: int
) -> CallResult:
    """Render the result of `tools/call`, as it is on the wire."""
    content = mcp_result_json.get("content") or []
    blocks = content if isinstance(content, list) else [content]
    if not blocks and (structured := mcp_result_json.get("structuredContent")) is not None:
        text = _as_json(structured)
    else:
        text = "\n".join(map(_render, blocks))
    text = scrub(text, secrets)
    if (excess := len(text) - MAX_CALL_CHARACTERS) > 0:
        text = f"{text[:MAX_CALL_CHARACTERS]}\n[{excess:,} more characters]"
    return CallResult(not mcp_result_json.get("isError"), text, duration_ms)


def failed_call(text: str, duration_ms: int, sent: bool = True) -> CallResult:
    return CallResult(False, text, duration_ms, sent)


def _render(block: object) -> str:
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"uri": str(uri)} | {"resource": {"uri": str(uri)}}:
            return f"[resource: {uri}]"
        case {"type": str(kind), "mimeType": str(media_type)}:
            return f"[{kind}: {media_type}]"
    return _as_json(block)


def _as_json(value: object) -> str:
    import json  # The `status` command loads this module, and needs no JSON.

    return json.dumps(value, ensure_ascii=False)
