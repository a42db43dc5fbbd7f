"""Finds out why servers or their tools are missing, and what to do about it.

This file gathers the facts. The package `triage` draws the conclusions from them.
"""

from collections.abc import Sequence
from functools import partial

import anyio
from anyio.to_thread import run_sync

from codex_mcp_ls.codex.binary.installation import version_of
from codex_mcp_ls.codex.startup_failures import startup_failures
from codex_mcp_ls.config.refusal import Refusal, find_server
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.features.request import request
from codex_mcp_ls.features.triage import setting
from codex_mcp_ls.features.triage.layout import headline_of, lines_of
from codex_mcp_ls.features.triage.needs import needs_of
from codex_mcp_ls.features.triage.report import (
    LEVELS,
    Checkup,
    CommandLine,
    Diagnosis,
    Level,
    Need,
    Trouble,
    trouble_of,
)
from codex_mcp_ls.features.triage.servers import Examination, ServerCase
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import ProbeReport
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules import tool_exposure
from codex_mcp_ls.rules.findings import Finding, servers_at
from codex_mcp_ls.workspace.installed_codex import ask_installed
from codex_mcp_ls.workspace.inventories import complete_report
from codex_mcp_ls.workspace.logs import read_log_if_any
from codex_mcp_ls.workspace.services import ProgressStep, Services
from codex_mcp_ls.workspace.workspace import Workspace


class DoctorParams(Params, kw_only=True):
    """Without `name`, every server."""

    name: str | None = None


@request(
    "doctor",
    DoctorParams,
    Diagnosis,
    asks_codex=True,
    progress=lambda _: "Checking Codex's MCP servers",
)
async def doctor(services: Services, params: DoctorParams) -> Diagnosis:
    """What is wrong and what to do, as findings and as text. It probes."""
    workspace, follower = services.workspace, services.follower
    workspace.look_at_host(always=True)
    command = partial(services.frontend.command_line, workspace)
    binary = None if workspace.is_remote else workspace.codex_binary()
    version = await run_sync(version_of, binary) if binary else None
    troubles = list(setting.connection_troubles(follower))
    if not workspace.is_remote:
        trouble = await run_sync(setting.installation_trouble, workspace, binary, version)
        # An unsupported version is reported once, for both the program and its daemon.
        if trouble and trouble not in troubles:
            troubles.append(trouble)
        if not troubles:
            workspace.adopt(await run_sync(ask_installed, workspace, workspace.saved))
    # A probe would wait once more for a Codex that cannot even tell its version.
    can_go_on = follower.connection if workspace.is_remote else version or not binary
    checkups: list[Checkup] = []
    needs: list[Need] = []
    if workspace.saved.problems:
        troubles.append(setting.refused_config(workspace, command))
    elif can_go_on:
        found, checkups, needs = await _examine(services, params.name, command)
        troubles += found
    troubles += setting.missing_profile(workspace)
    troubles.sort(key=lambda trouble: LEVELS.index(trouble.level))
    is_ok = all(trouble.level != "error" for trouble in troubles)
    facts = setting.setting_of(follower, binary, version)
    diagnosis = Diagnosis(
        is_ok, "", headline_of(troubles, checkups), troubles, needs, checkups, facts
    )
    diagnosis.text = "\n".join(line.lead + line.rest for line in lines_of(diagnosis))
    return diagnosis


async def _examine(
    services: Services, name: str | None, command: CommandLine
) -> tuple[list[Trouble], list[Checkup], list[Need]]:
    workspace = services.workspace
    troubles = list(setting.untrusted_projects(workspace, name, command))
    try:
        chosen = (
            [find_server(workspace.saved, name)] if name else [*workspace.saved.servers.values()]
        )
    except Refusal as refusal:
        chosen = []
        troubles = troubles or [await _not_in_the_files(services, name or "", refusal)]
    probes = await _try(services, [server for server in chosen if server.enabled])
    log = await run_sync(read_log_if_any, workspace)
    logged = {}
    if not workspace.is_remote:
        logged = await run_sync(startup_failures, workspace.saved, workspace.secrets_of)
    # The files may have changed while the servers were starting.
    saved, checkups = workspace.saved, []
    chosen = [server for server in chosen if saved.servers.get(server.name) is server]
    findings = _findings(workspace, chosen)
    for server in chosen:
        own = findings.get(server.name, [])
        case = ServerCase(server, probes.get(server.name), own, logged.get(server.name))
        examination = Examination(workspace, case, log, bool(name), command)
        troubles += examination.troubles
        checkups.append(examination.checkup())
    if not name or not chosen:
        # A misnamed table is why a server is not there at all.
        troubles += (trouble_of(f, saved) for f in findings.get(None, ()) if f.severity != "hint")
    if not troubles and not chosen:
        cure = f"Add one with {command('add')}, or {command('import')}."
        troubles.append(Trouble("note", "no-servers", "No MCP servers are configured.", cure))
    own = [finding for server in chosen for finding in findings.get(server.name, ())]
    return troubles, checkups, needs_of(workspace, name, own, troubles)


async def _not_in_the_files(services: Services, name: str, refusal: Refusal) -> Trouble:
    row = await services.follower.fileless_row(name)
    if row is None or row.lock is None:
        return Trouble("error", "unknown-server", refusal.message)
    state = f"In the running Codex it reads “{row.label}”"
    cause = (
        f"{state}{f': {row.detail}' if row.detail else ''}".rstrip(".") + f". {row.lock.message}"
    )
    level: Level = "error" if row.state in ("failed", "needsLogin") else "note"
    return Trouble(level, "thread-server", cause, server=row.title)


async def _try(services: Services, servers: Sequence[Server]) -> dict[str, ProbeReport]:
    """Probe the servers, and meanwhile have the running Codex's word on them."""
    workspace, follower = services.workspace, services.follower

    async def ask_codex() -> None:
        await follower.await_reports(servers)
        for server in servers if workspace.is_remote else ():
            await complete_report(follower, server)

    def show(report: ProbeReport, done: int, total: int) -> None:
        services.progress(ProgressStep(plain(report.name), 100 * done // total))

    async with anyio.create_task_group() as tasks:
        if not workspace.options.restricted:
            tasks.start_soon(ask_codex)
        probes = await services.prober.probe_many([s.name for s in servers], False, show)
    return {probe.name: probe for probe in probes}


def _findings(workspace: Workspace, servers: Sequence[Server]) -> dict[str | None, list[Finding]]:
    """The rules' findings in the saved files, by server. Those on no server are under None."""
    saved, checker, ignored = workspace.saved, workspace.checker, workspace.options.ignore_rules
    of_servers = (finding for server in servers for finding in checker.of_server(saved, server))
    if workspace.is_remote:
        # The other rules look at this machine.
        found = [f for f in of_servers if f.code in {rule.code for rule in tool_exposure.RULES}]
    else:
        found = [f for layer in saved.active for f in checker.check(saved, layer, ignored)]
        found += (f for f in of_servers if f.file not in saved.files and f.code not in ignored)
    by_server: dict[str | None, list[Finding]] = {}
    for finding in found:
        name = next((name for name in servers_at(finding.path) if name in saved.servers), None)
        by_server.setdefault(name, []).append(finding)
    return by_server
