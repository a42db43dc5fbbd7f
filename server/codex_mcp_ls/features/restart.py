"""Restarting one server in the running Codex, which also renews its tool list.

Codex has no call for this. A reload restarts a server only if it has failed or its entry has
changed. So for the length of one reload, a working one's entry gains a setting that does nothing,
and the file is right at every moment. A plugin's server takes no such setting, and is turned off.
"""

import asyncio
import contextlib

import anyio

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.rpc import CodexError, Connection
from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.config.launch import startup_seconds
from codex_mcp_ls.config.refusal import Refusal, find_server
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.checking import check_plan
from codex_mcp_ls.edits.plans import Edit, Mended, Plan
from codex_mcp_ls.edits.state_folder import interim_folder
from codex_mcp_ls.edits.survey import Surveyor
from codex_mcp_ls.edits.targets import target_of
from codex_mcp_ls.edits.toggles import plan_toggle, setting_changes
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import NameParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.labels import NEWER_DOTENV
from codex_mcp_ls.rows.row import TURN_ACTIVE
from codex_mcp_ls.rows.text import count
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.workspace.plan_basis import basis_of
from codex_mcp_ls.workspace.prober import check_not_restricted
from codex_mcp_ls.workspace.reload_effects import reload_note
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.workspace import Workspace

# The file stays changed while we wait to hear that the server has stopped.
STOP_SECONDS = 5
# A variable that no server reads, and a header that is never sent because its variable is not set.
_IDLE_VARIABLE = "env", "CODEX_MCP_LS_RESTART"
_IDLE_HEADER = "env_http_headers", "X-Codex-Mcp-Ls-Restart"
_IDLE_VALUES = "UNUSED_RESTART_MARK", "UNUSED_RESTART_MARK_2"


class RestartParams(NameParams, kw_only=True):
    """`force` acts during a turn."""

    force: bool = False


@request(
    "restart", RestartParams, Outcome, asks_codex=True, progress=lambda p: f"Restarting {p.name}"
)
async def restart(services: Services, params: RestartParams) -> Outcome:
    """Has Codex restart one server and list its tools anew, and waits until it has started."""
    workspace, follower = services.workspace, services.follower
    server = find_server(workspace.saved, params.name)
    connection, thread_id = follower.connection, workspace.machine.thread_id
    if connection is None or thread_id is None:
        message = f"Nothing was restarted. {workspace.attachment.note}"
        raise Refusal(follower.link.refusal_reason, message)
    _check_restartable(workspace, server)
    if reason := follower.link.reason_to_hold():
        raise Refusal("sideEffect", reason)
    if follower.link.guest.busy and not params.force:
        raise Refusal("turnActive", TURN_ACTIVE)
    waiting = workspace.machine.unasked_definitions() - {server.name}
    # A cancel halfway would leave Codex with the passing version of the entry.
    await follower.link.tasks.to_its_end(_stop_and_start(services, connection, thread_id, server))
    await follower.await_reports([server])
    caveat = NEWER_DOTENV if workspace.may_lack_dotenv(server) else None
    parts = _verdict(workspace, server), caveat, reload_note(workspace, waiting)
    message = " ".join(filter(None, parts))
    return Outcome("done", message=message, server=workspace.board.rows.get(server.name))


def _check_restartable(workspace: Workspace, server: Server) -> None:
    check_not_restricted(workspace)
    if workspace.is_remote:
        raise Refusal("remote", "Restart it on the remote host, or turn it off and on again.")
    if problems := workspace.saved.problems:
        raise Refusal("invalidConfig", workspace.saved.describe(problems[0]))
    if not server.enabled:
        raise Refusal("invalid", f"{plain(server.name)} is off, so there is nothing to restart.")


async def _stop_and_start(
    services: Services, connection: Connection, thread_id: str, server: Server
) -> None:
    workspace, follower, name = services.workspace, services.follower, server.name
    await follower.glance(name)
    report = workspace.machine.report_on(server)
    try:
        if not report or report.runtime_status not in ("failed", "cancelled"):
            await _reload_changed(services, connection, thread_id, server)
    except CodexError as failure:
        why = cause(str(failure), workspace.secrets_of())
        await _start(services, name)
        raise Refusal("codexError", f"Codex did not restart it: {why}") from None
    await _start(services, name)


async def _start(services: Services, name: str) -> None:
    services.workspace.machine.request_reload_of(name)
    if error := await services.follower.refresh([name]):
        raise Refusal("codexError", f"Codex did not reload, so it may be left stopped: {error}")


async def _reload_changed(
    services: Services, connection: Connection, thread_id: str, server: Server
) -> None:
    """Have Codex let go of the server, by a change that is in the file only meanwhile."""
    from codex_mcp_ls.edits.interim import changed_for_now

    workspace, is_plugins = services.workspace, server.plugin_id is not None
    basis = basis_of(workspace, workspace.saved, {}, Surveyor(workspace.resolver.reader))
    checked = await asyncio.to_thread(check_plan, _passing_change(workspace.saved, server), basis)
    change = changed_for_now(checked.files, interim_folder(workspace.context))
    interim = contextlib.ExitStack()
    try:
        await asyncio.to_thread(interim.enter_context, change)
        try:
            await servers.reload(connection, is_plugins)
            if is_plugins:
                # Once the file is back, any editor that has noticed may have Codex start it again.
                await _check_stopped(connection, thread_id, server.name)
        finally:
            await asyncio.to_thread(interim.close)
    except OSError as error:
        raise Refusal("writeFailed", f"Could not change its entry: {error.strerror}.") from None
    if not is_plugins:
        await _await_starts(connection, [*services.follower.link.guest.threads], server)


def _passing_change(snapshot: Snapshot, server: Server) -> Plan:
    if server.plugin_id:
        return plan_toggle(snapshot, {server.name: False})
    setting = _IDLE_VARIABLE if server.transport == "stdio" else _IDLE_HEADER
    # An earlier restart's may have been left behind, in a file that was edited before we came back.
    value = next(value for value in _IDLE_VALUES if value != lookup(server.settings, setting))
    layer = target_of(snapshot, server, setting=setting)
    edit = Edit(layer, setting_changes(server, layer, setting, value))
    return Plan("", [edit], {server.name: Mended()})


async def _await_starts(connection: Connection, thread_ids: list[str], server: Server) -> None:
    """The next reload would otherwise cancel these starts, and tell the user's chats so."""
    with anyio.move_on_after(startup_seconds(server.settings)):
        for thread_id in thread_ids:
            with contextlib.suppress(CodexError):  # The thread may have closed meanwhile.
                await servers.ask(connection, thread_id, server.name, ())


async def _check_stopped(connection: Connection, thread_id: str, name: str) -> None:
    with anyio.move_on_after(STOP_SECONDS):
        report = await servers.ask(connection, thread_id, name, ())
        if report and report.runtime_status == "connected":
            raise CodexError("the thread has settings of its own that keep it running.")


def _verdict(workspace: Workspace, server: Server) -> str:
    name, report = plain(server.name), workspace.machine.report_on(server)
    status = report.runtime_status if report else None
    if report and status == "connected":
        return f"Restarted {name}. It lists {count(len(report.inventory.tools), 'tool')}."
    if report and status in ("failed", "cancelled"):
        why = workspace.failure_in_words(server, report.error or "it stopped running")
        cure = f" {NEWER_DOTENV}" * workspace.may_lack_dotenv(server)
        raise Refusal("codexError", f"{name} did not start again: {why}{cure}")
    if status == "authenticationRequired":
        return f"Restarted {name}. It needs a login."
    return f"Restarted {name}. Codex has not said how it is doing."
