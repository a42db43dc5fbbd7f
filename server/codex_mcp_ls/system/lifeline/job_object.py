"""Windows' lifeline: a job object, which ends all its members as its handle is closed."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any, cast

import anyio
import psutil
import win32api
import win32con
import win32job
from anyio.abc import Process

from codex_mcp_ls.system.programs import APART, NO_WINDOW, startable

assert sys.platform == "win32"

# Its stdin ends when we close it or die. Files stay locked until their process has quite gone.
_SWEEPER = """
import os, shutil, sys, time
sys.stdin.read()
for _ in range(100):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    if not os.path.exists(sys.argv[1]):
        break
    time.sleep(0.05)
"""


class JobObject:
    """Ends one process and its descendants when we let go, and then deletes `leftovers`."""

    def __init__(self, leftovers: str) -> None:
        self.process: Process | None = None
        self._sweeper = _start_sweeper(leftovers) if leftovers else None
        # pywin32's stubs say that this returns nothing.
        self._job = cast(Any, win32job).CreateJobObject(None, "")
        kind = win32job.JobObjectExtendedLimitInformation
        limits = win32job.QueryInformationJobObject(self._job, kind)
        limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(self._job, kind, limits)

    async def start(
        self, program: str, words: Sequence[str], cwd: str, env: Mapping[str, str]
    ) -> Process:
        """The process is held still until it has joined the job, so no child of it escapes."""
        command, flags = startable([program, *words[1:]]), NO_WINDOW | win32con.CREATE_SUSPENDED
        # A process that was started but has not joined the job would wait for ever.
        with anyio.CancelScope(shield=True):
            self.process = await anyio.open_process(command, cwd=cwd, env=env, creationflags=flags)
        assert self.process
        access = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
        try:
            handle = win32api.OpenProcess(access, False, self.process.pid)
            win32job.AssignProcessToJobObject(self._job, handle)
        except win32api.error as error:
            raise OSError(0, error.strerror) from None
        psutil.Process(self.process.pid).resume()
        return self.process

    async def end_all(self) -> None:
        self._job.Close()
        if self._sweeper:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self._sweeper.communicate)


def _start_sweeper(folder: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _SWEEPER, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=APART,
    )
