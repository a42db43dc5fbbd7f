"""Reads and writes the config of another host through its app server."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from codex_mcp_ls.codex.app_server.rpc import CodexError, Connection, expect

# Any other layer is an administrator's.
_KINDS = {
    "packagedDefaults": "system",
    "system": "system",
    "user": "user",
    "project": "project",
    "sessionFlags": "flags",
}


class VersionConflict(CodexError):
    """The user's config has changed since it was read."""


class RemoteLayer(Struct, frozen=True):
    """`kind` is system, user, profile, project, flags or managed. `values` holds secrets."""

    kind: str
    path: str | None
    values: dict[str, Any]
    version: str
    active: bool


class _Source(Struct, frozen=True, rename="camel"):
    """Where a layer comes from, in Codex's words."""

    type: str
    file: str | None = None
    profile: str | None = None
    dot_codex_folder: str | None = None


class _Layer(Struct, frozen=True, rename="camel"):
    """One layer as `config/read` gives it."""

    name: _Source
    version: str
    config: dict[str, Any]
    disabled_reason: str | None = None


class _Config(Struct, frozen=True):
    """The part of the answer to `config/read` that we use."""

    layers: list[_Layer]


async def read_layers(connection: Connection, cwd: str | None) -> list[RemoteLayer]:
    """The layers, lowest first. They hold neither plugins' servers nor requirements."""
    answer = await connection.call("config/read", {"cwd": cwd, "includeLayers": True})
    return [_layer(layer) for layer in reversed(expect(answer, _Config).layers)]


async def write_values(
    connection: Connection, values: Mapping[tuple[str, ...], Any], expected_version: str | None
) -> None:
    """Set these keys of the user's config, all or none. A value of None deletes its key."""
    edits = [
        {"keyPath": _key_path(key), "value": value, "mergeStrategy": "replace"}
        for key, value in values.items()
    ]
    params = {"edits": edits, "expectedVersion": expected_version}
    try:
        await connection.call("config/batchWrite", params)
    except CodexError as error:
        details = error.data if isinstance(error.data, dict) else {}
        if details.get("config_write_error_code") == "configVersionConflict":
            raise VersionConflict(str(error), error.code, error.data) from None
        raise


def _key_path(key: tuple[str, ...]) -> str:
    escaped = (segment.replace("\\", "\\\\").replace('"', '\\"') for segment in key)
    return ".".join(f'"{segment}"' for segment in escaped)


def _layer(layer: _Layer) -> RemoteLayer:
    source, path = layer.name, layer.name.file
    if folder := source.dot_codex_folder:
        # The other host may not use our separator.
        path = folder + ("/" if folder.startswith("/") else "\\") + "config.toml"
    kind = "profile" if source.profile else _KINDS.get(source.type, "managed")
    return RemoteLayer(kind, path, layer.config, layer.version, layer.disabled_reason is None)
