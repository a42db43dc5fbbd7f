"""The servers that installed plugins provide, read from Codex's plugin cache."""

import hashlib
import os
import re
from functools import cmp_to_key
from typing import Any

import msgspec

from codex_mcp_ls.config.disk import Observations, list_folders, read_file
from codex_mcp_ls.config.keys import PLUGIN_SERVER, SERVER, SERVERS
from codex_mcp_ls.config.portable_plugins import (
    forward_variables,
    is_portable_manifest,
    is_valid_portable_manifest,
    portable_servers,
)
from codex_mcp_ls.config.servers import HELPER_VARIABLES, Server, Source, build_server
from codex_mcp_ls.config.shapes import Shape, conform, key_at
from codex_mcp_ls.toml.document import Table, lookup, merge

_MANIFEST_FOLDERS = (".codex-plugin", ".claude-plugin", ".cursor-plugin")
_NUMBER = r"(0|[1-9][0-9]*)"
_LABEL = r"(?:0|[1-9][0-9]*|[0-9]*[A-Za-z-][A-Za-z0-9-]*)"
_SEMANTIC_VERSION = (
    rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-({_LABEL}(?:\.{_LABEL})*))?(?:\+([A-Za-z0-9.-]+))?"
)
_OAUTH_SPELLINGS = {
    "clientId": "client_id",
    "clientSecret": "client_secret",
    "callbackPort": "callback_port",
    "callbackUrl": "callback_url",
}
_INTERFACE_TEXTS = """displayName shortDescription longDescription developerName category websiteUrl
websiteURL privacyPolicyUrl termsOfServiceUrl brandColor composerIcon logo logoDark""".split()


class _Manifest(msgspec.Struct):
    """The fields in which a wrong type makes Codex skip the whole plugin."""

    name: str = ""
    version: str | None = None
    description: str | None = None
    keywords: list[str] = []
    apps: str | None = None
    interface: dict[str, Any] | list[str | None] | None = None

    def __post_init__(self) -> None:
        interface = self.interface if isinstance(self.interface, dict) else {}
        msgspec.convert([interface.get(key) for key in _INTERFACE_TEXTS], list[str | None])
        lists = [interface.get(key, []) for key in ("capabilities", "screenshots")]
        msgspec.convert(lists, list[list[str]])


def shipped_servers(home: str, plugin_id: str, disk: Observations) -> dict[str, Source]:
    """The plugin's valid servers, as it ships them."""
    match = re.fullmatch(r"([\w-]+(?:\.[\w-]+)*)@([\w-]+)", plugin_id, re.ASCII)
    if not match:
        return {}
    plugin, marketplace = match.groups()
    folder = os.path.join(home, "plugins", "cache", marketplace, plugin)
    versions = [v for v in disk.look(list_folders, folder) if re.fullmatch(r"(?a)[\w.+-]+", v)]
    if not versions:
        return {}
    version = "local" if "local" in versions else max(versions, key=cmp_to_key(_compare_versions))
    root = os.path.join(folder, version)
    manifest_file = os.path.join(root, "plugin.json")
    if disk.look(_is_link_or_folder, manifest_file):
        return {}
    manifest = _read_json(manifest_file, disk)
    if not is_portable_manifest(manifest):
        return _valid_sources(*_classic_servers(root, _MANIFEST_FOLDERS, disk))
    file = os.path.join(root, "mcp.json")
    if not _is_sound_portable(manifest, root, disk) or disk.look(_is_link_or_folder, file):
        return {}
    digest = hashlib.sha256(f"{marketplace}\0{plugin}".encode()).hexdigest()
    data = os.path.join(home, "plugins", "data", "agent-plugins", digest)
    tables = portable_servers(_read_json(file, disk), root, data)
    beside = _valid_sources(*_classic_servers(root, _MANIFEST_FOLDERS[:1], disk))
    for name in tables.keys() & beside.keys():
        if "command" in tables[name] and "env_vars" in beside[name].table:
            forward_variables(tables[name], beside[name].table["env_vars"])
    return _valid_sources(file, tables)


def build_plugin_server(plugin_id: str, name: str, sources: list[Source]) -> Server:
    """`sources` are the shipped entry, then the policies of the layers."""
    settings = build_server(name, sources[:1]).settings
    for policy in sources[1:]:
        settings = merge(settings, conform(PLUGIN_SERVER, policy.table, (), []))
    key = ("plugins", plugin_id, SERVERS, name)
    return Server(name, key, tuple(sources), settings, settings, (), plugin_id)


