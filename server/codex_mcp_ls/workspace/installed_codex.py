"""Has the installed Codex judge a config, since it may know more keys than our table does."""

from codex_mcp_ls.config.installed import Installed, learn
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.workspace.workspace import Workspace


def ask_installed(workspace: Workspace, snapshot: Snapshot) -> Installed:
    """This blocks, and changes nothing. Give the result to `Workspace.adopt`."""
    binary = workspace.codex_binary()
    if binary is None:
        return Installed()
    if any(problem.code in ("syntax-error", "unreadable-file") for problem in snapshot.problems):
        return workspace.resolver.installed
    from codex_mcp_ls.codex.binary.verdict import ask_codex

    values = snapshot.merged()
    if (verdict := ask_codex(binary, values)) is None:
        return Installed()
    ours = Resolver(workspace.context).combine(snapshot.layers, snapshot.requirements, None)
    return learn(verdict.version, values, ours.problems, verdict.unknown, verdict.error)
