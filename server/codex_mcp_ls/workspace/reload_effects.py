"""What a reload does to other servers than the one it is for, since Codex reloads them all."""

from collections.abc import Set
from typing import TYPE_CHECKING

from msgspec.structs import replace

from codex_mcp_ls.config.launch import named_variables
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.live.versions import is_same
from codex_mcp_ls.rows.labels import RESTART_DAEMON
from codex_mcp_ls.rows.text import some
from codex_mcp_ls.workspace.changed_servers import changed_since

if TYPE_CHECKING:
    from codex_mcp_ls.workspace.workspace import Workspace


def reason_to_hold(workspace: Workspace) -> str | None:
    """Why Codex must not be reloaded: a server that works now would start without its secret."""
    if workspace.machine.replacements():
        workspace.look_at_host()  # Another process may have just moved one.
    return known_hold(workspace)


def known_hold(workspace: Workspace) -> str | None:
    """The same by our last look at `.env`, which changes nothing."""
    names = []
    for server, earlier in workspace.machine.replacements():
        # A variable that the running version takes too is no worse off after a reload.
        new = named_variables(server.settings)
        had_all = any(new <= named_variables(version.settings) for version in earlier)
        if not had_all and workspace.may_lack_dotenv(server):
            names.append(server.name)
    return _hold_for(names)


def hold_in_folder(workspace: Workspace, cwd: str, loaded_at: float) -> str | None:
    """The same for a thread that nobody here follows, and for what only its folder defines."""
    from codex_mcp_ls.codex.daemon import has_newer_dotenv

    if not has_newer_dotenv(workspace.context):
        return None
    there = Resolver(replace(workspace.context, cwd=cwd)).resolve()
    changed = sorted(changed_since(there, loaded_at) & there.servers.keys())
    servers = (there.servers[name] for name in changed)
    own = [s for s in servers if s.enabled and not is_same(s, workspace.saved.servers.get(s.name))]
    workspace.look_at_host()
    return _hold_for([server.name for server in own if workspace.may_lack_dotenv(server)])


def _hold_for(names: list[str]) -> str | None:
    if not names:
        return None
    effect = f"it would start {some(names)} without what is new in `.env`"
    return f"The reload is held back, as {effect}. Instead, {RESTART_DAEMON}"


def reload_note(workspace: Workspace, waiting: Set[str]) -> str | None:
    """For a request that wants a reload: why it gets none, or which of the definitions that were
    `waiting` it sets going too."""
    taken = sorted(waiting - workspace.machine.unasked_definitions())
    note = f"Codex reloads all or nothing, so it also takes {some(taken)} as saved."
    return reason_to_hold(workspace) or (note if taken else None)
