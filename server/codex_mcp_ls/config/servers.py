"""One MCP server, merged from the layers that mention it."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import Any

from msgspec import Struct

from codex_mcp_ls.config.keys import SERVER, SERVER_KEYS, SERVERS, SWITCH_KEYS
from codex_mcp_ls.config.layers import Kind
from codex_mcp_ls.config.shapes import Problem, Transport, conform
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Table, lookup, merge
from codex_mcp_ls.toml.locator import KeyPath

BUILT_IN_NAME = "codex_apps"
NAME_RULE = "letters, digits and _ - . : @ /"
HELPER_VARIABLES = "http_headers_helper_env_vars"
_ENTERPRISE_KEYS = """url auth scopes oauth oauth_resource bearer_token_env_var http_headers
env_http_headers http_headers_helper""".split()


class Source(Struct, frozen=True):
    """What one file says about one server."""

    kind: Kind
    path: str
    table: Table

    @property
    def has_transport(self) -> bool:
        return "command" in self.table or "url" in self.table


class Requirement(Struct, frozen=True):
    """Where an administrator's rule is written."""

    file: str
    path: KeyPath


class Server(Struct, eq=False, dict=True):
    """A server as Codex would hold it, with the files that it comes from and its problems.

    It is compared by identity: the resolver keeps the same object while nothing about it changes.
    `key` is where a config file speaks of the server. `written` is the merge of its sources, and
    `settings` is the valid part of that.
    """

    name: str
    key: KeyPath
    sources: tuple[Source, ...]
    written: Table
    settings: Table
    problems: tuple[Problem, ...]
    plugin_id: str | None = None
    blocked_by: Requirement | None = None
    lacks_enterprise_login: bool = False

    @property
    def blocked(self) -> bool:
        return self.blocked_by is not None

    @cached_property
    def enabled(self) -> bool:
        allowed = not self.blocked and not self.lacks_enterprise_login
        return allowed and self.settings.get("enabled", True)

    @property
    def required(self) -> bool:
        return bool(self.settings.get("required"))

    @property
    def transport(self) -> Transport | None:
        return transport_of(self.written)

    @property
    def origin(self) -> Source:
        """The file that defines the server: the one that says most about how to start it."""
        return max(self.sources, key=self._weight)

    @cached_property
    def definition(self) -> Table:
        """What is started and how, apart from the switches."""
        inert = (*SWITCH_KEYS, "required", "name")
        return {key: value for key, value in self.settings.items() if key not in inert}

    @cached_property
    def switches(self) -> tuple[Any, ...]:
        return self.enabled, *(self.settings.get(key) for key in SWITCH_KEYS[1:])

    def decider(self, *path: str | int) -> Source | None:
        """The source whose value for this key wins."""
        sources = reversed(self.sources)
        return next((source for source in sources if lookup(source.table, path) is not None), None)

    def _weight(self, source: Source) -> tuple[bool, bool, int, bool]:
        replaces = source.has_transport and all(
            source.table.get(key) == self.written.get(key) for key in ("command", "url")
        )
        size = sum(key not in SWITCH_KEYS for key in source.table)
        return source.has_transport, replaces, size, "enabled" not in source.table


def is_valid_name(name: str) -> bool:
    return re.fullmatch(r"[a-zA-Z0-9_:@/.-]+", name) is not None


def valid_name_for(name: str) -> str:
    return re.sub(r"[^a-z0-9_:@/.-]+", "_", name.lower()).strip("_") or "server"


def transport_of(table: Table) -> Transport | None:
    return "stdio" if "command" in table else "streamable_http" if "url" in table else None


def build_server(name: str, sources: Sequence[Source]) -> Server:
    """`sources` are lowest first."""
    key = (SERVERS, name)
    written = reduce(merge, (source.table for source in sources))
    problems: list[Problem] = []
    settings = conform(SERVER, written, key, problems)
    problems += _transport_problems(name, written, settings)
    if "oauth" in settings:
        problems += _oauth_problems((*key, "oauth"), settings)
    if "env_vars" in settings and any(
        isinstance(lookup(item, ("source",)), dict) for item in written["env_vars"]
    ):
        message = "A variable's `source` must be a string."
        problems.append(Problem("invalid-value", (*key, "env_vars"), message))
    server = Server(name, key, tuple(sources), written, settings, ())
    if HELPER_VARIABLES in written:
        problems += _helper_problems(server)
        _drop_helper_variables_if_moved(server)
    if "auth" in settings:
        problems += _enterprise_problems(server)
    server.problems = tuple(problems)
    return server


