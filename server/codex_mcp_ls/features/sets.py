"""Listing, saving, removing and using named sets of servers."""

from codex_mcp_ls.config.set_lookup import NOT_REMOTE, set_faults
from codex_mcp_ls.edits.set_files import plan_remove_set, plan_save_set
from codex_mcp_ls.edits.set_switches import plan_use
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import ChangeParams, Params
from codex_mcp_ls.protocol.results import Outcome, Result
from codex_mcp_ls.protocol.status import SetRow
from codex_mcp_ls.rows.sets import set_rows
from codex_mcp_ls.workspace.services import Services


class Sets(Result):
    """`message` says why the list is empty, or which file or set is passed over. `userFile` is
    the user's `mcp-sets.toml`, which may not exist yet; it is null for a remote host."""

    data: list[SetRow]
    message: str
    user_file: str | None


class SetParams(ChangeParams, kw_only=True):
    """`name` is the set's."""

    name: str


class SaveSetParams(SetParams, kw_only=True):
    """Without `servers`, the set holds those that are on."""

    servers: tuple[str, ...] | None = None


@request("sets", Params, Sets)
async def sets(services: Services, _: Params) -> Sets:
    """The user's sets and the trusted project's, by name."""
    snapshot = services.workspace.as_edited()
    if not snapshot.set_files:
        return Sets([], NOT_REMOTE, None)
    rows = set_rows(snapshot)
    message = " ".join(set_faults(snapshot)) or ("" if rows else "No sets yet.")
    return Sets(rows, message, snapshot.set_files[0].path)


@request("saveSet", SaveSetParams, Outcome, writes=True)
async def save_set(services: Services, params: SaveSetParams) -> Outcome:
    """Saves a set, in place of one of that name. The scope `project` shares it."""
    name, servers, scope = params.name, params.servers, params.scope or "auto"
    return await services.saver.save(lambda now: plan_save_set(now, name, servers, scope), params)


@request("removeSet", SetParams, Outcome, writes=True)
async def remove_set(services: Services, params: SetParams) -> Outcome:
    """Removes a set, and switches no server."""
    name, scope = params.name, params.scope or "auto"
    return await services.saver.save(lambda now: plan_remove_set(now, name, scope), params)


@request("useSet", SetParams, Outcome, writes=True)
async def use_set(services: Services, params: SetParams) -> Outcome:
    """Turns a set's servers on and the rest off, as one change. Only the scope `project` writes
    a project's file."""
    name, scope = params.name, params.scope or "auto"
    return await services.saver.save(lambda now: plan_use(now, name, scope), params)
