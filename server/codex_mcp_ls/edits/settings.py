"""Setting and unsetting single keys of a server, each in the file where that takes effect."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from codex_mcp_ls.config.keys import SWITCH_KEYS
from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server, Source, build_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import FILES, Edit, Mended, Plan, Scope, listed, scoped_layer
from codex_mcp_ls.edits.sharing import git_warnings
from codex_mcp_ls.edits.targets import target_of
from codex_mcp_ls.edits.toggles import (
    copied_entry,
    copy_question,
    lacks_launch,
    plan_toggle,
    setting_changes,
)
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.changes import Change, Remove, Set, changed_values
from codex_mcp_ls.toml.document import lookup, nest
from codex_mcp_ls.toml.locator import KeyPath
from codex_mcp_ls.toml.splices import Splice

_ENABLED = ("enabled",)


def plan_settings(
    snapshot: Snapshot,
    server: Server,
    values: Mapping[KeyPath, Any],
    unset: Sequence[KeyPath],
    scope: Scope = "auto",
) -> tuple[Plan, Server]:
    """Also gives the server as it will be. Without a scope, a key is unset in all of our files."""
    _check_request(server, values, unset)
    name = plain(server.name)
    if list(values) == [_ENABLED] and not unset:
        return plan_toggle(snapshot, {server.name: values[_ENABLED]}, scope), server
    draft = _Rehearsal(snapshot, server)
    questions: list[str] = []
    notes: list[str] = []
    for setting in unset:
        for layer in _holders(snapshot, server, setting, scope):
            draft.make(layer, [Remove((*server.key, *_emptied(draft.entry(layer), setting)))])
    for setting, value in values.items():
        layer = target_of(snapshot, server, scope, setting)
        _check_stays_in_project(snapshot, server, layer)
        if layer.path not in draft.changes and _needs_a_copy(server, layer):
            # A repeated command alone would run for teammates without its arguments.
            draft.make(layer, copied_entry(server, layer, {}))
            questions.append(copy_question(snapshot, server, layer, f"change {name}"))
        if lookup(draft.entry(layer), setting) != value:
            is_begun = layer.path in draft.changes or setting in (("command",), ("url",))
            alone = [Set((*server.key, *setting), value)]
            draft.make(layer, alone if is_begun else setting_changes(server, layer, setting, value))
            notes += git_warnings(snapshot, layer, server.name, nest(setting, value))
    after = draft.server()
    _check_result(snapshot, server, after, values)
    for setting in unset:
        is_set_anew = any(path[: len(setting)] == setting for path in values)
        if (other := after.decider(*setting)) and not is_set_anew:
            place = snapshot.place(other.path, (*server.key, *setting))
            notes.append(f"{place} still sets {_keys([setting])}.")
    if not draft.changes:
        return Plan(f"{name} has these settings already."), after
    groups = (("set", list(values)), ("unset", unset))
    done = " and ".join(f"{verb} {_keys(keys)}" for verb, keys in groups if keys)
    summary = f"{done[0].upper()}{done[1:]} for {name} in {FILES}."
    edits = [Edit(snapshot.files[path], changes) for path, changes in draft.changes.items()]
    question = " ".join(questions) or None
    return Plan(summary, edits, {server.name: Mended()}, notes, question), after


class _Rehearsal:
    """The changes to each file so far, and what they make of the server's entry there."""

    def __init__(self, snapshot: Snapshot, server: Server) -> None:
        self._snapshot, self._server = snapshot, server
        self._sources = {source.path: source for source in server.sources}
        self.changes: dict[str, list[Change]] = {}

    def entry(self, layer: Layer) -> dict[str, Any]:
        return self._sources[layer.path].table if layer.path in self._sources else {}

    def make(self, layer: Layer, changes: Sequence[Change]) -> None:
        values = nest(self._server.key, self.entry(layer))
        for change in changes:
            values = values if isinstance(change, Splice) else changed_values(values, change)
        table = lookup(values, self._server.key) or {}
        self._sources[layer.path] = Source(layer.kind, layer.path, table)
        self.changes.setdefault(layer.path, []).extend(changes)

    def server(self) -> Server:
        rank = {path: index for index, path in enumerate(self._snapshot.files)}
        sources = sorted(self._sources.values(), key=lambda source: rank.get(source.path, -1))
        return replace(build_server(self._server.name, sources), key=self._server.key)


