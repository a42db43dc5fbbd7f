"""Changing single settings of a server."""

from msgspec.structs import replace

from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import Plan
from codex_mcp_ls.edits.settings import plan_settings
from codex_mcp_ls.features.intake import doubts_about, lines_about, with_probe_offer
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.rules.assignments import read_assignments, read_setting_key
from codex_mcp_ls.workspace.services import Services


class EditParams(ChangeParams, kw_only=True):
    """Each of `settings` is `KEY=VALUE` as typed, such as `env.MODE=ro`. `unset` holds keys."""

    name: str
    settings: tuple[str, ...] = ()
    unset: tuple[str, ...] = ()


@request("edit", EditParams, Outcome, writes=True)
async def edit(services: Services, params: EditParams) -> Outcome:
    """Sets and unsets keys of a server, in the files where that takes effect."""
    workspace, scope = services.workspace, params.scope or "auto"
    values, unset = read_assignments(params.settings), list(map(read_setting_key, params.unset))

    def planner(snapshot: Snapshot) -> Plan:
        server = find_server(snapshot, params.name)
        plan, after = plan_settings(snapshot, server, values, unset, scope)
        if after.definition == server.definition:
            return plan
        known = doubts_about(workspace, server.name, server.written)
        doubts = doubts_about(workspace, server.name, after.written)
        news = [remark for remark in doubts if remark.kind == "obstacle" or remark not in known]
        return replace(plan, notes=[*plan.notes, *lines_about(server.name, news)])

    before = workspace.saved.servers.get(params.name)
    outcome = await services.saver.save(planner, params)
    after = workspace.saved.servers.get(params.name)
    is_redefined = before and after and before.definition != after.definition
    outcome = with_probe_offer(workspace, outcome, [params.name] if is_redefined else [])
    return replace(outcome, server=workspace.board.rows.get(params.name))
