"""Joins our own visit to a server with the installed Codex's ruling, which has the last word.

A stdio server that worked is not started again: Codex hears a recording of it. Codex reaches an
HTTP server itself, and starts a stdio server whose replies we rejected.
"""

import contextlib
import os
import re
import time
from typing import Any

from msgspec.structs import replace

from codex_mcp_ls.codex.app_server.servers import ServerReport
from codex_mcp_ls.config.context import make_context
from codex_mcp_ls.config.inventory import Inventory, Tool
from codex_mcp_ls.config.servers import HELPER_VARIABLES
from codex_mcp_ls.probe import visit
from codex_mcp_ls.probe.evidence import Evidence
from codex_mcp_ls.probe.judge import Judge
from codex_mcp_ls.probe.result import LOGIN_STORE, CallResult, ProbeResult, Target, failed_call
from codex_mcp_ls.probe.trial import Case, Ruling

# These rest on our reading of a reply or of the network. The other causes are plain facts.
_DISPUTABLE = "protocol version unreachable certificate proxy redirect http-error unauthorized"
_UNEXPLAINED_FAULT = "inputSchema has something that this Codex rejects"


async def probe(
    target: Target, full: bool, judge: Judge | None, threads_report: ServerReport | None
) -> ProbeResult:
    with judge.expecting() if judge else contextlib.nullcontext():
        evidence = await visit.probe(target, full)
    ours = evidence.verdict()
    if _wants_login(ours) and threads_report and threads_report.runtime_status == "connected":
        return _with_login(ours, threads_report)
    if judge and (ruling := await _ruling(judge, evidence, ours)):
        return _joined(ours, ruling)
    return _with_login(ours, threads_report) if threads_report and _wants_login(ours) else ours


async def call(
    target: Target, tool: str, arguments: dict[str, Any], judge: Judge | None
) -> CallResult:
    """Either we run the tool or Codex does, never both."""
    is_ours_to_run = judge is None or "command" in target.settings
    with judge.expecting() if judge else contextlib.nullcontext():
        if is_ours_to_run:
            evidence = await visit.call(target, tool, arguments)
        else:
            evidence = await visit.probe(target, full=False)
    if judge and evidence.has_called:
        return await _replayed_call(judge, evidence, (tool, arguments))
    ours = evidence.verdict()
    if judge and (ruling := await _ruling(judge, evidence, ours, (tool, arguments))):
        if ruling.called:
            return ruling.called
        return failed_call(_joined(ours, ruling).message, ours.duration_ms, sent=False)
    if ours.ok and not is_ours_to_run:
        evidence = await visit.call(target, tool, arguments)
    return evidence.outcome_of_call()


async def _replayed_call(
    judge: Judge, evidence: Evidence, request: tuple[str, dict[str, Any]]
) -> CallResult:
    ours = evidence.outcome_of_call()
    if not evidence.has_call_reply:
        return ours
    case = Case(evidence.target, evidence.secrets, evidence.recording(), call=request)
    ruling = await judge.rule_on(case)
    if ruling is None or (ruling.called and ruling.called.ok == ours.ok):
        return ours
    if ruling.called and ruling.called.ok:
        return replace(ruling.called, duration_ms=ours.duration_ms)
    problem = ruling.called.text if ruling.called else ruling.report.error
    text = f"The tool ran, but Codex would not get its result: {problem}\n{ours.text}"
    return failed_call(text, ours.duration_ms)


async def _ruling(
    judge: Judge,
    evidence: Evidence,
    ours: ProbeResult,
    request: tuple[str, dict[str, Any]] | None = None,
) -> Ruling | None:
    target = evidence.target
    # Codex takes these two keys only from a config file, and not with a thread.
    if target.settings.keys() & {"auth", HELPER_VARIABLES}:
        return None
    if not ours.ok and (ours.cause not in _DISPUTABLE.split() or _is_elsewhere(target)):
        return None
    case = Case(
        target,
        evidence.secrets,
        uses_login=_wants_login(ours) and _may_have_login(target),
        call=request,
    )
    if ours.ok and "command" in target.settings:
        replayed = await judge.rule_on(replace(case, recording=evidence.recording()))
        if replayed:
            return replayed
    return await judge.rule_on(case, may_stall=not ours.ok)


