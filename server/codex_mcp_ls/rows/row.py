"""A server's row: the saved, live and probed facts in the words that every client shows."""

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.targets import target_of
from codex_mcp_ls.live.view import LiveView
from codex_mcp_ls.protocol.status import File, Lock, ProbeSummary, Row
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.labels import LABELS, label_and_detail
from codex_mcp_ls.rows.origins import THREAD_GROUP, brief_of, group_of

TURN_ACTIVE = "Codex is in the middle of a turn, and would lose or gain tools during it."
_GIVEN = "No file names it: it was given to this thread, or comes with Codex or your account."
_REMOVED = "No file names it any longer, but the thread has it until Codex reloads."


def build_row(
    snapshot: Snapshot, server: Server, facts: Facts, turn_active: bool, is_remote: bool
) -> Row:
    view = facts.view or LiveView("enabled" if server.enabled else "disabled")
    target, note, lock = None, None, None
    try:
        layer = target_of(snapshot, server)
    except Refusal as refusal:
        lock = _remote_lock(refusal) if is_remote else Lock(refusal.reason, refusal.message)
    else:
        if turn_active:
            lock = Lock("turnActive", TURN_ACTIVE)
        else:
            target = File(layer.kind, layer.path)
        if layer.kind != "user":
            shared = ", shared with the project" if layer.kind == "project" else ""
            note = f"Changes {snapshot.short(layer.path)}{shared}"
    enabled = server.enabled if view.wish is None else view.wish
    is_unsaved = facts.unsaved is not None and view.state != "saving"
    label, detail = label_and_detail(snapshot, server, view, facts)
    probe, report, origin = facts.probe, view.report, server.origin
    return Row(
        name=server.name,
        title=plain(server.name),
        enabled=enabled,
        checked=bool(facts.unsaved) if is_unsaved else enabled,
        required=server.required,
        transport=server.transport,
        plugin_id=server.plugin_id,
        origin=File(origin.kind, origin.path),
        target=target,
        target_note=note,
        lock=lock,
        state="unsaved" if is_unsaved else view.state,
        label=label,
        detail=detail,
        loads=not server.problems and (snapshot.loads or not server.enabled),
        # Apply would swap a server that works for one that may lack its secret.
        needs_apply=(view.needs_apply and not facts.dotenv_note) or view.is_held,
        runtime_status=report.runtime_status if report else None,
        auth_status=report.auth_status if report else _auth_without_thread(facts),
        probe=ProbeSummary(probe.ok, probe.message, probe.duration_ms, probe.finished_at)
        if probe
        else None,
        group=group_of(server),
        brief=brief_of(snapshot, server, target, lock),
    )


def fileless_row(name: str, view: LiveView) -> Row:
    """The row of a server that the thread has and no file names."""
    report = view.report
    return Row(
        name=name,
        title=plain(name),
        enabled=True,
        checked=True,
        required=False,
        transport=None,
        plugin_id=None,
        origin=File("thread", ""),
        target=None,
        target_note=None,
        lock=Lock("thread", _REMOVED if view.needs_apply else _GIVEN),
        state="enabled" if view.needs_apply else view.state,
        label="Removed, not applied" if view.needs_apply else LABELS[view.state],
        detail=None if view.needs_apply else view.error,
        loads=True,
        needs_apply=view.needs_apply,
        runtime_status=report.runtime_status if report else None,
        auth_status=report.auth_status if report else "unknown",
        probe=None,
        group=THREAD_GROUP.id,
        brief="no file names it",
    )


def _auth_without_thread(facts: Facts) -> str:
    probed = facts.probe.auth_status if facts.probe else "unknown"
    is_doubted = facts.probe is not None and facts.probe.cause == "needs-login"
    return "oAuth" if probed == "unknown" and facts.has_login and not is_doubted else probed


def remote_reason(read_only_message: str) -> str:
    return f"A remote Codex writes only its user file, and {read_only_message}"


def _remote_lock(refusal: Refusal) -> Lock:
    if refusal.reason != "readOnly":
        return Lock(refusal.reason, refusal.message)
    return Lock("remote", remote_reason(refusal.message))
