"""Where a server comes from, and which file holds its switch, in few words."""

import os

from msgspec import UNSET, UnsetType

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.targets import automatic_target
from codex_mcp_ls.protocol.status import File, Group, Lock
from codex_mcp_ls.redact.text import plain

_PLUGINS = Group("plugins", "From plugins", "")
THREAD_GROUP = Group("thread", "Only in the running thread", "")
# In the order to draw.
_TITLES = {
    "user": "Yours",
    "profile": "From the profile",
    "project": "Shared with the project",
    "flags": "From the command line",
    "system": "From the system",
    "managed": "From your administrator",
}


def group_of(server: Server) -> str:
    return _PLUGINS.id if server.plugin_id else server.origin.path


def groups_of(snapshot: Snapshot) -> tuple[Group, ...]:
    files = (
        Group(layer.path, title, snapshot.short(layer.path))
        for kind, title in _TITLES.items()
        for layer in snapshot.layers
        if layer.kind == kind
    )
    return *files, _PLUGINS, THREAD_GROUP


def brief_of(
    snapshot: Snapshot, server: Server, target: File | None, lock: Lock | None
) -> str | UnsetType:
    """Nothing for a switch that is free and in the file that defines the server."""
    if lock is None and (target is None or (len(server.sources) == 1 and target.layer == "user")):
        return UNSET
    decider = server.decider("enabled")
    if lock and lock.reason == "turnActive":
        return "in the middle of a turn"
    if lock and lock.reason == "requirements" and server.blocked_by:
        return f"{_name(snapshot, snapshot.files[server.blocked_by.file])} blocks it"
    if lock and lock.reason in ("readOnly", "remote"):
        return f"{_name(snapshot, automatic_target(snapshot, server, decider))} is read-only"
    if decider and decider.path in snapshot.files and (lock or decider.path != server.origin.path):
        word = "on" if server.enabled else "off"
        return f"{_name(snapshot, snapshot.files[decider.path])} turns it {word}"
    if target and target.layer != "user" and target.path != server.origin.path:
        return f"{_name(snapshot, snapshot.files[target.path])} takes the change"
    return UNSET


def _name(snapshot: Snapshot, layer: Layer) -> str:
    if layer.kind == "flags":
        return snapshot.short(layer.path)
    if layer.kind == "project":
        return plain(os.path.relpath(layer.path, snapshot.projects[0].folder))
    return plain(os.path.basename(layer.path))
