"""The settings, and the params that several requests share."""

from codex_mcp_ls.edits.plans import Scope
from codex_mcp_ls.protocol.wire import FilePath, Wire


class Options(Wire):
    """Sent as `initializationOptions`, and under `codexMcp` in
    `workspace/didChangeConfiguration`. A client must take all but `ignoreRules` from the user's
    own settings, never from a workspace's. An empty `registryUrl` means the MCP Registry."""

    codex_path: str = ""
    remote_url: str = ""
    remote_token_variable: str = ""
    registry_url: str = ""
    live_states: bool = True
    probe_required_on_save: bool = False
    ignore_rules: tuple[str, ...] = ()
    restricted: bool = False


class Params(Wire):
    """`cwd` is the folder in which Codex would run; the default is the workspace's first.
    `uri` names an open config file instead, and means the folder and profile that read it."""

    cwd: FilePath | None = None
    uri: str | None = None

    def pinned_thread(self) -> str | None:
        """The thread that this request is about, if not the followed one."""
        return None


class ChangeParams(Params, kw_only=True):
    """`force` acts during a turn. `confirmed` is the answer to a `Confirmation`. `dryRun` writes
    nothing and asks nothing, and gives a `diff`."""

    scope: Scope | None = None
    expected_version: str | None = None
    force: bool = False
    confirmed: bool = False
    dry_run: bool = False


class NameParams(Params, kw_only=True):
    """Names one server."""

    name: str


class DirtyChange(Wire):
    """Whether an open file has unsaved changes. `true` holds until the client says otherwise, and
    `false` only until the text next changes."""

    uri: str
    dirty: bool
