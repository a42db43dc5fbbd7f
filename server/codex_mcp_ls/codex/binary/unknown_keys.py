"""Has the installed Codex say which keys of a config it ignores, in few runs.

A strict run names only the first unknown key, so each is taken out before the next run. Once a kind
of table has shown that it holds many, its other keys are judged together: each is given a value
that no setting takes, which Codex refuses for a key that it knows and ignores for any other. The
runs then grow with the kinds of table, not with the keys.
"""

import copy
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from codex_mcp_ls.codex.binary.reduction import ENTRY_TABLES, PLACEHOLDER
from codex_mcp_ls.codex.binary.scratch_home import NoAnswer, run_in_scratch_home
from codex_mcp_ls.codex.binary.validation import drop, paths_in, validate
from codex_mcp_ls.config.keys import CONFIG
from codex_mcp_ls.config.shapes import key_at, pattern_of, unknown_keys
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath
from codex_mcp_ls.toml.render import render_pair

MAX_RUNS = 300
# Fewer keys than this are no quicker to judge together.
MIN_BATCH = 4
MISFIT = [[1.5]]

# Codex knows these features, but `codex features list` leaves them out.
UNLISTED_FEATURES = frozenset(
    """codex_hooks collab connectors enable_experimental_windows_sandbox imagegenext memory_tool
    experimental_use_unified_exec_tool request_permissions telepathy tool_registry
    web_search""".split()
)
# For a wrong value in these Codex blames the whole table, which would spoil a run on many keys.
_BLAMED_ON_THE_TABLE = {"notifications", "notification_condition", "notification_method"}

# Beyond our key table, these also hold tables that are alike, under names that the user chose.
_NAMED_TABLES = {("agents",), ("apps",), ("apps", "*", "tools"), ("hooks", "state")}
_NAMED_TABLES |= {("marketplaces",), ("model_providers",), ("permissions",), ("profiles",)}
_FEATURE_TABLES = (("features",), ("profiles", "*", "features"))
_UNKNOWN = re.compile(r"unknown configuration field `(.*)`", re.DOTALL)
_TRIAL = "trial "


def find_unknown_keys(binary: str, reduced: dict[str, Any]) -> list[KeyPath]:
    """Also those behind an error. `with_alike` carries the result over to the whole config."""
    values = copy.deepcopy(reduced)
    unknown: list[KeyPath] = []
    found_in: Counter[KeyPath] = Counter()
    for _ in range(MAX_RUNS):
        refusal = validate(binary, values, strict=True)
        if not refusal:
            return unknown
        path = refusal.path
        if named := _UNKNOWN.match(refusal.message):
            if _dotted(path) != named[1]:
                path = next((p for p in paths_in(values) if _dotted(p) == named[1]), path)
            found, kind = [path], _kind_of(path[:-1])
            found_in[kind] += 1
            # Where no list rules out the sound keys, each would cost a run of its own, which a
            # single typo does not repay.
            if found_in[kind] == (1 if _is_in_our_table(kind) or kind in _FEATURE_TABLES else 2):
                found += _judge_together(binary, values, path)
            unknown += found
            for same in with_alike(values, found):
                drop(values, same)
        elif not path:
            # Only the checks that come after those of keys and types give no line.
            return unknown
        else:
            _take_out(values, path)
    raise NoAnswer


def with_alike(values: Mapping[str, Any], paths: Collection[KeyPath]) -> set[KeyPath]:
    """Spread paths over all entries: a key that one server or project may not have, none may."""
    shared = {(p[0], *p[2:]) for p in paths if len(p) > 2 and p[0] in ENTRY_TABLES}
    alike = {p for p in paths_in(values) if (p[0], *p[2:]) in shared} if shared else set()
    return alike.union(p for p in paths if (*p[:1], *p[2:]) not in shared)


def _judge_together(binary: str, values: dict[str, Any], first: KeyPath) -> list[KeyPath]:
    """Further unknown keys, in tables like that of `first`. A doubtful one is left out."""
    kind = _kind_of(first[:-1])
    if _is_in_our_table(kind):
        # One run does for all of these. Codex reports no unknown key of a plugin.
        candidates = (path for path in unknown_keys(CONFIG, values) if path[0] != "plugins")
    else:
        as_deep = (path for path in paths_in(values) if len(path) == len(first))
        candidates = (path for path in as_deep if _kind_of(path[:-1]) == kind)
    suspects = [
        path for path in candidates if path != first and path[-1] not in _BLAMED_ON_THE_TABLE
    ]
    if len(suspects) < MIN_BATCH:
        return []
    if kind in _FEATURE_TABLES:
        return _unknown_features(binary, suspects)
    while suspects:
        trial = copy.deepcopy(values)
        for path in suspects:
            lookup(trial, path[:-1])[path[-1]] = MISFIT
        refusal = validate(binary, trial, strict=True)
        if refusal and _UNKNOWN.match(refusal.message):
            # Codex names an unknown key only once every value has a type that it takes.
            return suspects
        if not refusal or refusal.path not in suspects:
            break
        suspects = [path for path in suspects if path[-1] != refusal.path[-1]]
    return []


def _unknown_features(binary: str, suspects: list[KeyPath]) -> list[KeyPath]:
    """Even an unknown feature must be a boolean, so ask which ones Codex lists or reacts to."""

    def listing(paths: list[KeyPath], enabled: bool) -> str:
        config = render_pair(("features",), {path[-1]: enabled for path in paths})
        return run_in_scratch_home(binary, ["features", "list"], config)[0]

    usual = listing([], True)
    known = UNLISTED_FEATURES.union(re.findall(r"(?m)^\S+", usual))
    unlisted = [path for path in suspects if path[-1] not in known]
    if not usual or not unlisted:
        return []
    return unlisted if all(listing(unlisted, on) == usual for on in (True, False)) else []


def _kind_of(table: KeyPath) -> KeyPath:
    """A table's path with a star for each name or index. Tables of a kind take the same keys."""
    kind: KeyPath = ()
    for key in pattern_of(CONFIG, table):
        kind = (*kind, "*" if isinstance(key, int) or kind in _NAMED_TABLES else key)
    return kind


def _is_in_our_table(kind: KeyPath) -> bool:
    key = key_at(CONFIG, kind)
    return key is not None and key.shape.kind == "table"


def _take_out(values: dict[str, Any], path: KeyPath) -> None:
    """Remove what Codex refuses. A server's keys are then tried one by one, on sound servers."""
    entry = lookup(values, path)
    drop(values, path)
    # An item of `[[mcp_servers]]` has a number for a name, and has taken the whole list along.
    is_named = path[0] == "mcp_servers" and len(path) == 2 and isinstance(path[1], str)
    if is_named and isinstance(entry, dict) and not str(path[1]).startswith(_TRIAL):
        for key in entry.keys() - {"command", "url"}:
            for transport in ("command", "url"):
                trial = {transport: PLACEHOLDER, key: copy.deepcopy(entry[key])}
                values["mcp_servers"][f"{_TRIAL}{trial!r}"] = trial


def _dotted(path: KeyPath) -> str:
    """A path as Codex spells it in a message, with no quotes."""
    return ".".join(map(str, path))
