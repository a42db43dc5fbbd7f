"""The administrator's requirements: which servers may run at all."""

import os
import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

from msgspec.structs import replace

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.servers import Requirement, Server
from codex_mcp_ls.config.shapes import (
    BOOLEAN,
    STRING,
    Key,
    Problem,
    Shape,
    conform,
    enum,
    table,
    tables,
)
from codex_mcp_ls.toml.document import Table, lookup, merge
from codex_mcp_ls.toml.locator import KeyPath

_MATCHER_FIELDS = {"exact": "value", "prefix": "value", "regex": "expression"}
_FEATURES = Key(Shape("map", "a table of booleans", BOOLEAN))
_SOURCE = table(
    {"source": Key(enum("git", "host_pattern", "local"))}
    | dict.fromkeys(("url", "ref", "host_pattern", "path"), Key(STRING)),
    closed=True,
)
_MARKETPLACES = {
    "restrict_to_allowed_sources": Key(BOOLEAN),
    "allowed_sources": Key(tables(_SOURCE)),
}
_PLUGIN_RULES = table(
    {
        "features": _FEATURES,
        "feature_requirements": _FEATURES,
        "marketplaces": Key(
            Shape("table", "a table", keys=_MARKETPLACES, closed=True, bounds=(1, 2))
        ),
    }
)


class Requirements:
    """`requirements.toml`, and above it a Mac's managed preferences. They merge as configs do."""

    def __init__(self, layers: Sequence[Layer] = ()) -> None:
        self.layers = layers
        self.values: Table = reduce(merge, (layer.values for layer in layers), {})

    def at(self, path: KeyPath) -> Requirement | None:
        """The highest layer's rule at this path."""
        holders = (x for x in reversed(self.layers) if lookup(x.values, path) is not None)
        return next((Requirement(layer.path, path) for layer in holders), None)

    def blocking(self, server: Server) -> Requirement | None:
        path = _blocking_path(self.values, server)
        return self.at(path) if path else None

    def problems(self) -> list[Problem]:
        return [
            replace(problem, file=rule.file)
            for problem in _problems(self.values)
            if (rule := self.at(problem.path) or self.at(problem.path[:1]))
        ]


def forced_feature(requirements: Table, name: str, chosen: bool) -> bool:
    features = requirements.get("features") or requirements.get("feature_requirements")
    forced = lookup(features, (name,))
    return forced if isinstance(forced, bool) else chosen


def allows_marketplace(requirements: Table, marketplace: Any) -> bool:
    """`marketplace` is its table in the config, or None."""
    rules = requirements.get("marketplaces")
    if lookup(rules, ("restrict_to_allowed_sources",)) is not True:
        return True
    source = lookup(marketplace, ("source",))
    allowed = conform(tables(_SOURCE), lookup(rules, ("allowed_sources",)), ("",), []) or {}
    return isinstance(source, str) and any(_admits(rule, marketplace) for rule in allowed.values())


def _blocking_path(requirements: Table, server: Server) -> KeyPath | None:
    if not requirements:
        return None
    if requirements.get(SERVERS) == {}:
        return (SERVERS,)
    if server.plugin_id is None:
        if SERVERS not in requirements:
            return None
    elif not _lists_plugin_servers(requirements):
        return None
    if _matches(lookup(requirements, (*server.key, "identity")), server.settings):
        return None
    prefixes = (server.key[:length] for length in range(len(server.key), 0, -1))
    return next(path for path in prefixes if lookup(requirements, path) is not None)


def _problems(requirements: Table) -> list[Problem]:
    if not requirements:
        return []
    problems: list[Problem] = []
    conform(_PLUGIN_RULES, requirements, (), problems)

    def children(path: KeyPath) -> list[KeyPath]:
        value = lookup(requirements, path)
        if value is not None and not isinstance(value, dict):
            problems.append(Problem("invalid-type", path, "This must be a table."))
        return [(*path, key) for key in value] if isinstance(value, dict) else []

    lists = [(SERVERS,), *((*p, SERVERS) for p in children(("plugins",)) if children(p))]
    for path in (path for allow_list in lists for path in children(allow_list)):
        if not _is_identity(lookup(requirements, (*path, "identity"))):
            message = "This requirement needs an `identity` with a valid `command` or `url`."
            problems.append(Problem("invalid-value", path, message))
    return problems


