"""Keeps the installed Codex's verdict on each workspace's config up to date."""

import asyncio
from weakref import WeakKeyDictionary

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.toml.document import Table
from codex_mcp_ls.workspace.installed_codex import ask_installed
from codex_mcp_ls.workspace.tasks import Tasks
from codex_mcp_ls.workspace.workspace import Workspace

# Long enough for our own diagnostics to go out before a thread competes with them.
DELAY_SECONDS = 0.1


class Verdicts:
    """Asks in the background, and at most once at a time for each workspace."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._judged: WeakKeyDictionary[Workspace, Snapshot] = WeakKeyDictionary()
        self._judging: set[Workspace] = set()

    def ask(self, workspace: Workspace, snapshot: Snapshot) -> None:
        if workspace not in self._judging and not workspace.is_remote:
            self._judging.add(workspace)
            self._judged[workspace] = workspace.saved
            self._tasks.start_soon(self._ask, workspace, snapshot)

    def ask_if_outdated(self, workspace: Workspace) -> None:
        judged = self._judged.get(workspace)
        if judged and _differs_only_in_switches(judged, workspace.saved):
            self._judged[workspace] = workspace.saved
        else:
            self.ask(workspace, workspace.saved)

    def forget(self) -> None:
        """Call when another Codex has been chosen."""
        self._judged.clear()

    async def _ask(self, workspace: Workspace, snapshot: Snapshot) -> None:
        try:
            await asyncio.sleep(DELAY_SECONDS)
            workspace.adopt(await asyncio.to_thread(ask_installed, workspace, snapshot))
        finally:
            self._judging.discard(workspace)


def _differs_only_in_switches(old: Snapshot, new: Snapshot) -> bool:
    """Turning a server on or off changes nothing that a verdict rests on."""
    if old is new:
        return True
    if old.problems or new.problems or old.servers.keys() != new.servers.keys():
        return False
    before, after = ([_without(x.values, SERVERS) for x in s.active] for s in (old, new))
    return before == after and all(
        _without(server.written, "enabled") == _without(old.servers[name].written, "enabled")
        for name, server in new.servers.items()
        if server is not old.servers[name]
    )


def _without(table: Table, key: str) -> Table:
    return {name: value for name, value in table.items() if name != key}
