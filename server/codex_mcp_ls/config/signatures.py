"""The TypeScript type that stands for a schema when a model calls tools from code.

It is close enough to Codex's to measure its size, and to tell which parameters it shows.
"""

import json
from typing import Any

from codex_mcp_ls.config.tool_schemas import COMPOSITIONS, Schema, definition_named_by

_MAX_REFERENCES = 32
_MAX_DEPTH = 32
_MAX_BYTES = 16_000
_SCALARS = ("string", "number", "boolean", "null")


class Signature:
    """One schema as `text`. `parameters` are the names that the outermost objects show."""

    def __init__(self, root: Schema) -> None:
        self._root, self._references_left = root, _MAX_REFERENCES
        self.parameters: set[str] = set()
        self.text = self._type(root, (), is_outermost=True)
        if len(self.text) > _MAX_BYTES:
            self.text, self.parameters = "unknown", set()

    def _type(self, schema: Any, trail: tuple[object, ...], is_outermost: bool = False) -> str:
        """`trail` has an item for each enclosing schema: the definition that it named, or None."""
        if not isinstance(schema, dict) or len(trail) > _MAX_DEPTH:
            return "unknown"
        if "$ref" in schema:
            named = definition_named_by(schema["$ref"])
            table = named and self._root.get(named[0])
            is_spent = trail.count(named) >= 2 or not self._references_left
            if not named or not isinstance(table, dict) or is_spent:
                return "unknown"
            self._references_left -= 1
            return self._type(table.get(named[1]), (*trail, named), is_outermost)
        trail = (*trail, None)
        if values := [schema["const"]] if "const" in schema else _listed(schema, "enum"):
            return " | ".join(json.dumps(value, ensure_ascii=False) for value in values)
        for keyword in COMPOSITIONS:
            if branches := _listed(schema, keyword):
                texts = (self._type(branch, trail, is_outermost) for branch in branches)
                return (" & " if keyword == "allOf" else " | ").join(texts)
        implied = "object" if "properties" in schema else "array" if "items" in schema else None
        kinds = _listed(schema, "type") or [schema.get("type", implied)]
        # A type that is repeated at every level would multiply the work.
        distinct = dict.fromkeys(map(str, kinds))
        return " | ".join(self._of_kind(kind, schema, trail, is_outermost) for kind in distinct)

    def _of_kind(
        self, kind: str, schema: Schema, trail: tuple[object, ...], is_outermost: bool
    ) -> str:
        if kind == "array":
            return f"Array<{self._type(schema.get('items'), trail)}>"
        if kind != "object":
            return "number" if kind == "integer" else kind if kind in _SCALARS else "unknown"
        properties = schema.get("properties")
        properties = properties if isinstance(properties, dict) else {}
        required = set(map(str, _listed(schema, "required")))
        self.parameters.update(properties if is_outermost else ())
        fields, has_comments = [], False
        for name, child in properties.items():
            description = child.get("description") if isinstance(child, dict) else None
            if isinstance(description, str) and description.strip():
                has_comments = True
                fields += [f"// {line.strip()}" for line in description.splitlines() if line]
            fields.append(f"{name}{'' if name in required else '?'}: {self._type(child, trail)};")
        others = schema.get("additionalProperties", not fields)
        if others is not False:
            fields.append(f"[key: string]: {self._type(others, trail)};")
        if has_comments:
            return "{\n  " + "\n  ".join(fields) + "\n}"
        return f"{{ {' '.join(fields)} }}" if fields else "{}"


def _listed(schema: Schema, keyword: str) -> list[Any]:
    value = schema.get(keyword)
    return value if isinstance(value, list) else []
