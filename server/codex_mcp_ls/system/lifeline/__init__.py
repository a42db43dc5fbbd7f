"""Starts a process tied to us, so that it and its descendants end even if we are killed."""

import contextlib
import sys
from collections.abc import AsyncIterator, Mapping, Sequence

import anyio
from anyio.abc import Process

if sys.platform == "win32":
    from codex_mcp_ls.system.lifeline.job_object import JobObject as Lifeline
else:
    from codex_mcp_ls.system.lifeline.watchdog import Watchdog as Lifeline

_EXIT_SECONDS = 0.5


@contextlib.asynccontextmanager
async def tied_process(
    words: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    program: str | None = None,
    leftovers: str = "",
) -> AsyncIterator[Process]:
    """Run a command for the length of the block, with `program` in place of its first word.

    The folder `leftovers` is deleted afterwards, which we could not do if we had been killed.
    """
    lifeline = Lifeline(leftovers)
    try:
        yield await lifeline.start(program or words[0], words, cwd, env)
    finally:
        try:
            await lifeline.end_all()
        finally:
            if lifeline.process:
                # This closes the pipes. anyio kills a process that outstays the time.
                with anyio.move_on_after(_EXIT_SECONDS, shield=True):
                    await lifeline.process.aclose()
