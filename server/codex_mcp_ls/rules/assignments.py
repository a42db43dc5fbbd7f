"""Reads `KEY=VALUE`, as typed on a command line, into a setting of the type that Codex wants."""

import re
from collections.abc import Iterable
from typing import Any

from codex_mcp_ls.config.keys import SERVER, SERVER_KEYS
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.shapes import Problem, Shape, conform, key_at, unknown_keys
from codex_mcp_ls.importing.candidates import UnreadableError
from codex_mcp_ls.importing.client_documents import as_toml
from codex_mcp_ls.importing.json_text import parse_json
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.rules.conversions import converted
from codex_mcp_ls.rules.dialects import codex_word
from codex_mcp_ls.rules.findings import nearest
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import KeyPath

_SEGMENT = re.compile(r""" *+(?:"([^"]*+)"|'([^']*+)'|([^."'=]++)) *+(?:\.|\Z)""")
_ASSIGNMENT = re.compile(r"""(?s)((?:"[^"]*+"|'[^']*+'|[^"'=])++)=(.*)""")


def read_assignments(texts: Iterable[str]) -> dict[KeyPath, Any]:
    """The settings by their paths in an entry. A refusal quotes no value."""
    settings = {}
    for text in texts:
        if re.search("[\0\ud800-\udfff]", text):
            raise Refusal("invalid", "A setting must be UTF-8 text.")
        if not (match := _ASSIGNMENT.fullmatch(text)):
            raise Refusal("invalid", "Give each setting as KEY=VALUE, such as `env.MODE=ro`.")
        path = read_setting_key(match[1])
        settings[path] = _typed(path, _shape_at(path), match[2])
    return settings


def read_setting_key(text: str) -> KeyPath:
    """The name of a variable, header or tool may hold dots without being quoted."""
    names, position = [], 0
    while segment := _SEGMENT.match(text, position):
        names.append(segment[1] or segment[2] or (segment[3] or "").strip())
        position = segment.end()
    if position < len(text) or text.endswith(".") or not names or not all(names):
        raise Refusal("invalid", f"`{key_label(text)}` is not a key, such as `env.MODE`.")
    item = SERVER_KEYS[names[0]].shape.item if names[0] in SERVER_KEYS else None
    if item and len(names) > 2:
        end = len(names) - (item.kind == "table")
        names[1:end] = [".".join(names[1:end])]
    return tuple(names)


def _shape_at(path: KeyPath) -> Shape:
    shape = SERVER
    for length, name in enumerate(map(str, path)):
        key, parent = key_at(shape, (name,)), dotted(path[:length])
        if shape.kind not in ("table", "map"):
            raise Refusal("invalid", f"`{parent}` is {shape.description}; set it as a whole.")
        if key is None:
            choices = tuple(word for word, known in shape.keys.items() if not known.retired)
            meant = (codex_word(name) if shape is SERVER else None) or nearest(name, choices)
            hint = f" Did you mean `{dotted((*path[:length], meant))}`?" if meant else ""
            if not meant and shape is SERVER and name.isupper():
                hint = f" A variable is `env.{key_label(name)}`."
            raise Refusal("invalid", f"Codex has no key `{dotted(path[: length + 1])}`.{hint}")
        if key.retired:
            raise Refusal("invalid", f"`{name}` is retired. {key.description}")
        shape = key.shape
    return shape


def dotted(path: KeyPath) -> str:
    """A setting's key, for a message."""
    return ".".join(map(key_label, path))


def _typed(path: KeyPath, shape: Shape, text: str) -> Any:
    if shape.kind in ("string", "enum"):
        value = text
    elif shape.kind in ("table", "map"):
        value = _table(text)
    else:
        value = converted(shape, text, path)
    if value is None:
        raise Refusal("invalid", f"`{dotted(path)}` must be {shape.description}.")
    # Words are split at spaces alone, and keep their quotes, only if a quote is left open.
    if path == ("args",) and list(value) == text.split() and re.search("[\"']", text):
        raise Refusal("invalid", """`args` has an open quote. Close it, or write ["a", "b'c"].""")
    if value == "" and path in (("command",), ("url",)):
        raise Refusal("invalid", f"`{path[0]}` must not be empty.")
    problems: list[Problem] = []
    conform(shape, value, path, problems)
    for problem in problems:
        raise Refusal("invalid", problem.message)
    for unknown in unknown_keys(shape, value, path):
        raise Refusal("invalid", f"Codex has no key `{dotted(unknown)}`.")
    return value


def _table(text: str) -> Any:
    """An inline table of TOML, or an object of JSON."""
    document = Document(f"value = {text}")
    if not document.errors:
        return document.values["value"]
    try:
        return as_toml(parse_json(text).value)
    except UnreadableError, ValueError:
        return None
