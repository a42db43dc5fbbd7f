"""Running one tool: through the thread if that has it, else straight on the server."""

import time
from collections.abc import Sequence
from typing import Any, Self

from msgspec import UNSET, UnsetType

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.rpc import LOST, CodexError
from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.codex.rollouts.failures import kind_of
from codex_mcp_ls.config.launch import tool_seconds
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.tools import hidden_by
from codex_mcp_ls.features.request import request
from codex_mcp_ls.probe import run
from codex_mcp_ls.probe.result import CallResult, call_result
from codex_mcp_ls.protocol.params import NameParams
from codex_mcp_ls.protocol.results import Attempt
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import some
from codex_mcp_ls.workspace.follower import Follower
from codex_mcp_ls.workspace.inventories import complete_report
from codex_mcp_ls.workspace.prober import check_not_restricted, startable, target_for
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.tool_lists import exposure_in
from codex_mcp_ls.workspace.workspace import Workspace


class CallParams(NameParams, kw_only=True):
    """A tool that is not known to be read-only runs only if `confirmed`."""

    tool: str
    arguments: dict[str, Any] = {}
    confirmed: bool = False


class CallReport(Attempt):
    """`via` is `thread` or `probe`, and null if the call was refused. `caveat` is there if the
    tool ran although the model is known not to get it, and also ends `message`. So does
    `advice`, which says what to do about a call that failed."""

    ok: bool
    text: str = ""
    duration_ms: int = 0
    via: str | None = None
    caveat: str | UnsetType = UNSET
    advice: str | UnsetType = UNSET

    def has_failed(self) -> bool:
        return not self.ok

    @classmethod
    def refusing(cls, refusal: Refusal) -> Self:
        return cls(False, message=refusal.message, reason=refusal.reason)


@request(
    "callTool",
    CallParams,
    CallReport,
    asks_codex=True,
    progress=lambda p: f"Running a tool of {p.name}",
)
async def call_tool(services: Services, params: CallParams) -> CallReport:
    """Runs a tool; asks unless it is read-only."""
    workspace, follower, tool = services.workspace, services.follower, params.tool
    check_not_restricted(workspace)
    live = await _live_server(follower, params)
    server = live or startable(workspace, params.name, params.confirmed)
    known = workspace.probe_results.inventory(server)
    is_harmless = known and any(t.name == tool and t.read_only for t in known.tools)
    if not params.confirmed and not is_harmless:
        message = f"{plain(tool)} is not known to be read-only, so it may change things."
        raise Refusal("confirmationRequired", f"{message} Run it?")
    if live:
        via, route = "thread", " through the running Codex"
        result = await _call_in_thread(follower, server, params)
    else:
        via, route, judge = "probe", ", outside any thread,", services.prober.judge()
        result = await run.call(target_for(workspace, server), tool, params.arguments, judge)
    verb, took = "ran" if result.ok else "failed", result.duration_ms
    caveat = _caveat(workspace, server, tool) if result.ok else None
    advice = None if result.ok else _advice(services, server, tool, result, bool(live))
    headline = f"{plain(tool)} {verb}{route} in {took:,} ms."
    message = " ".join(filter(None, (headline, caveat, advice)))
    return CallReport(
        result.ok, result.text, took, via, caveat or UNSET, advice or UNSET, message=message
    )


def _advice(
    services: Services, server: Server, tool: str, result: CallResult, is_live: bool
) -> str:
    """What to try after a failed call, going by what is known of the server's tools."""
    import difflib

    workspace = services.workspace

    def command(*words: str, ending: Sequence[str] = ()) -> str:
        name = ["--"] * server.name.startswith("-") + [server.name]
        return services.frontend.command_line(workspace, *words, *name, *ending)

    if not result.sent:
        return f"The server did not start; {command('doctor')} finds the cause."
    if is_live and kind_of(result.text) == "closed":
        return f"The server has ended; {command('restart')} starts it again."
    doctor = f"If the server is at fault, {command('doctor')} finds the cause."
    listing = f"{command('status', '--tools')} lists its tools."
    inventory = workspace.probe_results.inventory(server)
    tools = {each.name: each for each in inventory.tools} if inventory else {}
    if inventory and tool not in tools:
        nearest = (f"Did you mean {plain(n)}?" for n in difflib.get_close_matches(tool, tools, 1))
        return " ".join(("Its last tool list had no such tool.", *nearest, listing))
    if result.duration_ms >= (seconds := tool_seconds(server.settings)) * 1000:
        decider = server.decider("tool_timeout_sec")
        if decider and decider.kind == "flags":
            return f"If the tool needs more time, raise `tool_timeout_sec` in your -c. {doctor}"
        longer = command("edit", ending=[f"tool_timeout_sec={2 * seconds:g}"])
        return f"If the tool needs more time, run {longer}. {doctor}"
    if tool not in tools:
        return f"{listing} {doctor}"
    names = some(tools[tool].parameters)
    return f"Check its arguments: it takes {names}. {doctor}" if names else doctor


def _caveat(workspace: Workspace, server: Server, tool: str) -> str | None:
    """A call that works says nothing of whether the model could make it."""
    reason = None
    if not server.enabled:
        reason = "the server is off"
    elif key := hidden_by(server.settings, tool):
        reason = f"hidden by {key}"
    elif inventory := workspace.probe_results.inventory(server):
        exposure = exposure_in(workspace, server, inventory)
        # A server that has just answered may have been repaired since it last failed.
        kept = (t for t in exposure.tools if t.tool.name == tool and t.cause != "failing")
        reason = next((each.reason for each in kept), None)
    return reason and f"The model does not get this tool: {reason}."


async def _live_server(follower: Follower, params: CallParams) -> Server | None:
    """The server, if the thread can run this tool of it."""
    server = follower.workspace.saved.servers.get(params.name)
    if not server or not server.enabled or hidden_by(server.settings, params.tool):
        return None
    await follower.await_reports([server])
    await complete_report(follower, server)
    return server if follower.workspace.probe_results.live_inventory(server) else None


async def _call_in_thread(follower: Follower, server: Server, params: CallParams) -> CallResult:
    connection, thread_id = follower.connection, follower.workspace.machine.thread_id
    began, secrets = time.monotonic(), follower.workspace.secrets_of([server.name])
    # Codex's own timeout comes first, and says more than ours.
    seconds = tool_seconds(server.settings) + 5
    try:
        if not (connection and thread_id):
            raise CodexError(LOST)
        raw = await servers.call_tool(
            connection, thread_id, server.name, params.tool, params.arguments, seconds
        )
    except CodexError as error:
        raw = {"isError": True, "content": [{"text": cause(str(error), secrets)}]}
    return call_result(raw, secrets, round((time.monotonic() - began) * 1000))
