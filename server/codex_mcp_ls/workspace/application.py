"""The one application behind the language server, the command line and the terminal menu."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from codex_mcp_ls.codex.app_server.connect import Endpoint, proxy_for
from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.layers import context_for_file
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.protocol.status import StatusChange
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.folders import working_folder
from codex_mcp_ls.workspace.buffers import Buffer
from codex_mcp_ls.workspace.codex_link import CodexLink
from codex_mcp_ls.workspace.follower import Follower
from codex_mcp_ls.workspace.frontend import Frontend
from codex_mcp_ls.workspace.internal_errors import ErrorReporter, list_snapshot_inputs
from codex_mcp_ls.workspace.prober import Prober
from codex_mcp_ls.workspace.recorder import Recorder
from codex_mcp_ls.workspace.remote import RemoteWorkspace
from codex_mcp_ls.workspace.saver import Saver
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.tasks import Tasks
from codex_mcp_ls.workspace.usage_labels import UsageLabels
from codex_mcp_ls.workspace.verdicts import Verdicts
from codex_mcp_ls.workspace.workspace import THIS_PROJECT, Workspace

MAX_WORKSPACES = 32
# Files are polled, since not every editor watches them and none does outside its workspace.
POLL_SECONDS = 0.5
# Installed programs and `.env` are checked at every fourth poll.
HOST_POLL_EVERY = 4
# Long enough for the first diagnostics to go out before Codex is contacted.
ATTACH_AFTER_SECONDS = 0.1
# Codex's answers come in bursts, and going over every row for each would take quadratic time.
BURST_SECONDS = 0.005


class Folder(NamedTuple):
    """One folder of the editor's window. `uri` and `name` are the editor's, and `cwd` is real."""

    uri: str
    name: str
    cwd: str


class _Address(NamedTuple):
    """What tells one workspace from another. `remote_url` is empty for this machine's."""

    cwd: str
    profile: str | None
    pinned_thread: str | None
    remote_url: str


