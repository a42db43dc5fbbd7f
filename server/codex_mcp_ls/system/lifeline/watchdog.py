"""Unix's lifeline: a shell that waits for the end of a pipe that only we hold.

It then ends the process group. On Linux it also finds descendants that left the group, by a mark
that they inherit and that changes nothing for them: a unique value for RLIMIT_LOCKS, which the
kernel does not enforce.
"""

import marshal
import os
import resource
import secrets
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence

import anyio
from anyio.abc import Process, UNIXSocketStream

assert sys.platform != "win32"

_GATE = os.path.join(os.path.dirname(__file__), "gate.py")
_RLIMIT_LOCKS = 10
_GRACE_SECONDS = 0.5
_TICK_SECONDS = 0.02
_SCRIPT = f"""
    read -r group; read -r _
    if [ -n "$group" ] && kill -s TERM -- "-$group"; then
        ticks={round(_GRACE_SECONDS / _TICK_SECONDS)}
        while kill -s 0 -- "-$group" && [ $((ticks -= 1)) -ge 0 ]; do
            sleep {_TICK_SECONDS}
        done
        kill -s KILL -- "-$group"
    fi
    for _ in 1 2 3; do
        marked=$(grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits)
        [ -n "$marked" ] || break
        for file in $marked; do file=${{file#/proc/}}; kill -s KILL "${{file%/limits}}"; done
    done
    [ -z "$2" ] || rm -rf -- "$2"
"""


class Watchdog:
    """Ends one process and its descendants when we let go, and then deletes `leftovers`."""

    def __init__(self, leftovers: str) -> None:
        self.process: Process | None = None
        self._mark = 2**61 + secrets.randbits(60)
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "codex-mcp-ls-watchdog", str(self._mark), leftovers],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            env={"PATH": f"{os.defpath}:{os.environ.get('PATH', os.defpath)}"},
            start_new_session=True,
        )
        assert self._shell.stdin
        self._pipe = self._shell.stdin

    async def start(
        self, program: str, words: Sequence[str], cwd: str, env: Mapping[str, str]
    ) -> Process:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            gate = [sys.executable, "-I", "-S", _GATE, str(theirs.fileno())]
            self.process = await anyio.open_process(
                gate, cwd=cwd, start_new_session=True, pass_fds=[theirs.fileno()]
            )
            theirs.close()
            self._attach(self.process.pid)
            async with await UNIXSocketStream.from_socket(ours) as channel:
                await channel.send(marshal.dumps((program, list(words), dict(env))))
                # The socket closes with nothing said once the command runs.
                async for reason in channel:
                    raise OSError(*marshal.loads(reason))
        return self.process

    async def end_all(self) -> None:
        """The shell finishes its work even if this wait is interrupted."""
        self._pipe.close()
        with anyio.CancelScope(shield=True):
            if self.process and self.process.stdin:
                await self.process.stdin.aclose()
            while self._shell.poll() is None:
                await anyio.sleep(_TICK_SECONDS / 2)

    def _attach(self, pid: int) -> None:
        self._pipe.write(b"%d\n" % pid)
        unlimited = resource.RLIM_INFINITY
        if sys.platform == "linux" and resource.getrlimit(_RLIMIT_LOCKS)[1] == unlimited:
            resource.prlimit(pid, _RLIMIT_LOCKS, (self._mark, unlimited))
