"""Shows the start-up failures in Codex's log where there is no thread to ask.

That is all we can learn of a Codex that runs in its IDE extension or desktop app.
"""

import asyncio

from codex_mcp_ls.workspace.changed_servers import changed_since
from codex_mcp_ls.workspace.workspace import Workspace


class LoggedFailures:
    """Reads the log for one workspace, whenever the log or the config has changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._read_for: object = None

    async def update(self) -> None:
        from codex_mcp_ls.codex.startup_failures import log_stamp, startup_failures

        workspace, saved = self._workspace, self._workspace.saved
        if workspace.is_remote or workspace.machine.thread_id:
            return
        if (subject := (saved, log_stamp(saved))) == self._read_for:
            return
        self._read_for = subject
        try:
            failures = await asyncio.to_thread(startup_failures, saved, workspace.secrets_of)
        except Exception:
            self._read_for = None
            raise
        if self._read_for is subject:
            # The failure of an earlier definition says nothing of this one.
            workspace.show_logged(
                {
                    name: failure
                    for name, failure in failures.items()
                    if not (failure.is_outdated and name in changed_since(saved, failure.time))
                }
            )

    def forget(self) -> None:
        """A thread is followed, and its word outranks the log."""
        self._read_for = None
        self._workspace.show_logged({})
