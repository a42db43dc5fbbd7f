"""A server's details as plain text, and the small phrases that all our messages share."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import UNSET

from codex_mcp_ls.config.launch import (
    child_environment,
    startup_seconds,
    tool_seconds,
)
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.probe.result import ProbeResult
from codex_mcp_ls.protocol.results import ProbeReport
from codex_mcp_ls.protocol.status import Row
from codex_mcp_ls.redact.masking import key_label, masked_target, variable_label
from codex_mcp_ls.redact.text import plain

MAX_COLUMN = 32
MAX_NAMES = 10


class KnownVariables(NamedTuple):
    """The variables of the Codex that would start a server. `where` follows the word "set"."""

    values: Mapping[str, str]
    where: str


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMES:,} more" if len(names) > MAX_NAMES else ""
    return plain(", ".join(names[:MAX_NAMES])) + more


def ago(seconds: float) -> str:
    minutes = max(int(seconds), 0) // 60
    if days := minutes // (24 * 60):
        return f"{count(days, 'day')} ago"
    if hours := minutes // 60:
        return f"{hours} h ago"
    return f"{minutes} min ago" if minutes else "just now"


def date_and_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def inventory(row: Row) -> Iterator[str]:
    if row.tool_tokens is UNSET:
        return
    yield f"Tools: {row.tool_summary}"
    width = min(max((len(tool.name) for tool in row.tools), default=0), MAX_COLUMN)
    for tool in row.tools:
        box = "[x]" if tool.enabled else "[!]" if tool.checked else "[ ]"
        yield f"  {box} {plain(tool.name):{width}}  {tool.label}"
    kinds = {
        "Resources": row.resources,
        "Templates": row.resource_templates,
        "Prompts": row.prompts,
    }
    for kind, names in kinds.items():
        if isinstance(names, tuple):
            yield f"{kind}: {len(names)}" + (f" ({plain(', '.join(names))})" if names else "")


def details(
    snapshot: Snapshot,
    server: Server,
    row: Row,
    known: KnownVariables | None,
    probe: ProbeResult | None,
) -> list[str]:
    """Names of variables, never their values."""
    lines = [f"{row.title}: {row.label}"]
    fields = {
        "Why": row.detail if not probe or row.detail != probe.message else None,
        "Locked": row.lock and row.lock.message,
        "Defined in": snapshot.place(server.origin.path, server.key),
        "Plugin": server.plugin_id and plain(server.plugin_id),
        "A toggle": row.target_note,
        **launch_fields(server, known),
        "Required": "yes: Codex does not start without it" if server.required else None,
        "Login": row.auth_status if row.auth_status not in ("unknown", "unsupported") else None,
        "Probe": probe and f"{probe.message} ({ago(time.time() - probe.finished_at)})",
    }
    lines += (f"  {name + ':':12}{value}" for name, value in fields.items() if value)
    lines += (f"  {line}" for line in (*(evidence(probe) if probe else ()), *inventory(row)))
    return lines


def fileless_details(row: Row) -> list[str]:
    """Those of a server that only the thread has."""
    notes = (row.lock and f"Locked: {row.lock.message}", row.detail, *inventory(row))
    return [f"{row.title}: {row.label}", *(f"  {note}" for note in notes if note)]


def launch_fields(server: Server, known: KnownVariables | None) -> dict[str, str | None]:
    settings, is_stdio = server.settings, server.transport == "stdio"

    def with_state(name: str) -> str:
        if known is None:
            return variable_label(name)
        state = "set" if known.values.get(name) else "not set"
        return f"{variable_label(name)} ({state} {known.where})"

    to_start, to_call = startup_seconds(settings), tool_seconds(settings)
    token = settings.get("bearer_token_env_var")
    headers = [*map(key_label, settings.get("http_headers", ()))]
    headers += (
        f"{key_label(h)} from {with_state(v)}"
        for h, v in settings.get("env_http_headers", {}).items()
    )
    variables = sorted(child_environment(settings, known.values)) if is_stdio and known else ()
    return {
        "Command" if is_stdio else "URL": masked_target(settings),
        "Folder": plain(settings.get("cwd", "")),
        "Variables": ", ".join(map(key_label, variables)),
        "Token": token and with_state(token),
        "Headers": plain(", ".join(headers)),
        "Timeouts": f"{to_start:g} s to start, {to_call:g} s for a tool call",
    }


def evidence(probe: ProbeResult | ProbeReport) -> Iterator[str]:
    facts = [f"step: {probe.step}"] if probe.step else []
    facts += [f"took {probe.duration_ms:,} ms"] if probe.duration_ms else []
    facts += [f"exit code {probe.exit_code}"] if probe.exit_code is not None else []
    facts += [f"HTTP {probe.http_status}"] if probe.http_status and not probe.ok else []
    if facts and not probe.ok:
        yield ", ".join(facts).capitalize().replace("http", "HTTP")
    for name, output in (("Stderr", probe.stderr), ("Stray stdout", probe.stdout)):
        if output.strip():
            yield f"{name}:"
            yield from (f"  | {line}" for line in output.strip("\n").split("\n"))
