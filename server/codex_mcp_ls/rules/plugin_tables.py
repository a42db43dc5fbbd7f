"""Tables under `[plugins]` that name no installed plugin, or no server of theirs."""

import os
from collections.abc import Iterator

from codex_mcp_ls.config.disk import list_folders
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.rules.findings import Finding, Fix, Rule, nearest
from codex_mcp_ls.rules.rule_inputs import Host
from codex_mcp_ls.toml.changes import Move
from codex_mcp_ls.toml.document import lookup

UNKNOWN_PLUGIN = Rule(
    "unknown-plugin",
    "warning",
    "A plugin goes by `PLUGIN@MARKETPLACE`. Codex ignores a table under any other name, and one "
    "for a server that the plugin does not have, so a switch in it does nothing.",
    "Renames the table to the installed plugin or server that was meant.",
    '[plugins."kit".mcp_servers.notes]\nenabled = false\n',
)
RULES = (UNKNOWN_PLUGIN,)


def check_plugin_tables(snapshot: Snapshot, layer: Layer, host: Host) -> Iterator[Finding]:
    plugins = layer.values.get("plugins")
    if not isinstance(plugins, dict):
        return
    installed = _installed(host)
    for plugin_id, table in plugins.items():
        if not isinstance(table, dict):
            continue
        if plugin_id in installed:
            yield from _unknown_servers(snapshot, layer, plugin_id, host)
            continue
        name, at, _ = plugin_id.partition("@")
        namesakes = [other for other in installed if other.partition("@")[0] == name]
        meant = namesakes[0] if len(namesakes) == 1 else nearest(plugin_id, installed, 0.85)
        # A shared file may well speak of a plugin that only others have installed.
        if at and not (meant and SERVERS in table):
            continue
        why = "no such plugin is installed" if at else "a plugin goes by `PLUGIN@MARKETPLACE`"
        message = f"Codex ignores this table: {why}."
        path = ("plugins", plugin_id)
        yield _finding(layer, path, message, meant, _servers_of(snapshot, meant))


def _unknown_servers(
    snapshot: Snapshot, layer: Layer, plugin_id: str, host: Host
) -> Iterator[Finding]:
    from codex_mcp_ls.config.plugins import shipped_servers

    tables = lookup(layer.values, ("plugins", plugin_id, SERVERS))
    names = tables if isinstance(tables, dict) else {}
    servers = snapshot.servers
    doubtful = [n for n in names if n not in servers or servers[n].plugin_id != plugin_id]
    shipped = tuple(shipped_servers(host.context.home, plugin_id, host.disk)) if doubtful else ()
    for name in doubtful:
        if shipped and name not in shipped:
            message = f"Codex ignores this table: {plugin_id} has no server `{key_label(name)}`."
            meant = nearest(name, shipped, 0.5)
            path = ("plugins", plugin_id, SERVERS, name)
            yield _finding(layer, path, message, meant, (meant,) if meant else ())


def _finding(
    layer: Layer, path: tuple[str, ...], message: str, meant: str | None, affects: tuple[str, ...]
) -> Finding:
    if meant is None:
        return UNKNOWN_PLUGIN.at(layer.path, path, message)
    label = key_label(meant)
    fix = Fix(f"Rename to `{label}`", [Move(path, (*path[:-1], meant))], affects=affects)
    return UNKNOWN_PLUGIN.at(layer.path, path, message, fix, cure=f"Did you mean `{label}`?")


def _installed(host: Host) -> tuple[str, ...]:
    cache = os.path.join(host.context.home, "plugins", "cache")
    return tuple(
        f"{plugin}@{marketplace}"
        for marketplace in host.disk.look(list_folders, cache)
        for plugin in host.disk.look(list_folders, os.path.join(cache, marketplace))
    )


def _servers_of(snapshot: Snapshot, plugin_id: str | None) -> tuple[str, ...]:
    return tuple(n for n, s in snapshot.servers.items() if plugin_id and s.plugin_id == plugin_id)
