"""Moving a secret from a server's entry to Codex's `.env`, so that the server still gets it.

The quick fix makes one `move_secret`, and the `secrets move` command makes all of a server's. This
judges the folder at hand, and `stored_variables` holds the plan to the same in all others.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.disk import read_file
from codex_mcp_ls.config.dotenv import is_reserved
from codex_mcp_ls.config.launch import (
    INHERITED,
    codex_environment,
    delivered_values,
    forwarded_names,
    named_variables,
    variable_name,
)
from codex_mcp_ls.config.layers import OURS
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server, Source, build_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.env_file import with_variables
from codex_mcp_ls.edits.plans import FILES, Edit, Mended, Plan, Scope
from codex_mcp_ls.redact.credentials import is_variable_name, surely_names_a_secret
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.redact.policy import Certainty, secrets_in_table
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.variables import environment_of
from codex_mcp_ls.toml.changes import Append, Move, Remove, Set, changed_values
from codex_mcp_ls.toml.document import lookup, nest
from codex_mcp_ls.toml.locator import KeyPath

KeyChange = Set | Remove | Move | Append

_BEARER = "bearer_token_env_var"
_CHANGES_CODEX = "would change Codex itself or all that it runs"
# Codex acts on these itself, or they change every program that it runs.
_GLOBAL_VARIABLE = (
    r"(?i)\w+_PROXY|(?:OPENAI|CHATGPT|LD|DYLD|RUST|XDG|SSL|OTEL|GIT|SSH)_\w+"
    r"|BASH_ENV|ENV|NODE_OPTIONS|PYTHONPATH|EDITOR|VISUAL|BROWSER"
)


class SecretMove(Struct, frozen=True):
    """The changes to one file that make an entry read `value` from `variable`.

    `after` is the server once they are made.
    """

    variable: str
    value: str
    changes: Sequence[KeyChange]
    after: Server


def plan_secret_moves(snapshot: Snapshot, server: Server, scope: Scope = "auto") -> Plan:
    """Moves all that may go to `.env`, or nothing. Notes name what has to stay."""
    name, stores = plain(server.name), dict[str, str]()
    edits, staying = [], []
    for source in server.sources:
        if scope not in ("auto", source.kind):
            continue
        for at in _secrets_of(source):
            if why := _why_it_stays(snapshot, source, at):
                place = snapshot.place(source.path, (*server.key, *at))
                staying.append(f"A secret stays in {place}: {why}.")
            else:
                move = move_secret(snapshot, server, source.path, at, stores)
                edits.append(Edit(snapshot.files[source.path], move.changes))
                server, stores[move.variable] = move.after, move.value
    if not edits and staying:
        raise Refusal("secret", " ".join(staying))
    if not edits:
        return Plan(f"{name} has no secret in the files that Codex reads here.")
    summary = f"Changed {FILES}, so that {name} gets {', '.join(stores)} from `.env`."
    return Plan(summary, edits, {server.name: Mended()}, staying, stores=stores)


def move_secret(
    snapshot: Snapshot, server: Server, file: str, at: KeyPath, stored: Mapping[str, str] = {}
) -> SecretMove:
    """Plans the move of the value at `at` in the file's entry, or refuses and says why.

    `stored` are the variables that earlier moves of the same plan add.
    """
    source = next(source for source in server.sources if source.path == file)
    environment = environment_of(codex_environment(snapshot.context), dict(stored))
    if not _is_movable(source, at):
        raise Refusal("invalid", f"Codex cannot take `{at[0]}` from a variable.")
    if at[0] == "env":
        variable, value = str(at[1]), lookup(source.table, at)
        changes = [_removal(server, source, at), *_forwarding(server, source, variable)]
    else:
        value, target = _header_value(source, at)
        variable = _free_variable(snapshot, server, environment, value, target)
        changes = _naming(snapshot, server, source, at, target, variable)
    if stored.get(variable, value) != value:
        place = snapshot.place(source.path, (*server.key, *at))
        message = f"{plain(server.name)} would not get the same {variable} everywhere"
        raise Refusal("overridden", f"{message}: {place} replaces a lower file's value.")
    _check_variable(snapshot, server, environment, variable, value)
    with_variables(snapshot.context, _dotenv_text(snapshot), {**stored, variable: value})
    after = _changed(server, source, changes)
    # A token that was typed as a name reached no server, so that move is meant to change things.
    if at[0] in ("env", "http_headers"):
        before = delivered_values(server.settings, environment)
        if before != delivered_values(
            after.settings, environment_of(environment, {variable: value})
        ):
            raise _overruled(snapshot, server, source, at)
    return SecretMove(variable, value, changes, after)


def _secrets_of(source: Source) -> list[KeyPath]:
    """Where an entry holds a sure secret, or a doubtful one under a name such as PASSWORD."""
    found = {
        at: None
        for at, _, secret in secrets_in_table(source.table)
        if secret.certainty is Certainty.SURE
        or (secret.certainty is Certainty.DOUBTFUL and surely_names_a_secret(secret.label))
    }
    return list(found)


def _why_it_stays(snapshot: Snapshot, source: Source, at: KeyPath) -> str | None:
    """A secret that can never move must not hold back the server's others."""
    if source.kind not in OURS:
        return "this does not change that file"
    if not _is_movable(source, at):
        return f"Codex cannot take its `{key_label(at[0])}` from a variable"
    if at[0] == "env" and _is_global(snapshot, str(at[1])):
        return f"in `.env`, {at[1]} {_CHANGES_CODEX}"
    return None


