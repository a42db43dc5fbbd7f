"""The rows that clients draw, and the notification that they have changed."""

from typing import Any, Literal

from msgspec import UNSET, UnsetType

from codex_mcp_ls.protocol.wire import Wire

State = Literal[
    "enabled",
    "disabled",
    "unsaved",
    "saving",
    "connecting",
    "disconnecting",
    "connected",
    "needsLogin",
    "failed",
    "refreshFailed",
]

View = Literal[
    "definition",
    "details",
    "tools",
    "runTool",
    "add",
    "import",
    "config",
    "file",
    "settings",
    "restart",
]


class File(Wire):
    """`layer` is system, user, profile, project, flags, managed or plugin. It is thread, with
    an empty `path`, for a server that the thread has and no file names."""

    layer: str
    path: str


class Group(Wire):
    """Where servers come from, to say once above their rows. `detail` names the file."""

    id: str
    title: str
    detail: str


class Lock(Wire):
    """`reason` is requirements, managed, flags, readOnly, turnActive, remote or thread."""

    reason: str
    message: str


class ToolRow(Wire):
    """`enabled` says whether the model gets the tool. If not, `reason` says why, and `cause` is
    disabled_tools, enabled_tools, schema, app_only, omit_tools_from, off or failing. `checked` is
    where to draw the box: it is what the lists say, and `hiddenBy` names the one that says no.
    `notes` tell what is amiss with a tool that the model does get, under `modelName`. `tokens` is
    its size once loaded. `label` has all of this in words."""

    name: str
    enabled: bool
    checked: bool
    hidden_by: str | None
    cause: str | None
    reason: str | None
    notes: tuple[str, ...]
    model_name: str
    approval_mode: str
    read_only: bool | None
    tokens: int
    description: str
    parameters: tuple[str, ...]
    label: str


class ProbeSummary(Wire):
    """`ok` is null if only Codex can tell. `finishedAt` is in seconds since 1970."""

    ok: bool | None
    message: str
    duration_ms: int
    finished_at: float


class Row(Wire):
    """One server. `enabled` is what the saved files give, or the wish of a pending save;
    `checked` is where to draw the box, and differs only while the change is `unsaved`. `title` is
    the name made safe to draw. `origin` defines the server, and `target` is what a toggle would
    edit; `targetNote` says so if that is not the user's own file. `detail` explains the `label`.
    `group` is the `id` of a Group. `brief` follows the label where room is short: a few words,
    the file's name first, on a lock or on another file than the origin that holds the switch.
    `loads` is false if the entry is invalid, or is on in a config that Codex refuses.
    `needsApply` means that the running Codex lacks, or may lack, what is saved, and that `refresh`
    is the cure. `tools` is empty under `statusOnly`, and the fields after it come only with more
    detail. `alwaysTokens` are in every request to the user's model, and `toolTokens` is the size
    if it loads all the tools; `toolSummary` says so in words."""

    name: str
    title: str
    enabled: bool
    checked: bool
    required: bool
    transport: Literal["stdio", "streamable_http"] | None
    plugin_id: str | None
    origin: File
    target: File | None
    target_note: str | None
    lock: Lock | None
    state: State
    label: str
    detail: str | None
    loads: bool
    needs_apply: bool
    runtime_status: str | None
    auth_status: str
    probe: ProbeSummary | None
    group: str
    brief: str | UnsetType = UNSET
    tools: tuple[ToolRow, ...] = ()
    tool_tokens: int | UnsetType = UNSET
    always_tokens: int | UnsetType = UNSET
    tool_summary: str | UnsetType = UNSET
    resources: tuple[str, ...] | UnsetType | None = UNSET
    resource_templates: tuple[str, ...] | UnsetType | None = UNSET
    prompts: tuple[str, ...] | UnsetType | None = UNSET


class SetRow(Wire):
    """A named set of servers. `title` is the name made safe to draw, and `detail` follows it.
    `missing` are those of its `servers` that are not defined here. It is `current` if `useSet`
    would switch nothing, and no such set is closer. `path` is the file that holds it."""

    name: str
    title: str
    servers: tuple[str, ...]
    missing: tuple[str, ...]
    current: bool
    scope: Literal["user", "project"]
    path: str
    detail: str


class Session(Wire):
    """The Codex thread that is followed."""

    thread_id: str
    turn_active: bool
    name: str
    cwd: str
    codex_version: str


class Action(Wire):
    """Either send `method` with `params`, or open the client's own `view`. The view `file` is
    the `path` and `line` in `params`, and `restart` restarts the language server."""

    id: str
    title: str
    method: str | None = None
    params: dict[str, Any] = {}
    view: View | None = None


class StatusChange(Wire):
    """The rows that have changed or gone, with the other fields as in `Status`. `folder` is
    the URI of their workspace folder, for a client that announces `folders`."""

    generation: int
    changed: list[Row]
    removed: list[str]
    session: Session | None
    loads: bool
    message: str
    summary: str
    groups: tuple[Group, ...]
    next_steps: tuple[Action, ...]
    current_set: str | None
    folder: str | None = None
