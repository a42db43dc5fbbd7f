"""Gathers for each row what a workspace knows of its server, besides the saved entry."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.live.view import LiveView
from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.labels import NEWER_DOTENV
from codex_mcp_ls.workspace.reload_effects import known_hold

if TYPE_CHECKING:
    from codex_mcp_ls.workspace.workspace import Workspace


def facts_of(workspace: Workspace) -> dict[str, Facts]:
    """By name. A server with nothing to note is left out, and so costs nothing."""
    saved, machine, probed = workspace.saved.servers, workspace.machine, workspace.probe_results
    edited, unsaved = workspace.as_edited().servers, _unsaved_switches(workspace)
    failed = (name for name, failure in probed.last_probes.servers.items() if failure)
    addresses = () if workspace.is_remote else workspace.logins.addresses.keys() & saved.keys()
    logins = {name for name in addresses if workspace.logins.has(saved[name])}
    hold = cache(lambda: known_hold(workspace))  # Only a row that waits for a reload needs it.

    def facts(server: Server) -> Facts:
        view, logged = machine.view(server), workspace.logged.get(server.name)
        error = view.error if view.state == "failed" else logged.cause if logged else None
        return Facts(
            view=view,
            unsaved=unsaved.get(server.name),
            probe=probed.last_probe_of(edited.get(server.name) or server),
            is_probing=server.name in probed.probing,
            has_login=server.name in logins,
            failure=None if error is None else workspace.failure_in_words(server, error),
            logged_at=logged.time if logged else None,
            dotenv_note=_dotenv_note(workspace, server, view, hold),
        )

    noted = *unsaved, *probed.probes, *probed.probing, *failed, *logins, *workspace.logged
    names = machine.names_of_note().union(noted)
    return {name: facts(saved[name]) for name in names if name in saved}


def _dotenv_note(
    workspace: Workspace, server: Server, view: LiveView, hold: Callable[[], str | None]
) -> str | None:
    is_waiting = view.needs_apply and view.state in ("enabled", "disabled") and not view.is_unsure
    is_wanted = server.enabled and (is_waiting or view.state == "failed")
    if is_wanted and workspace.may_lack_dotenv(server):
        return NEWER_DOTENV
    return hold() if is_waiting else None


def _unsaved_switches(workspace: Workspace) -> dict[str, bool]:
    """The values of `enabled` that a buffer has changed."""
    saved, edited = workspace.saved.servers, workspace.as_edited().servers
    return {
        name: server.enabled
        for name, server in (edited.items() if edited is not saved else ())
        if name in saved and saved[name].enabled != server.enabled
        if not server.problems and not workspace.is_half_typed(server)
    }
