"""Brings the cached ledger up to date, by reading only what Codex has written since."""

import struct
from collections.abc import Callable, Iterator
from functools import cached_property
from zlib import crc32

from codex_mcp_ls.codex.disk_cache import DiskCache
from codex_mcp_ls.codex.rollouts.files import (
    MAX_LINE_BYTES,
    LineSieve,
    is_compressed,
    list_rollouts,
    read_blocks,
)
from codex_mcp_ls.codex.rollouts.ledger import (
    ENTRY,
    FORMAT,
    UNTIMED,
    Bookmark,
    CallSeries,
    Entries,
    Ledger,
    TurnSeries,
)
from codex_mcp_ls.codex.rollouts.records import (
    RESOURCE_TOOLS,
    CallRecord,
    HistoryBase,
    SessionRecord,
    StateRecord,
    TurnRecord,
    decode_record,
    is_of_interest,
)

_CACHE = DiskCache("usage")
_SEAM_BYTES = 256
# A rollout's name ends with its id, which sorts by time.
_ID = slice(-len("00000000-0000-0000-0000-000000000000.jsonl"), -len(".jsonl"))


class HistoryReading:
    """One look at the history of a Codex home. Creating it reads no rollout; `finish` does.

    `unread_bytes` says how much work that is. Afterwards, `unreadable` counts the files that could
    not be read to their end, which are tried again the next time.
    """

    def __init__(self, home: str) -> None:
        self._key = FORMAT, home
        self.ledger = _CACHE.load(self._key, Ledger) or Ledger()
        self._listing, marks = list_rollouts(home), self.ledger.bookmarks
        self._changed = [
            name
            for name, (_, size, changed_at) in self._listing.items()
            if not (mark := marks.get(name)) or mark.size != size or mark.changed_at != changed_at
        ]
        self._void = {marks.pop(name).session for name in marks.keys() - self._listing.keys()}
        for name in self._changed:
            path, size, _ = self._listing[name]
            if name in marks and not _has_only_grown(marks[name], path, size):
                self._void.add(marks.pop(name).session)
        self.unread_bytes = sum(
            self._listing[name][1] - (marks[name].offset if name in marks else 0)
            for name in self._changed
        )
        self.unreadable = 0

    def finish(self, on_percent: Callable[[int], None] = lambda _: None) -> None:
        if not self._changed and not self._void:
            return
        ledger, done, shown = self.ledger, 0, 0
        if self._void:
            ledger.forget(self._void)
        clerk = _Clerk(ledger)
        # A fork needs its parent's offer, so the older rollouts go first.
        for name in sorted(self._changed, key=lambda name: name[_ID]):
            for length in self._read(name, clerk):
                done += length
                if (percent := 100 * done // (self.unread_bytes or 1)) > shown:
                    on_percent(shown := percent)
        _CACHE.save(self._key, ledger)

    def _read(self, name: str, clerk: _Clerk) -> Iterator[int]:
        """Enter what is new in one rollout. Yields the bytes on disk that each step has covered."""
        path, size, changed_at = self._listing[name]
        mark, sieve, block = clerk.turn_to(name), LineSieve(is_of_interest), b""
        reached = mark.offset
        try:
            for block, position in read_blocks(path, mark.offset, size):
                for line in sieve.feed(block):
                    clerk.enter(line)
                mark.offset += len(block)
                yield position - reached
                reached = position
            mark.size, mark.changed_at = size, changed_at
        except OSError:
            self.unreadable += 1
        # A last line without its break is read again, unless it is a whole record already.
        left = sieve.unended_bytes
        if left and not (left < MAX_LINE_BYTES and clerk.enter(sieve.unended)):
            mark.offset, block = mark.offset - left, b""
        is_at_hand = len(block) >= _SEAM_BYTES
        mark.seam = crc32(block[-_SEAM_BYTES:]) if is_at_hand else _seam(path, mark.offset)


class _Clerk:
    """Enters the records of one rollout after another into the ledger."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._mark = ledger, Bookmark(0)
        self._folders = {folder: index for index, folder in enumerate(ledger.folders)}
        self._calls = {(s.server, s.tool, s.failure): s.entries for s in ledger.calls}
        self._offers = {(s.namespaces, s.is_whole): index for index, s in enumerate(ledger.turns)}
        self._no_record = self._offer((), is_whole=False)

    def turn_to(self, name: str) -> Bookmark:
        ledger = self._ledger
        if name not in ledger.bookmarks:
            ledger.sessions_begun += 1
            ledger.bookmarks[name] = self._by_id[name[_ID]] = Bookmark(ledger.sessions_begun)
        self._mark = ledger.bookmarks[name]
        return self._mark

    def enter(self, line: bytes) -> bool:
        """Tell whether the line was a record."""
        record = decode_record(line)
        try:
            if type(record) is CallRecord:
                self._call(record)
            elif type(record) is TurnRecord:
                self._turn(record)
            elif type(record) is StateRecord:
                self._state(record)
            elif type(record) is SessionRecord:
                self._session(record)
        except struct.error, ValueError, OverflowError:
            return False  # Its time is before 1970, or otherwise no time at all.
        return record is not None

    @cached_property
    def _by_id(self) -> dict[str, Bookmark]:
        return {name[_ID]: mark for name, mark in self._ledger.bookmarks.items()}

    def _session(self, record: SessionRecord) -> None:
        mark, start = self._mark, record.payload
        if mark.folder is not None:
            mark.has_copies = True  # This is the first line of a parent.
            return
        mark.folder = self._folder(start.cwd)
        mark.has_copies = bool(start.forked_from_id) and not start.history_base
        if start.history_base:
            mark.offers = ((0, self._inherited_offer(start.history_base)),)

    def _inherited_offer(self, base: HistoryBase) -> int:
        parent = self._by_id.get(base.thread_id)
        offers = reversed(parent.offers if parent else ())
        earlier = (offer for since, offer in offers if since < base.end_ordinal_exclusive)
        return next(earlier, self._no_record)

    def _turn(self, record: TurnRecord) -> None:
        mark, turn = self._mark, record.payload
        mark.folder, mark.turn = self._folder(turn.cwd), crc32((turn.turn_id or "").encode())
        self._add(self._current_offer().entries, record, record.timestamp.microsecond, mark.turn)

    def _state(self, record: StateRecord) -> None:
        mark, change = self._mark, record.payload
        tools, old = change.state.tools, self._current_offer()
        if isinstance(tools, dict):
            names = [n for n, text in tools.items() if text is not None and n[:5] == "mcp__"]
            if not change.full:
                names += (name for name in old.namespaces if name not in tools)
            offer = self._offer(tuple(sorted(names)), change.full or old.is_whole)
        elif tools is None or change.full:
            offer = self._no_record
        else:
            return
        if (new := self._ledger.turns[offer]) is not old:
            mark.offers += ((record.ordinal, offer),)
            # A slow server joins in the middle of a turn, which may be the session's last.
            if mark.turn is not None and not set(new.namespaces).issubset(old.namespaces):
                self._add(new.entries, record, record.timestamp.microsecond, mark.turn)

    def _call(self, record: CallRecord) -> None:
        end = record.payload
        if not (call := end.item or end.invocation):
            return
        failure, microseconds = end.outcome()
        # The model chooses the server's name here, so only a success shows that it is one.
        if call.tool in RESOURCE_TOOLS and (failure or call.server == "codex"):
            return
        key = call.server, call.tool, failure
        if (entries := self._calls.get(key)) is None:
            entries = self._calls[key] = Entries()
            self._ledger.calls.append(CallSeries(*key, entries))
        identity = crc32((end.turn_id or "").encode()) << 32 | crc32(
            (call.id or end.call_id).encode()
        )
        timed = UNTIMED if microseconds is None else min(microseconds, UNTIMED - 1)
        self._add(entries, record, timed, identity)

    def _add(
        self,
        entries: Entries,
        record: CallRecord | TurnRecord | StateRecord,
        microseconds: int,
        identity: int,
    ) -> None:
        mark, time = self._mark, int(record.timestamp.timestamp())
        folder = self._folder("") if mark.folder is None else mark.folder
        data = entries.in_forks if mark.has_copies else entries.own
        data += ENTRY.pack(time, microseconds, folder, mark.session, identity)

    def _current_offer(self) -> TurnSeries:
        offers = self._mark.offers
        return self._ledger.turns[offers[-1][1] if offers else self._no_record]

    def _folder(self, path: str) -> int:
        if path not in self._folders:
            self._folders[path] = len(self._ledger.folders)
            self._ledger.folders.append(path)
        return self._folders[path]

    def _offer(self, namespaces: tuple[str, ...], is_whole: bool) -> int:
        if (namespaces, is_whole) not in self._offers:
            self._offers[namespaces, is_whole] = len(self._ledger.turns)
            self._ledger.turns.append(TurnSeries(namespaces, is_whole, Entries()))
        return self._offers[namespaces, is_whole]


def _has_only_grown(mark: Bookmark, path: str, size: int) -> bool:
    return size > mark.size and not is_compressed(path) and _seam(path, mark.offset) == mark.seam


def _seam(path: str, offset: int) -> int:
    try:
        with open(path, "rb", buffering=0) as file:
            file.seek(max(offset - _SEAM_BYTES, 0))
            return crc32(file.read(min(offset, _SEAM_BYTES)))
    except OSError:
        return -1
