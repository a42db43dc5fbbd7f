"""The types that settings can have, and how Codex reads a TOML value as one."""

import datetime
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct

from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.toml.locator import KeyPath

Transport = Literal["stdio", "streamable_http"]


class Shape(Struct, frozen=True):
    """The type that Codex wants for a setting.

    `item` is for lists and maps. A `closed` table is fatal with a key that it does not name.
    Codex also reads a table from a list of its values, if their number is within `bounds`.
    """

    kind: Literal[
        "any", "string", "boolean", "integer", "seconds", "enum", "list", "map", "table", "variable"
    ]
    description: str
    item: Shape | None = None
    values: tuple[str, ...] = ()
    bounds: tuple[int, int] = (0, 2**64 - 1)
    keys: Mapping[str, Key] = {}
    needs: tuple[str, ...] = ()
    closed: bool = False


class Key(Struct, frozen=True):
    """One row of the key table: a setting's type, its help text, and the transport it is for."""

    shape: Shape
    description: str = ""
    default: Any = None
    transport: Transport | None = None
    retired: bool = False


class Problem(Struct, frozen=True):
    """Something that makes Codex refuse the whole configuration.

    Without `file`, it lies in the layer that decides `path`. A message never quotes a value.
    With `is_our_limit`, the input is past a limit of ours, and Codex itself may well load it.
    """

    code: str
    path: KeyPath
    message: str
    file: str | None = None
    expected: Shape | None = None
    is_our_limit: bool = False


ANY = Shape("any", "anything")
STRING = Shape("string", "a string")
BOOLEAN = Shape("boolean", "true or false")
SECONDS = Shape("seconds", "a number of seconds, 0 or more")
STRINGS = Shape("list", "a list of strings", STRING)
STRING_MAP = Shape("map", "a table of strings", STRING)
PORT = Shape("integer", "a whole number from 0 to 65535", bounds=(0, 65535))


def integer(least: int) -> Shape:
    return Shape("integer", f"a whole number, {least} or more", bounds=(least, 2**64 - 1))


def enum(*values: str) -> Shape:
    return Shape("enum", "one of " + ", ".join(f"`{value}`" for value in values), values=values)


def table(keys: Mapping[str, Key], needs: tuple[str, ...] = (), closed: bool = False) -> Shape:
    return Shape("table", "a table", keys=keys, needs=needs, closed=closed)


def tables(item: Shape) -> Shape:
    return Shape("map", "a table with one table for each name", item)


def conform(shape: Shape, value: Any, path: KeyPath, problems: list[Problem]) -> Any:
    """The value as Codex holds it, without the parts that are unknown or reported as problems."""
    kind = shape.kind
    value = with_date_as_text(value)
    if kind == "any" or (kind in ("string", "variable") and isinstance(value, str)):
        return value
    if kind == "boolean" and isinstance(value, bool):
        return value
    if (kind == "integer" and type(value) is int) or (
        kind == "seconds" and type(value) in (int, float)
    ):
        low, high = shape.bounds if kind == "integer" else (0, 2**64 - 1)
        return value if low <= value <= high else _reject(shape, path, problems)
    if kind == "enum":
        if isinstance(value, dict) and list(value.values()) in ([{}], [[]]):
            value = next(iter(value))
        if isinstance(value, str):
            return value if value in shape.values else _reject(shape, path, problems)
    if kind == "list" and isinstance(value, list) and shape.item:
        items = [conform(shape.item, item, (*path, i), problems) for i, item in enumerate(value)]
        return [item for item in items if item is not None]
    if kind == "map" and isinstance(value, dict) and shape.item:
        pairs = ((key, conform(shape.item, v, (*path, key), problems)) for key, v in value.items())
        return {key: item for key, item in pairs if item is not None}
    if (
        kind == "table"
        and isinstance(value, list)
        and shape.bounds[0] <= len(value) <= len(shape.keys)
    ):
        value = dict(zip(shape.keys, value, strict=False))
    if kind in ("table", "variable") and isinstance(value, dict):
        return _conform_table(shape, value, path, problems)
    message = f"{name_of(path)} must be {shape.description}, not {_type_of(value)}."
    problems.append(Problem("invalid-type", path, message, expected=shape))
    return None


def with_date_as_text(value: Any) -> Any:
    """Codex takes a TOML date or time for the string that spells it."""
    is_date = isinstance(value, datetime.date | datetime.time)
    return value.isoformat().replace("+00:00", "Z") if is_date else value


def unknown_keys(shape: Shape, value: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    if not isinstance(value, dict) or shape.closed:
        return
    if shape.kind == "table":
        for name, item in value.items():
            if name not in shape.keys:
                yield (*path, name)
            elif isinstance(item, dict):
                yield from unknown_keys(shape.keys[name].shape, item, (*path, name))
    elif shape.item and shape.item.kind == "table":
        for name, item in value.items():
            yield from unknown_keys(shape.item, item, (*path, name))


def key_at(shape: Shape, path: KeyPath) -> Key | None:
    """What is known of the setting at `path`. Names and items have a shape but no description."""
    key: Key | None = Key(shape)
    for segment in path:
        if key is None:
            break
        key = Key(key.shape.item) if key.shape.item else key.shape.keys.get(str(segment))
    return key


def pattern_of(shape: Shape, path: KeyPath) -> KeyPath:
    """The path with a star for each name that the user chose."""
    parents = (key_at(shape, path[:index]) for index in range(len(path)))
    return tuple(
        "*" if parent and parent.shape.item else segment
        for parent, segment in zip(parents, path, strict=True)
    )


def name_of(path: KeyPath) -> str:
    if isinstance(path[-1], int):
        return f"Item {path[-1] + 1} of {name_of(path[:-1])}"
    return f"`{key_label(path[-1])}`"


def _conform_table(shape: Shape, value: Any, path: KeyPath, problems: list[Problem]) -> Any:
    result = {}
    for name, item in value.items():
        if key := shape.keys.get(name):
            if (conformed := conform(key.shape, item, (*path, name), problems)) is not None:
                result[name] = conformed
        elif shape.closed:
            message = f"{name_of(path)} takes no key {name_of((name,))}."
            problems.append(Problem("invalid-value", (*path, name), message))
    for name in shape.needs:
        if name not in value:
            problems.append(Problem("invalid-value", path, f"{name_of(path)} needs `{name}`."))
    return result if all(name in result for name in shape.needs) else None


def _reject(shape: Shape, path: KeyPath, problems: list[Problem]) -> Any:
    message = f"{name_of(path)} must be {shape.description}."
    problems.append(Problem("invalid-value", path, message, expected=shape))


def _type_of(value: Any) -> str:
    names = {bool: "a boolean", int: "a number", float: "a decimal number", str: "a string"}
    return names.get(type(value), "a list" if isinstance(value, list) else "a table")
