"""Ties one workspace to one thread of the running Codex."""

import asyncio
import contextlib
from collections.abc import Callable, Collection, Sequence
from functools import partial

import anyio

from codex_mcp_ls.codex.app_server.guest import Thread
from codex_mcp_ls.codex.app_server.rpc import CodexError, Connection
from codex_mcp_ls.config.launch import startup_seconds
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.protocol.status import Row, Session
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.board import NEXT_CHAT, NOT_JOINED, Attachment
from codex_mcp_ls.system.folders import is_same_folder, working_folder
from codex_mcp_ls.workspace.changed_servers import changed_since
from codex_mcp_ls.workspace.codex_link import UNREACHABLE, CodexLink
from codex_mcp_ls.workspace.logged_failures import LoggedFailures
from codex_mcp_ls.workspace.questions import QuestionSender
from codex_mcp_ls.workspace.workspace import Workspace

# How long a listing waits for a server once Codex has dealt with every question.
GLANCE_SECONDS = 0.3
# So many answers in that time mean that Codex is still working through a long list.
STREAM_ANSWERS = 10
MAX_GLANCE_SECONDS = 10


class Follower:
    """Chooses the thread whose states a workspace's rows show, tells the state machine what that
    thread does, and lets a feature wait for its word.

    A thread given as `picked` at the start pins it, whether or not Codex has that thread.
    """

    def __init__(self, workspace: Workspace, link: CodexLink, picked: str | None = None) -> None:
        self.workspace, self.link, self.picked = workspace, link, picked
        self.is_pinned = picked is not None
        self._machine, self._questions = workspace.machine, QuestionSender(workspace, link.tasks)
        self.logged = LoggedFailures(workspace)
        self._connection: Connection | None = None
        self._known: set[str] = set()
        # The threads for which the machine knows what Codex was given: the followed one, and all.
        self._recalled_for: tuple[str | None, set[str]] | None = None
        self._changed = asyncio.Event()
        link.followers.append(self)
        self.look()

    def close(self) -> None:
        self.link.followers.remove(self)
        self._questions.close()

    @property
    def connection(self) -> Connection | None:
        return self.link.guest.connection

    def look(self, stay: bool = True) -> None:
        """Take in the guest's news of Codex and its threads."""
        guest = self.link.guest
        if guest.connection is not self._connection:
            self._connection, self._known = guest.connection, set(guest.threads)
            self._recalled_for = None
            self._machine.saw_codex(False, None, ())
        self.workspace.read_disk()
        thread = self._choose(guest.threads, stay)
        is_new = thread is not None and thread.id not in self._known
        self._known = set(guest.threads)
        self._machine.saw_codex(
            bool(guest.connection), thread.id if thread else None, guest.busy, is_new
        )
        self._recall_if_due()
        session = None
        if thread and guest.connection:
            self.logged.forget()
            version = plain(guest.connection.version_text)
            session = Session(thread.id, thread.active, thread.name, thread.cwd, version)
        self.workspace.attach(Attachment(session, self._note(thread), bool(guest.connection)))

    def recall(self, reloaded: Collection[str] | None = None) -> None:
        """Tell the machine what Codex was last given, after another's reload for these servers."""
        machine, store, guest = self._machine, self.link.store, self.link.guest
        self.workspace.read_disk()
        self._recalled_for, saved = None, self.workspace.saved
        # A broken config may hide servers.
        if not store or not saved.loads or self._runs_outside_daemon:
            return
        thread_id = machine.thread_id
        self._recalled_for = thread_id, self._known
        changed: set[str] = set()
        if began := [guest.began(other) for other in guest.threads if other != thread_id]:
            changed = changed_since(saved, store.loaded_at(min(began)), thread_id is not None)
        machine.saw_other_threads(changed)
        if thread_id:
            since = partial(changed_since, saved)
            marks = store.recall(thread_id, guest.began(thread_id), machine.saved, since)
            if reloaded is None:
                machine.recall(marks, store.marker(thread_id))
                # A command that only looks must not reload Codex.
                if self.workspace.acts_unasked:
                    machine.queue_switches()
            else:
                machine.saw_other_reload(reloaded, marks, store.marker(thread_id))
        elif reloaded is not None and not changed:
            machine.start_from_saved()

    def _recall_if_due(self) -> None:
        is_current = self._recalled_for == (self._machine.thread_id, self._known)
        if self.connection and not is_current and not self._machine.reloading:
            self.recall()

    def pick(self, thread_id: str | None) -> None:
        self.picked = thread_id
        self.look(stay=False)

    def act(self) -> None:
        """Send the questions that the machine has, and wake whoever waits for a state."""
        self._changed.set()
        self._changed = asyncio.Event()
        self._recall_if_due()
        self._questions.send(self.connection)

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._changed.wait()

    async def reloaded(self) -> str | None:
        """Wait for a reload that is due or under way, and give its error."""
        await self.until(lambda: not self._machine.reloading and not self._machine.is_reload_due)
        return self.link.reload_error

    async def refresh(self, names: Sequence[str] | None = None) -> str | None:
        """Reload now, and ask about these servers or all. Gives the reload's error."""
        for follower in self.link.followers:
            follower.workspace.read_disk()
            follower.workspace.machine.approve_saved()
        self._machine.request_refresh()
        error = await self.reloaded()
        if not error:
            self._ask_now(names or [*self._machine.saved, *self._machine.fileless()])
        return error

    async def await_reports(self, wanted: Sequence[Server]) -> None:
        """Have the thread's word on these servers, once they have started or failed."""
        machine, names = self._machine, [server.name for server in wanted]

        def is_answered() -> bool:
            return not any(map(machine.questions.is_asking, names))

        if machine.thread_id and wanted:
            # Codex launches a stdio server twice before it gives up.
            with anyio.move_on_after(2 * max(startup_seconds(s.settings) for s in wanted) + 5):
                await self.reloaded()
                await self.until(is_answered)
                reported = machine.reports
                self._ask_now([name for name in names if name not in reported])
                await self.until(is_answered)

    async def glance(self, name: str | None = None) -> None:
        """Have the thread's word on one server or all, without waiting for any to start."""
        machine, connection = self._machine, self.connection
        if not (connection and (thread_id := machine.thread_id)):
            await self.logged.update()
            return
        names = {*machine.saved, *machine.unapplied} if name is None else {name}
        self._ask_now(list(names))
        search = self._questions.search.start(connection) if name is None else None

        def unanswered() -> int:
            return sum(map(machine.questions.is_asking, names | self._questions.search.found))

        with anyio.move_on_after(MAX_GLANCE_SECONDS), contextlib.suppress(CodexError):
            while True:
                await self._questions.until_all_are_taken(connection, thread_id)
                before = unanswered()
                with anyio.move_on_after(GLANCE_SECONDS):
                    if search:
                        await asyncio.wait([search])
                    await self.until(lambda: not unanswered())
                is_streaming = before - unanswered() >= STREAM_ANSWERS or connection.backing_off
                if not (unanswered() and is_streaming):
                    break
        machine.stop_waiting(names)

    @property
    def unnamed_servers(self) -> int:
        """How many servers the thread has beyond the files' that we cannot yet give a row."""
        search = self._questions.search
        return max(search.expected - len(search.found), 0)

    async def fileless_row(self, name: str) -> Row | None:
        """The row of a server that no file names, if the thread has one of that name."""
        if self.connection and name not in self.workspace.board.rows:
            await self.glance(name)
        return None if name in self.workspace.saved.servers else self.workspace.board.rows.get(name)

    def _ask_now(self, names: Sequence[str]) -> None:
        """On the user's request, so also where we would not ask by ourselves."""
        self._questions.send(self.connection)  # The request is not for those that were waiting.
        self._machine.ask(names)
        self._questions.send(self.connection, is_requested=True)

    @property
    def _runs_outside_daemon(self) -> bool:
        """As does any Codex that is started with -p or -c."""
        return bool(self.workspace.context.profile or self.workspace.context.overrides)

    def _choose(self, threads: dict[str, Thread], stay: bool) -> Thread | None:
        """The user's pick; else the thread that we follow, until a new one starts here."""
        if self.picked in threads or self.is_pinned:
            return threads.get(self.picked or "")
        if self._runs_outside_daemon:
            return None
        current = threads.get(self._machine.thread_id or "") if stay else None
        candidates = [t for t in threads.values() if not current or t.id not in self._known]
        ours = [thread for thread in candidates if self._is_ours(thread)]
        fallback = candidates if self.workspace.is_remote and not current else []
        return next(reversed(ours or fallback), current)

    def _is_ours(self, thread: Thread) -> bool:
        folders = working_folder(thread.cwd), self.workspace.context.cwd
        return is_same_folder(*map(self.workspace.root_of, folders))

    def _note(self, thread: Thread | None) -> str:
        guest, is_remote = self.link.guest, self.workspace.is_remote
        problem = self.link.problem
        if guest.connection is None and is_remote:
            return f"{UNREACHABLE} {problem}".strip()
        if guest.connection is None:
            return f"{problem} {NEXT_CHAT}" if problem else NOT_JOINED
        caveat = " The list may be partial: a remote Codex tells of no plugins or requirements."
        if thread is None and self.is_pinned:
            note = "Codex has no such thread."
        elif thread is None and self._runs_outside_daemon:
            note = (
                "A Codex started with -p or -c cannot be joined, so changes apply at its restart."
            )
        elif thread is None:
            note = f"Codex's daemon has no thread in this folder. {NEXT_CHAT}"
        else:
            name = f" “{thread.name}”" if thread.name else ""
            note = f"Following the Codex thread{name}{', now in a turn' * thread.active}."
        return note + caveat * is_remote
