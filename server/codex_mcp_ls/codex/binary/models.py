"""The catalogue of models that the installed Codex goes by."""

import os
from contextlib import suppress

import msgspec
from msgspec import Struct

from codex_mcp_ls.codex.binary.installation import ANSWERS, native_binary, stamp
from codex_mcp_ls.codex.binary.scratch_home import NoAnswer, run_in_scratch_home
from codex_mcp_ls.config.audience import CatalogueModel
from codex_mcp_ls.config.disk import read_file
from codex_mcp_ls.config.named_files import named_path
from codex_mcp_ls.config.snapshot import Snapshot

Catalogue = tuple[CatalogueModel, ...]


class _Catalogue(Struct):
    """A catalogue, as Codex prints it and as it is kept in files."""

    models: Catalogue


def learn_catalogue(binary: str) -> None:
    """Have Codex print the catalogue that it comes with, unless that is cached. This blocks."""
    native = native_binary(binary)

    def ask() -> _Catalogue:
        return _Catalogue(_parse(run_in_scratch_home(native, ["debug", "models", "--bundled"])[0]))

    with suppress(NoAnswer):
        ANSWERS.recall(_key(native), _Catalogue, ask)


def known_catalogue(snapshot: Snapshot, binary: str | None) -> Catalogue:
    """The user's own catalogue, else the bundled one with what Codex has fetched since.

    This starts nothing, so the bundled one is missing until `learn_catalogue` has run.
    """
    if own := named_path(snapshot.active, "model_catalog_json", snapshot.context):
        return _in_file(own)
    bundled = ANSWERS.load(_key(native_binary(binary)), _Catalogue) if binary else None
    fetched = _in_file(os.path.join(snapshot.context.home, "models_cache.json"))
    models = (*(bundled.models if bundled else ()), *fetched)
    return tuple({model.slug: model for model in models}.values())


def _key(native: str) -> object:
    return "models", native, stamp(native)


def _in_file(path: str) -> Catalogue:
    data = read_file(path)
    return _parse(data) if isinstance(data, bytes) else ()


def _parse(text: str | bytes) -> Catalogue:
    try:
        return msgspec.json.decode(text, type=_Catalogue).models
    except ValueError, RecursionError:
        return ()
