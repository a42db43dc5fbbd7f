"""Learning what servers offer: from the thread, else the cache, else a probe."""

import contextlib
from collections.abc import Sequence

import anyio

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.workspace.follower import Follower
from codex_mcp_ls.workspace.prober import Prober


async def gather_inventories(
    follower: Follower, prober: Prober, wanted: Sequence[Server], full: bool
) -> None:
    workspace, probed = follower.workspace, follower.workspace.probe_results

    async def gather(server: Server) -> None:
        report = workspace.machine.report_on(server)
        # What failed may have been repaired since, without a change to its entry.
        probe = probed.last_probe_of(server)
        if report and report.runtime_status not in (None, "disabled"):
            await complete_report(follower, server, full)
            if report.runtime_status == "failed" and probe and not probe.ok:
                await prober.probe(server.name)
            return
        known = probed.whole_inventory(server)
        is_wanting = not known or (full and known.resources is None)
        if (probe and not probe.ok) or (probe is None and is_wanting):
            await prober.probe(server.name)

    if workspace.options.restricted:
        return
    running = [server for server in wanted if server.enabled and not server.problems]
    await workspace.audiences.learn()
    await follower.await_reports(running)
    async with anyio.create_task_group() as tasks:
        for server in running:
            tasks.start_soon(gather, server)


async def complete_report(follower: Follower, server: Server, full: bool = False) -> None:
    """Ask the thread for the lists that its last report on a working server left out."""
    machine, connection = follower.workspace.machine, follower.connection
    report, thread_id = machine.report_on(server), machine.thread_id
    if not (connection and thread_id and report):
        return
    is_complete = report.inventory.resources is not None if full else report.lists_tools
    works = report.runtime_status in ("connected", "starting", "notStarted")
    if works and not is_complete:
        secrets = follower.workspace.secrets_of([server.name])
        with contextlib.suppress(CodexError):
            if detailed := await servers.ask(connection, thread_id, server.name, secrets, full):
                machine.add_detail(report, detailed)
