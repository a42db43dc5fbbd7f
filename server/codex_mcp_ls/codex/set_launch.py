"""The command line that runs Codex with one set of servers, without a change to any file."""

import os
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from msgspec.structs import replace

from codex_mcp_ls.codex.arguments import GivenOption, options_in
from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import FLAGS
from codex_mcp_ls.config.refusal import Refusal, check_servers_are_known
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.set_lookup import find_set
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import listed
from codex_mcp_ls.edits.set_switches import members_of, set_notes, state_of
from codex_mcp_ls.system.folders import working_folder
from codex_mcp_ls.toml.document import Table, merge
from codex_mcp_ls.toml.render import render_value

# With these, Codex would drop the overrides without a word, or refuse them.
_DEFEATING = ("--remote", "--cloud", "--ignore-user-config")
_NO_DAEMON = (
    "The set holds for this run alone. Codex keeps such a run out of its shared daemon, so live "
    "states and reloads do not reach it."
)


class SetLaunch(NamedTuple):
    """The arguments for `codex`, and what to tell the user before it starts."""

    arguments: list[str]
    notes: list[str]


def launch_with_set(context: Context, name: str, words: Sequence[str]) -> SetLaunch:
    """`words` are the user's arguments. Codex must be started in the context's folder."""
    own = [word for flag in context.overrides for word in ("-c", flag)]
    if context.profile and all(option.name != "--profile" for option in options_in(words)):
        own += ["-p", context.profile]
    words = [*own, *words]
    options = list(options_in(words))
    there = _context_with(context, options)
    snapshot = Resolver(there).resolve()
    chosen = find_set(snapshot, name)
    check_servers_are_known(snapshot)
    members = members_of(snapshot, chosen)
    flags = list(_overrides(snapshot, members))
    result = Resolver(replace(there, overrides=(*there.overrides, *flags))).resolve()
    if snapshot.loads and not result.loads:
        message = f"Codex would then refuse its config. {result.describe(result.problems[0])}"
        raise Refusal("wouldBreak", message)
    # A table replaces what earlier flags put there, so ours repeat that and come last.
    at = max((option.end for option in options if option.name == "--config"), default=0)
    arguments = [*words[:at], *(word for flag in flags for word in ("-c", flag)), *words[at:]]
    notes = [*_exceptions(result, members), *set_notes(snapshot, chosen)]
    return SetLaunch(arguments, [_NO_DAEMON, *notes] if flags else notes)


def _context_with(context: Context, options: Sequence[GivenOption]) -> Context:
    cwd, profile, overrides = context.cwd, None, []
    for name, value, _ in options:
        if name in _DEFEATING:
            raise Refusal("invalid", f"Codex does not apply a set together with {name}.")
        if name == "--cd":
            cwd = working_folder(os.path.join(context.cwd, value))
        elif name == "--profile":
            profile = value
        elif name == "--config":
            overrides.append(value)
        elif name in ("--enable", "--disable") and value == "plugins":
            overrides.append(f"features.plugins={render_value(name == '--enable')}")
    return replace(context, cwd=cwd, profile=profile, overrides=tuple(overrides))


def _overrides(snapshot: Snapshot, members: set[str]) -> Iterator[str]:
    """Codex splits a flag's key at every dot, so only a table reaches a name that has one."""
    tables: Table = {}
    for server in snapshot.servers.values():
        if _is_overridden(server, is_on := server.name in members):
            entry = reduce(lambda table, key: table.setdefault(str(key), {}), server.key, tables)
            entry["enabled"] = is_on
    for key, table in tables.items():
        yield f"{key}={render_value(merge(snapshot.files[FLAGS].values.get(key), table))}"


def _is_overridden(server: Server, is_on: bool) -> bool:
    """A server that is right already is named too, so that `use` in another terminal cannot move
    it. A project's is not: in a folder that lacks the server, the flag would stop Codex."""
    decider = server.decider("enabled")
    if decider and decider.kind == "flags":
        return False
    return server.enabled != is_on or any(source.kind != "project" for source in server.sources)


def _exceptions(result: Snapshot, members: set[str]) -> Iterator[str]:
    servers = result.servers.values()
    if locked := [state_of(s) for s in servers if s.enabled != (s.name in members)]:
        yield f"Locked, so left alone: {listed(locked)}."
    for layer in result.projects:
        if not layer.active and layer.values.get(SERVERS):
            place = result.short(layer.path)
            yield f"If you now trust the project, the servers in {place} come on top of the set."
