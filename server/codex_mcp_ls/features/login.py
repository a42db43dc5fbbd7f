"""Having Codex log in to an HTTP server, and out again."""

import contextlib
from collections.abc import Iterator

from codex_mcp_ls.codex import login as codex_login
from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.config.refusal import Refusal, find_server
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import NameParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.workspace.prober import check_not_restricted
from codex_mcp_ls.workspace.reload_effects import reload_note
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.workspace import Workspace


class LoginParams(NameParams, kw_only=True):
    """Without `scopes`, those of the entry are asked for."""

    scopes: tuple[str, ...] = ()


@request(
    "login",
    LoginParams,
    Outcome,
    asks_codex=True,
    progress=lambda p: f"Waiting for the login to {p.name}",
)
async def login(services: Services, params: LoginParams) -> Outcome:
    """Opens the login page, and waits for the login."""
    workspace, follower, name = services.workspace, services.follower, params.name
    machine, binary = workspace.machine, workspace.codex_binary()
    waiting = machine.unasked_definitions() - {name}
    # A thread knows only the definition that it has loaded. With none, the daemon reads the user's
    # file anew but no project's, so the program is the better way if there is one.
    thread_id = None if name in machine.unapplied else machine.thread_id
    connection = follower.connection if thread_id or workspace.is_remote or not binary else None
    with _changing_login(workspace, name, logs_in=True):
        await codex_login.login(
            workspace.context,
            binary,
            connection,
            thread_id,
            name,
            params.scopes,
            services.frontend.open_url,
        )
    return _told_to_codex(workspace, name, f"Logged in to {plain(name)}.", waiting)


@request("logout", NameParams, Outcome, asks_codex=True)
async def logout(services: Services, params: NameParams) -> Outcome:
    """Has Codex forget a login."""
    workspace, name = services.workspace, params.name
    if workspace.is_remote:
        raise Refusal("remote", "Run `codex mcp logout` on the remote host.")
    waiting = workspace.machine.unasked_definitions() - {name}
    with _changing_login(workspace, name, logs_in=False):
        had_login = await codex_login.logout(workspace.context, workspace.codex_binary(), name)
    if had_login:
        return _told_to_codex(workspace, name, f"Logged out of {plain(name)}.", waiting)
    # A thread may hold a login that another program took away. A refusal starts nothing new.
    if not workspace.machine.unasked_definitions():
        workspace.machine.request_reload_of(name)
        await services.follower.reloaded()
    raise Refusal("notLoggedIn", f"Codex was not logged in to {plain(name)}.")


@contextlib.contextmanager
def _changing_login(workspace: Workspace, name: str, logs_in: bool) -> Iterator[None]:
    server = find_server(workspace.saved, name)
    if server.transport != "streamable_http":
        raise Refusal("invalid", f"{plain(name)} is not an HTTP server, so it has no login.")
    check_not_restricted(workspace)
    noting = workspace.logins.changing(server, logs_in)
    try:
        with contextlib.nullcontext() if workspace.is_remote else noting:
            yield
    except CodexError as error:
        failure = cause(str(error), workspace.secrets_of([name]))
        raise Refusal("codexError", codex_login.with_cure(failure)) from None
    workspace.probe_results.forget(server)


def _told_to_codex(workspace: Workspace, name: str, message: str, waiting: set[str]) -> Outcome:
    workspace.machine.request_reload_of(name)
    return Outcome(
        "done", message=" ".join(filter(None, [message, reload_note(workspace, waiting)]))
    )
