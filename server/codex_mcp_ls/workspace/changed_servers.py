"""Which servers have changed since a given time, as far as our notes and the files tell."""

from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.change_times import last_change
from codex_mcp_ls.edits.last_seen import LastSeen
from codex_mcp_ls.edits.state_folder import history_folder


def changed_since(saved: Snapshot, moment: float, with_projects: bool = True) -> set[str]:
    """The servers that Codex may have found different, if it read the files at that time."""
    last_seen = LastSeen(history_folder(saved.context))
    layers = (layer for layer in saved.active if with_projects or layer.kind != "project")
    shipped = (server for server in saved.servers.values() if server.plugin_id)
    names = {server.name for server in shipped if last_change(server.sources[0].path) > moment}
    return names.union(*(last_seen.changed_since(layer, moment) for layer in layers))
