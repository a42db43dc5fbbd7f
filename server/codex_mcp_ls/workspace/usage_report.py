"""Joins a tally of the history with what is known of each server. It starts nothing, and needs no
event loop."""

import time
from collections.abc import Sequence

from codex_mcp_ls.codex.rollouts.records import RESOURCE_TOOLS
from codex_mcp_ls.codex.rollouts.tally import CallTally, Selection, Tally
from codex_mcp_ls.config.exposure import Exposure, ToolExposure
from codex_mcp_ls.config.refusal import Refusal, find_server
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.edits.plans import Scope
from codex_mcp_ls.edits.targets import switchable
from codex_mcp_ls.protocol.status import Action
from codex_mcp_ls.protocol.usage import HistorySeen, ServerUsage, ToolUsage, UsageReport, Use
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows import usage as words
from codex_mcp_ls.rows.actions import request
from codex_mcp_ls.rows.text import count, some
from codex_mcp_ls.rows.usage import Standing, Standings
from codex_mcp_ls.workspace.tool_lists import exposure_in
from codex_mcp_ls.workspace.workspace import Workspace

HEADINGS = *words.CALL_HEADINGS, "Start-up", "Tokens always/loaded"
TOOL_HEADINGS = *words.CALL_HEADINGS, "Tokens"
_LISTS = "disabled_tools", "enabled_tools"
REMOTE = "The history of a remote Codex is on its own machine. Ask for the usage there."


def selection_for(workspace: Workspace, days: int | None = None, here: bool = False) -> Selection:
    """`here` is the whole project around the workspace's folder."""
    if workspace.is_remote:
        raise Refusal("remote", REMOTE)
    context = workspace.context
    return Selection(context.home, days, workspace.root_of(context.cwd) if here else None)


def tools_used(tally: Tally, server: str) -> list[str]:
    """The server's own tools that were called. One that was never approved does not count."""
    return sorted(
        name
        for name, calls in tally.tools.get(server, {}).items()
        if name not in RESOURCE_TOOLS and calls.count > calls.failures.get("notApproved", 0)
    )


def usage_report(
    workspace: Workspace, selection: Selection, tally: Tally, name: str | None = None
) -> UsageReport:
    saved, ranking = workspace.saved, _Ranking(workspace, selection, tally)
    servers = saved.servers.values() if name is None else [find_server(saved, name)]
    data = sorted(map(ranking.server, servers), key=_rank)
    called = sorted(tally.servers.items(), key=lambda item: -item[1].count)
    others = {n: calls.count for n, calls in called if calls.count and n not in saved.servers}
    unknown = [server.name for server in data if server.use == "unknown"]
    notes = list(words.history_notes(tally, others if name is None else {}, unknown))
    if unprobed := [s.name for s in data if s.enabled and s.loaded_tokens is None]:
        notes.append(f"A probe would add the tools, sizes and start-up time of {some(unprobed)}.")
    if not saved.loads:
        notes.append(f"The config does not load: {saved.describe(saved.problems[0])}")
    seen = tally.sessions
    return UsageReport(
        data,
        others,
        HistorySeen(
            seen.count, tally.silent_sessions, seen.first, seen.last, tally.unreadable_files
        ),
        HEADINGS,
        TOOL_HEADINGS,
        words.history_message(tally, selection, saved),
        tuple(notes),
        ranking.disabling([server.name for server in data if server.actions]),
    )


