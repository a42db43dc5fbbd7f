"""Moving a server's secrets out of its entry."""

from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import Plan
from codex_mcp_ls.edits.secret_moves import plan_secret_moves
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.workspace.services import Services


class MoveSecretsParams(ChangeParams, kw_only=True):
    """With `scope`, only that file's secrets move."""

    name: str


@request("moveSecrets", MoveSecretsParams, Outcome, writes=True)
async def move_secrets(services: Services, params: MoveSecretsParams) -> Outcome:
    """Moves a server's secrets to `.env` in the Codex home, if it would still get them."""

    def planner(snapshot: Snapshot) -> Plan:
        server = find_server(snapshot, params.name)
        return plan_secret_moves(snapshot, server, params.scope or "auto")

    return await services.saver.save(planner, params)
