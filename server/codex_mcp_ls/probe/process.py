"""A child process whose output is bounded and which ends, with its descendants, with its block."""

import contextlib
import math
from collections.abc import AsyncIterator, Mapping, Sequence

import anyio
from anyio.abc import Process

from codex_mcp_ls.probe.evidence import Evidence
from codex_mcp_ls.probe.limits import GRACE_SECONDS
from codex_mcp_ls.system.lifeline import tied_process
from codex_mcp_ls.system.programs import in_shell

_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Child:
    """A running server or helper. Its stderr goes into the evidence, and `stdout` yields chunks."""

    def __init__(self, process: Process, evidence: Evidence) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.process, self._evidence = process, evidence
        self.stdin, self._output, self._errors = process.stdin, process.stdout, process.stderr
        self._chunks, self.stdout = anyio.create_memory_object_stream[bytes](math.inf)
        self._stderr_closed = anyio.Event()

    async def write(self, data: bytes) -> None:
        """A child that has stopped reading is no error here: its exit or silence says more."""
        with contextlib.suppress(*_GONE):
            await self.stdin.send(data)

    async def settle(self) -> None:
        """Give the exit code and the last of stderr a moment to arrive."""
        with anyio.move_on_after(GRACE_SECONDS):
            await self.process.wait()
            await self._stderr_closed.wait()

    async def read_stdout(self) -> None:
        with self._chunks, contextlib.suppress(*_GONE):
            async for data in self._output:
                if self._evidence.admit("stdout", len(data)):
                    self._chunks.send_nowait(data)

    async def read_stderr(self) -> None:
        """This outlasts a cancellation to hear the last words, and ends as the pipe is closed."""
        with anyio.CancelScope(shield=True), contextlib.suppress(*_GONE):
            async for data in self._errors:
                self._evidence.stderr.add(data)
                self._evidence.admit("stderr", len(data))
        self._stderr_closed.set()

    async def end_stdout_after_a_crash(self) -> None:
        """A descendant may hold the pipe open for ever."""
        if await self.process.wait():
            await anyio.sleep(GRACE_SECONDS)
            self._chunks.close()


@contextlib.asynccontextmanager
async def running(
    command: Sequence[str] | str,
    evidence: Evidence,
    *,
    cwd: str,
    env: Mapping[str, str],
    executable: str | None = None,
) -> AsyncIterator[Child]:
    """A string is a shell command. Raises OSError or ValueError if it cannot be started."""
    words = in_shell(command) if isinstance(command, str) else command
    failure = None
    async with anyio.create_task_group() as tasks:
        try:
            async with tied_process(words, cwd, env, executable) as process:
                child = Child(process, evidence)
                for job in (child.read_stdout, child.read_stderr, child.end_stdout_after_a_crash):
                    tasks.start_soon(job)
                with child.stdout:
                    yield child
        except Exception as error:
            # Raised from inside the task group, it would reach the caller in an ExceptionGroup.
            failure = error
        tasks.cancel_scope.cancel()
    if failure:
        raise failure


def describe_exit(code: int) -> str:
    return f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"
