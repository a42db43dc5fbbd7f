"""Turns the layers into a snapshot, by Codex's rules."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations, OurLimit
from codex_mcp_ls.config.encodings import utf16_fault
from codex_mcp_ls.config.installed import Installed
from codex_mcp_ls.config.keys import CONFIG, OTHER_SETTINGS, SERVER, SERVERS, TOP_LEVEL_KEYS
from codex_mcp_ls.config.layers import FLAGS, Layer, LayerReader
from codex_mcp_ls.config.named_files import named_file_problems
from codex_mcp_ls.config.requirements import Requirements, allows_marketplace, forced_feature
from codex_mcp_ls.config.servers import Server, Source, build_server
from codex_mcp_ls.config.sets import read_set_files
from codex_mcp_ls.config.shapes import BOOLEAN, Problem, conform, enum, name_of, unknown_keys
from codex_mcp_ls.config.snapshot import Snapshot, merged_value
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Document, lookup
from codex_mcp_ls.toml.locator import KeyPath

MAX_SERVERS = 10_000

# Unlike `==`, this tells `true` from `1`.
fingerprint = msgspec.msgpack.Encoder().encode

_CHECKED = {name: key.shape for name, key in TOP_LEVEL_KEYS.items() if name != SERVERS}
_CHECKED |= OTHER_SETTINGS
_APPROVAL_POLICY = enum("on-request", "never", "on-failure")
_ENTERPRISE_FEATURE = ("features", "use_xaa")


class Resolver:
    """Works out which servers Codex would load in one context, and what would make it refuse.

    It keeps parsed files and built servers, and does again only the work for what has changed.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.installed = Installed()
        self.reader = LayerReader()
        self._by_setting: list[tuple[object, dict[object, Server]]] = []
        self._checked: dict[str, tuple[bytes, list[Problem]]] = {}
        self._plugins: dict[str, tuple[Observations, dict[str, Source]]] = {}

    def resolve(
        self,
        texts: Mapping[str, Document] = {},
        trust_all: bool = False,
        known: Observations | None = None,
    ) -> Snapshot:
        """`texts`, by real path, stand in for what is on the disk. What is `known` is not read."""
        context, disk = self.context, known.copy() if known else Observations()
        layers = self.reader.stack(context, disk, texts)
        if trust_all:
            layers = [replace(layer, active=True) for layer in layers]
        from_file = self.reader.read("requirements", context.requirements_file, disk, texts)
        pushed = self.reader.preferences("requirements", context, disk)
        requirements = Requirements([from_file, *pushed])
        set_files = read_set_files(self.reader, context, layers, disk, texts)
        return replace(self.combine(layers, requirements, disk), set_files=set_files)

    def combine(
        self, layers: Sequence[Layer], requirements: Requirements, disk: Observations | None
    ) -> Snapshot:
        """Without `disk` the layers are another machine's, whose plugins we cannot see."""
        active = [layer for layer in layers if layer.active]
        has_login = merged_value(active, _ENTERPRISE_FEATURE) is True and any(
            "mcp_enterprise_managed_auth" in layer.values
            for layer in active
            if layer.kind != "project"
        )
        rules = [layer.values for layer in requirements.layers]
        setting = [layer.path for layer in active], rules, has_login, self.installed
        built = self._built_under(setting)

        unopened = [layer for layer in layers if not layer.active and layer.fails_to_open]
        problems = list(_file_problems([*active, *unopened, *requirements.layers]))
        keys = self._configured(active, problems)
        if disk:
            keys = self._provided(active, requirements, disk) | keys
        servers = {}
        for name in sorted(keys):
            server = built.get(keys[name])
            if server is None:
                server = built[keys[name]] = self._build(name, active, keys[name])
                server.blocked_by = requirements.blocking(server)
                is_enterprise = server.settings.get("auth") == "ema_auth"
                is_enterprise |= server.plugin_id is not None and "ema_auth" in server.settings
                server.lacks_enterprise_login = is_enterprise and not has_login
            servers[name] = server
            problems += server.problems
        if len(built) > 2 * len(servers) + 100:
            built.clear()
            built.update((keys[name], server) for name, server in servers.items())

        problems += self._setting_problems(active)
        problems += requirements.problems()
        if disk:
            problems += self._context_problems(active, disk)
        if self.installed.version:
            problems = self._overruled(problems, active)
        return Snapshot(
            self.context,
            tuple(layers),
            requirements,
            servers,
            tuple(problems),
            self.installed,
            disk or Observations(),
        )

    def _built_under(self, setting: object) -> dict[object, Server]:
        """The servers that were built for this mix of layers, requirements and Codex.

        Two mixes are kept, as an untrusted project is resolved with its file and without.
        """
        others = [pair for pair in self._by_setting if pair[0] != setting]
        built = next((servers for known, servers in self._by_setting if known == setting), {})
        self._by_setting = [(setting, built), *others[:1]]
        return built

    def _configured(self, active: list[Layer], problems: list[Problem]) -> dict[str, Any]:
        """For each configured server, a key that changes whenever its entries do."""
        keys: dict[str, Any] = {}
        malformed: dict[KeyPath, Any] = {}
        for index, layer in enumerate(active):
            entries = layer.values.get(SERVERS)
            if entries is None:
                continue
            if not isinstance(entries, dict):
                keys, malformed = {}, {(SERVERS,): entries}
                continue
            if len(entries) > MAX_SERVERS:
                message = f"This file has more servers than our limit of {MAX_SERVERS:,}."
                problems.append(
                    Problem("unreadable-file", (), message, layer.path, is_our_limit=True)
                )
                continue
            malformed.pop((SERVERS,), None)
            for name, entry in entries.items():
                if type(entry) is dict:
                    keys[name] = (keys.get(name, name), index, fingerprint(entry))
                else:
                    keys.pop(name, None)
                    malformed[SERVERS, name] = entry
        for path, value in malformed.items():
            if len(path) == 1:
                conform(TOP_LEVEL_KEYS[SERVERS].shape, value, path, problems)
            elif path[1] not in keys:
                message = f"{name_of(path)} must be a table with a `command` or a `url`."
                problems.append(Problem("invalid-type", path, message, expected=SERVER))
        return keys

    def _provided(
        self, active: list[Layer], requirements: Requirements, disk: Observations
    ) -> dict[str, Any]:
        """The same for the servers of enabled plugins. The first plugin with a name keeps it."""
        plugins = merged_value(active, ("plugins",))
        if not isinstance(plugins, dict):
            return {}
        chosen = merged_value(active, ("features", "plugins")) is not False
        if not forced_feature(requirements.values, "plugins", chosen):
            return {}
        from codex_mcp_ls.config.plugins import shipped_servers

        keys: dict[str, Any] = {}
        for plugin_id in sorted(plugins):
            if lookup(plugins, (plugin_id, "enabled")) is False:
                continue
            marketplace = merged_value(active, ("marketplaces", plugin_id.rpartition("@")[2]))
            if not allows_marketplace(requirements.values, marketplace):
                continue
            seen, shipped = self._plugins.get(plugin_id, (None, {}))
            if seen is None or not seen.still_hold():
                seen = Observations()
                shipped = shipped_servers(self.context.home, plugin_id, seen)
                self._plugins[plugin_id] = seen, shipped
            disk.seen.update(seen.seen)
            tables = [lookup(layer.values, ("plugins", plugin_id)) for layer in active]
            policies = fingerprint([plugins[plugin_id], tables])
            for name in shipped:
                keys.setdefault(name, (name, plugin_id, policies, seen))
        return keys

    def _build(self, name: str, active: list[Layer], key: Any) -> Server:
        """`key` is from `_provided`, with a plugin's id second, or from `_configured`."""
        if isinstance(plugin_id := key[1], str):
            from codex_mcp_ls.config.plugins import build_plugin_server

            policies = _sources(active, ("plugins", plugin_id, SERVERS, name))
            shipped = self._plugins[plugin_id][1][name]
            return build_plugin_server(plugin_id, name, [shipped, *policies])
        return build_server(name, _sources(active, (SERVERS, name)))

    def _setting_problems(self, active: list[Layer]) -> Iterator[Problem]:
        present = {key for layer in active for key in layer.values}
        for name in sorted(present & _CHECKED.keys()):
            value = merged_value(active, (name,))
            key = fingerprint(value)
            if self._checked.get(name, (None,))[0] != key:
                self._checked[name] = key, check_setting(name, value)
            yield from self._checked[name][1]
        # Codex reads trust before it reads any project's file, which so cannot mend it.
        if any(layer.kind == "project" and "projects" in layer.values for layer in active):
            trust = merged_value([x for x in active if x.kind != "project"], ("projects",))
            if trust is not None and not self._checked["projects"][1]:
                yield from check_setting("projects", trust)
        if "features" in present and merged_value(active, _ENTERPRISE_FEATURE) is True:
            chosen = [layer for layer in active if layer.kind != "project"]
            if merged_value(chosen, _ENTERPRISE_FEATURE) is not True:
                message = "`use_xaa` may not be turned on by a project file."
                yield Problem("invalid-value", _ENTERPRISE_FEATURE, message)

    def _context_problems(self, active: list[Layer], disk: Observations) -> Iterator[Problem]:
        context = self.context
        yield from named_file_problems(active, context, disk)
        if context.environ.get("CODEX_HOME") and not disk.look(os.path.isdir, context.home):
            message = "CODEX_HOME names a folder that does not exist."
            yield Problem("unreadable-file", (), message, context.user_file)
        if context.profile and not re.fullmatch(r"[\w-]+", context.profile, re.ASCII):
            message = "A profile's name may hold only letters, digits, `_` and `-`."
            yield Problem("invalid-value", (), message, FLAGS)
        for layer in active:
            path = ("profiles", context.profile or "")
            if context.profile and layer.kind == "user" and lookup(layer.values, path) is not None:
                message = f"This table is retired; move it to {plain(context.profile)}.config.toml."
                yield Problem("invalid-value", path, message, layer.path)
            for key in unknown_keys(CONFIG, layer.values) if layer.kind == "flags" else ():
                if not self.installed.knows(key):
                    message = f"`{plain('.'.join(map(str, key)))}` is not a setting."
                    yield Problem("invalid-value", key, message, FLAGS)

    def _overruled(self, problems: list[Problem], active: list[Layer]) -> list[Problem]:
        """Our problems, less the values that the installed Codex takes, plus its own refusal."""
        kept = [
            problem
            for problem in problems
            if not self.installed.accepts(problem.path, merged_value(active, problem.path))
        ]
        if self.installed.refusal:
            path, value, words = self.installed.refusal
            is_explained = any(p.path[: len(path)] == path[: len(p.path)] for p in kept)
            if not is_explained and merged_value(active, path) == value:
                message = f"Codex {self.installed.version} says: {plain(words).rstrip('.')}."
                kept.append(Problem("codex-refuses", path, message))
        return kept


