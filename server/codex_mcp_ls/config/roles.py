"""Agent roles: files that give a sub-agent a config of its own, MCP servers included.

Codex judges each file alone and not merged, and leaves out the whole role for one fault in it.
"""

import os
from collections.abc import Iterator
from itertools import islice

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations, ancestors
from codex_mcp_ls.config.keys import SERVERS, TOP_LEVEL_KEYS
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.named_files import resolved_path
from codex_mcp_ls.config.resolver import check_setting, syntax_problem
from codex_mcp_ls.config.servers import Source, build_server
from codex_mcp_ls.config.shapes import Problem, conform
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.toml.document import Document, lookup

MAX_FOLDERS = 100

ROLE_KEYS = ("name", "description", "nickname_candidates")
_NEEDED = ("name", "description", "developer_instructions")


def declared_roles(layer: Layer, context: Context) -> dict[str, str]:
    """The files that a layer's `[agents.NAME]` tables name, each with that name."""
    agents = layer.values.get("agents")
    return {
        file: name
        for name, table in (agents.items() if isinstance(agents, dict) else ())
        if (file := resolved_path(lookup(table, ("config_file",)), layer, context))
    }


def discovered_roles(layer: Layer, disk: Observations) -> list[str]:
    """The files in the `agents` folder beside a layer, which Codex takes without being told."""
    return disk.look(_toml_files, os.path.join(os.path.dirname(layer.path), "agents"))


def is_in_roles_folder(file: str, context: Context) -> bool:
    holders = (os.path.dirname(f) for f in ancestors(file) if os.path.basename(f) == "agents")
    home = os.path.realpath(context.home)
    return any(os.path.basename(f) == ".codex" or os.path.realpath(f) == home for f in holders)


def role_problems(document: Document, is_declared: bool) -> Iterator[Problem]:
    """Why Codex drops the role. A declared one has its name and description from its table."""
    if document.errors:
        yield syntax_problem(document)
        return
    values = document.values
    for key, value in values.items():
        if key == SERVERS:
            yield from _server_problems(value)
        elif key not in TOP_LEVEL_KEYS and key not in ROLE_KEYS:
            yield Problem("invalid-value", (key,), f"A role may not have `{key_label(key)}`.")
        elif key in TOP_LEVEL_KEYS:
            yield from (p for p in check_setting(key, value) if p.code == "invalid-type")
    for key in () if is_declared else _NEEDED:
        if not (isinstance(values.get(key), str) and values[key].strip()):
            yield Problem("invalid-value", (), f"A role needs a `{key}`.")


def _server_problems(entries: object) -> list[Problem]:
    problems: list[Problem] = []
    if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
        conform(TOP_LEVEL_KEYS[SERVERS].shape, entries, (SERVERS,), problems)
        return problems
    for name, entry in entries.items():
        for problem in build_server(name, [Source("user", "", entry)]).problems:
            if problem.code == "no-transport":
                message = f"`{key_label(name)}` needs its `command` or `url` in this very file."
                problem = Problem(problem.code, problem.path, message)
            problems.append(problem)
    return problems


def _toml_files(folder: str) -> list[str]:
    walked = islice(os.walk(folder), MAX_FOLDERS)
    return sorted(
        os.path.join(at, f) for at, _, files in walked for f in files if f.endswith(".toml")
    )
