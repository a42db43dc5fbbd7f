"""The current rows of a workspace, and how they differ from the last ones."""

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

from codex_mcp_ls.config.keys import APPROVAL_MODE
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.live.machine import Machine
from codex_mcp_ls.live.view import LiveView
from codex_mcp_ls.protocol.results import Status
from codex_mcp_ls.protocol.status import Action, Group, Row, Session, StatusChange
from codex_mcp_ls.rows.approval import APPROVAL_CHOICES
from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.next_steps import next_steps
from codex_mcp_ls.rows.origins import groups_of
from codex_mcp_ls.rows.row import build_row, fileless_row
from codex_mcp_ls.rows.text import some

NEXT_CHAT = "A change applies to the next new chat."
# Codex's IDE extension and desktop app cannot be joined, so we never know that none is running.
NOT_JOINED = f"No running Codex can be joined. {NEXT_CHAT}"
_NO_FACTS = Facts()


class Attachment(NamedTuple):
    """The Codex thread that a workspace follows, and a sentence on it or on why there is none."""

    session: Session | None = None
    note: str = NOT_JOINED
    is_connected: bool = False


class Heading(NamedTuple):
    """What clients show above the rows, and in a status bar."""

    session: Session | None = None
    loads: bool = True
    message: str = ""
    summary: str = ""
    groups: tuple[Group, ...] = ()
    next_steps: tuple[Action, ...] = ()
    current_set: str | None = None


class Board:
    """Every row of one workspace. It builds again only the rows whose facts have changed, and
    gives those to `on_change`."""

    def __init__(self, snapshot: Snapshot, is_remote: bool) -> None:
        self.rows: dict[str, Row] = {}
        self.heading = Heading()
        self.generation = 0
        self.on_change: Callable[[StatusChange], None] | None = None
        self._snapshot, self._is_remote = snapshot, is_remote
        self._facts: dict[str, Facts] = {}
        self._common_facts: object = None
        self._fileless: dict[str, LiveView] = {}

    def update(
        self, snapshot: Snapshot, facts: dict[str, Facts], machine: Machine, attachment: Attachment
    ) -> None:
        """Rebuild the outdated rows. After an exception, the next call rebuilds the same ones."""
        previous_state = vars(self) | {"rows": self.rows.copy()}
        try:
            self._update_rows(snapshot, facts, machine, attachment)
        except Exception:
            vars(self).update(previous_state)
            raise

    def _update_rows(
        self, snapshot: Snapshot, facts: dict[str, Facts], machine: Machine, attachment: Attachment
    ) -> None:
        before, servers = self._snapshot, snapshot.servers
        common = machine.turn_active, snapshot.loads, [x.writable for x in snapshot.layers]
        names = {n for n in {*facts, *self._facts} if facts.get(n) != self._facts.get(n)}
        fileless = {n: view for n, view in machine.fileless().items() if n not in servers}
        removed: list[str] = []
        is_new = snapshot is not before or common != self._common_facts
        if is_new or fileless.keys() != self._fileless.keys():
            removed = [name for name in self.rows if name not in servers and name not in fileless]
        if is_new:
            old = before.servers if common == self._common_facts else {}
            # A lock names a line, which any edit may move.
            names.update(n for n, s in servers.items() if old.get(n) is not s or self.rows[n].lock)
        self._snapshot, self._facts, self._common_facts = snapshot, facts, common
        self._fileless = fileless

        changed, count = [], len(self.rows)
        for name in sorted((names & servers.keys()).union(fileless)):
            if name in fileless:
                row = fileless_row(name, fileless[name])
            else:
                known, is_busy = facts.get(name, _NO_FACTS), machine.turn_active
                row = build_row(snapshot, servers[name], known, is_busy, self._is_remote)
            # A client that shows a row's tools must hear of their settings, which no row holds.
            was, now = before.servers.get(name), servers.get(name)
            if row != self.rows.get(name) or (was and now and was.settings != now.settings):
                self.rows[name] = row
                changed.append(row)
        if removed or len(self.rows) != count:
            self.rows = {name: self.rows[name] for name in sorted([*servers, *fileless])}

        is_same = not changed and not removed and snapshot.loads == self.heading.loads
        summary = self.heading.summary if is_same and self.generation else self._summary()
        message = self._message(machine, attachment.note)
        steps = next_steps(snapshot, self._is_remote, attachment.is_connected)
        matching = _current_set(snapshot) if is_new else self.heading.current_set
        groups = groups_of(snapshot)
        heading = Heading(
            attachment.session, snapshot.loads, message, summary, groups, steps, matching
        )
        if changed or removed or heading != self.heading:
            self.generation, self.heading = self.generation + 1, heading
            self._announce(changed, removed)

    def take_over_from(self, other: Board) -> None:
        """Become the board that a client shows, which so far has had the other one's rows."""
        self.generation = max(self.generation, other.generation) + 1
        self._announce([*self.rows.values()], [n for n in other.rows if n not in self.rows])

    def page(self, limit: int | None = None, cursor: str | None = None) -> Status:
        """A cursor is the last name of the page before, so paging survives edits."""
        rows = list(self.rows.values())
        start = bisect_right(rows, cursor[1:], key=lambda row: row.name) if cursor else 0
        end = start + limit if limit else len(rows)
        return Status(
            data=rows[start:end],
            next_cursor=f">{rows[end - 1].name}" if end < len(rows) else None,
            loads=self.heading.loads,
            generation=self.generation,
            version=self._snapshot.version,
            session=self.heading.session,
            message=self.heading.message,
            summary=self.heading.summary,
            user_file=self._snapshot.user.path,
            approval_modes=APPROVAL_MODE.values,
            approval_choices=APPROVAL_CHOICES,
            groups=self.heading.groups,
            next_steps=self.heading.next_steps,
            current_set=self.heading.current_set,
        )

    def _announce(self, changed: list[Row], removed: list[str]) -> None:
        if self.on_change:
            self.on_change(StatusChange(self.generation, changed, removed, *self.heading))

    def _summary(self) -> str:
        if not self._snapshot.loads:
            return "config broken"
        rows = self.rows.values()
        troubled = sum(
            self.rows[name].state in ("failed", "needsLogin", "refreshFailed")
            for name in (*self._facts, *self._fileless)
        )
        on = f"{len([row for row in rows if row.enabled])}/{len(rows)} on"
        return f"{on}, {troubled} failing" if troubled else on

    def _message(self, machine: Machine, note: str) -> str:
        snapshot = self._snapshot
        if snapshot.problems:
            return f"Codex refuses this config. {snapshot.describe(snapshot.problems[0])}"
        notes = [note]
        ignored = [layer for layer in snapshot.projects if not layer.active and layer.data]
        if not snapshot.servers and not self._is_remote:
            user_file = snapshot.short(snapshot.user.path)
            notes = [] if ignored else [f"No MCP servers yet. Add one to {user_file}."]
        if machine.thread_id and (gone := sorted(machine.removed_but_loaded())):
            notes.append(f"It still has {some(gone)} until you refresh.")
        for layer in ignored:
            notes.append(f"{snapshot.short(layer.path)} is ignored: the project is not trusted.")
        return " ".join(notes)


def _current_set(snapshot: Snapshot) -> str | None:
    if not any(file.values for file in snapshot.set_files):
        return None
    from codex_mcp_ls.rows.sets import current_set

    return current_set(snapshot)
