"""Trusting a project, so that Codex reads its config."""

from msgspec.structs import replace

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.entries import plan_trust
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Confirmation, Outcome
from codex_mcp_ls.workspace.services import Services


@request("trust", ChangeParams, Outcome, writes=True)
async def trust(services: Services, params: ChangeParams) -> Outcome:
    """Trusts the project, after a confirmation."""
    workspace = services.workspace
    if workspace.options.restricted or workspace.is_remote:
        message = "A project cannot be trusted in Restricted Mode or on a remote host."
        raise Refusal("untrusted", message)
    outcome = await services.saver.save(lambda s: plan_trust(s, workspace.if_trusted()), params)
    if outcome.reason == "confirmationRequired":
        # What is trusted must be what was shown.
        agreed = {"confirmed": True, "expectedVersion": workspace.saved.version}
        return replace(outcome, confirm=Confirmation("Trust", agreed))
    return outcome
