"""Decides when Codex reloads its servers, and which live state each server shows.

It works on three parts: the `Versions` of the config, the `ReloadQueue` and the `OpenQuestions`.
A toggle goes through these steps:

1. `begin_save`, `saw_saved` and `end_save` report the write, which queues the server.
2. `take_reload` begins a reload once no turn is in the way, and `finish_reload` reports its end.
3. `take_questions` says which servers to ask the thread about, and `answer` brings each reply.

What Codex loaded before we came, or in another process's reload, arrives through `recall`.
Nothing here does I/O. The caller takes what is to be done, does it, and brings back the result.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from functools import wraps
from typing import TYPE_CHECKING, Concatenate

from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.live.marks import UNKNOWN, Mark, Marker
from codex_mcp_ls.live.open_questions import OpenQuestions
from codex_mcp_ls.live.record import Question, Records
from codex_mcp_ls.live.reload_queue import Reload, ReloadQueue
from codex_mcp_ls.live.versions import Versions, is_same
from codex_mcp_ls.live.view import LiveView, fileless_view, view_of

if TYPE_CHECKING:
    from codex_mcp_ls.codex.app_server.servers import ServerReport


def _event[**P, T](
    method: Callable[Concatenate[Machine, P], T],
) -> Callable[Concatenate[Machine, P], T]:
    """Mark a method that takes in an event, after which the machine's owner is told."""

    @wraps(method)
    def take_in(machine: Machine, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result = method(machine, *args, **kwargs)
        machine.on_change()
        return result

    return take_in


class Machine:
    """The live state of one folder's servers, in the one Codex thread that the folder follows.

    It calls `on_change` once after each event, when its state is whole again.
    """

    def __init__(
        self, saved: Mapping[str, Server], on_change: Callable[[], None] = lambda: None
    ) -> None:
        self.on_change, self.attached = on_change, False
        self._records = Records()
        self.questions = OpenQuestions(self._records)
        self._forget_codex(saved)

    def _forget_codex(self, saved: Mapping[str, Server]) -> None:
        self.thread_id: str | None = None
        self._versions, self._queue = Versions(saved), ReloadQueue(self._records)
        self._records.forget_codex()

    @property
    def saved(self) -> Mapping[str, Server]:
        return self._versions.saved

    @property
    def applied(self) -> Mapping[str, Server]:
        return self._versions.applied

    @property
    def turn_active(self) -> bool:
        return self._queue.turn_active

    @property
    def reloading(self) -> Reload | None:
        return self._queue.current

    # Saving

    @_event
    def begin_save(self, wanted: Mapping[str, bool]) -> None:
        """These values of `enabled` are about to be written."""
        for name, enabled in wanted.items():
            self._records.change(name, wishes=(*self._records.of(name).wishes, enabled))

    @_event
    def end_save(self, wanted: Mapping[str, bool]) -> None:
        """The write is over. Whether it worked or not, the row goes back to describing the disk."""
        for name, enabled in wanted.items():
            wishes = list(self._records.of(name).wishes)
            wishes.remove(enabled)
            self._records.change(name, wishes=tuple(wishes))

    @_event
    def saw_saved(
        self, servers: Mapping[str, Server], requested: Collection[str] = (), is_urgent: bool = True
    ) -> None:
        """The disk has these servers. Changes to `requested` were asked of us, not typed.

        A requested change reloads even during the followed turn, unless `is_urgent` is false.
        """
        before, self._versions.saved = self.saved, servers
        for name in requested:
            self._records.change(name, is_owed=True)
        if not self.attached:
            self._versions.applied = servers
            return
        names = {*before, *servers} if before is not servers else ()
        changed = {name for name in names if not is_same(before.get(name), servers.get(name))}
        for name in changed if self.reloading else ():
            self._records.change(name, is_stale=True)  # Codex may be reading either version.
        for name in set(requested).intersection(self._versions.old_elsewhere):
            self._records.change(name, is_stale=True)
        for name in changed.union(requested):
            self._compare(name)
            record = self._records.of(name)
            if not record.is_unapplied:
                self._records.change(name, error=None, is_queued=False)
                if record.is_queued:
                    self._ask([name])
            elif name in requested:
                self._request(name, is_urgent)
            elif name in servers and not self._is_new(servers[name]):
                self._queue.add(name)

    # The running Codex

    @_event
    def saw_codex(
        self, attached: bool, thread_id: str | None, busy: Collection[str], is_new: bool = False
    ) -> None:
        """Take in the thread to follow, and the threads that are `busy` with a turn.

        A thread that `is_new` has just read the disk.
        """
        if not attached or not self.attached:
            self._forget_codex(self.saved)
        self.attached = attached
        was_active, is_same_thread = self.turn_active, thread_id == self.thread_id
        self.thread_id = thread_id
        self._queue.saw_turns(thread_id, busy, is_same_thread)
        if not is_same_thread:
            self._change_thread(is_new)
        elif was_active and not self.turn_active:
            # A stdio server may have died unannounced, and asking about one costs nothing.
            self._ask(
                name
                for name, report in self.reports.items()
                if report.runtime_status in ("connected", "notStarted")
                if name in self.saved and self.saved[name].transport == "stdio"
            )

    def _change_thread(self, is_new: bool) -> None:
        has_saved = is_new and not self._queue.names and not self.reloading
        if has_saved:
            self._versions.apply_saved()
        for name, record in list(self._records.items()):
            error = None if has_saved else record.error
            is_stale = record.is_stale and (record.is_queued or error is not None)
            self._records.change(name, is_missing=False, is_stale=is_stale, error=error)
            self._records.drop_report(name)
            if record.is_unapplied:
                self._compare(name)
        self._ask(self.saved)

    @_event
    def start_from_saved(self) -> None:
        """The config has only now become known, so take it that Codex has it."""
        self._versions.applied = self.saved
        self._records.change_all(is_unapplied=False, is_queued=False, is_stale=False)
        self._ask(self.saved)

    @_event
    def recall(self, marks: Mapping[str, Mark], mark: Marker) -> None:
        """Take in what the followed thread was last given. `mark` describes a server likewise."""
        for name in self._versions.recall(marks, mark) | self.unapplied:
            self._compare(name)
            if (record := self._records.of(name)).is_owed and record.is_unapplied:
                self._versions.approve(name)
                self._queue.add(name)
        self._ask(self.unapplied - self.saved.keys())

    @_event
    def queue_switches(self) -> None:
        """Take up the switches that were saved while we were away, as if we had seen them saved."""
        for name, loaded in self._versions.recalled.items():
            server, record = self.saved.get(name), self._records.of(name)
            is_switched = server and loaded != UNKNOWN and not self._is_new(server)
            if is_switched and record.is_unapplied and not record.error:
                self._queue.add(name)

    @_event
    def saw_other_threads(self, changed: Collection[str]) -> None:
        """These servers have `changed` since some thread that we do not follow read its config."""
        self._versions.old_elsewhere = changed

    @_event
    def saw_other_reload(
        self, names: Collection[str], marks: Mapping[str, Mark], mark: Marker
    ) -> None:
        """Another of our processes has reloaded Codex, for the sake of these servers."""
        before = self.unapplied
        self._records.change_all(is_stale=False, is_missing=False, error=None)
        self.recall(marks, mark)
        for name in self._queue.names - self.unapplied:
            self._records.change(name, is_queued=False)
        self._await_news((before - self.unapplied).union(names) - self._queue.names)

    def marks(self, mark: Marker) -> dict[str, Mark]:
        """What Codex was given in the reload that has just ended."""
        stale = {name: UNKNOWN for name, record in self._records.items() if record.is_stale}
        return {name: mark(server) for name, server in self.applied.items()} | stale

    @_event
    def request_reload_of(self, name: str) -> None:
        """Something outside the files has changed, such as a login, which takes a reload."""
        if self.attached:
            self._records.change(name, is_stale=True, is_unapplied=True)
            self._request(name, is_urgent=True)

    # Reloading

    @property
    def unapplied(self) -> set[str]:
        """The servers in which Codex differs from what is saved, removed ones included."""
        return {name for name, record in self._records.items() if record.is_unapplied}

    def removed_but_loaded(self) -> set[str]:
        """The servers that no file names any longer, and that Codex is known to have still."""
        gone = self.unapplied - self.saved.keys()
        return {n for n in gone if self._records.of(n).report or not self._versions.is_unknown(n)}

    def new_definitions(self) -> set[str]:
        """The servers that wait for Apply before Codex may start them."""
        return {n for n in self.unapplied if n in self.saved and self._is_new(self.saved[n])}

    def unasked_definitions(self) -> set[str]:
        """Those that a reload might start in any thread, though nobody has asked for them."""
        old = (self.saved[name] for name in self._versions.old_elsewhere if name in self.saved)
        elsewhere = {
            server.name for server in old if server.enabled and not self.has_approved(server)
        }
        return self.new_definitions() | elsewhere

    def replacements(self) -> list[tuple[Server, Sequence[Server]]]:
        return list(self._versions.replacements(self.unapplied))

    def has_approved(self, server: Server) -> bool:
        """Whether the user has agreed here to have this definition run."""
        return self._versions.has_approved(server)

    @_event
    def approve_saved(self) -> None:
        """Codex reloads all or nothing, so asking for one change is a yes to all that is saved."""
        self._versions.approve_all()

    @_event
    def request_refresh(self) -> None:
        """Reload at once, even during a turn."""
        if self.attached:
            self._versions.approve_all()
            self._queue.is_forced = True
            for name in self.unapplied:
                self._queue.add(name)

    @property
    def is_held(self) -> bool:
        """Whether a reload is wanted but waits for a turn to end."""
        return self._queue.must_wait and bool(self._queue.names)

    @property
    def is_reload_due(self) -> bool:
        return self._queue.is_due

    @property
    def is_reload_forced(self) -> bool:
        return self._queue.is_forced

    @_event
    def decline_reload(self) -> None:
        """Drop the wish for a reload. The changes stay unapplied until the user asks for them."""
        self._ask(self._queue.empty())

    @_event
    def begin_reload(self) -> Reload:
        """Codex is about to load all that is saved. `take_reload` decides when."""
        versions, is_forced = self._versions, self._queue.is_forced
        names = frozenset(self._queue.empty() | self.unapplied)
        known = *versions.saved.values(), *versions.applied.values()
        has_plugins = any(s.plugin_id and (is_forced or s.name in names) for s in known)
        # A server that we know only by its mark may have been a plugin's.
        has_plugins |= not versions.recalled.keys() <= versions.saved.keys()
        versions.apply_saved()
        versions.old_elsewhere = ()
        self._records.change_all(
            is_owed=False, is_unapplied=False, is_stale=False, is_missing=False
        )
        for name in names:
            self._records.drop_report(name)
        self._queue.current = reload = Reload(names, has_plugins)
        return reload

    @_event
    def finish_reload(self, reload: Reload, error: str | None) -> None:
        """Take in how a reload ended. The result of any but the current one is dropped."""
        if error:
            self.fail_reload(reload, error)
        elif reload is self.reloading:
            self._queue.current = None
            self._records.change_all(error=None)
            self._await_news(reload.names - self._queue.names)

    @_event
    def fail_reload(self, reload: Reload, error: str) -> None:
        """End `reload`, if it is the current one, and mark its servers as not applied."""
        if reload is not self.reloading:
            return
        self._queue.current = None
        for name in reload.names:
            self._records.change(name, is_stale=True, is_unapplied=True)
        for name in reload.names - self._queue.names:
            self._records.change(name, error=error)

    def _await_news(self, names: Set[str]) -> None:
        # Codex tries every failed server again.
        failed = {n for n, r in self.reports.items() if r.runtime_status in ("failed", "cancelled")}
        for name in names | failed:
            self._records.drop_report(name)
        for name in (names | failed) & self.saved.keys() if self.thread_id else ():
            self._records.change(name, is_awaited=True)
        self._ask(names | failed | set(filter(self.questions.is_asking, self._records)))

    # Learning live states

    @property
    def reports(self) -> dict[str, ServerReport]:
        """The thread's last report on each server. Each use builds a new dictionary."""
        return {name: record.report for name, record in self._records.items() if record.report}

    @_event
    def ask(self, names: Iterable[str]) -> None:
        """Have the thread asked about these servers, apart from those that are about to change."""
        self._ask(names)

    @_event
    def add_detail(self, report: ServerReport, detailed: ServerReport) -> None:
        """Replace a report with a fuller one, unless a newer one has come meanwhile."""
        if self._records.of(report.name).report is report and detailed.runtime_status:
            self._records.change(report.name, report=detailed)

    @_event
    def stop_waiting(self, names: Iterable[str]) -> None:
        """Have the rows of those that are still unanswered say so."""
        for name in filter(self.questions.is_asking, names):
            self._records.change(name, is_slow=True)

    @_event
    def give_up(self, question: Question) -> None:
        """Codex cannot be asked, so the state is unknown."""
        if self.questions.is_open(question):
            self._records.drop_report(question.name)

    @_event
    def answer(self, question: Question, report: ServerReport | None) -> None:
        """Take in the thread's reply. None means that it has no such server."""
        if not self.questions.is_open(question):
            return
        name, before = question.name, self._records.of(question.name)
        self._records.drop_report(name)
        status = report and report.runtime_status
        is_running = report is not None and status != "disabled"
        if not is_running and self._versions.is_unknown(name):
            del self._versions.recalled[name]  # Whichever version it has, it runs none.
            self._compare(name)
        if name not in self.saved:
            self._records.change(name, report=report if is_running and status else None)
            return
        self._records.change(name, is_owed=False)
        enabled = self.saved[name].enabled
        # A server that was disabled while it started may linger in Codex, but not in its row.
        lingers = status in ("starting", "cancelled") or (before.is_awaited and status == "failed")
        if lingers and not enabled:
            return
        self._records.change(name, report=report, is_missing=before.is_missing or not report)
        if is_running != enabled and (status or not report) and not before.is_unapplied:
            self._records.change(name, is_stale=True, is_unapplied=True)
            if before.is_owed:
                self._queue.add(name)

    # What to show

    def names_of_note(self) -> set[str]:
        """The servers that need a `view`. Every other one is simply `enabled` or `disabled`."""
        return {
            name
            for name, r in self._records.items()
            if r.report or r.wishes or r.is_unapplied or r.is_queued or r.is_awaited or r.is_slow
        }.union(self.reloading.names if self.reloading else ())

    def fileless(self) -> dict[str, LiveView]:
        """The servers that the thread has, and that no file names or names any longer."""
        return {
            name: fileless_view(report, r.is_unapplied)
            for name, r in self._records.items()
            if (report := r.report) and name not in self.saved
            if report.runtime_status != "disabled"
        }

    def view(self, server: Server) -> LiveView:
        record = self._records.of(server.name)
        return view_of(
            record,
            server.enabled,
            has_thread=self.thread_id is not None,
            is_changing=self._queue.is_changing(server.name),
            is_held=record.is_queued and self._queue.must_wait,
            is_unknown=self._versions.is_unknown(server.name),
        )

    def report_of(self, name: str) -> ServerReport | None:
        return self._records.of(name).report

    def report_on(self, server: Server) -> ServerReport | None:
        """Codex's report, if it is about this exact definition."""
        record = self._records.of(server.name)
        is_current = record.report and not record.is_stale and self._versions.has_applied(server)
        return record.report if is_current else None

    # Comparing and queueing

    def _is_new(self, server: Server) -> bool:
        """Whether a reload would start a definition that was only saved."""
        is_missing = self._records.of(server.name).is_missing
        is_loaded = not is_missing and self._versions.has_loaded(server)
        return server.enabled and not is_loaded and not self.has_approved(server)

    def _compare(self, name: str) -> None:
        """Note whether Codex differs from the disk."""
        self._versions.recognise(name)
        is_unapplied = self._records.of(name).is_stale or self._versions.differs(name)
        self._records.change(name, is_unapplied=is_unapplied)

    def _request(self, name: str, is_urgent: bool) -> None:
        self._versions.approve_all()
        self._queue.add(name, is_urgent)

    def _ask(self, names: Iterable[str]) -> None:
        for name in list(names):
            if self.thread_id and not self._queue.is_changing(name):
                self.questions.add(name, self.thread_id)
