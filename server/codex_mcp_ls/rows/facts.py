"""What a row is built from, besides the saved entry."""

from typing import NamedTuple

from codex_mcp_ls.live.view import LiveView
from codex_mcp_ls.probe.result import ProbeResult


class Facts(NamedTuple):
    """What is known of a server besides its saved entry.

    `unsaved` is the switch in an editor's buffer, if that differs from the disk. `has_login`
    says that the user logged in through us, and `failure` why Codex could not start it.
    With `logged_at`, that is from Codex's log of that time, and not from a thread.
    It has a `dotenv_note` if no reload will help until the daemon has read `.env` again.
    """

    view: LiveView | None = None
    unsaved: bool | None = None
    probe: ProbeResult | None = None
    is_probing: bool = False
    has_login: bool = False
    failure: str | None = None
    logged_at: float | None = None
    dotenv_note: str | None = None