def _lists_plugin_servers(requirements: Table) -> bool:
    plugins = requirements.get("plugins")
    if not isinstance(plugins, dict):
        return False
    lists = [lookup(plugin, (SERVERS,)) for plugin in plugins.values()]
    # Codex discards a file that holds nothing but empty lists for plugins.
    others = (value for key, value in requirements.items() if key != "plugins" and value != {})
    return any(lists) or ({} in lists and next(others, None) is not None)


def _admits(rule: Table, marketplace: Table) -> bool:
    kind, source = rule.get("source"), marketplace["source"]
    if marketplace.get("source_type") == "local":
        paths = (source, rule.get("path", ""))
        return kind == "local" and len({os.path.normpath(path) for path in paths}) == 1
    url, ref = _git_address(source)
    if marketplace.get("source_type") != "git":
        return False
    if kind == "host_pattern":
        host = re.match(r"(?:\w+://)?(?:[^/@]*@)?([^/:]*)", url)
        pattern = _compile(rule.get("host_pattern", ""))
        return bool(host and pattern and pattern.pattern and pattern.search(host[1].lower()))
    allowed_url, allowed_ref = _git_address(rule.get("url", ""))
    is_right_ref = rule.get("ref", allowed_ref) in ("", marketplace.get("ref", ref))
    return kind == "git" and url == allowed_url and is_right_ref


def _git_address(source: str) -> tuple[str, str]:
    """The URL and the ref. `owner/repo` stands for a repository on GitHub."""
    url, _, ref = source.strip().partition("#")
    if short := re.fullmatch(r"([\w.-]+/[\w.-]+)(?:@(.+))?", url):
        url, ref = f"https://github.com/{short[1]}", ref or short[2] or ""
    url = url.rstrip("/")
    return url.removesuffix(".git") if url.startswith("https://github.com/") else url, ref


def _is_identity(identity: Any) -> bool:
    command, url = lookup(identity, ("command",)), lookup(identity, ("url",))
    if isinstance(command, str) or isinstance(url, str):
        return True
    if not isinstance(identity, dict) or len(identity) != 1:
        return False
    if isinstance(command, dict) and set(command) == {"executable", "args"}:
        arguments, has_executable = command["args"], isinstance(command["executable"], str)
        return has_executable and isinstance(arguments, list) and all(map(_is_matcher, arguments))
    return _is_matcher(url)


def _is_matcher(matcher: Any) -> bool:
    field = _MATCHER_FIELDS.get(str(lookup(matcher, ("match",))))
    if field is None or set(matcher) != {"match", field} or not isinstance(matcher[field], str):
        return False
    return field == "value" or _compile(matcher[field]) is not None


def _compile(expression: str) -> re.Pattern[str] | None:
    from codex_mcp_ls.config.patterns import compile_pattern

    return compile_pattern(expression)


def _matches(identity: Any, settings: Table) -> bool:
    if not _is_identity(identity):
        return False
    command, url = identity.get("command"), identity.get("url")
    if isinstance(command, str):
        return settings.get("command") == command
    if isinstance(url, str):
        return settings.get("url") == url
    if url:
        return "url" in settings and _accepts(url, settings["url"])
    arguments = settings.get("args", [])
    return (
        settings.get("command") == command["executable"]
        and len(arguments) == len(command["args"])
        and all(map(_accepts, command["args"], arguments, strict=True))
    )


def _accepts(matcher: Table, text: str) -> bool:
    if matcher["match"] == "regex":
        pattern = _compile(matcher["expression"])
        return pattern is not None and pattern.fullmatch(text) is not None
    return bool(text == matcher["value"]) or (
        matcher["match"] == "prefix" and text.startswith(matcher["value"])
    )
