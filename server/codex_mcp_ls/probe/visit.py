"""One visit to a server: launch, handshake, list the tools, run an errand and stop it."""

import contextlib
import logging
import re
import time
from collections.abc import Awaitable, Callable

import anyio
from msgspec.structs import replace

from codex_mcp_ls.config.inventory import Inventory, instructions_from, tool_from_json
from codex_mcp_ls.config.launch import startup_seconds, tool_seconds
from codex_mcp_ls.probe import http, stdio
from codex_mcp_ls.probe.evidence import Evidence, Failure
from codex_mcp_ls.probe.limits import OVERTIME_SECONDS
from codex_mcp_ls.probe.result import MODERN_HTTP, Target, call_result
from codex_mcp_ls.probe.session import (
    Conversation,
    answer_request,
    ignore_notification,
)
from codex_mcp_ls.probe.shapes import Json, Named, ToolShape, check_call_result
from codex_mcp_ls.redact.masking import scrub

Errand = Callable[[Conversation, Evidence], Awaitable[None]]

# These log URLs, headers and whatever a server sent.
for _name in ("mcp", "httpx2", "httpcore2"):
    logging.getLogger(_name).propagate = False
    logging.getLogger(_name).addHandler(logging.NullHandler())


async def probe(target: Target, full: bool) -> Evidence:
    return await _visit(target, _list_the_rest if full else None)


async def call(target: Target, tool: str, arguments: Json) -> Evidence:
    async def run_tool(session: Conversation, evidence: Evidence) -> None:
        evidence.activity, evidence.has_called = "the call", True
        limit, started = tool_seconds(target.settings), time.monotonic()
        with anyio.move_on_after(limit) as clock:
            reply = await session.request("tools/call", {"name": tool, "arguments": arguments})
        if clock.cancelled_caught:
            raise Failure("timeout", f"The tool did not finish within its timeout of {limit:g} s.")
        if reply.get("resultType") == "input_required":
            raise Failure("protocol", "The tool asks for input, which only Codex can give it.")
        evidence.has_call_reply = True
        check_call_result(reply)
        milliseconds = round((time.monotonic() - started) * 1000)
        evidence.called = call_result(reply, evidence.secrets, milliseconds)

    return await _visit(target, run_tool)


async def _visit(target: Target, errand: Errand | None) -> Evidence:
    """If a handshake that began with `server/discover` fails, Codex starts again without it."""
    earlier = None
    may_discover = "command" in target.settings or target.options.get(MODERN_HTTP) is True
    for discover in (True, False) if may_discover else (False,):
        evidence = earlier = Evidence(target, earlier)
        # The task group turns a native `Task.cancel()` into one that the teardown can shield.
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_attempt, evidence, discover, errand)
        if evidence.step != "handshake" or not evidence.failure or evidence.failure.final:
            break
    return evidence


async def _attempt(evidence: Evidence, discover: bool, errand: Errand | None) -> None:
    connect = stdio.connect if "command" in evidence.target.settings else http.connect
    with evidence.scope:
        try:
            _check_startable(evidence.target)
            async with connect(evidence) as dispatcher, anyio.create_task_group() as tasks:
                await tasks.start(dispatcher.run, answer_request, ignore_notification)
                try:
                    await _converse(Conversation(dispatcher, evidence), evidence, discover, errand)
                    evidence.conclude()
                except Failure as failure:
                    evidence.conclude(failure)
        except Exception as error:
            evidence.conclude(_as_failure(error, evidence))


def _check_startable(target: Target) -> None:
    if not re.fullmatch(r"[a-zA-Z0-9_:@/.-]+", target.name):
        message = "Codex starts only servers whose names are made of A-Z, a-z, 0-9 and _:@/.-."
        raise Failure("invalid-name", message)
    if target.name == "codex_apps":
        raise Failure(
            "invalid-name", "Codex keeps the name codex_apps and never starts this entry."
        )
    if (place := target.settings.get("environment_id", "local")) != "local":
        message = f'It runs in the environment "{place}", which only Codex can reach.'
        raise Failure("unreachable", message, inconclusive=True)


async def _converse(
    session: Conversation, evidence: Evidence, discover: bool, errand: Errand | None
) -> None:
    evidence.step, evidence.activity = "handshake", "the handshake"
    with evidence.startup_clock(evidence.started, 0 if discover else OVERTIME_SECONDS):
        await (session.discover() if discover else session.initialize())
    evidence.step, evidence.activity = "tools", "the tool list"
    with evidence.startup_clock(time.monotonic(), OVERTIME_SECONDS):
        listed = await session.list_all("tools/list", "tools", ToolShape)
    start_ms = round((time.monotonic() - evidence.first_asked) * 1000)
    distinct: dict[str, Json] = {}
    for tool in listed:
        distinct.setdefault(tool["name"], tool)
    tools = await anyio.to_thread.run_sync(
        lambda: tuple(tool_from_json(tool, evidence.secrets) for tool in distinct.values())
    )
    evidence.inventory = Inventory(
        tools,
        instructions=instructions_from(session.instructions),
        start_ms=start_ms,
    )
    if errand:
        await errand(session, evidence)


async def _list_the_rest(session: Conversation, evidence: Evidence) -> None:
    """Codex starts a server without these lists, so one that fails or stalls counts as empty."""
    http_status = evidence.http_status

    async def names(capability: str, method: str, key: str) -> tuple[str, ...]:
        if capability in session.capabilities:
            evidence.activity = method
            limit = startup_seconds(evidence.target.settings)
            with anyio.move_on_after(limit), contextlib.suppress(Failure):
                items = await session.list_all(method, key, Named)
                return tuple(scrub(item["name"], evidence.secrets) for item in items)
        return ()

    evidence.inventory = replace(
        evidence.inventory,
        resources=await names("resources", "resources/list", "resources"),
        templates=await names("resources", "resources/templates/list", "resourceTemplates"),
        prompts=await names("prompts", "prompts/list", "prompts"),
    )
    evidence.http_status = http_status


def _as_failure(error: Exception, evidence: Evidence) -> Failure:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Failure):
        return error
    reason = str(error).rstrip(".") or type(error).__name__
    return Failure("protocol", f"The connection broke during {evidence.activity}: {reason}.")
