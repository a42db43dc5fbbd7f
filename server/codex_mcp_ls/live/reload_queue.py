"""Holds the servers that want a reload until no turn is in the way."""

from collections.abc import Collection, Set
from typing import NamedTuple

from codex_mcp_ls.live.record import Records


class Reload(NamedTuple):
    """A reload that has begun, with the servers that it changes. It is known by identity."""

    names: frozenset[str]
    has_plugins: bool


class ReloadQueue:
    """A reload reaches every thread, so it waits for their turns. An urgent one does not wait for
    the followed thread's, and a forced one waits for none. `current` is the one under way."""

    def __init__(self, records: Records) -> None:
        self.current: Reload | None = None
        self.turn_active = self.is_forced = False
        self._records = records
        self._others_busy = self._is_urgent = False

    def saw_turns(self, thread_id: str | None, busy: Collection[str], is_same_thread: bool) -> None:
        """The `busy` threads are in a turn. Urgency ends with the followed thread's turn."""
        self.turn_active = thread_id in busy
        self._others_busy = len(busy) > self.turn_active
        self._is_urgent &= self.turn_active and is_same_thread

    def add(self, name: str, is_urgent: bool = False) -> None:
        self._is_urgent |= is_urgent and self.turn_active
        self._records.change(name, is_queued=True, error=None)
        self._records.drop_report(name)

    def empty(self) -> Set[str]:
        """Gives the names that were queued."""
        names, self._is_urgent, self.is_forced = self.names, False, False
        for name in names:
            self._records.change(name, is_queued=False)
        return names

    @property
    def names(self) -> set[str]:
        return {name for name, record in self._records.items() if record.is_queued}

    @property
    def must_wait(self) -> bool:
        is_in_turn = self._others_busy or (self.turn_active and not self._is_urgent)
        return is_in_turn and not self.is_forced

    @property
    def is_due(self) -> bool:
        return self.is_forced or (not self.must_wait and bool(self.names))

    def is_changing(self, name: str) -> bool:
        """Whether a reload for the server is wanted or under way."""
        is_reloading = self.current is not None and name in self.current.names
        return is_reloading or self._records.of(name).is_queued
