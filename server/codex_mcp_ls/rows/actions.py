"""What can be done with a server now. Both editors, lenses and code actions offer this list."""

from typing import Any

from codex_mcp_ls.config.layers import OURS
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.protocol.status import Action, Row
from codex_mcp_ls.redact.policy import literal_secrets

_LOGGED_IN = ("oAuth", "oauth", "o_auth")


def request(action_id: str, title: str, method: str, **params: Any) -> Action:
    return Action(action_id, title, f"codexMcp/{method}", params)


def switch_verb(is_on: bool) -> str:
    return "Disable" if is_on else "Enable"


def toggle_action(row: Row) -> Action:
    verb = switch_verb(row.checked)
    return request("toggle", verb, "setEnabled", name=row.name, enabled=not row.checked)


def urgent_actions(row: Row) -> list[Action]:
    """What the row's state calls for."""
    actions = []
    if row.needs_apply:
        title = "Retry refresh" if row.state == "refreshFailed" else "Apply"
        actions.append(request("refresh", title, "refresh"))
    if row.state == "needsLogin":
        actions.append(request("login", "Log in", "login", name=row.name))
    return actions


def fileless_actions(row: Row) -> list[Action]:
    """What can be done with a server that only the thread has."""
    return [*urgent_actions(row), Action("details", "Details", view="details")]


def menu_actions(row: Row, server: Server, is_remote: bool, project: str | None) -> list[Action]:
    """`all_actions`, and before Remove those that would crowd a list of code actions."""
    name, more = row.name, []
    is_free = _is_free(row)
    if is_free and any(tool.read_only for tool in row.tools):
        title = "Keep only its read-only tools"
        more.append(request("onlyReadOnly", title, "setTool", name=name, onlyReadOnly=True))
    if is_free and not is_remote:
        title = "Keep only the tools that were used"
        more.append(request("onlyUsed", title, "setTool", name=name, onlyUsed=True))
    if not is_remote:
        more.append(request("usage", "Usage", "usage", name=name))
        more.append(request("logs", "Codex's log", "logs", name=name))
    actions = all_actions(row, server, is_remote, project) + more
    return sorted(actions, key=lambda action: action.id == "remove")


def all_actions(row: Row, server: Server, is_remote: bool, project: str | None) -> list[Action]:
    """`project` is what to call the project, if there is one."""
    name, is_free = row.name, _is_free(row)
    actions = urgent_actions(row) + ([toggle_action(row)] if is_free else [])
    actions += [
        Action("details", "Details and stderr", view="details"),
        Action("tools", "Tools…", view="tools"),
        Action("runTool", "Run a tool…", view="runTool"),
    ]
    if not is_remote:
        actions.append(Action("definition", "Go to definition", view="definition"))
        actions.append(request("probe", "Probe", "probe", name=name))
    if not is_remote and is_free and row.enabled and row.runtime_status is not None:
        actions.append(request("restart", "Restart", "restart", name=name))
    if row.state == "failed":
        actions.append(request("refresh", "Have Codex try again", "refresh"))
    if row.transport == "streamable_http" and "bearer_token_env_var" not in server.settings:
        if row.state != "needsLogin" and row.auth_status not in _LOGGED_IN:
            actions.append(request("login", "Log in", "login", name=name))
        if not is_remote and row.auth_status in (*_LOGGED_IN, "unknown"):
            actions.append(request("logout", "Log out", "logout", name=name))
    if is_free:
        title = "Enable only this one"
        actions.append(request("only", title, "setEnabled", name=name, enabled=True, only=True))
    if project and not is_remote and (is_free or (row.lock and row.lock.reason == "readOnly")):
        toggle = toggle_action(row)
        title = f"{toggle.title} for {project} only"
        actions.append(request("project", title, "setEnabled", **toggle.params, scope="project"))
    own = (source.table for source in server.sources if source.kind in OURS)
    if not is_remote and any(map(literal_secrets, own)):
        actions.append(request("moveSecrets", "Move secrets to .env", "moveSecrets", name=name))
    if row.origin.layer in OURS:
        actions.append(request("remove", "Remove…", "remove", name=name))
    return actions


def _is_free(row: Row) -> bool:
    """The lock of a turn gives way to a confirmation, so it hides no action."""
    return row.lock is None or row.lock.reason == "turnActive"
