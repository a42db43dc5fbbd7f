"""Listing the servers."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Status
from codex_mcp_ls.workspace.inventories import gather_inventories
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.tool_lists import listed_with_tools


class StatusParams(Params, kw_only=True):
    """With `threadId`, the states are that thread's. `cursor` is the last page's `nextCursor`."""

    thread_id: str | None = None
    detail: Literal["statusOnly", "toolsAndAuthOnly", "full"] | None = None
    limit: Annotated[int, Meta(ge=1)] | None = None
    cursor: str | None = None
    name: str | None = None

    def pinned_thread(self) -> str | None:
        return self.thread_id


@request("status", StatusParams, Status)
async def status(services: Services, params: StatusParams) -> Status:
    """The rows, from memory. More `detail` asks the thread, or else probes the enabled servers
    of the page whose tools are not cached."""
    workspace, full = services.workspace, params.detail == "full"
    page = workspace.status(params.name, params.limit, params.cursor)
    if params.detail in (None, "statusOnly"):
        return page
    saved = workspace.saved.servers
    wanted = [saved[row.name] for row in page.data if row.name in saved]
    await gather_inventories(services.follower, services.prober, wanted, full)
    # The config may have changed meanwhile.
    page = workspace.status(params.name, params.limit, params.cursor)
    return replace(page, data=[listed_with_tools(workspace, row, full) for row in page.data])
