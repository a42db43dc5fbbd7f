"""The words of a row's state, such as 'Connected', and the sentence that explains them."""

from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.live.view import LiveView
from codex_mcp_ls.probe.result import ProbeResult
from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.text import date_and_time

LABELS = {
    "enabled": "On",
    "disabled": "Off",
    "saving": "Saving…",
    "connecting": "Connecting…",
    "disconnecting": "Disconnecting…",
    "connected": "Connected",
    "needsLogin": "Needs login",
    "failed": "Failed",
    "refreshFailed": "Saved, but refresh failed",
}
RESTART_DAEMON = "run `codex app-server daemon restart`; this ends running chats."
NEWER_DOTENV = (
    f"It takes a value from `.env`, which has changed since Codex read it: {RESTART_DAEMON}"
)


def label_and_detail(
    snapshot: Snapshot, server: Server, view: LiveView, facts: Facts
) -> tuple[str, str | None]:
    label, status = LABELS[view.state], view.report and view.report.runtime_status
    if view.state == "saving":
        return label, None
    if facts.unsaved is not None:
        return f"{'On' if facts.unsaved else 'Off'}, not saved", "Save the file to apply this."
    if view.is_held:
        return "Waiting for a turn to end", "Saved. A reload would reach a thread that is busy."
    if view.state == "failed":
        # Codex tells neither the exit code nor stderr, so a probe says more.
        probed = facts.probe.message if facts.probe and facts.probe.ok is False else None
        said = probed or facts.failure or "It stopped running."
        if facts.dotenv_note:
            return label, f"{said.rstrip('.')}. {facts.dotenv_note}"
        if facts.probe and facts.probe.ok:
            return label, f"{said.rstrip('.')}. Its last probe passed, so a restart may help."
        return label, said
    if view.is_slow:
        return label, "Codex has not answered for it yet, as happens while a server starts."
    if view.state not in ("enabled", "disabled"):
        return label, None if view.state == "needsLogin" else view.error
    if server.problems:
        return "Invalid", server.problems[0].message
    if server.blocked:
        return "Blocked", None
    if server.enabled and not snapshot.loads:
        return "On, but the config is broken", None
    if view.is_unsure:
        why = "Its file was saved after the thread began, so the thread may run an older version."
        return f"{label}, may not be applied", why
    if view.needs_apply:
        why = facts.dotenv_note or "The running Codex does not have this yet."
        return f"{label}, not applied", why
    if facts.is_probing:
        return f"{label} · probing…", None
    logged_at = facts.logged_at if server.enabled else None
    if logged_at is not None and not (facts.probe and facts.probe.finished_at > logged_at):
        return f"{label} · failed in Codex", f"{facts.failure} (logged {date_and_time(logged_at)})"
    if facts.probe:
        return _with_probe(label, facts.probe)
    if facts.has_login and not view.report:
        return f"{label} · logged in", None
    return ("On, starts on first use" if status == "notStarted" else label), None


def _with_probe(label: str, probe: ProbeResult) -> tuple[str, str]:
    detail = probe.message
    if probe.is_remembered:
        detail += f" (probed {date_and_time(probe.finished_at)})"
    if probe.cause == "needs-login":
        return f"{label} · needs login", detail
    verdict = {True: "passed", False: "failed", None: "inconclusive"}[probe.ok]
    login = " · logged in" if probe.auth_status == "oAuth" else ""
    return f"{label}{login} · probe {verdict}", detail
