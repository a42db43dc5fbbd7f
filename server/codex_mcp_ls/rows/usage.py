"""Judges from a tally whether a server earns its place, and puts that into words."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from codex_mcp_ls.codex.rollouts.failures import FailureKind
from codex_mcp_ls.codex.rollouts.tally import DAY_SECONDS, CallTally, Selection, SessionTally, Tally
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.config.tools import namespace_of
from codex_mcp_ls.protocol.usage import Use
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import ago, count, some

CALL_HEADINGS = "Calls", "Failed", "Median", "Last used"
# Codex may shorten a longer namespace, in a way that depends on each tool's name.
_MAX_SURE_NAMESPACE = 48

_FAILURE_WORDS: dict[FailureKind, str] = {
    "toolError": "tool error",
    "protocol": "protocol error",
    "timeout": "timeout",
    "closed": "connection lost",
    "notApproved": "not approved",
    "other": "other",
}


class Standing(NamedTuple):
    """What the history shows of one server."""

    use: Use
    calls: CallTally
    offered: SessionTally


class Standings:
    """Matches a tally, which knows offers by namespace, with the servers of a snapshot."""

    def __init__(self, snapshot: Snapshot, tally: Tally) -> None:
        self._tally = tally
        self._claims = Counter(map(namespace_of, snapshot.servers))
        self._lacks_prefix = bool(snapshot.value(("features", "non_prefixed_mcp_tool_names")))

    def of(self, server: Server) -> Standing:
        tally, namespace = self._tally, namespace_of(server.name)
        calls = tally.servers.get(server.name) or CallTally()
        # Servers that share a namespace get a suffix while both run. Else either may be meant.
        is_shared = self._claims[namespace] > 1
        spellings = [_with_suffix(server.name)] + [namespace] * (not is_shared)
        found = [tally.offers[spelling] for spelling in spellings if spelling in tally.offers]
        offered = max(found, key=lambda sessions: sessions.count, default=SessionTally())
        would_be_listed = not (
            "deferred" in server.settings.get("omit_tools_from", ())
            or (is_shared and namespace in tally.offers)
            or len(namespace) > _MAX_SURE_NAMESPACE
            or self._lacks_prefix
        )
        if calls.count or offered.count:
            return Standing("used" if calls.count else "unused", calls, offered)
        is_whole = tally.sessions.count and not (tally.silent_sessions or tally.unreadable_files)
        return Standing("notOffered" if is_whole and would_be_listed else "unknown", calls, offered)


def call_fields(name: str, calls: CallTally, most: int) -> dict[str, Any]:
    """The fields that servers and tools share. `most` calls fill a bar."""
    failures = sum(calls.failures.values())
    return {
        "name": name,
        "title": plain(name),
        "calls": calls.count,
        "failures": failures,
        "commonest_failure": next(iter(calls.failures), None),
        "failure_kinds": calls.failures,
        "median_ms": calls.median_ms,
        "last_used": calls.last,
        "share": calls.count / (most or 1),
        "failed_share": failures / (most or 1),
    }


def call_cells(calls: CallTally, now: float) -> tuple[str, ...]:
    kind, failures = next(iter(calls.failures), None), sum(calls.failures.values())
    return (
        f"{calls.count:,}",
        f"{failures:,} ({_FAILURE_WORDS[kind]})" if kind else "",
        duration_text(calls.median_ms),
        "" if calls.last is None else ago(now - calls.last),
    )


def duration_text(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    if milliseconds < 1:
        return "<1 ms"
    return f"{milliseconds:.0f} ms" if milliseconds < 999.5 else f"{milliseconds / 1000:.1f} s"


def server_note(server: Server, standing: Standing) -> str:
    """An offer that was not recorded would fill every row, so `history_notes` tells of it."""
    notes: dict[Use, str] = {
        "used": "",
        "unused": f"unused in {count(standing.offered.count, 'session')}",
        "notOffered": "never on offer",
        "unknown": "",
    }
    return ", ".join(filter(None, ("" if server.enabled else "off", notes[standing.use])))


def lens_label(ever: Standing, calls_this_week: int, now: float) -> str | None:
    """None if the history says nothing of the server."""
    if calls_this_week:
        return f"{count(calls_this_week, 'call')} this week"
    last, first_offer, last_offer = ever.calls.last, ever.offered.first, ever.offered.last
    if last is not None and (last_offer or 0) < last + DAY_SECONDS:
        return f"last used {ago(now - last)}"
    if (since := last or first_offer) is None:
        return None
    days = int(now - since) // DAY_SECONDS
    return f"unused for {count(days, 'day')}" if days > 0 else "not called yet"


def history_message(tally: Tally, selection: Selection, snapshot: Snapshot) -> str:
    sessions = tally.sessions
    where = f" in {snapshot.short(selection.folder)}" if selection.folder else ""
    where += f" in the last {count(selection.days, 'day')}" if selection.days else ""
    calls = count(sum(calls.count for calls in tally.servers.values()), "MCP call")
    if sessions.first is None or sessions.last is None:
        has_calls = any(calls.count for calls in tally.servers.values())
        return f"{calls}{where}." if has_calls else f"Codex has recorded no session{where}."
    first, last = (
        time.strftime("%Y-%m-%d", time.localtime(t)) for t in (sessions.first, sessions.last)
    )
    span = f"on {first}" if first == last else f"from {first} to {last}"
    return f"{calls} in {count(sessions.count, 'session')}{where}, {span}."


def history_notes(tally: Tally, others: dict[str, int], unknown: Sequence[str]) -> Iterator[str]:
    if others:
        named = [f"{name} ({calls:,})" for name, calls in others.items()]
        yield f"Called, but not configured here: {some(named)}."
    if unknown and tally.sessions.count:
        yield f"Not called, but perhaps never on offer: {some(unknown)}."
    if unknown and tally.silent_sessions:
        sessions = count(tally.silent_sessions, "session")
        yield f"In {sessions}, Codex did not record which servers were on offer."
    if tally.unreadable_files:
        files = count(tally.unreadable_files, "file")
        yield f"{files} of the history could not be read whole, so calls may be missing."


def _with_suffix(server: str) -> str:
    """The namespace that Codex gives a server whose plain one is taken."""
    identity = f"{server}\0{server}\0".encode(errors="replace")
    return (
        f"{namespace_of(server)}_{hashlib.sha1(identity, usedforsecurity=False).hexdigest()[:12]}"
    )
