"""Plugins in the Agent Plugins format: a root `plugin.json`, with servers in `mcp.json`."""

import os
import re
from typing import Annotated, Any

import msgspec

from codex_mcp_ls.toml.document import Table, lookup

_SCHEMAS = "https://agent-plugins.org/schemas/1.0.0"
# Codex sets these headers itself, and drops a plugin's.
_RESERVED_HEADERS = frozenset(
    """accept authorization connection content-encoding content-length content-type host
    last-event-id mcp-protocol-version mcp-session-id proxy-authorization te trailer
    transfer-encoding upgrade user-agent""".split()
)
_NAME = r"\A(?!.*(--|\.\.))[a-z0-9]([a-z0-9.-]*[a-z0-9])?\Z"
_ADDRESS = r"(?i)(https://[^/?#@]+|http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?)([/?][^#]*)?"


class _Author(msgspec.Struct, forbid_unknown_fields=True):
    """The `author` of a manifest, which may have no other fields."""

    name: str = ""
    email: str = ""
    url: str = ""


class _PortableManifest(msgspec.Struct):
    """The fields of `plugin.json` that must be valid for Codex to load the plugin."""

    name: Annotated[str, msgspec.Meta(pattern=_NAME, max_length=64)]
    version: str = ""
    description: str = ""
    homepage: str = ""
    repository: str = ""
    license: str = ""
    keywords: list[str] = []
    author: _Author | list[str] = []


def is_portable_manifest(manifest: Any) -> bool:
    """Whether it claims to be one, in any version of the format."""
    return str(lookup(manifest, ("$schema",))).startswith(_SCHEMAS.removesuffix("1.0.0"))


def is_valid_portable_manifest(manifest: Table) -> bool:
    try:
        msgspec.convert(manifest, _PortableManifest)
    except msgspec.ValidationError:
        return False
    return bool(manifest["$schema"] == f"{_SCHEMAS}/plugin.schema.json")


def forward_variables(table: Table, variables: list[Any]) -> None:
    """A forwarded variable takes the place of a `NAME = "${NAME}"` in `env`."""
    table["env_vars"] = [item for item in variables if lookup(item, ("source",)) != "remote"]
    for item in table["env_vars"]:
        name = item if isinstance(item, str) else item["name"]
        if table["env"].get(name) == f"${{{name}}}":
            del table["env"][name]


def portable_servers(file: Any, root: str, data: str) -> dict[str, Table]:
    """Each acceptable entry in Codex's own keys. The caller checks the types of the values."""
    entries = lookup(file, ("mcpServers",))
    if not isinstance(entries, dict) or file != {
        "$schema": f"{_SCHEMAS}/mcp.schema.json",
        "mcpServers": entries,
    }:
        return {}
    folders = {"PLUGIN_ROOT": os.path.realpath(root), "PLUGIN_DATA": os.path.realpath(data)}
    tables = {}
    for name, entry in entries.items():
        kind = lookup(entry, ("type",))
        table = _stdio(entry, folders) if kind == "stdio" else None
        if table := _http(entry) if kind == "streamable-http" else table:
            tables[name] = table
    return tables


def _stdio(entry: Table, folders: dict[str, str]) -> Table | None:
    def expand(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return re.sub(r"\$\{(PLUGIN_ROOT|PLUGIN_DATA)\}", lambda match: folders[match[1]], value)

    command, cwd = entry.get("command"), entry.get("cwd", "./")
    args, env = entry.get("args", []), entry.get("env", {})
    if not (
        entry.keys() <= {"type", "command", "args", "env", "cwd"}
        and isinstance(command, str)
        and re.fullmatch(r"\./[^\\]+|[^/\\]+", command)
        and isinstance(cwd, str)
        and re.fullmatch(r"\./[^\\]*|\$\{PLUGIN_(ROOT|DATA)\}(/[^\\]*)?", cwd)
        and isinstance(args, list)
        and isinstance(env, dict)
        and not env.keys() & folders.keys()
    ):
        return None
    root = folders["PLUGIN_ROOT"]
    command = _inside(root, command) if "/" in command else command
    cwd = _inside(folders["PLUGIN_DATA"] if cwd.startswith("${PLUGIN_DATA") else root, expand(cwd))
    if not command or not cwd:
        return None
    env = {name: expand(value) for name, value in env.items()} | folders
    return {"command": command, "args": list(map(expand, args)), "env": env, "cwd": cwd}


def _http(entry: Table) -> Table | None:
    url, headers = entry.get("url"), entry.get("headers", {})
    if not (
        entry.keys() <= {"type", "url", "headers"}
        and isinstance(url, str)
        and re.fullmatch(_ADDRESS, url)
        and isinstance(headers, dict)
        and len({name.lower() for name in headers}) == len(headers)
        and all(re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) for name in headers)
        and all(isinstance(value, str) for value in headers.values())
        and not re.search(r"[\0-\x08\n-\x1f\x7f]", "".join(headers.values()))
    ):
        return None
    kept = {name: value for name, value in headers.items() if name.lower() not in _RESERVED_HEADERS}
    return {"url": url, "http_headers": kept} if kept else {"url": url}


def _inside(folder: str, path: str) -> str | None:
    resolved = os.path.realpath(os.path.join(folder, path.replace("\0", "")))
    return resolved if (resolved + os.sep).startswith(folder + os.sep) else None