class Application:
    """Owns the workspaces, the editor's buffers, the polling and the connection to Codex.

    State flows one way. An event changes a workspace, which reports that here. `_settle` then
    decides every effect, such as a reload, and tells the front end. Create it in an event loop.

    `folders` are the editor's. They are None where the command line has named the folder.
    """

    def __init__(
        self,
        context: Context,
        options: Options,
        frontend: Frontend,
        folders: Sequence[Folder] | None = None,
    ) -> None:
        self.context = replace(context, cwd=folders[0].cwd) if folders else context
        self.options, self.folders = options, folders
        self.errors = ErrorReporter(self._list_inputs, frontend.show_error, frontend.logs_to_stderr)
        self.tasks = Tasks(self.errors)
        self.verdicts = Verdicts(self.tasks)
        self.usage_labels = UsageLabels(context.home, self.tasks, self.changed)
        self.recorder = Recorder(context)
        self.buffers: dict[str, Buffer] = {}
        self._frontend = frontend
        self._open: dict[_Address, Services] = {}
        self._local_codex = CodexLink(context, self.tasks)
        self._remote_codex = CodexLink(context, self.tasks)
        self._loop = asyncio.get_running_loop()
        self._loop.set_exception_handler(self._report_loop_error)
        self._poll_counter = itertools.count()
        self._settling: asyncio.Handle | None = None
        self._next_settling = 0.0
        self._is_closed = self._has_connected = self._has_failed_step = False
        # The workspaces whose rows the front end has, by the `folder` of their news.
        self._shown: dict[str | None, Workspace] = {}
        self._show()

    # Life cycle

    def watch(self) -> None:
        """Keep up with the disk and with Codex from now on."""
        self.tasks.run_periodically(self._poll_disk, POLL_SECONDS, ATTACH_AFTER_SECONDS)
        self.tasks.run_periodically(self._poll_remote, POLL_SECONDS, POLL_SECONDS)

    async def attach(self) -> Services:
        """The first folder's services, once Codex has answered or is known to be away."""
        services = self.services()
        await services.follower.link.first_try()
        if isinstance(services.workspace, RemoteWorkspace):
            await services.workspace.pull(services.follower.connection)
        return services

    def configure(
        self, folders: Sequence[Folder] | None = None, options: Options | None = None
    ) -> None:
        """Take new folders or new settings. Probes, states and running work stay."""
        old, self.options = self.options, options or self.options
        if folders is not None:
            self.folders = folders
            self.context = replace(self.context, cwd=folders[0].cwd) if folders else self.context
        if old.codex_path != self.options.codex_path:
            self.verdicts.forget()
        for address, services in list(self._open.items()):
            services.workspace.configure(self.options)
            if address.remote_url not in ("", self.options.remote_url):
                self._open.pop(address).follower.close()
        self._connect()
        self._show()

    async def close(self) -> None:
        self._is_closed = True
        self._shown = {}
        await self.tasks.stop()

    # Finding a workspace

    def services(self, cwd: str | None = None, thread_id: str | None = None) -> Services:
        """Those of the workspace that a request means, up to date with the disk."""
        self._connect()
        context = replace(self.context, cwd=working_folder(cwd)) if cwd else self.context
        address = self._address(context)
        services = self._at(address)
        if thread_id and thread_id != services.workspace.machine.thread_id:
            services = self._at(address._replace(pinned_thread=thread_id))
        services.workspace.read_disk()
        return services

    def services_of_file(self, path: str) -> Services | None:
        """Those of this machine's workspace that reads the file. None if Codex never does."""
        for cwd in self._cwds():
            services = self._at(_Address(cwd, self.context.profile, None, ""))
            if services.workspace.saved.layer_at(path):
                return services
        context = context_for_file(self.context, path)
        return self._at(_Address(context.cwd, context.profile, None, "")) if context else None

    # Events

    def read_disk(self, with_host: bool = False) -> None:
        """Catch up with the config files, and `with_host` with programs and `.env` too."""
        for services in list(self._open.values()):
            services.workspace.read_disk()
            if with_host:
                services.workspace.look_at_host()

    def look_closer(self, services: Services, snapshot: Snapshot) -> None:
        """Start the slower checks, which wait until a file is opened or saved."""
        self.verdicts.ask(services.workspace, snapshot)
        if self.options.probe_required_on_save and not self.options.restricted:
            self.tasks.start_soon(services.prober.probe_unverified_required)

    def changed(self) -> None:
        """Workspaces and buffers call this themselves."""
        if self._settling is None:
            self._settling = self._loop.call_at(self._next_settling, self._settle)

    def _settle(self) -> None:
        self._settling, began = None, self._loop.time()
        self._next_settling = began + BURST_SECONDS
        if self._is_closed:
            return
        for link in (self._local_codex, self._remote_codex):
            link.reload_if_due()
            for follower in link.followers:
                self._run_settle_step(follower.act)
        for workspace in self._shown.values():
            self._run_settle_step(workspace.derive_rows)
        self._frontend.state_changed()
        # With many rows a pass outlasts the pause, which would leave time for only one answer.
        took = self._loop.time() - began
        self._next_settling = began + max(BURST_SECONDS, 2 * took)

    def _run_settle_step(self, step: Callable[[], None]) -> None:
        """Call `step`. If it raises, report that and have the next poll settle again."""
        try:
            step()
        except Exception as error:
            self._has_failed_step = True
            self.errors.report_error(step.__qualname__, error)

    def _show(self) -> None:
        """Send the front end the rows of the current folders from now on."""
        cwds: dict[str | None, str] = {None: self.context.cwd}
        if self.folders and self._frontend.shows_every_folder:
            cwds = {folder.uri: folder.cwd for folder in self.folders}
        if not self._frontend.draws_rows:
            cwds = {}
        boards = {key: workspace.board for key, workspace in self._shown.items()}
        shown = {
            key: self._at(self._address(replace(self.context, cwd=cwd))).workspace
            for key, cwd in cwds.items()
        }
        for workspace in shown.values():
            workspace.read_disk()
            workspace.board.on_change = partial(self._tell_rows, workspace)
        self._shown = shown
        for key, workspace in shown.items():
            if key in boards and boards[key] is not workspace.board:
                workspace.board.take_over_from(boards[key])
        for address, services in self._open.items():
            services.workspace.folder_name = self._folder_name(address.cwd)

    def _tell_rows(self, workspace: Workspace, change: StatusChange) -> None:
        for key, shown in self._shown.items():
            if shown is workspace:
                self._frontend.rows_changed(replace(change, folder=key))

    def _cwds(self) -> list[str]:
        return [folder.cwd for folder in self.folders or ()] or [self.context.cwd]

    def _folder_name(self, cwd: str) -> str | None:
        """Among several folders, "this project" would leave open which one is meant."""
        if self.folders is None:
            return THIS_PROJECT
        if not self.folders and cwd == self.context.cwd:
            return None
        names = (plain(f.name) for f in self.folders if f.cwd == cwd and len(self.folders) > 1)
        return next(names, THIS_PROJECT)

    def _address(self, context: Context) -> _Address:
        return _Address(context.cwd, context.profile, None, self.options.remote_url)

    def _at(self, address: _Address) -> Services:
        if address not in self._open:
            self._open[address] = self._start(address)
            kept = {(cwd, self.context.profile, None) for cwd in self._cwds()}
            others = [other for other in self._open if other[:3] not in kept]
            if len(others) >= MAX_WORKSPACES:
                self._open.pop(others[0]).follower.close()
        return self._open[address]

    def _start(self, address: _Address) -> Services:
        context = replace(self.context, cwd=address.cwd, profile=address.profile)
        frontend, whose = self._frontend, self._frontend.whose_environment
        workspace: Workspace
        if address.remote_url:
            # A remote file is none of the editor's, even if it has the same path.
            workspace, link = RemoteWorkspace(context, self.options, {}, whose), self._remote_codex
        else:
            workspace = Workspace(context, self.options, self.buffers, whose)
            link = self._local_codex
        workspace.on_change, workspace.folder_name = self.changed, self._folder_name(address.cwd)
        follower = Follower(workspace, link, address.pinned_thread)
        saver = Saver(workspace, frontend, self.recorder, lambda: follower.connection)
        return Services(workspace, follower, saver, Prober(workspace), frontend)

    def _connect(self) -> None:
        home, url = self.context.home, self.options.remote_url
        token = self.context.environ.get(self.options.remote_token_variable)
        proxy = proxy_for(self.context, self.options.codex_path)
        self._local_codex.point_at(None if url else Endpoint(home, proxy=proxy))
        self._remote_codex.point_at(Endpoint(home, url, token, proxy) if url else None)
        self._has_connected = True

    async def _poll_disk(self) -> None:
        if self._has_failed_step:
            self._has_failed_step = False
            self.changed()
        with_host = next(self._poll_counter) % HOST_POLL_EVERY == 0
        if not self._has_connected:
            self._connect()
        self.read_disk(with_host)
        for services in self._open.values():
            self.recorder.look(services.workspace)
            self.verdicts.ask_if_outdated(services.workspace)

    async def _poll_remote(self) -> None:
        for follower in list(self._remote_codex.followers):
            if isinstance(follower.workspace, RemoteWorkspace):
                with contextlib.suppress(Refusal):
                    await follower.workspace.pull(follower.connection)

    def _list_inputs(self) -> Iterator[object]:
        """Yield each config value that this process holds, for masking an exception's message."""
        yield from (buffer.document.values for buffer in self.buffers.values())
        for services in self._open.values():
            yield from list_snapshot_inputs(services.workspace.saved)
            yield from (server.written for server in services.workspace.machine.applied.values())

    def _report_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Report an exception from a callback, which asyncio would print without masking."""
        if error := context.get("exception"):
            self.errors.report_error("event loop", error)
        else:
            loop.default_exception_handler(context)
