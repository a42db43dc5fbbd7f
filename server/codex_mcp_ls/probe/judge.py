"""Gathers the servers that are probed together, so that one private Codex tries them all."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codex_mcp_ls.config.tools import namespace_of
from codex_mcp_ls.probe.limits import GATHERING_SECONDS

if TYPE_CHECKING:
    from codex_mcp_ls.probe.trial import Case, Ruling


class _Batch:
    """The cases of one trial, by namespace. The trial ends early if nobody waits for it."""

    def __init__(self, likeness: object) -> None:
        self.likeness = likeness
        self.cases: dict[str, Case] = {}
        self.waiting = 0
        self.trial: asyncio.Task[dict[str, Ruling]]


class Judge:
    """The installed Codex, as the last word on whether a server works."""

    def __init__(self, binary: str) -> None:
        self.binary = binary
        self._gathering: list[_Batch] = []
        self._expected = 0
        self._all_arrived = asyncio.Event()
        self._all_arrived.set()

    @contextlib.contextmanager
    def expecting(self) -> Iterator[None]:
        """Wrap our own visit to a server in this, and a trial waits a moment for its case."""
        self._expected += 1
        self._all_arrived.clear()
        try:
            yield
        finally:
            self._expected -= 1
            if not self._expected:
                self._all_arrived.set()

    async def rule_on(self, case: Case, may_stall: bool = False) -> Ruling | None:
        """None if Codex could not tell. A case that `may_stall` is kept from the quick ones."""
        target, namespace = case.target, namespace_of(case.target.name)
        kind = bool(case.recording), case.uses_login, bool(case.call), may_stall
        likeness = kind, target.cwd, target.environment, target.options
        fitting = (b for b in self._gathering if b.likeness == likeness)
        batch = next((b for b in fitting if namespace not in b.cases), None)
        if batch is None:
            self._gathering.append(batch := _Batch(likeness))
            batch.trial = asyncio.create_task(self._try(batch))
        batch.cases[namespace] = case
        batch.waiting += 1
        try:
            return (await asyncio.shield(batch.trial)).get(target.name)
        finally:
            batch.waiting -= 1
            del batch.cases[namespace]
            if not batch.waiting:
                self._close(batch)
                batch.trial.cancel()

    async def _try(self, batch: _Batch) -> dict[str, Ruling]:
        from codex_mcp_ls.probe.trial import hold_trial

        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._all_arrived.wait(), GATHERING_SECONDS)
        self._close(batch)
        return await hold_trial(self.binary, list(batch.cases.values()))

    def _close(self, batch: _Batch) -> None:
        if batch in self._gathering:
            self._gathering.remove(batch)
