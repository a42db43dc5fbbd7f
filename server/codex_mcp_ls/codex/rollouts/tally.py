"""Adds up the ledger for a span of time and a folder. The result is small."""

import os
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress

from msgspec import Struct

from codex_mcp_ls.codex.rollouts.failures import FailureKind
from codex_mcp_ls.codex.rollouts.ledger import (
    FOLDER,
    MICROSECONDS,
    SESSION,
    TIME,
    UNTIMED,
    Entries,
    among,
    column,
)
from codex_mcp_ls.codex.rollouts.reading import HistoryReading

DAY_SECONDS = 24 * 60 * 60


class Selection(Struct, frozen=True):
    """The part of a Codex home's history to count: the last `days`, in `folder` and below it."""

    home: str
    days: int | None = None
    folder: str | None = None


class CallTally(Struct):
    """The calls of a tool or a server. `last` is the latest one, even if it is before the span."""

    count: int = 0
    failures: dict[FailureKind, int] = {}
    median_ms: float | None = None
    last: int | None = None


class SessionTally(Struct):
    """Some sessions, with the times of their first and last turns."""

    count: int = 0
    first: int | None = None
    last: int | None = None


class Tally(Struct):
    """What the history says. Times are in seconds since 1970.

    `offers` are by namespace. In `silent_sessions`, Codex did not record all that was on offer.
    """

    sessions: SessionTally
    silent_sessions: int
    offers: dict[str, SessionTally]
    servers: dict[str, CallTally]
    tools: dict[str, dict[str, CallTally]]
    unreadable_files: int


def tally_of(reading: HistoryReading, selection: Selection, now: float) -> Tally:
    """The reading must be finished."""
    ledger, sieve = reading.ledger, _EntrySieve(reading.ledger.folders, selection, now)
    servers: dict[str, _Calls] = defaultdict(_Calls)
    tools: dict[str, dict[str, _Calls]] = defaultdict(lambda: defaultdict(_Calls))
    for calls in ledger.calls:
        _, durations, last = sieve.pick(calls.entries, MICROSECONDS)
        if last is not None:
            # Sorted runs make each later sort a merge.
            durations.sort()
            servers[calls.server].add(durations, calls.failure, last)
            tools[calls.server][calls.tool].add(durations, calls.failure, last)
    everything, silent = _Sessions(), _Sessions()
    offers: dict[str, _Sessions] = defaultdict(_Sessions)
    for turns in ledger.turns:
        times, sessions, _ = sieve.pick(turns.entries, SESSION)
        if times:
            part = set(sessions), min(times), max(times)
            unsaid = [] if turns.is_whole else [silent]
            for total in (everything, *unsaid, *(offers[name] for name in turns.namespaces)):
                total.parts.append(part)
    return Tally(
        everything.tally(),
        silent.tally().count,
        {name: sessions.tally() for name, sessions in offers.items()},
        {name: calls.tally() for name, calls in servers.items()},
        {name: {tool: calls.tally() for tool, calls in of.items()} for name, of in tools.items()},
        reading.unreadable,
    )


class _EntrySieve:
    """Picks the entries of a selection."""

    def __init__(self, folders: Sequence[str], selection: Selection, now: float) -> None:
        self._since = selection.days and int(now) - selection.days * DAY_SECONDS
        self._folders = None
        if selection.folder is not None:
            root = _comparable(selection.folder)
            self._folders = {n for n, f in enumerate(folders) if _comparable(f).startswith(root)}

    def pick(self, entries: Entries, index: int) -> tuple[list[int], list[int], int | None]:
        """Their times, one more column, and the last time in the folder whatever the span."""
        data = entries.once_each()
        times, values = column(data, TIME), column(data, index)
        if self._folders is not None:
            is_here = among(column(data, FOLDER), self._folders)
            times, values = [*compress(times, is_here)], [*compress(values, is_here)]
        last = max(times, default=None)
        if self._since:
            is_recent = [time >= self._since for time in times]
            times, values = [*compress(times, is_recent)], [*compress(values, is_recent)]
        return times, values, last


class _Calls:
    """Gathers the series of a tool or a server."""

    def __init__(self) -> None:
        self._durations: list[int] = []
        self._failures: Counter[FailureKind] = Counter()
        self._last = 0

    def add(self, durations: list[int], failure: FailureKind | None, last: int) -> None:
        self._durations += durations
        self._last = max(self._last, last)
        if failure and durations:
            self._failures[failure] += len(durations)

    def tally(self) -> CallTally:
        durations = sorted(self._durations)
        timed = bisect_left(durations, UNTIMED)
        median = (durations[(timed - 1) // 2] + durations[timed // 2]) / 2000 if timed else None
        return CallTally(len(durations), dict(self._failures.most_common()), median, self._last)


class _Sessions:
    """Gathers sets of sessions, each with the times of its first and last turn."""

    def __init__(self) -> None:
        self.parts: list[tuple[set[int], int, int]] = []

    def tally(self) -> SessionTally:
        if not self.parts:
            return SessionTally()
        sets, firsts, lasts = zip(*self.parts, strict=True)
        count = len(sets[0] if len(sets) == 1 else set().union(*sets))
        return SessionTally(count, min(firsts), max(lasts))


def _comparable(folder: str) -> str:
    return os.path.join(os.path.normcase(folder.removeprefix("\\\\?\\")), "")
