"""The buttons that go with the message above the rows."""

from codex_mcp_ls.config.layers import FILELESS
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.protocol.status import Action
from codex_mcp_ls.rows.actions import request

_ADD = Action("add", "Add a server…", view="add")


def next_steps(snapshot: Snapshot, is_remote: bool, is_connected: bool) -> tuple[Action, ...]:
    if is_remote and not is_connected:
        return (
            Action("restart", "Try again", view="restart"),
            Action("settings", "Open the settings", view="settings"),
        )
    if is_remote:
        return () if snapshot.servers or snapshot.problems else (_ADD,)
    if snapshot.problems:
        return _open_first_problem(snapshot)
    if any(layer.data and not layer.active for layer in snapshot.projects):
        return (request("trust", "Review and trust this project…", "trust"),)
    if snapshot.servers:
        return ()
    return (
        _ADD,
        Action("import", "Import servers…", view="import"),
        Action("config", "Open your config", view="config"),
    )


def _open_first_problem(snapshot: Snapshot) -> tuple[Action, ...]:
    problem = snapshot.problems[0]
    file = snapshot.file_of(problem)
    if file in FILELESS:
        return ()
    place = {"path": file, "line": snapshot.line_of(file, problem.path) or 1}
    return (Action("file", "Open the file", params=place, view="file"),)
