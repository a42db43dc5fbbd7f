"""What the state machine remembers about each server."""

from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

if TYPE_CHECKING:
    from codex_mcp_ls.codex.app_server.servers import ServerReport


class Question(NamedTuple):
    """A request to a thread for one server's state. Only the answer to the latest one counts."""

    name: str
    thread_id: str
    serial: int


class LiveRecord(Struct, frozen=True):
    """One server's live state. The defaults describe a server with nothing to note.

    The fields follow a toggle in order: it is saved, differs from what Codex has loaded, waits for
    a reload, and is then asked about.
    """

    # The values of `enabled` that are being written to the file, oldest first.
    wishes: tuple[bool, ...] = ()
    # It was switched on request, and no thread has reported on it since. This outlasts the
    # connection, so that a thread which turns out to lack the change still gets its reload.
    is_owed: bool = False

    # What Codex runs differs from what is saved.
    is_unapplied: bool = False
    # `Machine.applied` may be wrong about it, so only a reload brings Codex into line.
    is_stale: bool = False
    # The thread has said that it has no such server.
    is_missing: bool = False

    # It wants a reload that has not begun.
    is_queued: bool = False
    # Why its last reload failed.
    error: str | None = None
    # Its reload is over, and the thread has not yet said what came of it.
    is_awaited: bool = False
    # Someone has stopped waiting for the answer to its question.
    is_slow: bool = False

    # The question that is still unanswered, and the last answer.
    question: Question | None = None
    report: ServerReport | None = None


_BLANK = LiveRecord()


class Records(dict[str, LiveRecord]):
    """The records by name. A server with nothing to note has none, and so costs nothing."""

    def of(self, name: str) -> LiveRecord:
        return self.get(name, _BLANK)

    def change(self, name: str, **changes: Any) -> None:
        self[name] = replace(self.of(name), **changes)
        if self[name] == _BLANK:
            del self[name]

    def change_all(self, **changes: Any) -> None:
        for name in list(self):
            self.change(name, **changes)

    def drop_report(self, name: str) -> None:
        """Forget what the thread has said of a server, and what it was being asked."""
        self.change(name, is_awaited=False, is_slow=False, question=None, report=None)

    def forget_codex(self) -> None:
        """Keep only what outlasts a connection."""
        kept = {
            n: LiveRecord(r.wishes, r.is_owed) for n, r in self.items() if r.wishes or r.is_owed
        }
        self.clear()
        self.update(kept)
