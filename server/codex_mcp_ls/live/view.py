"""Chooses the live state that a row shows, from what the state machine remembers of its server."""

from typing import TYPE_CHECKING, NamedTuple

from codex_mcp_ls.live.record import LiveRecord
from codex_mcp_ls.protocol.status import State

if TYPE_CHECKING:
    from codex_mcp_ls.codex.app_server.servers import ServerReport

_REPORTED: dict[str | None, State] = {
    "connected": "connected",
    "authenticationRequired": "needsLogin",
    "failed": "failed",
    "cancelled": "failed",
    "starting": "connecting",
}


class LiveView(NamedTuple):
    """What a server's row shows of its live state.

    It `is_unsure` if Codex may or may not have the saved version, and `is_slow` if the thread has
    been asked about it and is yet to answer.
    """

    state: State
    wish: bool | None = None
    report: ServerReport | None = None
    error: str | None = None
    needs_apply: bool = False
    is_held: bool = False
    is_unsure: bool = False
    is_slow: bool = False


def view_of(
    record: LiveRecord,
    enabled: bool,
    *,
    has_thread: bool,
    is_changing: bool,
    is_held: bool,
    is_unknown: bool,
) -> LiveView:
    """The view of a saved server.

    It `is_changing` if a reload for it is wanted or under way, and `is_held` if that waits for a
    turn. With `is_unknown`, nobody saw which version of it the thread loaded.
    """
    report = record.report
    saved: State = "enabled" if enabled else "disabled"
    if record.wishes:
        return LiveView("saving", wish=record.wishes[-1])
    if record.is_awaited or is_changing:
        moving: State = "connecting" if enabled else "disconnecting"
        return LiveView(moving if has_thread or is_held else saved, is_held=is_held)
    if record.error:
        return LiveView("refreshFailed", error=record.error, needs_apply=True)
    if is_unknown and enabled and not record.is_stale:
        # Trouble is worth showing whichever version has it. An all-clear is not.
        state = _state_of(report, saved) if report else saved
        state = saved if state == "connected" else state
        error = report.error if report else None
        return LiveView(state, None, report, error, needs_apply=True, is_unsure=True)
    if record.is_unapplied:
        return LiveView(saved, report=report, needs_apply=has_thread)
    if report and enabled:
        return LiveView(_state_of(report, saved), None, report, report.error)
    if record.is_slow and enabled:
        return LiveView("connecting", is_slow=True)
    return LiveView(saved, report=report)


def fileless_view(report: ServerReport, is_removed: bool) -> LiveView:
    """The view of a server that only the thread has."""
    return LiveView(_state_of(report, "enabled"), None, report, report.error, is_removed)


def _state_of(report: ServerReport, otherwise: State) -> State:
    return _REPORTED.get(report.runtime_status, otherwise)