def _transport_problems(name: str, written: Table, settings: Table) -> Iterator[Problem]:
    key, transport = (SERVERS, name), transport_of(written)
    if transport is None:
        message = f"`{plain(name)}` has no `command` or `url` in any file that applies here."
        yield Problem("no-transport", key, message)
        return
    chosen = "command" if transport == "stdio" else "url"
    for setting, value in written.items():
        known = SERVER_KEYS.get(setting)
        is_harmless = setting == HELPER_VARIABLES and value == []
        if known and known.transport not in (None, transport) and not is_harmless:
            message = f"`{setting}` cannot be used with `{chosen}`."
            yield Problem("transport-clash", (*key, setting), message)
    if "bearer_token" in written:
        message = "`bearer_token` is not accepted; name a variable in `bearer_token_env_var`."
        yield Problem("invalid-value", (*key, "bearer_token"), message)
    if (helper := settings.get("http_headers_helper")) is not None and transport != "stdio":
        path = (*key, "http_headers_helper")
        if not helper.strip():
            yield Problem("invalid-value", path, "`http_headers_helper` must not be blank.")
        if settings.get("environment_id", "local") != "local":
            message = '`http_headers_helper` works only with `environment_id = "local"`.'
            yield Problem("invalid-value", path, message)


def _oauth_problems(path: KeyPath, settings: Table) -> Iterator[Problem]:
    oauth = settings["oauth"]
    is_enterprise = settings.get("auth") == "ema_auth"
    secret = oauth.get("client_secret", "").strip()
    for key, is_met, need in (
        ("client_secret", secret, "must not be blank"),
        ("client_secret", oauth.get("client_id", "").strip(), "needs `client_id`"),
        ("authorization_server_issuer", is_enterprise, 'needs `auth = "ema_auth"`'),
        ("token_endpoint_auth_method", is_enterprise, 'needs `auth = "ema_auth"`'),
        ("token_endpoint_auth_method", secret, "needs `client_secret`"),
    ):
        if key in oauth and not is_met:
            yield Problem("invalid-value", (*path, key), f"`{key}` {need}.")


def _helper_problems(server: Server) -> Iterator[Problem]:
    """Settings that hand out credentials may not be pieced together from several files."""
    for source in server.sources:
        table, path = source.table, (*server.key, HELPER_VARIABLES)
        names, helper = table.get(HELPER_VARIABLES), table.get("http_headers_helper")
        if names not in (None, []):
            if source.kind in ("project", "flags"):
                need = "may not be set in a project file or by a flag"
            elif "url" not in table or not (isinstance(helper, str) and os.path.isabs(helper)):
                need = "needs `url` and an absolute `http_headers_helper` in the same file"
            elif not isinstance(names, list) or not all(
                re.fullmatch(r"[^=\0]+", str(name)) for name in names
            ):
                need = "must list names of variables"
            else:
                continue
            yield Problem("invalid-value", path, f"`{HELPER_VARIABLES}` {need}.", source.path)


def _enterprise_problems(server: Server) -> Iterator[Problem]:
    tables = [source.table for source in server.sources if source.kind != "project"]
    without_projects: Table = reduce(merge, tables, {})
    if "ema_auth" not in (server.settings["auth"], without_projects.get("auth")):
        return
    merged = {key: server.written.get(key) for key in _ENTERPRISE_KEYS}
    is_whole = any(all(table.get(key) == merged[key] for key in merged) for table in tables)
    in_projects = (source.table for source in server.sources if source.kind == "project")
    is_changed = any(t.get("oauth", merged["oauth"]) != merged["oauth"] for t in in_projects)
    if is_changed or not is_whole:
        message = "An `ema_auth` server must be defined in one file, and not in a project's."
        yield Problem("invalid-value", (*server.key, "auth"), message)
    elif without_projects.get("enabled") is False and server.written["enabled"] is True:
        message = "A project may not turn an `ema_auth` server back on."
        yield Problem("invalid-value", (*server.key, "enabled"), message)


def _drop_helper_variables_if_moved(server: Server) -> None:
    """A higher layer need only repeat the address or the helper."""
    for source in reversed(server.sources):
        if HELPER_VARIABLES in source.table:
            return
        if source.table.keys() & {"url", "http_headers_helper"}:
            server.settings.pop(HELPER_VARIABLES, None)
