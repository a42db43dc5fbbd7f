"""Keeps the few words on each server's use that a lens shows."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from codex_mcp_ls.codex.rollouts.files import FOLDERS
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.workspace.tasks import Tasks
from codex_mcp_ls.workspace.workspace import Workspace

if TYPE_CHECKING:
    from codex_mcp_ls.codex.rollouts.tally import Tally

FRESH_SECONDS = 20
# Long enough for the first diagnostics and lenses to go out before a child competes with them.
DELAY_SECONDS = 0.5


class UsageLabels:
    """Answers from memory, and reads the history in the background only when it is asked.

    `generation` grows with each new reading that differs, and then `on_change` is called.
    """

    def __init__(self, home: str, tasks: Tasks, on_change: Callable[[], None]) -> None:
        self.generation = 0
        self._home, self._tasks, self._on_change = home, tasks, on_change
        self._tallies: list[Tally] = []
        self._next_reading = 0.0
        self._labels: WeakKeyDictionary[Workspace, tuple[Snapshot, dict[str, str | None]]]
        self._labels = WeakKeyDictionary()

    def of(self, workspace: Workspace) -> Mapping[str, str | None]:
        """By the name of each saved server."""
        if time.monotonic() >= self._next_reading:
            self._next_reading = float("inf")
            self._tasks.start_soon(self._read)
        if not self._tallies:
            return {}
        if workspace not in self._labels or self._labels[workspace][0] is not workspace.saved:
            self._labels[workspace] = workspace.saved, self._label(workspace.saved)
        return self._labels[workspace][1]

    def _label(self, saved: Snapshot) -> dict[str, str | None]:
        from codex_mcp_ls.rows.usage import Standings, lens_label

        ever, week = self._tallies
        standings, now = Standings(saved, ever), time.time()
        recent = {name: calls.count for name, calls in week.servers.items()}
        return {
            name: lens_label(standings.of(server), recent.get(name, 0), now)
            for name, server in saved.servers.items()
        }

    async def _read(self) -> None:
        try:
            await asyncio.sleep(DELAY_SECONDS)
            if not any(os.path.isdir(os.path.join(self._home, name)) for name in FOLDERS):
                return
            from codex_mcp_ls.codex.rollouts.tally import Selection
            from codex_mcp_ls.workspace.usage_reader import read_tallies

            tallies = await read_tallies([Selection(self._home), Selection(self._home, days=7)])
            self._labels.clear()
            if tallies != self._tallies:
                self._tallies = tallies
                self.generation += 1
                self._on_change()
        finally:
            self._next_reading = time.monotonic() + FRESH_SECONDS