def _valid_sources(file: str, tables: dict[str, Table]) -> dict[str, Source]:
    sources = {name: Source("plugin", file, table) for name, table in tables.items()}
    return {
        name: source
        for name, source in sources.items()
        if not (server := build_server(name, [source])).problems
        and server.settings.get("auth") != "ema_auth"
    }


def _is_sound_portable(manifest: Any, root: str, disk: Observations) -> bool:
    """Codex's own part, inside the manifest or else beside it, must be valid too."""
    extension = lookup(manifest, ("extensions", "com.openai"))
    if not isinstance(extension, dict):
        file = os.path.join(root, _MANIFEST_FOLDERS[0], "plugin.json")
        extension = _read_json(file, disk) if isinstance(disk.look(read_file, file), bytes) else {}
    return is_valid_portable_manifest(manifest) and _is_valid_manifest(extension)


def _is_valid_manifest(manifest: Any) -> bool:
    try:
        msgspec.convert(manifest, _Manifest)
    except msgspec.ValidationError:
        return False
    return True


def _is_link_or_folder(path: str) -> bool:
    return os.path.islink(path) or os.path.isdir(path)


def _classic_servers(
    root: str, folders: tuple[str, ...], disk: Observations
) -> tuple[str, dict[str, Table]]:
    manifests = (os.path.join(root, folder, "plugin.json") for folder in folders)
    file = next((path for path in manifests if disk.look(read_file, path) is not None), "")
    manifest = _read_json(file, disk) if file else None
    if manifest is None or not _is_valid_manifest(manifest):
        return file, {}
    is_linked = disk.look(os.path.islink, file) or disk.look(os.path.islink, os.path.dirname(file))
    if is_linked and len(folders) > 1:
        return file, {}
    servers = manifest.get("mcpServers")
    if not isinstance(servers, dict):
        is_path = isinstance(servers, str) and re.match(r"\./[^/]", servers) is not None
        inside = is_path and ".." not in str(servers).replace(os.sep, "/").split("/")
        file = os.path.join(root, str(servers)[2:] if inside else ".mcp.json")
        servers = _read_json(file, disk)
    if isinstance(servers, dict) and isinstance(servers.get("mcpServers"), dict):
        servers = servers["mcpServers"]
    entries = servers.items() if isinstance(servers, dict) else ()
    return file, {name: _classic_entry(e, root) for name, e in entries if isinstance(e, dict)}


def _classic_entry(entry: Table, root: str) -> Table:
    table: Table = _without_nulls(SERVER, entry)
    table.pop(HELPER_VARIABLES, None)
    if isinstance(oauth := table.pop("oauth", None), dict) and entry["oauth"]:
        respelled = {new: oauth[old] for old, new in _OAUTH_SPELLINGS.items() if old in oauth}
        table["oauth"] = _without_nulls(SERVER.keys["oauth"].shape, respelled | oauth)
    if isinstance(table.get("cwd"), str):
        table["cwd"] = os.path.join(root, table["cwd"])
    return table


def _without_nulls(shape: Shape, value: Any) -> Any:
    """A null stands for a setting that is left out, but is no item of a list or a map."""
    if isinstance(value, list) and shape.item:
        return [_without_nulls(shape.item, item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: _without_nulls(key.shape, item) if (key := key_at(shape, (name,))) else item
        for name, item in value.items()
        if item is not None or shape.item
    }


def _read_json(path: str, disk: Observations) -> Any:
    data = disk.look(read_file, path)
    try:
        return msgspec.json.decode(data) if isinstance(data, bytes) else None
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        return None


def _compare_versions(left: str, right: str) -> int:
    """Two semantic versions compare as such, and any other pair as text."""
    ranks: list[Any] = [_rank(left), _rank(right)]
    if None in ranks:
        ranks = [left, right]
    return int(ranks[0] > ranks[1]) - int(ranks[0] < ranks[1])


def _rank(version: str) -> Any:
    match = re.fullmatch(_SEMANTIC_VERSION, version, re.ASCII)
    if not match:
        return None
    labels = [
        [(0, int(part), "") if part.isdigit() else (1, 0, part) for part in label.split(".")]
        if label
        else []
        for label in match.group(4, 5)
    ]
    return [int(number) for number in match.group(1, 2, 3)], not match[4], labels