def check_setting(name: str, value: Any) -> list[Problem]:
    problems: list[Problem] = []
    conform(_CHECKED[name], value, (name,), problems)
    if name == "profile":
        message = "`profile` is retired; start Codex with `--profile NAME` instead."
        problems.append(Problem("invalid-value", (name,), message))
    elif name == "approval_policy" and value == "untrusted":
        message = '`approval_policy = "untrusted"` is retired.'
        problems.append(Problem("invalid-value", (name,), message))
    elif name == "approval_policy" and not isinstance(value, dict):
        conform(_APPROVAL_POLICY, value, (name,), problems)
    elif name == "features" and isinstance(value, dict):
        for feature, setting in value.items():
            # Some features take a table of options, but not the two that bear on MCP.
            if not isinstance(setting, dict) or feature in ("plugins", "use_xaa"):
                conform(BOOLEAN, setting, (name, feature), problems)
    return problems


def syntax_problem(document: Document, file: str | None = None) -> Problem:
    """The first error of a document that has some, which is where Codex stops."""
    error = document.errors[0]
    line = document.line_and_column(error.offset)[0]
    message = f"Line {line} is not valid TOML: {error.reason}."
    return Problem("syntax-error", (), message, file, is_our_limit=error.is_our_limit)


def _sources(active: list[Layer], path: KeyPath) -> list[Source]:
    sources: list[Source] = []
    for layer in active:
        value: Any = layer.values
        for key in path:
            if isinstance(value, dict):
                value = value.get(key)
        if isinstance(value, dict):
            sources.append(Source(layer.kind, layer.path, value))
        elif value is not None:
            sources = []  # Anything but a table replaces all that lies below it.
    return sources


def _file_problems(layers: list[Layer]) -> Iterator[Problem]:
    for layer in layers:
        if layer.unreadable:
            message = f"It cannot be read: {layer.unreadable}."
            if layer.writable and layer.data and utf16_fault(layer.data):
                message += " `codex-mcp-ls check --fix` converts it."
            is_ours = isinstance(layer.unreadable, OurLimit)
            yield Problem("unreadable-file", (), message, layer.path, is_our_limit=is_ours)
        if layer.active and layer.document.errors:
            yield syntax_problem(layer.document, layer.path)