def _is_elsewhere(target: Target) -> bool:
    return bool(target.settings.get("environment_id", "local") != "local")


def _may_have_login(target: Target) -> bool:
    """Only Codex can look into the system's keyring."""
    tokens = os.path.join(make_context(environ=target.environment).home, ".credentials.json")
    return target.options.get(LOGIN_STORE) != "file" or os.path.exists(tokens)


def _wants_login(result: ProbeResult) -> bool:
    return result.ok is None and result.cause == "unauthorized"


def _joined(ours: ProbeResult, ruling: Ruling) -> ProbeResult:
    report = ruling.report
    ours = replace(ours, judged_by=ruling.version)
    if _wants_login(ours):
        return _with_login(ours, report)
    if not ruling.works:
        if ours.ok is False:
            return ours
        message = f"It answers, but Codex cannot use it: {_failure_in(report)}."
        step = ours.step or "handshake"
        return replace(
            ours, ok=False, cause="rejected", step=step, message=message, inventory=Inventory()
        )
    if not ours.ok:
        ours = _overruled(ours, report, "It works in Codex")
    listed = {tool.name: tool for tool in report.inventory.tools}
    tools = {tool.name: tool for tool in ours.inventory.tools}
    tools |= {name: _judged(tools.get(name, tool), ruling) for name, tool in listed.items()}
    return replace(ours, inventory=replace(ours.inventory, tools=tuple(tools.values())))


def _judged(tool: Tool, ruling: Ruling) -> Tool:
    if ruling.offered is None:
        return tool
    if tool.name in ruling.offered:
        return replace(tool, schema_fault=None, is_app_only=False)
    is_explained = tool.schema_fault or tool.is_app_only
    return tool if is_explained else replace(tool, schema_fault=_UNEXPLAINED_FAULT)


def _with_login(ours: ProbeResult, report: ServerReport) -> ProbeResult:
    """Only Codex holds the login, so only its report tells whether the server works."""
    ours = replace(ours, auth_status=report.auth_status)
    if report.runtime_status == "connected":
        return replace(_overruled(ours, report, "It works with Codex's login"), is_filtered=True)
    if report.auth_status == "notLoggedIn":
        return replace(ours, cause="needs-login", message="It needs a login, and Codex has none.")
    is_refused = report.runtime_status == "authenticationRequired" or re.search(
        r"(?i)\b40[13]\b|auth\w* required", report.error or ""
    )
    if report.auth_status == "oAuth" and is_refused:
        message = "It no longer accepts Codex's login."
        return replace(ours, cause="needs-login", message=message, auth_status="notLoggedIn")
    if report.runtime_status != "failed":
        return ours
    if is_refused:
        answer = f"HTTP {ours.http_status}"
        message = f"It answers {answer} to Codex too and offers no login, so it needs a token."
        return replace(ours, ok=False, message=message)
    message = f"Codex cannot use it: {_failure_in(report)}."
    return replace(ours, ok=False, cause="rejected", message=message)


def _overruled(ours: ProbeResult, report: ServerReport, opening: str) -> ProbeResult:
    count = len(report.inventory.tools)
    return ProbeResult(
        ok=True,
        message=f"{opening}, and gives {count} tool{'s' * (count != 1)}.",
        duration_ms=ours.duration_ms,
        stderr=ours.stderr,
        inventory=report.inventory,
        finished_at=time.time(),
        auth_status=ours.auth_status,
        judged_by=ours.judged_by,
    )


def _failure_in(report: ServerReport) -> str:
    return (report.error or "it stopped running").rstrip(".")
