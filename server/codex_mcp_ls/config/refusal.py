"""Saying no to a request, in words for people and with a reason for programs."""

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.text import plain


class Refusal(Exception):
    """Nothing was changed. `reason` is for programs, and the message for people."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message


def find_server(snapshot: Snapshot, name: str) -> Server:
    if server := snapshot.servers.get(name):
        return server
    for layer in snapshot.projects:
        if not layer.active and layer.document.get((SERVERS, name)) is not None:
            message = f"{plain(name)} is in {snapshot.short(layer.path)}, which Codex ignores"
            raise Refusal("untrusted", f"{message} because the project is not trusted.")
    check_servers_are_known(snapshot)
    import difflib

    nearest = difflib.get_close_matches(name, snapshot.servers, 1)
    hint = f" Did you mean {plain(nearest[0])}?" if nearest else ""
    raise Refusal("unknownServer", f"There is no server named {plain(name)}.{hint}")


def check_servers_are_known(snapshot: Snapshot) -> None:
    """Refuses if a file that cannot be read or parsed may be hiding servers."""
    for problem in snapshot.problems:
        if not problem.path:
            raise Refusal("invalidConfig", snapshot.describe(problem))
