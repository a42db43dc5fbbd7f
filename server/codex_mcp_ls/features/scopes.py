"""Where a new server can be saved."""

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.plans import Scope, read_only_message, scoped_layer
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Choice, Choices
from codex_mcp_ls.workspace.services import Services


class ScopesParams(Params, kw_only=True):
    """`name` is that of the server to add, if it is known."""

    name: str | None = None


@request("scopes", ScopesParams, Choices)
async def scopes(services: Services, params: ScopesParams) -> Choices:
    """The files that `add` and `import` can write. `message` says why another is left out."""
    workspace, snapshot = services.workspace, services.workspace.as_edited()
    # With `auto`, a server that is replaced stays in the file that defines it.
    # A new one would go where its source says, which may be the project.
    own: Scope = "auto" if params.name in snapshot.servers else "user"
    wanted: dict[Scope, tuple[str, str]] = {own: ("User", "for every project")}
    if workspace.project_name:
        wanted["project"] = "Project", f"shared with {workspace.project_name}"
    choices, obstacles = [], []
    for scope, (label, detail) in wanted.items():
        try:
            layer = scoped_layer(snapshot, scope)
            if not layer.writable:
                raise Refusal("readOnly", read_only_message(snapshot, layer))
            choices.append(Choice(label, detail, {"scope": scope}))
        except Refusal as refusal:
            obstacles.append(f"Not “{label}”: {refusal.message}")
    return Choices(choices, " ".join(obstacles))