class _Ranking:
    """Makes the lines of one report."""

    def __init__(self, workspace: Workspace, selection: Selection, tally: Tally) -> None:
        self._workspace, self._tally, self._now = workspace, tally, time.time()
        self._standings = Standings(workspace.saved, tally)
        # What is unused in one project may be needed in the next.
        self._scope: Scope = "project" if selection.folder else "auto"
        self._only_here = " for this project only" if selection.folder else ""
        counts = (c.count for name, c in tally.servers.items() if name in workspace.saved.servers)
        self._most = max(counts, default=0)

    def server(self, server: Server) -> ServerUsage:
        workspace, standing = self._workspace, self._standings.of(server)
        inventory = workspace.probe_results.inventory(server)
        exposure = exposure_in(workspace, server, inventory) if inventory else None
        startup_ms = (inventory and inventory.start_ms) or None
        is_free = server.enabled and switchable(workspace.saved, server, self._scope)
        tools = self._tools(server, standing, exposure, is_free and standing.use == "used")
        sizes = f"{exposure.always_tokens:,} / {exposure.loaded_tokens:,}" if exposure else ""
        is_idle = is_free and standing.use == "unused"
        idle_tools = [tool.name for tool in tools if tool.actions]
        note = words.server_note(server, standing)
        return ServerUsage(
            **words.call_fields(server.name, standing.calls, self._most),
            use=standing.use,
            cells=(
                *words.call_cells(standing.calls, self._now),
                words.duration_text(startup_ms),
                sizes if server.enabled else "",
            ),
            note=note or (f"{count(len(idle_tools), 'tool')} unused" if idle_tools else ""),
            actions=self.disabling([server.name] if is_idle else []),
            enabled=server.enabled,
            sessions_offered=standing.offered.count,
            startup_ms=startup_ms,
            always_tokens=exposure.always_tokens if exposure else None,
            loaded_tokens=exposure.loaded_tokens if exposure else None,
            tools=tools,
            tool_actions=self._hiding(server, idle_tools),
        )

    def disabling(self, names: Sequence[str]) -> tuple[Action, ...]:
        if not names:
            return ()
        first, *more = names
        what = count(len(names), "unused server") if more else plain(first)
        params = {"name": first, "moreNames": more, "enabled": False, "scope": self._scope}
        return (request("disable", f"Disable {what}{self._only_here}", "setEnabled", **params),)

    def _hiding(self, server: Server, tools: Sequence[str]) -> tuple[Action, ...]:
        if not tools:
            return ()
        first, *more = tools
        what = count(len(tools), "unused tool") if more else plain(first)
        title = f"Turn off {what} of {plain(server.name)}{self._only_here}"
        params = {"name": server.name, "tool": first, "moreTools": more, "scope": self._scope}
        return (request("disableTools", title, "setTool", enabled=False, **params),)

    def _tools(
        self, server: Server, standing: Standing, exposure: Exposure | None, may_hide: bool
    ) -> tuple[ToolUsage, ...]:
        called = self._tally.tools.get(server.name, {})
        known = {tool.tool.name: tool for tool in exposure.tools} if exposure else {}
        most = max((calls.count for calls in called.values()), default=0)

        def line(name: str) -> ToolUsage:
            calls, tool = called.get(name) or CallTally(), known.get(name)
            use, note = _tool_use(calls, tool, standing.use)
            tokens = (tool and tool.tokens) or None
            return ToolUsage(
                **words.call_fields(name, calls, most),
                use=use,
                cells=(*words.call_cells(calls, self._now), f"{tokens:,}" if tokens else ""),
                note=note,
                actions=self._hiding(server, [name] if may_hide and use == "unused" else []),
                tokens=tokens,
            )

        return tuple(sorted(map(line, known.keys() | called.keys()), key=_rank))


def _tool_use(calls: CallTally, tool: ToolExposure | None, server: Use) -> tuple[Use, str]:
    """Codex records the offer of a server, so that of a tool follows from what it lists today."""
    if calls.count:
        return "used", f"now {tool.reason}" if tool and tool.cause in _LISTS else ""
    if tool and tool.cause not in (None, "off", "failing"):
        return "notOffered", f"not on offer: {tool.reason}"
    if server == "notOffered":
        return "notOffered", "never on offer"
    if tool is None or server == "unknown":
        return "unknown", ""
    return "unused", "unused"


def _rank(usage: ServerUsage | ToolUsage) -> tuple[int, int, str]:
    return -usage.calls, ("used", "unused", "unknown", "notOffered").index(usage.use), usage.name
