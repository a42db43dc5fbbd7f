"""Probing a server and calling a tool. The mcp SDK is loaded on first use."""

import asyncio
import functools
import importlib
from concurrent.futures import Future, ThreadPoolExecutor
from types import ModuleType
from typing import Any

from codex_mcp_ls.codex.app_server.servers import ServerReport
from codex_mcp_ls.probe.judge import Judge
from codex_mcp_ls.probe.result import CallResult, ProbeResult, Target


async def probe(
    target: Target,
    full: bool = False,
    judge: Judge | None = None,
    threads_report: ServerReport | None = None,
) -> ProbeResult:
    """Start a server as Codex would, list its tools and stop it.

    `full` adds resources, templates and prompts. A `judge` has the last word; without one, our own
    rules do. The running thread's report answers for a server that wants a login. A server's
    fault is a result, not an exception.
    """
    await _sdk_loaded()
    from codex_mcp_ls.probe import judging

    return await judging.probe(target, full, judge, threads_report)


async def call(
    target: Target, tool: str, arguments: dict[str, Any], judge: Judge | None = None
) -> CallResult:
    """Start a server as Codex would, run one tool once and stop it."""
    await _sdk_loaded()
    from codex_mcp_ls.probe import judging

    return await judging.call(target, tool, arguments, judge)


async def _sdk_loaded() -> None:
    await asyncio.shield(asyncio.wrap_future(_loading()))


@functools.cache
def _loading() -> Future[ModuleType]:
    """The import takes about a second, which the event loop cannot spare."""
    return ThreadPoolExecutor(1).submit(importlib.import_module, "codex_mcp_ls.probe.judging")
