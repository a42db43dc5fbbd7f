"""One folder's view of Codex: what is saved, what is being edited, and what has been reported."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations, entries_of
from codex_mcp_ls.config.installed import Installed
from codex_mcp_ls.config.launch import codex_environment, named_variables
from codex_mcp_ls.config.layers import Layer, root_markers
from codex_mcp_ls.config.refusal import find_server
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.config.trust import project_root
from codex_mcp_ls.edits.state_folder import interim_folder
from codex_mcp_ls.live.machine import Machine
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.protocol.results import Status
from codex_mcp_ls.redact.masking import secret_values
from codex_mcp_ls.rows.board import Attachment, Board
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.buffers import Buffer
from codex_mcp_ls.workspace.logins import Logins
from codex_mcp_ls.workspace.overlays import Overlays
from codex_mcp_ls.workspace.probe_results import ProbeResults
from codex_mcp_ls.workspace.row_facts import facts_of

if TYPE_CHECKING:
    from codex_mcp_ls.codex.startup_failures import StartupFailure
    from codex_mcp_ls.config.audience import Audience
    from codex_mcp_ls.edits.survey import Surveyor
    from codex_mcp_ls.rules.checker import Checker
    from codex_mcp_ls.rules.findings import Finding
    from codex_mcp_ls.rules.rule_inputs import Host
    from codex_mcp_ls.workspace.audiences import Audiences

SHELL_ENVIRONMENT = "this shell's environment"
THIS_PROJECT = "this project"


class Workspace:
    """The state of one folder, and what is derived from it: snapshots, rows and findings.

    It starts nothing by itself, so a command that only reads can use it without an event loop.
    Whatever changes its state calls `on_change`, and `board` catches up when it is next read.
    `buffers` are the editor's, by real path.
    """

    is_remote = False

    def __init__(
        self,
        context: Context,
        options: Options,
        buffers: Mapping[str, Buffer] = {},
        whose_environment: str = SHELL_ENVIRONMENT,
    ) -> None:
        self.context, self.options, self.buffers = context, options, buffers
        self.whose_environment = whose_environment
        self.on_change: Callable[[], None] = lambda: None
        self.attachment = Attachment()
        # What a title calls the folder. None if the editor has no folder open.
        self.folder_name: str | None = THIS_PROJECT
        self.resolver = Resolver(context)
        _finish_interrupted_changes(context)
        self.saved = self._resolve_saved()
        self.machine = Machine(self.saved.servers, self._changed)
        self.probe_results = ProbeResults(self.machine, context, self._changed)
        self.logins = Logins(context)
        self.logged: Mapping[str, StartupFailure] = {}
        self._board = Board(self.saved, self.is_remote)
        self._host: Host | None = None
        self._checker: Checker | None = None
        self._failures: dict[tuple[Server, str], str] = {}
        self._overlays = Overlays(self.resolver, self.saved, buffers)
        # The buffers that the rows were derived from, or None once other state has changed.
        self._rows_are_for: list[tuple[Document, bool | None]] | None = None
        self._has_new_reports = False

    def attach(self, attachment: Attachment) -> None:
        self.attachment = attachment
        self._changed()

    def configure(self, options: Options) -> None:
        old, self.options = self.options, options
        if (old.restricted, old.live_states) != (options.restricted, options.live_states):
            # Questions that the old settings forbade have been given up.
            self.machine.ask([name for name, s in self.saved.servers.items() if s.enabled])
        self._changed()

    @property
    def acts_unasked(self) -> bool:
        """Whether we may question or reload Codex by ourselves. Either can start a server."""
        return self.options.live_states and not self.options.restricted

    def show_logged(self, failures: Mapping[str, StartupFailure]) -> None:
        """Have the rows tell of these failures from Codex's log, in place of the last ones."""
        if failures != self.logged:
            self.logged = failures
            self._changed()

    def read_disk(self) -> None:
        """Catch up with the files."""
        if not self.saved.disk.still_hold():
            self.take(self._resolve_saved())
        if self.logins.read():
            self._changed()

    def take(
        self, saved: Snapshot, requested: Collection[str] = (), is_urgent: bool = True
    ) -> None:
        """Changes to `requested` were asked of us, not typed. An urgent one waits for no turn."""
        self.saved, self._overlays = saved, Overlays(self.resolver, saved, self.buffers)
        self._failures = {}
        # Codex keeps its servers while the config is broken, so a broken one is no change to them.
        if self.saved.loads or requested:
            self.machine.saw_saved(self.saved.servers, requested, is_urgent)
        self._changed()

    # The config as the user sees it

    def as_shown(self, trust_all: bool = False, viewing: str | None = None) -> Snapshot:
        """With the text of the open buffers: what diagnostics describe.

        One that is behind the disk is left out, unless its real path is that of `viewing`.
        """
        return self._overlays.resolve(self._overlays.shown_texts(viewing), trust_all)

    def seen_from(self, layer: Layer) -> Snapshot:
        """The same for one who works in this file, which counts as trusted meanwhile."""
        return self.as_shown(not layer.active, layer.real)

    def as_edited(self, trust_all: bool = False) -> Snapshot:
        """With the buffers that have changes: what an edit builds on."""
        return self._overlays.resolve(self._overlays.edited_texts(), trust_all)

    def if_trusted(self) -> Snapshot:
        return self._overlays.resolve({}, trust_all=True)

    def showing(self, name: str) -> Snapshot:
        """Where a server is as the user sees it: with unsaved text, unless that has deleted it."""
        edited = self.as_edited()
        return edited if name in edited.servers else self.saved

    @property
    def project_name(self) -> str | None:
        """What a title calls the project. None if there is none that a change could go to."""
        return self.folder_name if self.saved.projects else None

    def root_of(self, folder: str) -> str:
        """The root of the project around a folder, by the markers that this config names."""
        deciders = [x.values for x in reversed(self.saved.layers) if x.kind != "project"]
        return project_root(folder, root_markers(deciders), Observations())

    def is_half_typed(self, server: Server) -> bool:
        """Whether a buffer has a syntax error inside the server's entry."""
        errors = (error for layer in self.as_edited().active for error in layer.document.errors)
        return any(error.path[: len(server.key)] == server.key for error in errors)

    def secrets_of(self, names: Collection[str] | None = None) -> set[str]:
        """What to mask in Codex's words on these servers, or on any."""
        names = {*self.saved.servers, *self.machine.applied} if names is None else names
        return set().union(*self.secrets_by_name(names).values())

    def secrets_by_name(self, names: Collection[str]) -> dict[str, set[str]]:
        """Codex may still be running an earlier definition, so those of both count."""
        environment, secrets = codex_environment(self.context), {n: set[str]() for n in names}
        for name, found in secrets.items():
            for server in {self.saved.servers.get(name), self.machine.applied.get(name)}:
                found.update(secret_values(server.written, environment) if server else ())
        return secrets

    # Rows

    @property
    def board(self) -> Board:
        self.derive_rows()
        return self._board

    def status(
        self, name: str | None = None, limit: int | None = None, cursor: str | None = None
    ) -> Status:
        """A page of the rows, or the one that is named."""
        page = self.board.page(limit, cursor)
        if name is None:
            return page
        row = self.board.rows.get(name) or self.board.rows[find_server(self.saved, name).name]
        return replace(page, data=[row], next_cursor=None)

    @cached_property
    def audiences(self) -> Audiences:
        from codex_mcp_ls.workspace.audiences import Audiences

        return Audiences(lambda: None if self.is_remote else self.codex_binary())

    def derive_rows(self) -> None:
        """Bring the rows up to date. This changes nothing else."""
        documents = [(buffer.document, buffer.is_dirty) for buffer in self.buffers.values()]
        if documents == self._rows_are_for:
            return
        self._rows_are_for = documents
        try:
            self._board.update(self.saved, facts_of(self), self.machine, self.attachment)
        except Exception:
            self._rows_are_for = None
            raise

    def failure_in_words(self, server: Server, error: str) -> str:
        """Codex's error on starting a server, as a sentence. Rows ask this again and again."""
        if (key := (server, error)) not in self._failures:
            from codex_mcp_ls.rules.failure_words import failure_in_words

            self._failures[key] = failure_in_words(server, error, self.local_host)
        return self._failures[key]

    # This machine

    @property
    def host(self) -> Host:
        """This machine's programs and variables, as they were when we last looked."""
        if self._host is None:
            from codex_mcp_ls.rules.rule_inputs import Host

            self._host = Host(self.context, self.whose_environment)
        return self._host

    @property
    def local_host(self) -> Host | None:
        """None if the servers run on a remote host, which we cannot look at."""
        return None if self.is_remote else self.host

    def may_lack_dotenv(self, server: Server) -> bool:
        """Whether the server takes a value from a `.env` that is newer than the daemon."""
        if self.is_remote or not named_variables(server.settings):
            return False
        from codex_mcp_ls.codex.daemon import has_newer_dotenv
        from codex_mcp_ls.rules.launch_environment import takes_from_dotenv

        is_newer = has_newer_dotenv(self.context) and takes_from_dotenv(server, self.host)
        return is_newer and (self.machine.attached or self.host.daemon is not None)

    def look_at_host(self, always: bool = False) -> None:
        """Drop what a newly installed program or a new `.env` may have outdated."""
        if self._host and (always or not self._host.disk.still_hold()):
            self._host, self._checker, self._failures = None, None, {}
            self._changed()

    # Findings

    @property
    def checker(self) -> Checker:
        if self._checker is None:
            from codex_mcp_ls.rules.checker import Checker

            reports_on = self.probe_results.reports_on
            self._checker = Checker(self.host, reports_on, self._audience_for_rules)
        if self._has_new_reports:
            self._has_new_reports = False
            if names := self.probe_results.take_changed():
                self._checker.forget(names)
        return self._checker

    def findings(
        self, file: str, text: Document | None = None, others: Mapping[str, Document] = {}
    ) -> list[Finding]:
        """The findings in one layer's file, if its text were `text` and these the `others`."""
        saved = self.saved.files.get(file) or self.saved.set_file(file)
        viewing, ignored = saved.real if saved else None, self.options.ignore_rules
        shown = self.as_shown(viewing=viewing)
        if sets := shown.set_file(file):
            return self._findings_in_sets(sets)
        texts = {**self._overlays.shown_texts(viewing), **others}
        if text:
            texts[shown.files[file].real] = text
        snapshot = self._overlays.resolve(texts)
        if snapshot.files[file].active:
            return self.checker.check(snapshot, snapshot.files[file], ignored)
        trusted = self._overlays.resolve(texts, trust_all=True)
        return self.checker.check_ignored(snapshot, trusted, file, ignored)

    @cached_property
    def surveyor(self) -> Surveyor:
        """For the edits that are offered. A change that is asked for takes a survey of its own."""
        from codex_mcp_ls.edits.survey import Surveyor

        return Surveyor(self.resolver.reader)

    def codex_binary(self) -> str | None:
        from codex_mcp_ls.codex.binary.installation import find_codex

        return find_codex(self.context, self.options.codex_path or None)

    def adopt(self, installed: Installed) -> None:
        """Let the installed Codex's verdict outrank our key table."""
        if replace(installed, version=None) == Installed():
            installed = Installed()  # Agreement with our table needs no second look at anything.
        if installed != self.resolver.installed:
            self.resolver.installed = installed
            self.take(self._resolve_saved())

    def _findings_in_sets(self, file: Layer) -> list[Finding]:
        from codex_mcp_ls.rules.checker import unsilenced
        from codex_mcp_ls.rules.sets import check_sets

        found = check_sets(self.seen_from(file), file)
        return unsilenced(found, file.document, self.options.ignore_rules)

    def _audience_for_rules(self, snapshot: Snapshot) -> Audience:
        """The catalogue is not worth loading before any server's tools are known."""
        from codex_mcp_ls.config.audience import audience_of

        knows_tools = self.probe_results.last_probes.servers or self.machine.thread_id
        return self.audiences.of(snapshot) if knows_tools else audience_of(snapshot)

    def _changed(self) -> None:
        self._rows_are_for, self._has_new_reports = None, True
        self.on_change()

    def _resolve_saved(self) -> Snapshot:
        return self.resolver.resolve()


def _finish_interrupted_changes(context: Context) -> None:
    """A power cut may have left a file as `restart` had it for a moment."""
    for entry in entries_of(interim_folder(context)):
        if entry.name.endswith(".json"):
            from codex_mcp_ls.edits.interim import finish_interrupted

            finish_interrupted(entry.path)
