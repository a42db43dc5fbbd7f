"""The servers with their tools, as text."""

import anyio

from codex_mcp_ls.features.request import request
from codex_mcp_ls.features.status import StatusParams, status
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Report
from codex_mcp_ls.rows.table import ranking, table
from codex_mcp_ls.workspace.details import all_details
from codex_mcp_ls.workspace.logs import read_log_if_any
from codex_mcp_ls.workspace.services import Services


class InventoryParams(Params, kw_only=True):
    """`verbose` adds each server's details, resources and prompts."""

    name: str | None = None
    verbose: bool = False


@request("inventory", InventoryParams, Report, asks_codex=True)
async def inventory(services: Services, params: InventoryParams) -> Report:
    """The rows with their tools, as text."""
    detail = StatusParams(name=params.name, detail="full" if params.verbose else "toolsAndAuthOnly")
    page = await status(services, detail)
    if params.verbose:
        log = await anyio.to_thread.run_sync(read_log_if_any, services.workspace)
        lines = all_details(services.workspace, page.data, log)
    else:
        lines = table(page.data)
    if params.name is None and (ranked := ranking(page.data)):
        lines += ["", *ranked]
    return Report(page.loads, "\n".join([*lines, "", page.message]).lstrip("\n"))
