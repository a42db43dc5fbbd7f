"""What Codex makes of a tool's input schema before the model sees it.

Codex keeps a few keywords, drops the tool if one of those has the wrong type, and cuts down a
schema that is over its size budget.
"""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

COMPOSITIONS = ("anyOf", "oneOf", "allOf")
_TABLES = ("$defs", "definitions")
_TYPES = ("string", "number", "boolean", "integer", "object", "array", "null")
_IMPLIED_TYPES = {
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items", "prefixItems"),
    "string": ("enum", "const", "format"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_PLAIN_KEYWORDS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "$ref": ("a string", lambda value: isinstance(value, str)),
    "description": ("a string", lambda value: isinstance(value, str)),
    "encrypted": ("true or false", lambda value: isinstance(value, bool)),
    "enum": ("a list", lambda value: isinstance(value, list)),
    "minItems": ("a whole number", lambda value: type(value) is int and 0 <= value < 2**64),
    "required": (
        "a list of names",
        lambda value: isinstance(value, list) and all(isinstance(name, str) for name in value),
    ),
}
_KEPT_DEPTH = 3


class UnusableSchema(Exception):
    """Codex drops a tool that has this schema. The text names the place and what belongs there."""

    def __init__(self, path: str, wanted: str) -> None:
        super().__init__(f"{path} must be {wanted}")


def as_codex_reads(input_schema: Schema) -> Schema:
    """The part of a schema that Codex keeps. Raises `UnusableSchema`."""
    root = {key: value for key, value in input_schema.items() if key not in _TABLES}
    if root.get("properties") is None:
        root["properties"] = {}
    schema = _read(root, "inputSchema")
    if schema.get("type") == "null":
        raise UnusableSchema("inputSchema.type", '"object"')
    _check_not_encrypted(root, "inputSchema")
    # A definition that nothing refers to is never looked at, however wrong it is.
    pending = list(_references(schema))
    while pending:
        table, name = pending.pop()
        written = input_schema.get(table)
        if isinstance(written, dict) and name in written and name not in schema.get(table, ()):
            definition = _read(written[name], f"inputSchema.{table}.{name}")
            schema.setdefault(table, {})[name] = definition
            pending += _references(definition)
    return schema


def ever_smaller(schema: Schema) -> Iterator[Schema]:
    """The schema, and each cut of it that Codex tries until one fits the budget."""
    yield schema
    for cut in (_without_descriptions, _without_definitions, _shallow, _without_compositions):
        if (smaller := cut(schema)) != schema:
            yield (schema := smaller)


def definition_named_by(reference: object) -> tuple[str, str] | None:
    """The table and the name, if this points into the schema's own definitions."""
    match unquote(reference).split("/") if isinstance(reference, str) else None:
        case ["#", table, name, *_] if table in _TABLES:
            return table, name.replace("~1", "/").replace("~0", "~")
    return None


def _check_not_encrypted(written: object, path: str) -> None:
    """Codex 0.183 looks for the mark in properties and items only. Codex 0.173 allows it."""
    if isinstance(written, dict):
        if written.get("encrypted") is True:
            raise UnusableSchema(f"{path}.encrypted", "false")
        _check_not_encrypted(written.get("items"), f"{path}.items")
        properties = written.get("properties")
        for name, child in properties.items() if isinstance(properties, dict) else ():
            _check_not_encrypted(child, f"{path}.properties.{name}")


def _read(written: object, path: str) -> Schema:
    if isinstance(written, bool):
        return {"type": "string"}
    if not isinstance(written, dict):
        raise UnusableSchema(path, "one schema object")
    types = _types_of(written, path)
    if types is None:
        return {}
    schema: Schema = {"type": types[0] if len(types) == 1 else types} if types else {}
    if "const" in written:
        written = written | {"enum": [written["const"]]}
    for keyword, (wanted, fits) in _PLAIN_KEYWORDS.items():
        if (value := written.get(keyword)) is not None:
            if not fits(value):
                raise UnusableSchema(f"{path}.{keyword}", wanted)
            schema[keyword] = value
    defaults: Schema = {"properties": {}} if "object" in types else {}
    defaults |= {"items": {"type": "string"}} if "array" in types else {}
    for keyword, value in (defaults | written).items():
        if value is not None and (read := _read_children(keyword, value, path)) is not None:
            schema[keyword] = read
    return schema


def _types_of(written: Schema, path: str) -> list[str] | None:
    """None if nothing tells the type, in which case Codex ignores the whole schema."""
    named = written.get("type")
    if types := [t for t in (named if isinstance(named, list) else [named]) if t in _TYPES]:
        return types
    if written.keys() & {"$ref", *COMPOSITIONS}:
        if named not in (None, []):
            raise UnusableSchema(f"{path}.type", "a JSON type")
        return []
    return next(([kind] for kind, hints in _IMPLIED_TYPES.items() if written.keys() & hints), None)


def _read_children(keyword: str, value: object, parent: str) -> object:
    """None for a keyword that holds no schemas."""
    path = f"{parent}.{keyword}"
    if keyword == "additionalProperties" and isinstance(value, bool):
        return value
    if keyword in ("items", "additionalProperties"):
        return _read(value, path)
    if keyword in COMPOSITIONS:
        if not isinstance(value, list):
            raise UnusableSchema(path, "a list of schemas")
        return [_read(branch, f"{path}[{index}]") for index, branch in enumerate(value)]
    if keyword in ("properties", *_TABLES) and isinstance(value, dict):
        return {name: _read(child, f"{path}.{name}") for name, child in value.items()}
    if keyword == "properties":
        raise UnusableSchema(path, "an object")
    return None


def _mapped(schema: Schema, change: Callable[[Schema], Schema], tables: bool = False) -> Schema:
    """A copy with `change` applied to each schema directly inside it."""
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword == "properties" or (tables and keyword in _TABLES):
            copy[keyword] = {name: change(child) for name, child in value.items()}
        elif keyword in COMPOSITIONS:
            copy[keyword] = [change(branch) for branch in value]
        elif keyword in ("items", "additionalProperties") and isinstance(value, dict):
            copy[keyword] = change(value)
    return copy


def _references(schema: Schema) -> list[tuple[str, str]]:
    found = []

    def visit(inner: Schema) -> Schema:
        if named := definition_named_by(inner.get("$ref")):
            found.append(named)
        return _mapped(inner, visit)

    visit(schema)
    return found


def _without_descriptions(schema: Schema) -> Schema:
    copy = _mapped(schema, _without_descriptions, tables=True)
    copy.pop("description", None)
    return copy


def _without_definitions(schema: Schema) -> Schema:
    def unlinked(inner: Schema) -> Schema:
        return {} if definition_named_by(inner.get("$ref")) else _mapped(inner, unlinked)

    return {keyword: value for keyword, value in unlinked(schema).items() if keyword not in _TABLES}


def _shallow(schema: Schema, depth: int = 0) -> Schema:
    nesting = {"items", "properties", "additionalProperties", "$ref", *COMPOSITIONS}
    if depth >= _KEPT_DEPTH and schema.keys() & nesting:
        return {}
    return _mapped(schema, lambda child: _shallow(child, depth + 1))


def _without_compositions(schema: Schema) -> Schema:
    return {} if schema.keys() & COMPOSITIONS else _mapped(schema, _without_compositions)
