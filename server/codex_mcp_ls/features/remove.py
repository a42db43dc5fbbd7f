"""Removing a server."""

from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.entries import plan_remove
from codex_mcp_ls.edits.plans import Plan, Removed
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.workspace.services import Services


class RemoveParams(ChangeParams, kw_only=True):
    """With `scope`, only that file's entry goes."""

    name: str


@request("remove", RemoveParams, Outcome, writes=True)
async def remove(services: Services, params: RemoveParams) -> Outcome:
    """Removes a server and its orphan overrides."""
    machine = services.workspace.machine
    if params.name in machine.unapplied - machine.saved.keys() and not params.dry_run:
        message = f"{plain(params.name)} is already gone from the files."
        plan = Plan(message, promises={params.name: Removed()})
        return await services.saver.save(lambda _: plan, params)

    def planner(snapshot: Snapshot) -> Plan:
        return plan_remove(snapshot, find_server(snapshot, params.name), params.scope or "auto")

    return await services.saver.save(planner, params)
