"""Has a child process read Codex's history.

A thread would do for the waiting, but it would hold Python's lock while it decodes, and keystrokes
would stutter.
"""

import asyncio
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec

from codex_mcp_ls.codex import rollouts
from codex_mcp_ls.codex.rollouts.tally import Selection, Tally

_MAX_ANSWER_BYTES = 64 * 1024 * 1024


async def read_tallies(
    selections: Sequence[Selection], on_percent: Callable[[int], None] = lambda _: None
) -> list[Tally]:
    """One tally for each selection. They must be of the same Codex home."""
    # -P keeps the working folder, which may be an untrusted project, off the module path.
    argv = sys.executable, "-P", "-m", rollouts.__name__
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        *argv, stdin=pipe, stdout=pipe, stderr=pipe, limit=_MAX_ANSWER_BYTES
    )
    assert child.stdin and child.stdout and child.stderr
    stderr = asyncio.create_task(child.stderr.read())
    try:
        child.stdin.write(msgspec.json.encode(selections))
        child.stdin.close()
        async for line in child.stdout:
            answer = msgspec.json.decode(line, type=int | list[Tally])
            if isinstance(answer, list):
                await child.wait()
                return answer
            on_percent(answer)
        traceback_text, exit_code = (await stderr).decode(errors="replace"), await child.wait()
    finally:
        stderr.cancel()
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
    last_line = traceback_text.strip().rpartition("\n")[2]
    error = RuntimeError(f"{rollouts.__name__} exited with code {exit_code}. {last_line}".strip())
    error.add_note(traceback_text)
    raise error
