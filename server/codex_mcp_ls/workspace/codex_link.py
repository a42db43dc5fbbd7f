"""The connection to the running Codex, and its reloads."""

import asyncio
import time
from typing import TYPE_CHECKING, Any

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.connect import Endpoint
from codex_mcp_ls.codex.app_server.guest import Guest
from codex_mcp_ls.codex.app_server.rpc import CodexError, Connection
from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.config.context import Context
from codex_mcp_ls.live.machine import Machine
from codex_mcp_ls.live.reload_queue import Reload
from codex_mcp_ls.live.shared_reload import take_reload
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.folders import working_folder
from codex_mcp_ls.workspace.loaded import LoadedStore, StoredReload
from codex_mcp_ls.workspace.reload_effects import hold_in_folder, reason_to_hold
from codex_mcp_ls.workspace.tasks import Tasks

if TYPE_CHECKING:
    from codex_mcp_ls.workspace.follower import Follower

OTHERS_POLL_SECONDS = 0.25
# Codex writes its log about every ten seconds.
LOG_POLL_SECONDS = 5
UNREACHABLE = "The remote Codex cannot be reached."


class CodexLink:
    """One Codex, shared by the followers of every workspace, because a reload reaches them all.

    It tells our other processes of its reloads through the `store`, and hears of theirs. Only the
    daemon of this machine has a store.
    """

    def __init__(self, context: Context, tasks: Tasks) -> None:
        self.tasks = tasks
        self.store: LoadedStore | None = None
        self.guest = self._create_guest(Endpoint(context.home))
        self.followers: list[Follower] = []
        self.reload_error: str | None = None
        self._context = context
        self._known_reload: StoredReload | None = None
        self._visiting: list[asyncio.Task[None]] = []

    @property
    def problem(self) -> str:
        """Why we are not connected, as a sentence. Empty if simply no Codex is running."""
        return f"{plain(self.guest.problem).rstrip('.')}." if self.guest.problem else ""

    @property
    def refusal_reason(self) -> str:
        """The reason with which to refuse a request that needs a connection or a thread."""
        return "codexError" if self.guest.is_unsupported else "notRunning"

    def point_at(self, endpoint: Endpoint | None) -> None:
        """Keep connected to this Codex from now on, or to none."""
        if endpoint == (self.guest.endpoint if self._visiting else None):
            return
        for task in self._visiting:
            task.cancel()
        self.guest = self._create_guest(endpoint or Endpoint(self._context.home))
        self.store = LoadedStore(self._context) if endpoint and not endpoint.url else None
        self._known_reload = self.store.last_reload() if self.store else None
        self._visiting = [self.tasks.start_soon(self.guest.run)] if endpoint else []
        if self.store:
            # The first read of the log is delayed, since there may be a thread to ask instead.
            self._visiting += (
                self.tasks.run_periodically(step, interval_seconds, OTHERS_POLL_SECONDS)
                for step, interval_seconds in (
                    (self._poll_reloads, OTHERS_POLL_SECONDS),
                    (self._poll_log, LOG_POLL_SECONDS),
                )
            )
        self._changed()

    async def first_try(self) -> None:
        """Wait until Codex has been joined, or is known to be away."""
        if self._visiting:
            await self.guest.first_try()

    def _create_guest(self, endpoint: Endpoint) -> Guest:
        return Guest(endpoint, self._changed, self._heard, self.tasks.errors.report_error)

    async def _poll_reloads(self) -> None:
        self.hear_others()

    async def _poll_log(self) -> None:
        for follower in list(self.followers):
            if follower.workspace.options.live_states:
                await follower.logged.update()

    def hear_others(self) -> None:
        """Take in a reload that another of our processes has made."""
        is_reloading = any(follower.workspace.machine.reloading for follower in self.followers)
        if not (self.store and self.guest.connection) or is_reloading:
            return
        known, self._known_reload = self._known_reload, self.store.last_reload()
        if self._known_reload and self._known_reload != known:
            for follower in self.followers:
                follower.recall(self._known_reload.names)

    def reason_to_hold(self) -> str | None:
        """Why there must be no reload now, in whichever folder it would do harm."""
        workspaces = [follower.workspace for follower in self.followers]
        reasons = list(map(reason_to_hold, workspaces))
        if self.store and workspaces:
            others = self.guest.threads.keys() - {w.machine.thread_id for w in workspaces}
            for thread_id in sorted(others):
                cwd = working_folder(self.guest.threads[thread_id].cwd)
                loaded_at = self.store.loaded_at(self.guest.began(thread_id))
                reasons.append(hold_in_folder(workspaces[0], cwd, loaded_at))
        return next(filter(None, reasons), None)

    def reload_if_due(self) -> None:
        """Start the reload that is due. After an internal error, leave its changes unapplied."""
        machines = [follower.workspace.machine for follower in self.followers]
        try:
            self._start_due_reload(machines)
        except Exception as error:
            self.reload_error = self.tasks.errors.report_error("reload", error)
            for machine in machines:
                machine.decline_reload()

    def _start_due_reload(self, machines: list[Machine]) -> None:
        is_due = any(m.is_reload_due for m in machines) and not any(m.reloading for m in machines)
        if is_due and (connection := self.guest.connection):
            # Codex is about to read the disk, so decide on what is there now.
            for follower in self.followers:
                follower.workspace.read_disk()
            self.hear_others()
            if not any(machine.is_reload_due for machine in machines):
                return
            is_forced = any(machine.is_reload_forced for machine in machines)
            if not is_forced and self.reason_to_hold():
                for machine in machines:
                    machine.decline_reload()
            elif reloads := take_reload(machines):
                self.reload_error = None
                self.tasks.start_soon(self._reload, connection, reloads)
            else:
                self.reload_error = "another change was saved meanwhile"

    async def _reload(self, connection: Connection, reloads: dict[Machine, Reload]) -> None:
        try:
            await self._send_reload(connection, reloads)
        except Exception as error:
            message = self.tasks.errors.report_error("reload", error)
            for machine, reload in reloads.items():
                if machine.reloading is reload:
                    self.reload_error = message
                    machine.fail_reload(reload, message)

    async def _send_reload(self, connection: Connection, reloads: dict[Machine, Reload]) -> None:
        error, began = None, time.time()
        try:
            await servers.reload(connection, any(r.has_plugins for r in reloads.values()))
        except CodexError as failure:
            secrets = {s for follower in self.followers for s in follower.workspace.secrets_of()}
            error = self.reload_error = cause(str(failure), secrets)
        current = [machine for machine, reload in reloads.items() if machine.reloading is reload]
        for machine, reload in reloads.items():
            machine.finish_reload(reload, error)
        if store := self.store:
            for machine in current:
                if thread_id := machine.thread_id:
                    store.keep_thread(thread_id, began, machine.marks(store.marker(thread_id)))
            if not error:
                store.keep_reload(began, {name for r in reloads.values() for name in r.names})
                self._known_reload = store.last_reload()

    def _changed(self) -> None:
        for follower in self.followers:
            with self.tasks.errors.catch_errors(follower.look.__qualname__):
                follower.look()

    def _heard(self, method: str, params: dict[str, Any]) -> None:
        name = params.get("name")
        if method == "mcpServer/oauthLogin/completed" and isinstance(name, str):
            for follower in self.followers:
                follower.workspace.machine.ask([name])
