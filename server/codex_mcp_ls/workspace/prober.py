"""Starting servers on request, where the user may."""

import asyncio
from collections.abc import Callable, Sequence

import anyio

from codex_mcp_ls.config.launch import child_cwd
from codex_mcp_ls.config.refusal import Refusal, find_server
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.edits.entries import describe_launch
from codex_mcp_ls.probe import run
from codex_mcp_ls.probe.judge import Judge
from codex_mcp_ls.probe.result import CONNECTION_OPTIONS, ProbeResult, Target
from codex_mcp_ls.protocol.results import ProbeReport
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.tools import losses_in, share_of, tool_rows
from codex_mcp_ls.workspace.tool_lists import exposure_in
from codex_mcp_ls.workspace.workspace import Workspace

MAX_SIDE_BY_SIDE = 32

Progress = Callable[[ProbeReport, int, int], None]


class Prober:
    """Runs the probes of one workspace side by side, and records what they find."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._slots = asyncio.Semaphore(MAX_SIDE_BY_SIDE)
        self._judge: Judge | None = None
        self._under_way: dict[Server, anyio.Event] = {}

    async def probe_many(
        self,
        names: Sequence[str],
        confirmed: bool,
        progress: Progress | None = None,
        as_edited: bool = False,
    ) -> list[ProbeReport]:
        distinct = list(dict.fromkeys(names))
        reports: dict[str, ProbeReport] = {}

        async def probe_one(name: str) -> None:
            reports[name] = await self.probe(name, confirmed, as_edited)
            if progress:
                progress(reports[name], len(reports), len(distinct))

        async with anyio.create_task_group() as tasks:
            for name in distinct:
                tasks.start_soon(probe_one, name)
        return [reports[name] for name in distinct]

    async def probe_unverified_required(self) -> None:
        """An untrusted project's servers are not in `saved`, and so are left alone."""
        results = self._workspace.probe_results
        names = [
            server.name
            for server in self._workspace.saved.servers.values()
            if server.required and server.enabled and server.name not in results.probing
            if not ((probe := results.probe_of(server)) and probe.ok)
        ]
        await self.probe_many(names, confirmed=False)

    async def probe(
        self, name: str, confirmed: bool = False, as_edited: bool = False
    ) -> ProbeReport:
        """Unsaved text is run only `as_edited`, which is for a probe that the user asks for."""
        # These load the rules, which the menu's first draw and most commands do without.
        from codex_mcp_ls.rules.launch_environment import daemon_difference
        from codex_mcp_ls.workspace.explanations import explanation

        try:
            server = startable(self._workspace, name, confirmed, as_edited)
        except Refusal as refusal:
            return ProbeReport(name, False, message=refusal.message, reason=refusal.reason)
        await self._workspace.audiences.learn()
        result = await self._probe(server)
        exposure = exposure_in(self._workspace, server, result.inventory)
        message, advice = result.message, result.cure
        if server.enabled and (losses := losses_in(exposure)):
            message, advice = f"{message} {share_of(exposure).capitalize()}.", losses
        if result.fix:
            key, value = result.fix
            advice = f"Set {key} to {masked_target({'url': value}) or value}."
        is_ok, host = result.ok, self._workspace.host
        if explained := explanation(self._workspace, server, result):
            advice = explained
        elif is_ok is False and (difference := daemon_difference(server, host)):
            message += f" {difference}"
        if is_ok and self._workspace.may_lack_dotenv(server):
            is_ok = None
        return ProbeReport(
            name=name,
            ok=is_ok,
            message=message + " That is the unsaved entry." * self._is_unsaved(server),
            step=result.step,
            cause=result.cause,
            duration_ms=result.duration_ms,
            tools=tool_rows(server, exposure),
            stderr=result.stderr,
            stdout=result.stdout,
            exit_code=result.exit_code,
            http_status=result.http_status,
            advice=advice,
        )

    def _is_unsaved(self, server: Server) -> bool:
        workspace = self._workspace
        saved = workspace.saved.servers.get(server.name) or workspace.if_trusted().servers.get(
            server.name
        )
        return saved is None or saved.definition != server.definition

    async def _probe(self, server: Server) -> ProbeResult:
        """A second request for the same definition shares the first one's launch."""
        workspace = self._workspace
        earlier = workspace.probe_results.probe_of(server)
        while server in self._under_way:
            await self._under_way[server].wait()
        if (shared := workspace.probe_results.probe_of(server)) and shared is not earlier:
            return shared
        self._under_way[server] = anyio.Event()
        try:
            with workspace.probe_results.under_way(server.name):
                async with self._slots:
                    report = workspace.machine.report_on(server)
                    if report and report.runtime_status == "connected" and not report.lists_tools:
                        report = None
                    target = target_for(workspace, server)
                    result = await run.probe(target, True, self.judge(), report)
            workspace.probe_results.record(server, result)
            return result
        finally:
            self._under_way.pop(server).set()

    def judge(self) -> Judge | None:
        """The installed Codex, if there is one."""
        if (binary := self._workspace.codex_binary()) is None:
            return None
        if self._judge is None or self._judge.binary != binary:
            self._judge = Judge(binary)
        return self._judge


def check_not_restricted(workspace: Workspace) -> None:
    if workspace.options.restricted:
        raise Refusal("untrusted", "Nothing is started while the editor is in Restricted Mode.")


def startable(workspace: Workspace, name: str, confirmed: bool, as_edited: bool = False) -> Server:
    """The saved definition, or `as_edited` the one that the user sees, if we may run it."""
    if workspace.is_remote:
        raise Refusal("remote", "That server runs on the remote host; it cannot be started here.")
    check_not_restricted(workspace)
    snapshot = workspace.showing(name) if as_edited else workspace.saved
    trusted = snapshot.servers.get(name)
    server = trusted or (
        workspace.as_edited(True) if as_edited else workspace.if_trusted()
    ).servers.get(name)
    server = server or find_server(snapshot, name)
    if as_edited and workspace.is_half_typed(server):
        raise Refusal("invalidConfig", "Fix its entry first: it is not valid TOML.")
    if server.problems:
        raise Refusal("invalidConfig", f"Fix its entry first: {server.problems[0].message}")
    if server.blocked:
        raise Refusal("requirements", f"Your administrator has blocked {plain(name)}.")
    if not trusted and not confirmed:
        message = f"{plain(name)} comes from a project that is not trusted. Start it anyway?"
        raise Refusal("confirmationRequired", f"{message}\n{describe_launch(server)}")
    return server


def target_for(workspace: Workspace, server: Server) -> Target:
    """The server as the running daemon would start it, or else a Codex started here."""
    workspace.look_at_host()
    host, settings = workspace.host, server.settings
    if host.daemon and "cwd" in settings and not server.plugin_id:
        settings = {**settings, "cwd": child_cwd(settings, host.daemon.cwd)}
    values = {key: workspace.saved.value(tuple(key.split("."))) for key in CONNECTION_OPTIONS}
    options = {key: value for key, value in values.items() if value is not None}
    return Target(server.name, settings, workspace.context.cwd, host.launch_environment, options)