def _check_request(server: Server, values: Mapping[KeyPath, Any], unset: Sequence[KeyPath]) -> None:
    if not values and not unset:
        raise Refusal("invalid", "Give a KEY=VALUE to set, or a key to unset.")
    for setting in (*values, *unset):
        if server.plugin_id and setting[0] not in SWITCH_KEYS:
            plugin = f"{plain(server.name)} comes with the plugin {plain(server.plugin_id)}"
            keys = _keys([(key,) for key in SWITCH_KEYS])
            raise Refusal("plugin", f"{plugin}, so only {keys} can be changed.")
    for setting in values.keys() & set(unset):
        raise Refusal("invalid", f"{_keys([setting])} cannot be both set and unset.")


def _holders(snapshot: Snapshot, server: Server, setting: KeyPath, scope: Scope) -> list[Layer]:
    sources = [source for source in server.sources if lookup(source.table, setting) is not None]
    chosen = None if scope == "auto" else scoped_layer(snapshot, scope).path
    holders = [s for s in sources if s.kind in OURS and chosen in (None, s.path)]
    if holders:
        return [snapshot.files[source.path] for source in holders]
    if not sources:
        raise Refusal("invalid", f"{plain(server.name)} has no {_keys([setting])}.")
    place = snapshot.place(sources[-1].path, (*server.key, *setting))
    reason = "overridden" if sources[-1].kind in OURS else "readOnly"
    raise Refusal(reason, f"{_keys([setting])} is set in {place}, which this does not change.")


def _emptied(entry: dict[str, Any], setting: KeyPath) -> KeyPath:
    """A table goes with its last key."""
    while len(setting) > 1 and list(lookup(entry, setting[:-1]) or ()) == [setting[-1]]:
        setting = setting[:-1]
    return setting


def _check_stays_in_project(snapshot: Snapshot, server: Server, layer: Layer) -> None:
    """A setting in a wider file needs a command beside it, which would then run everywhere."""
    defining = [source for source in server.sources if source.has_transport]
    if defining and layer.kind != "project" and all(s.kind == "project" for s in defining):
        place = snapshot.place(server.origin.path, server.key)
        message = (
            f"{plain(server.name)} is defined only in {place}, and would start in every folder."
        )
        raise Refusal("overridden", message)


def _needs_a_copy(server: Server, layer: Layer) -> bool:
    is_shared_already = server.origin.kind == "project"
    return not server.plugin_id and not is_shared_already and lacks_launch(server, layer)


def _check_result(
    snapshot: Snapshot, before: Server, after: Server, values: Mapping[KeyPath, Any]
) -> None:
    known = {(problem.code, problem.path) for problem in before.problems}
    for problem in after.problems:
        if (problem.code, problem.path) not in known and not before.plugin_id:
            message = f"That would leave an entry that Codex refuses: {problem.message}"
            if {"command", "url"} <= after.written.keys():
                message += " Unset the old keys in the same change."
            raise Refusal("invalid", message)
    for setting, value in values.items():
        merged = lookup(after.written, setting)
        # Tables are merged across files, so a whole one can come out with more than was given.
        for key in merged.keys() - value.keys() if isinstance(merged, dict) else ():
            source = after.decider(*setting, key)
            if source and (*setting, key) not in values:
                place = snapshot.place(source.path, (*before.key, *setting, key))
                raise Refusal("overridden", f"{place} would still add {_keys([(*setting, key)])}.")


def _keys(settings: Sequence[KeyPath]) -> str:
    return listed([f"`{'.'.join(map(key_label, setting))}`" for setting in settings])
