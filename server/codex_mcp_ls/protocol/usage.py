"""How much each server and tool was used, ready to draw."""

from typing import Literal

from codex_mcp_ls.codex.rollouts.failures import FailureKind
from codex_mcp_ls.protocol.results import Result
from codex_mcp_ls.protocol.status import Action
from codex_mcp_ls.protocol.wire import Wire

READING = "Reading Codex's history"

Use = Literal["used", "unused", "notOffered", "unknown"]


class Usage(Wire, kw_only=True):
    """One line of the ranking. To draw it, take `title`, a bar of length `share` (0 to 1) whose end
    `failedShare` is in another colour, the `cells` under the report's headings, and the `note`.
    `use` is `unused` if it was on offer and never called, and `unknown` if it was not called and
    Codex did not record the offer. `lastUsed` is in seconds since 1970, and may lie before the
    chosen days. `actions` turn it off, if it is unused."""

    name: str
    title: str
    calls: int
    failures: int
    commonest_failure: FailureKind | None
    failure_kinds: dict[str, int]
    median_ms: float | None
    last_used: int | None
    use: Use
    share: float
    failed_share: float
    cells: tuple[str, ...]
    note: str
    actions: tuple[Action, ...]


class ToolUsage(Usage, kw_only=True):
    """`tokens` is its size once loaded, if that is known."""

    tokens: int | None


class ServerUsage(Usage, kw_only=True):
    """`sessionsOffered` counts the sessions in which Codex recorded it as on offer. The start-up
    time and the sizes are null until the server has been probed. `tools` are ranked too, and
    `toolActions` turn off all the unused ones."""

    enabled: bool
    sessions_offered: int
    startup_ms: int | None
    always_tokens: int | None
    loaded_tokens: int | None
    tools: tuple[ToolUsage, ...]
    tool_actions: tuple[Action, ...]


class HistorySeen(Wire):
    """The history that was counted, from its `first` turn to its `last`, in seconds since 1970. In
    `silentSessions`, Codex did not record which servers were on offer."""

    sessions: int
    silent_sessions: int
    first: int | None
    last: int | None
    unreadable_files: int


class UsageReport(Result):
    """`data` has every configured server, or the named one, most called first. `others` has the
    calls of servers that are not configured here. `headings` are for a server's cells, and
    `toolHeadings` for a tool's. `message` says how much history was seen, `notes` go below the
    ranking, and `actions` turn off all the unused servers at once."""

    data: list[ServerUsage]
    others: dict[str, int]
    history: HistorySeen
    headings: tuple[str, ...]
    tool_headings: tuple[str, ...]
    message: str
    notes: tuple[str, ...]
    actions: tuple[Action, ...]

    def as_text(self) -> str:
        def line(usage: Usage, headings: tuple[str, ...]) -> str:
            cells = zip(headings, usage.cells, strict=True)
            facts = [f"{heading.lower()} {cell}" for heading, cell in cells if cell]
            return f"{usage.title}: {', '.join(filter(None, (*facts, usage.note)))}."

        lines = [line(server, self.headings) for server in self.data]
        if len(self.data) == 1:
            lines += (line(tool, self.tool_headings) for tool in self.data[0].tools)
        return "\n".join((*lines, self.message))
