"""What a feature may use to answer one request."""

from collections.abc import Callable
from typing import NamedTuple

from codex_mcp_ls.protocol.results import Result
from codex_mcp_ls.workspace.follower import Follower
from codex_mcp_ls.workspace.frontend import Frontend
from codex_mcp_ls.workspace.prober import Prober
from codex_mcp_ls.workspace.remote import RemoteWorkspace
from codex_mcp_ls.workspace.saver import Saver
from codex_mcp_ls.workspace.workspace import Workspace


class ProgressStep(NamedTuple):
    """How far slow work has come. `result` is that of the part which has just finished."""

    label: str
    percent: int
    result: Result | None = None


class Services(NamedTuple):
    """One workspace, with the parts that act for it. `progress` belongs to the one request."""

    workspace: Workspace
    follower: Follower
    saver: Saver
    prober: Prober
    frontend: Frontend
    progress: Callable[[ProgressStep], None] = lambda _: None

    async def ready(self) -> None:
        """Await this before any request. Only a remote host's config takes time to arrive."""
        if isinstance(self.workspace, RemoteWorkspace):
            await self.workspace.await_first_pull(self.follower.link.guest)
