"""Having the running Codex take what is saved."""

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Confirmation, Outcome
from codex_mcp_ls.workspace.services import Services


class RefreshParams(Params, kw_only=True):
    """`confirmed` reloads even if a running server would lose a secret that was moved."""

    confirmed: bool = False


@request("refresh", RefreshParams, Outcome, asks_codex=True)
async def refresh(services: Services, params: RefreshParams) -> Outcome:
    """Has Codex reload now, and asks for fresh states."""
    if services.follower.connection is None:
        raise Refusal(services.follower.link.refusal_reason, services.workspace.attachment.note)
    services.workspace.read_disk()
    if not params.confirmed and (reason := services.follower.link.reason_to_hold()):
        anyway = Confirmation("Reload anyway", {"confirmed": True})
        return Outcome("refused", reason="confirmationRequired", message=reason, confirm=anyway)
    if error := await services.follower.refresh():
        raise Refusal("codexError", f"Codex did not reload: {error}")
    return Outcome("done", message="Codex has reloaded its MCP servers.")
