"""Turning tools on or off, and setting their approval mode."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from msgspec.structs import replace

from codex_mcp_ls.config.keys import APPROVAL_MODE
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.config.tools import approval_mode
from codex_mcp_ls.edits.plans import FILES, Edit, Plan, Scope, Switched, listed
from codex_mcp_ls.edits.targets import target_of
from codex_mcp_ls.edits.toggles import copied_entry, copy_question, lacks_launch, setting_changes
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.changes import Remove, list_changes
from codex_mcp_ls.toml.document import lookup, merge, nest
from codex_mcp_ls.toml.locator import KeyPath


def plan_tool(
    snapshot: Snapshot,
    server: Server,
    tools: Sequence[str],
    enabled: bool | None,
    mode: str | None,
    scope: Scope = "auto",
) -> Plan:
    if mode is not None and mode not in APPROVAL_MODE.values:
        raise Refusal("invalid", f"The approval mode must be {APPROVAL_MODE.description}.")
    denied, allowed = (
        server.settings.get("disabled_tools", []),
        server.settings.get("enabled_tools"),
    )
    wanted: dict[KeyPath, Any] = {}
    tools = list(dict.fromkeys(tools))
    if enabled is False and (new := [tool for tool in tools if tool not in denied]):
        wanted["disabled_tools",] = [*denied, *new]
    if enabled and any(tool in denied for tool in tools):
        wanted["disabled_tools",] = [name for name in denied if name not in tools]
    if enabled and allowed is not None and (new := [t for t in tools if t not in allowed]):
        wanted["enabled_tools",] = [*allowed, *new]
    for tool in tools:
        if mode and mode != approval_mode(server.settings, tool):
            wanted["tools", tool, "approval_mode"] = mode
    states = [] if enabled is None else ["on" if enabled else "off"]
    states += [f"set to approval mode {mode}"] if mode else []
    subject = f"{_named(tools)} of {plain(server.name)} {'are' if tools[1:] else 'is'}"
    summary = f"{subject} {' and '.join(states) or 'unchanged'}"
    return _plan_settings(snapshot, server, wanted, summary, scope)


def plan_only(snapshot: Snapshot, server: Server, tools: Sequence[str], scope: Scope) -> Plan:
    """Write an allow-list, so that a tool which the server gains later stays out too."""
    old = server.settings.get("enabled_tools")
    new = [tool for tool in old or () if tool in tools]
    added = [tool for tool in tools if tool not in new]
    wanted: dict[KeyPath, Any] = {} if new + added == old else {("enabled_tools",): new + added}
    notes = [f"Its list did not allow {_named(added)} before."] if old is not None and added else []
    if denied := [tool for tool in tools if tool in server.settings.get("disabled_tools", ())]:
        notes.append(f"`disabled_tools` still keeps {_named(denied)} off.")
    summary = f"{plain(server.name)} allows only {_named(tools)}"
    return replace(_plan_settings(snapshot, server, wanted, summary, scope), notes=notes)


def _named(tools: Sequence[str]) -> str:
    return listed([plain(tool) for tool in tools])


def _plan_settings(
    snapshot: Snapshot, server: Server, wanted: dict[KeyPath, Any], summary: str, scope: Scope
) -> Plan:
    layers = {setting: target_of(snapshot, server, scope, setting) for setting in wanted}
    layer = next(iter(layers.values()), None)
    if layer is None:
        return Plan(f"{summary}.", promises={server.name: Switched({})})
    summary += f" in {FILES}."
    if scope == "project" and not server.plugin_id and lacks_launch(server, layer):
        # A repeated command alone would run for teammates without its arguments.
        switched = reduce(merge, (nest(*item) for item in wanted.items()), server.settings)
        keys = (str(setting[0]) for setting in wanted)
        changes = copied_entry(server, layer, {key: switched[key] for key in keys})
        question = copy_question(snapshot, server, layer, f"switch a tool of {plain(server.name)}")
        promise = Switched(wanted, is_copied=True)
        return Plan(summary, [Edit(layer, changes)], {server.name: promise}, question=question)
    edits = [_edit(server, layers[setting], setting, value) for setting, value in wanted.items()]
    return Plan(summary, edits, {server.name: Switched(wanted)})


def _is_dotted(layer: Layer, path: KeyPath) -> bool:
    entry = layer.document.find(path)
    return entry is not None and len(entry.table) < 2


def _edit(server: Server, layer: Layer, setting: KeyPath, value: Any) -> Edit:
    path = (*server.key, *setting)
    setters = [source for source in server.sources if lookup(source.table, setting) is not None]
    # A plugin is on only while some key names it.
    is_last_key = lookup(layer.values, path[:2]) == nest(path[2:], lookup(layer.values, path))
    is_only_setter = [source.path for source in setters] == [layer.path]
    if value == [] and is_only_setter and not (is_last_key and _is_dotted(layer, path)):
        return Edit(layer, [Remove(path)])
    old = lookup(layer.values, path)
    if isinstance(old, list):
        return Edit(layer, list_changes(path, old, value))
    return Edit(layer, setting_changes(server, layer, setting, value))
