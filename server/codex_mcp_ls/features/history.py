"""Listing the changes that can be undone, and forgetting them."""

import asyncio

from codex_mcp_ls.edits.diffs import masked_diff
from codex_mcp_ls.edits.history import ChangeRecord, History
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Result
from codex_mcp_ls.protocol.wire import Wire
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import count, date_and_time
from codex_mcp_ls.workspace.services import Services


class HistoryParams(Params, kw_only=True):
    """`clear` empties the history, or with `dryRun` only says what would go. `id` asks for one
    change, with its `diff`."""

    clear: bool = False
    dry_run: bool = False
    id: int | None = None


class PastChange(Wire):
    """One change. `time` is in seconds since 1970, and `label` is the line to show for it. One
    from `outside` was made by another program, and dropped servers. `undoes` is the `id` of the
    change that it took back. `diff` has its secrets masked."""

    id: int
    time: float
    summary: str
    label: str
    files: tuple[str, ...]
    outside: bool
    undone: bool
    undoes: int | None
    diff: str | None


class PastChanges(Result):
    """Newest first. `message` says why the list is empty, if it is."""

    data: list[PastChange]
    message: str

    def as_text(self) -> str:
        lines = (f"{change.label}\n{change.diff or ''}".rstrip("\n") for change in self.data)
        return "\n".join(lines) or self.message


@request("history", HistoryParams, PastChanges)
async def history(services: Services, params: HistoryParams) -> PastChanges:
    """The changes to pass to `undo`."""
    recorder = services.saver.recorder
    if not params.dry_run:
        recorder.look(services.workspace)
    return await asyncio.to_thread(_listing, recorder.history(services.workspace), params)


def _listing(records: History, params: HistoryParams) -> PastChanges:
    if params.clear and params.dry_run:
        doomed = count(sum(1 for _ in records.newest_first()), "change")
        return PastChanges([], f"Nothing was deleted. A real run would forget {doomed}.")
    if params.clear:
        records.clear()
        return PastChanges([], "The history has been emptied.")
    records.prune()
    changes = [
        _past_change(number, record, is_undone, with_diff=params.id is not None)
        for number, record, is_undone in records.with_states()
        if params.id in (None, number)
    ]
    empty = "The history is empty." if params.id is None else f"There is no change {params.id}."
    return PastChanges(changes, "" if changes else empty)


def _past_change(number: int, record: ChangeRecord, is_undone: bool, with_diff: bool) -> PastChange:
    when, summary = date_and_time(record.time), record.summary
    diffs = (masked_diff(file.kind, file.path, file.before, file.after) for file in record.files)
    return PastChange(
        number,
        record.time,
        plain(summary),
        f"{number}  {when}  {plain(summary)}{' (undone)' * is_undone}",
        tuple(file.path for file in record.files),
        bool(record.dropped),
        is_undone,
        record.undoes,
        "".join(diffs) if with_diff else None,
    )
