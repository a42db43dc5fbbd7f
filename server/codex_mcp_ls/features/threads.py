"""Choosing which of Codex's threads the rows follow."""

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Choice, Choices, Outcome
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.workspace.services import Services


class FollowParams(Params, kw_only=True):
    """Null goes back to the newest thread of the workspace."""

    thread_id: str | None = None


@request("threads", Params, Choices, asks_codex=True)
async def threads(services: Services, _: Params) -> Choices:
    """Threads to pass to `followThread`."""
    workspace = services.workspace
    choices = [
        Choice(
            (thread.name or f"New thread {plain(thread.id[-6:])}")
            + " (followed)" * (thread.id == workspace.machine.thread_id),
            workspace.saved.short(thread.cwd) + ", in a turn" * thread.active,
            {"threadId": thread.id},
        )
        for thread in reversed(services.follower.link.guest.threads.values())
    ]
    if choices:
        choices.append(Choice("Automatic", "The newest thread here", {"threadId": None}))
    return Choices(choices, "" if choices else workspace.attachment.note)


@request("followThread", FollowParams, Outcome, asks_codex=True)
async def follow_thread(services: Services, params: FollowParams) -> Outcome:
    """Picks a thread."""
    if params.thread_id and params.thread_id not in services.follower.link.guest.threads:
        raise Refusal("notRunning", "Codex has no such thread.")
    services.follower.pick(params.thread_id)
    return Outcome("done", message=services.workspace.attachment.note)
