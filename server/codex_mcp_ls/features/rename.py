"""Renaming a server."""

from codex_mcp_ls.config.refusal import Refusal, find_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.entries import plan_rename
from codex_mcp_ls.edits.plans import Plan
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.workspace.services import Services


class RenameParams(ChangeParams, kw_only=True):
    """The new name must be free, and one that Codex starts."""

    name: str
    new_name: str


@request("rename", RenameParams, Outcome, writes=True)
async def rename(services: Services, params: RenameParams) -> Outcome:
    """Renames a server in every file."""
    if services.workspace.is_remote:
        message = "A remote Codex cannot rename a server without losing the comments of its entry."
        raise Refusal("remote", f"{message} Nothing was changed.")

    def planner(snapshot: Snapshot) -> Plan:
        return plan_rename(snapshot, find_server(snapshot, params.name), params.new_name)

    return await services.saver.save(planner, params)
