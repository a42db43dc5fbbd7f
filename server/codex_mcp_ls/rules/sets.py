"""Mistakes in `mcp-sets.toml`. Codex does not read that file, so none of them is an error."""

from collections.abc import Iterator
from itertools import islice

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.sets import SETS, VERSION, table_fault, version_fault
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Finding, Rule, nearest
from codex_mcp_ls.rules.layering import UNTRUSTED_PROJECT
from codex_mcp_ls.rules.syntax import MAX_ERRORS, token_at

# Each unknown name is compared with every server, while the user types.
MAX_SERVERS_TO_GUESS_FROM = 200

INVALID_SETS = Rule(
    "invalid-sets",
    "warning",
    "A [sets file](sets.md#the-file) that does not parse or has a newer `version` is ignored, and "
    "so is a set that is not a list of names under `[sets]`.",
    "None.",
)
UNKNOWN_SET_SERVER = Rule(
    "unknown-set-server",
    "warning",
    "A set names a server that no file defines in this folder. The set works without it.",
    "None.",
)
RULES = (INVALID_SETS, UNKNOWN_SET_SERVER)


def check_sets(snapshot: Snapshot, file: Layer) -> list[Finding]:
    """For an untrusted project's file, `snapshot` is the one that trusting it would give."""
    return list(islice(_findings(snapshot, file), MAX_ERRORS))


def _findings(snapshot: Snapshot, file: Layer) -> Iterator[Finding]:
    document = file.document
    if not file.active and file.values:
        yield UNTRUSTED_PROJECT.at(file.path, (), "These sets count once the project is trusted.")
    if file.unreadable and not document.text:
        yield INVALID_SETS.at(file.path, (), f"This file is ignored: {file.unreadable}.")
    for error in document.errors:
        message = f"Not valid TOML: {plain(error.reason)}. No set in this file can be used."
        yield INVALID_SETS.at(file.path, (), message, span=token_at(document.text, error))
    for key, fault in ((VERSION, version_fault(file)), (SETS, table_fault(file))):
        if fault:
            yield INVALID_SETS.at(file.path, (key,), f"This file is ignored: {fault}.")
            return
    for key in (key for key in file.values if key not in (VERSION, SETS)):
        message = f"`{key_label(key)}` is ignored. A set belongs under `[{SETS}]`."
        yield INVALID_SETS.at(file.path, (key,), message)
    for name, servers in file.values.get(SETS, {}).items():
        yield from _check_set(snapshot, file, name, servers)


def _check_set(snapshot: Snapshot, file: Layer, name: str, servers: object) -> Iterator[Finding]:
    if not isinstance(servers, list):
        message = 'A set is a list of names, as in `web = ["docs"]`. Quote a name with a dot.'
        yield INVALID_SETS.at(file.path, (SETS, name), message)
        return
    # A config that does not parse may define more servers than we see.
    knows_all = all(problem.path for problem in snapshot.problems)
    for index, server in enumerate(servers):
        path = SETS, name, index
        if not isinstance(server, str):
            message = "This set is ignored: a server's name must be in quotes."
            yield INVALID_SETS.at(file.path, path, message, on_value=True)
        elif knows_all and server not in snapshot.servers:
            is_affordable = len(snapshot.servers) <= MAX_SERVERS_TO_GUESS_FROM
            other = nearest(server, tuple(snapshot.servers)) if is_affordable else None
            hint = f" Did you mean {plain(other)}?" if other else " The set works without it."
            message = f"There is no server named {key_label(server)} here.{hint}"
            yield UNKNOWN_SET_SERVER.at(file.path, path, message, on_value=True)
