"""Finds the servers that a thread has and no file names.

Codex starts copies of some servers to list them all. So we ask only for their number, and if that
exceeds ours, find the others by bisecting its list.
"""

import asyncio
import contextlib
from bisect import bisect_left, bisect_right

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.rpc import CodexError, Connection
from codex_mcp_ls.config.servers import BUILT_IN_NAME
from codex_mcp_ls.workspace.tasks import Tasks
from codex_mcp_ls.workspace.workspace import Workspace

# The servers that Codex itself may add to a thread. Asking for them by name spares the bisection.
_CODEXS_OWN = (BUILT_IN_NAME, "codex_tui")


class FilelessSearch:
    """Searches the thread that one workspace follows, and has the machine ask about each find."""

    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        self.found: set[str] = set()
        # How many there are, once Codex has told. A failed or slow server delays finding them.
        self.expected = 0
        self._workspace, self._machine, self._tasks = workspace, workspace.machine, tasks
        self._searched: tuple[Connection, str | None, bool] | None = None

    def start(self, connection: Connection) -> asyncio.Task[None] | None:
        """Search once for each thread, and again if the first time had to leave pages out."""
        thread_id = self._machine.thread_id
        if self._searched == (connection, thread_id, True):
            return None
        if self._searched == (subject := (connection, thread_id, self._may_page())):
            return None
        self._searched, self.found, self.expected = subject, set(), 0
        if not thread_id:
            return None
        return self._tasks.start_soon(self._search, connection, thread_id)

    def _may_page(self) -> bool:
        """A page can start a copy of a saved definition, which nobody may have asked for.

        Of a remote host we cannot tell whether one is waiting.
        """
        workspace = self._workspace
        return workspace.saved.loads and not (
            workspace.is_remote or self._machine.new_definitions()
        )

    async def _search(self, connection: Connection, thread_id: str) -> None:
        def take(name: str) -> None:
            if self._machine.thread_id == thread_id:
                self.found.add(name)
                self._machine.ask([name])

        async def bisect(start: int, end: int, known: list[str]) -> None:
            self._workspace.read_disk()
            if end - start <= len(known) or not self._may_page():
                return
            middle = (start + end) // 2
            if (name := await servers.name_at(connection, thread_id, middle)) is None:
                return
            if name not in known:
                take(name)
            await bisect(start, middle, known[: bisect_left(known, name)])
            await bisect(middle + 1, end, known[bisect_right(known, name) :])

        with contextlib.suppress(CodexError):
            known = set(self._machine.saved)
            if (reports := await servers.status_only(connection, thread_id, ())) is not None:
                for name in {report.name for report in reports} - known:
                    take(name)
            elif (total := await servers.count(connection, thread_id) or 0) > len(known):
                self.expected = total - len(known)
                for name in _CODEXS_OWN:
                    if name not in known and await servers.ask(connection, thread_id, name, ()):
                        known.add(name)
                        take(name)
                await bisect(0, total, sorted(known))
