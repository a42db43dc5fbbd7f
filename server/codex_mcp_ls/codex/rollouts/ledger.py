"""What has been read of the history so far, in the form in which it is cached.

It holds names of servers, tools and folders, and numbers. A call or a turn is one packed entry, so
that a long history loads and adds up without an object for each.
"""

import struct
from collections.abc import Collection, Sequence
from itertools import compress

from msgspec import Struct

from codex_mcp_ls.codex.rollouts.failures import FailureKind

# Raise this with any change to the types here, or to what is counted.
FORMAT = 1

# An entry has these four numbers, and then an identity that its copies in forks share.
TIME, MICROSECONDS, FOLDER, SESSION = range(4)
ENTRY = struct.Struct("=4IQ")
UNTIMED = 2**32 - 1


class Entries(Struct, array_like=True):
    """Packed entries. Those `in_forks` may repeat others, under a later time."""

    own: bytearray = bytearray()
    in_forks: bytearray = bytearray()

    def once_each(self) -> bytes | bytearray:
        if not self.in_forks:
            return self.own
        identities, times = _identities(self.in_forks), column(self.in_forks, TIME)
        # A turn has no duration, so that column holds the fraction of its second.
        ages = list(zip(times, column(self.in_forks, MICROSECONDS), strict=True))
        latest_first = sorted(range(len(ages)), key=ages.__getitem__, reverse=True)
        earliest = dict(zip(map(identities.__getitem__, latest_first), latest_first, strict=True))
        new = earliest.keys() - _identities(self.own)
        return self.own + _picked(self.in_forks, sorted(map(earliest.__getitem__, new)))

    def forget(self, sessions: Collection[int]) -> None:
        for data in (self.own, self.in_forks):
            numbers = column(data, SESSION)
            for index in reversed([*compress(range(len(numbers)), among(numbers, sessions))]):
                # Order means nothing, so the last entry fills the gap.
                data[index * ENTRY.size : (index + 1) * ENTRY.size] = data[-ENTRY.size :]
                del data[-ENTRY.size :]


class CallSeries(Struct, array_like=True):
    """The calls of one tool that ended the same way."""

    server: str
    tool: str
    failure: FailureKind | None
    entries: Entries


class TurnSeries(Struct, array_like=True):
    """The turns in which the same MCP namespaces were on offer.

    Unless the list `is_whole`, Codex did not record the offer, and there may have been more.
    """

    namespaces: tuple[str, ...]
    is_whole: bool
    entries: Entries


class Bookmark(Struct, array_like=True, gc=False):
    """How far one rollout has been read, and what is needed to go on from there.

    `size` and `changed_at` are the file's at that time. `seam` is a checksum of the bytes before
    `offset`, which tells a file that has grown from one that was rewritten. `offers` has, from each
    ordinal on, the index of a `TurnSeries`.
    """

    session: int
    size: int = 0
    changed_at: int = 0
    offset: int = 0
    seam: int = 0
    folder: int | None = None
    turn: int | None = None
    has_copies: bool = False
    offers: tuple[tuple[int, int], ...] = ()


class Ledger(Struct):
    """Everything that is known of one Codex home. Entries name folders by their index."""

    bookmarks: dict[str, Bookmark] = {}
    folders: list[str] = []
    calls: list[CallSeries] = []
    turns: list[TurnSeries] = []
    sessions_begun: int = 0

    def forget(self, sessions: Collection[int]) -> None:
        for entries in (*(s.entries for s in self.calls), *(s.entries for s in self.turns)):
            entries.forget(sessions)
        self.calls = [s for s in self.calls if s.entries.own or s.entries.in_forks]


def column(data: bytes | bytearray, index: int) -> list[int]:
    return memoryview(data).cast("I")[index :: ENTRY.size // 4].tolist()


def among(numbers: Sequence[int], wanted: Collection[int]) -> list[bool]:
    return list(map(wanted.__contains__, numbers))


def _identities(data: bytearray) -> list[int]:
    words = ENTRY.size // 8
    return memoryview(data).cast("Q")[words - 1 :: words].tolist()


def _picked(data: bytearray, indexes: Sequence[int]) -> bytes:
    return b"".join([data[index * ENTRY.size : (index + 1) * ENTRY.size] for index in indexes])