def _is_movable(source: Source, at: KeyPath) -> bool:
    """Whether Codex has a way to take this value from a variable."""
    if not isinstance(lookup(source.table, at), str):
        return False
    match at:
        case ("env", str(name)):
            return is_variable_name(name)
        case ("http_headers" | "env_http_headers", str()):
            return True
    return at in (("bearer_token",), (_BEARER,))


def _header_value(source: Source, at: KeyPath) -> tuple[str, KeyPath]:
    """What to store, and the key that will name its variable."""
    value = lookup(source.table, at)
    is_bearer = at[0] == "http_headers" and str(at[1]).lower() == "authorization"
    if len(at) == 1 or (is_bearer and value.startswith("Bearer ")):
        return value.removeprefix("Bearer "), (_BEARER,)
    return value, ("env_http_headers", at[1])


def _naming(
    snapshot: Snapshot, server: Server, source: Source, at: KeyPath, target: KeyPath, variable: str
) -> list[KeyChange]:
    path = (*server.key, *target)
    if at == target:
        return [Set(path, variable)]
    if other := server.decider(*target):
        if lookup(other.table, target) != variable:
            place = snapshot.place(other.path, path)
            taken = f"{place} already names a variable for that value."
            raise Refusal("conflict", f"{taken} Keep just one of the two.")
        if other is source:
            return [_removal(server, source, at)]
    if len(at) == 1:
        return [Move((*server.key, *at), path), Set(path, variable)]
    return [_removal(server, source, at), Set(path, variable)]


def _removal(server: Server, source: Source, at: KeyPath) -> Remove:
    """A table goes with its last pair."""
    is_last = len(at) == 2 and len(source.table[str(at[0])]) == 1
    return Remove((*server.key, *(at[:1] if is_last else at)))


def _forwarding(server: Server, source: Source, variable: str) -> Iterator[KeyChange]:
    """A list replaces those of lower files, so a new one must repeat theirs."""
    below = build_server(server.name, server.sources[: server.sources.index(source) + 1]).settings
    path, names = (*server.key, "env_vars"), forwarded_names(below)
    if "env_vars" not in source.table:
        # A token that was typed as a name must not spread to another file.
        items = zip(names, below.get("env_vars", ()), strict=True)
        yield from (Append(path, item) for name, item in items if is_variable_name(name))
    elif not isinstance(source.table["env_vars"], list):
        raise Refusal("invalidConfig", f"Fix `env_vars` of {plain(server.name)} first.")
    if variable not in names:
        yield Append(path, variable)


def _free_variable(
    snapshot: Snapshot, server: Server, environment: Mapping[str, str], value: str, target: KeyPath
) -> str:
    name = variable_name(server.name, str(target[1]) if target[1:] else "token")
    if is_reserved(name) or _is_global(snapshot, name):
        name = f"MCP_{name}"
    while environment.get(name) != value and (
        name in environment or _reader_of(snapshot, server, name)
    ):
        name += "_2"
    return name


def _check_variable(
    snapshot: Snapshot, server: Server, environment: Mapping[str, str], variable: str, value: str
) -> None:
    """What is in `.env` is set for all of Codex, and not just for this server."""
    dotenv = snapshot.short(snapshot.context.dotenv_file)
    if _is_global(snapshot, variable):
        message = f"In {dotenv}, {variable} {_CHANGES_CODEX}."
        raise Refusal("sideEffect", message)
    if environment.get(variable) != value and (other := _reader_of(snapshot, server, variable)):
        message = f"{plain(other.name)} reads {variable} too, and would get this value."
        raise Refusal("sideEffect", message)


def _is_global(snapshot: Snapshot, variable: str) -> bool:
    providers = snapshot.value(("model_providers",))
    for provider in providers.values() if isinstance(providers, dict) else ():
        headers = lookup(provider, ("env_http_headers",))
        names = headers.values() if isinstance(headers, dict) else ()
        if variable == lookup(provider, ("env_key",)) or variable in names:
            return True
    if variable.startswith("AWS_") and "bedrock" in str(snapshot.value(("model_provider",))):
        return True
    return variable in INHERITED or re.fullmatch(_GLOBAL_VARIABLE, variable) is not None


def _reader_of(snapshot: Snapshot, server: Server, variable: str) -> Server | None:
    others = (other for other in snapshot.servers.values() if other.name != server.name)
    return next((other for other in others if variable in named_variables(other.settings)), None)


def _dotenv_text(snapshot: Snapshot) -> str:
    data = read_file(snapshot.context.dotenv_file)
    if isinstance(data, str):
        dotenv = snapshot.short(snapshot.context.dotenv_file)
        raise Refusal("invalidConfig", f"{dotenv} cannot be read: {data}.")
    return (data or b"").decode(errors="surrogateescape")


def _changed(server: Server, source: Source, changes: Sequence[KeyChange]) -> Server:
    values = reduce(changed_values, changes, nest(server.key, source.table))
    changed = replace(source, table=lookup(values, server.key))
    return build_server(server.name, [changed if s is source else s for s in server.sources])


def _overruled(snapshot: Snapshot, server: Server, source: Source, at: KeyPath) -> Refusal:
    keys = (at, ("env_vars",)) if at[0] == "env" else (at, (_BEARER,), ("http_headers",))
    places = (
        snapshot.place(other.path, (*server.key, *key))
        for key in keys
        for other in reversed(server.sources)
        if other is not source and lookup(other.table, key) is not None
    )
    place = next(places, snapshot.place(source.path, server.key))
    message = f"{plain(server.name)} would not get the same {key_label(at[1])}, because of {place}."
    return Refusal("overridden", message)
