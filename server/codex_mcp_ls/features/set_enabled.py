"""Turning servers on and off: the checkbox."""

from msgspec.structs import replace

from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import Plan
from codex_mcp_ls.edits.targets import switchable
from codex_mcp_ls.edits.toggles import plan_toggle
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.rows.text import some
from codex_mcp_ls.workspace.services import Services


class SetEnabledParams(ChangeParams, kw_only=True):
    """`moreNames` are switched the same way, in the same change. `only` turns every other server
    off, as far as they are not locked."""

    name: str
    enabled: bool
    more_names: tuple[str, ...] = ()
    only: bool = False


@request("setEnabled", SetEnabledParams, Outcome, writes=True)
async def set_enabled(services: Services, params: SetEnabledParams) -> Outcome:
    """Turns a server on or off, and answers once the file is saved."""
    wanted = dict.fromkeys((params.name, *params.more_names), params.enabled)
    scope = params.scope or "auto"

    def planner(snapshot: Snapshot) -> Plan:
        for name in wanted:
            find_server(snapshot, name)
        others = snapshot.servers.values() if params.only else ()
        rest = [server for server in others if server.enabled and server.name not in wanted]
        off = {server.name: False for server in rest if switchable(snapshot, server, scope)}
        plan = plan_toggle(snapshot, wanted | off, scope)
        if locked := [server.name for server in rest if server.name not in off]:
            return replace(plan, notes=[f"Locked, and still on: {some(locked)}."])
        return plan

    rows = services.workspace.board.rows
    wishes = {n: on for n, on in wanted.items() if n in rows and (params.force or not rows[n].lock)}
    outcome = await services.saver.save(planner, params, wishes)
    row = services.workspace.board.rows.get(params.name)
    if row and outcome.outcome == "unsaved" and row.checked != params.enabled:
        # The editor is yet to echo the change.
        row = replace(row, state="unsaved", checked=params.enabled)
    return replace(outcome, server=row, routine=outcome.routine and not params.only)
