"""Selects code actions and code lenses by what they do, since their titles are wording."""

from codex_mcp_ls.lsp.commands import RUN
from codex_mcp_ls.protocol.methods import PREFIX


async def get_code_actions(editor, path, needle, only=None):
    """Return the code actions at `needle`, in the server's order."""
    position = editor.position(path, needle)
    context = {"diagnostics": []} | ({"only": only} if only else {})
    span = {"start": position, "end": position}
    return await editor.at("codeAction", path, range=span, context=context) or []


def get_request(action):
    """Return the method, without its prefix, and the params that an action or a lens sends.

    An action that only applies an edit gives `(None, {})`.
    """
    command = action.get("command", {})
    if command.get("command") != RUN:
        return None, {}
    (argument,) = command["arguments"]
    return argument["method"].removeprefix(PREFIX), argument["params"]


def find_request(actions, method, **params):
    """Return the first action or lens that sends `method` with at least `params`, or None."""
    for action in actions:
        sent_method, sent_params = get_request(action)
        if sent_method == method and params.items() <= sent_params.items():
            return action
    return None


def find_fixes(actions, code):
    """Return the actions that are attached to a diagnostic with this rule code."""
    return [a for a in actions if code in (d["code"] for d in a.get("diagnostics", ()))]


def find_toggle(actions):
    """Return the action that enables or disables the server in the default scope."""
    for action in actions:
        method, params = get_request(action)
        is_edit = "edit" in action and "command" in action and not action.get("diagnostics")
        if is_edit or (method == "setEnabled" and params.get("scope") == "auto"):
            return action
    raise AssertionError(f"No toggle among {actions}")


def get_inserted_text(action):
    """Return the new text of all the edits of `action`, concatenated."""
    edit = action.get("edit", {})
    edit_lists = [*edit.get("changes", {}).values()]
    edit_lists += (change.get("edits", ()) for change in edit.get("documentChanges", ()))
    return "".join(text_edit["newText"] for edits in edit_lists for text_edit in edits)
