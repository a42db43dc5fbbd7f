"""Asks the installed Codex whether it would load a config, and which keys it would ignore.

Codex is shown a reduced copy with no secrets, and its answers are cached under that copy.
"""

import copy
import os
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec import Struct

from codex_mcp_ls.codex.binary.installation import ANSWERS, native_binary, stamp, version_of
from codex_mcp_ls.codex.binary.reduction import PLACEHOLDER, is_loaded_from, reduce_config
from codex_mcp_ls.codex.binary.scratch_home import NoAnswer
from codex_mcp_ls.codex.binary.unknown_keys import find_unknown_keys, with_alike
from codex_mcp_ls.codex.binary.validation import Objection, drop, paths_in, validate
from codex_mcp_ls.config.context import make_context
from codex_mcp_ls.redact.masking import MASK
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath

# Objections to a value's form, which neither a placeholder nor a missing file can cause.
_CERTAIN = ("invalid type", "unknown variant")


class Verdict(Struct, frozen=True):
    """What the installed Codex makes of a config.

    `error` is the key path, which may be empty, and the message of what stops Codex.
    """

    version: str
    error: tuple[KeyPath, str] | None
    unknown: frozenset[KeyPath]


def ask_codex(binary: str, values: Mapping[str, Any]) -> Verdict | None:
    """Judge a merged config. This blocks. None if this Codex cannot be asked."""
    version = version_of(binary)
    if version is None:
        return None
    native = native_binary(binary)
    # Codex reads the real system folder whatever its home is.
    real = make_context(os.sep, environ={**os.environ, "CODEX_MCP_LS_SYSTEM_DIR": ""})
    files = real.system_file, real.managed_file, real.requirements_file, *real.preference_files
    codex = version, *map(stamp, filter(None, files))
    public: set[str] = set()
    try:
        while True:
            reduced = reduce_config(values, public)
            load = partial(_load, native, reduced)
            refusals = ANSWERS.recall(("error", codex, reduced), list[Objection], load)
            # A placeholder may stand where Codex wants one of the choices that it then lists.
            messages = [r.message for r in refusals if PLACEHOLDER in r.message]
            choices = {word for m in messages for word in re.findall(r"`([^`]*)`", m)}
            if choices <= public:
                break
            public |= choices
        find = partial(find_unknown_keys, native, reduced)
        unknown = ANSWERS.recall(("unknown", codex, reduced), list[KeyPath], find)
    except NoAnswer, RecursionError:
        return None
    error = _explain(refusals[0], reduced) if refusals else None
    return Verdict(version, error, frozenset(with_alike(values, unknown)))


def _load(binary: str, reduced: dict[str, Any]) -> list[Objection]:
    """Why Codex refuses the config, if it does. The files that it names are not in this home."""
    loaded = [
        path
        for path in paths_in(reduced)
        if is_loaded_from(str(path[-1])) and isinstance(lookup(reduced, path), str)
    ]
    values = copy.deepcopy(reduced)
    for path in loaded:
        drop(values, path)
    refusal = validate(binary, values, strict=False)
    # Below the top, such a key may be a name that the user chose, as in `tools.read_file`.
    if not refusal and any(len(path) > 1 for path in loaded):
        whole = validate(binary, reduced, strict=False)
        refusal = whole if whole and whole.message.startswith(_CERTAIN) else None
    return [refusal] if refusal else []


def _explain(refusal: Objection, reduced: dict[str, Any]) -> tuple[KeyPath, str] | None:
    """The error for the user, or None if our placeholders or scratch home may have caused it."""
    message = refusal.message
    path = refusal.path or _mentioned(message, reduced)
    certain = message.startswith(_CERTAIN)
    masked = PLACEHOLDER in message or (refusal.path and lookup(reduced, path) == PLACEHOLDER)
    if not certain and (masked or "(os error" in message):
        return None
    message = re.sub(r'\bstring "(?:[^"\\]|\\.)*"', "string", message)
    message = re.sub(r"(integer|floating point) `[^`]*`", r"\1", message)
    # An unknown or retired choice is worth showing; any other value is the user's own text.
    if not re.search("unknown variant|no longer supported", message):
        texts = {text for p in paths_in(reduced) if isinstance(text := lookup(reduced, p), str)}
        message = re.sub(r' ?([`"])(.*?)\1', lambda m: "" if m[2] in texts else m[0], message)
    return path, plain(" ".join(message.replace(PLACEHOLDER, MASK).split()))


def _mentioned(message: str, values: dict[str, Any]) -> KeyPath:
    """The key that a message with no line names first, also as in "Model provider"."""
    places = {}
    for path in paths_in(values):
        name = re.escape(".".join(map(str, path))).replace("_", "[_ ]")
        if found := re.search(rf"(?i)(?<![\w.]){name}(?!\w)", message):
            places[path] = found.start(), -found.end()
    return min(places, key=places.__getitem__, default=())
