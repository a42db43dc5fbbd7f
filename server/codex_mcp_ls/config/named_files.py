"""Settings that name a file. Codex reads some of these as it loads, and stops if it cannot."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache

import msgspec

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations, OurLimit, changed_at, read_file
from codex_mcp_ls.config.layers import FILELESS, Layer
from codex_mcp_ls.config.shapes import Problem, with_date_as_text
from codex_mcp_ls.redact.text import plain

_CATALOG = "model_catalog_json"
_READ_AT_LOAD = (_CATALOG, "model_instructions_file", "experimental_compact_prompt_file")


class _Catalog(msgspec.Struct):
    """As much of a model catalogue as every version of Codex agrees on."""

    class Model(msgspec.Struct):
        """One model."""

        slug: str

    models: list[Model]


def named_path(active: Sequence[Layer], key: str, context: Context) -> str | None:
    """The absolute path that a top-level setting names, if it is set."""
    layer = _decider(active, key)
    return resolved_path(layer.values[key], layer, context) if layer else None


def resolved_path(value: object, layer: Layer, context: Context) -> str | None:
    """Codex expands `~` in such a path, and starts a relative one beside the file that has it."""
    if not isinstance(value := with_date_as_text(value), str):
        return None
    folder = os.path.dirname(layer.path)
    if layer.path in FILELESS:
        folder = context.cwd if layer.kind == "flags" else context.home
    return os.path.normpath(os.path.join(folder, context.expanded(value)))


def named_file_problems(
    active: Sequence[Layer], context: Context, disk: Observations
) -> Iterator[Problem]:
    for key in _READ_AT_LOAD:
        layer, path = _decider(active, key), named_path(active, key, context)
        if layer is None or path is None:
            continue
        question = _catalog_fault if key == _CATALOG else _text_fault
        fault = disk.look(question, path)
        if fault and layer.path == context.stand_in:
            # A copy of the user's file is meant to be read from the Codex home.
            at_home = os.path.join(context.home, with_date_as_text(layer.values[key]))
            fault = disk.look(question, at_home) and fault
        if fault:
            message = f"`{key}` names {plain(path)}, but {fault}."
            yield Problem("bad-named-file", (key,), message, layer.path)


def _decider(active: Sequence[Layer], key: str) -> Layer | None:
    return next((layer for layer in reversed(active) if key in layer.values), None)


def _text_fault(path: str) -> str | None:
    return _fault(path, False, changed_at(path))


def _catalog_fault(path: str) -> str | None:
    return _fault(path, True, changed_at(path))


@lru_cache(maxsize=16)
def _fault(path: str, is_catalog: bool, _stamp: int | None) -> str | None:
    """Why Codex cannot use the file. The stamp spares a poll from reading it again."""
    data = read_file(path)
    if data is None:
        return "there is no such file"
    if isinstance(data, str):
        return None if isinstance(data, OurLimit) else data[0].lower() + data[1:]
    try:
        if not data.decode().strip():
            return "it is empty"
        if is_catalog and not msgspec.json.decode(data, type=_Catalog).models:
            return "it lists no model"
    except UnicodeDecodeError:
        return "it is not saved as UTF-8"
    except msgspec.DecodeError, RecursionError:
        return "it is not a model catalogue in JSON"
    return None
