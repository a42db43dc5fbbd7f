"""Ranking the servers and their tools by what Codex's history shows of them."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.usage import READING, UsageReport
from codex_mcp_ls.workspace.services import ProgressStep, Services

if TYPE_CHECKING:
    from codex_mcp_ls.codex.rollouts.tally import Selection, Tally


class UsageParams(Params, kw_only=True):
    """Without `days`, the whole history counts. `here` counts only this project's sessions."""

    name: str | None = None
    days: Annotated[int, Meta(ge=1)] | None = None
    here: bool = False


@request("usage", UsageParams, UsageReport, progress=lambda _: READING)
async def usage(services: Services, params: UsageParams) -> UsageReport:
    """Each server's calls, from Codex's history. It starts no server."""
    # The language server loads every feature as it starts, and this one is seldom asked for.
    from codex_mcp_ls.workspace.usage_report import selection_for, usage_report

    workspace = services.workspace
    selection = selection_for(workspace, params.days, params.here)
    if params.name is not None:
        find_server(workspace.saved, params.name)
    return usage_report(workspace, selection, await _tally(services, selection), params.name)


async def used_tools(services: Services, server: str) -> list[str]:
    """The tools of a server that were ever called, in any folder. The list may be empty."""
    from codex_mcp_ls.workspace.usage_report import selection_for, tools_used

    return tools_used(await _tally(services, selection_for(services.workspace)), server)


async def _tally(services: Services, selection: Selection) -> Tally:
    from codex_mcp_ls.workspace.usage_reader import read_tallies

    def report(percent: int) -> None:
        services.progress(ProgressStep("sessions", percent))

    return (await read_tallies([selection], report))[0]
