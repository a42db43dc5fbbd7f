"""Reduces a config to what decides whether Codex accepts it.

The copy that Codex judges has no repeated entries, and a placeholder for all free text, since free
text cannot change the verdict. In the strings that can, the policy in `redact` finds the secrets.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from codex_mcp_ls.redact.credentials import VALUE_TABLES, is_secret_name
from codex_mcp_ls.redact.masking import with_masks
from codex_mcp_ls.redact.policy import secrets_in_text, secrets_in_url

PLACEHOLDER = "PLACEHOLDER"

# Tables of entries that all have one schema.
ENTRY_TABLES = ("mcp_servers", "projects")

_STRING_TABLES = {*VALUE_TABLES, "env_http_headers"}
_FREE_TEXT = _STRING_TABLES | {"args", "command", "notify", "http_headers_helper"}


def reduce_config(values: Mapping[str, Any], public: Collection[str]) -> dict[str, Any]:
    """Strings in `public` are never replaced: Codex itself has named them as choices."""
    if values.get("cli_auth_credentials_store") in ("keyring", "auto"):
        # Codex would look for its login in the keyring, which may prompt the user.
        values = {**values, "cli_auth_credentials_store": "file"}
    reduced = {}
    for key, value in values.items():
        if key in ENTRY_TABLES and isinstance(value, dict):
            shapes: dict[str, tuple[str, Any]] = {}
            for name, entry in value.items():
                if key == "mcp_servers":
                    shape = _server_shape(entry, public)
                else:
                    shape = _reduce("", entry, public, False)
                shapes.setdefault(repr(shape), (name, shape))
            reduced[key] = dict(shapes.values())
        else:
            reduced[key] = _reduce(key, value, public, False)
    return reduced


def is_loaded_from(key: str) -> bool:
    """Whether Codex reads the file or address in this key as it loads the config."""
    return key.endswith(("_file", "_catalog_json", "_config_endpoint"))


def _server_shape(entry: Any, public: Collection[str]) -> Any:
    if not isinstance(entry, dict):
        return _reduce("", entry, public, True, hide=True)
    shape = {}
    for key, value in sorted(entry.items()):
        # Any table or list may be `env` or `args` under a wrong name.
        is_container = isinstance(value, dict | list) and key not in ("tools", "oauth")
        if not (key == "enabled" and isinstance(value, bool)):
            shape[key] = _reduce(key, value, public, True, is_container or key in ("url", "cwd"))
    return shape


def _reduce(key: str, value: Any, public: Collection[str], server: bool, hide: bool = False) -> Any:
    hide = hide or key in _FREE_TEXT or is_secret_name(key.rpartition("_")[2])
    if isinstance(value, dict):
        return {
            name: _reduce(name, item, public, server, hide)
            for name, item in sorted(value.items())
            if not (server and key in _STRING_TABLES and isinstance(item, str))
        }
    if isinstance(value, list):
        items = [_reduce(key, item, public, server, hide) for item in value]
        return items[:1] if server and all(item == PLACEHOLDER for item in items) else items
    if isinstance(value, str):
        if value in public or not value.strip():
            return value
        if hide or is_secret_name(key) or is_loaded_from(key):
            return PLACEHOLDER
        return _without_credentials(value, server)
    if type(value) in (int, float) and value > 0:
        is_ordinary_timeout = server and "timeout" in key and value < 1e6
        return type(value)(1) if hide or is_ordinary_timeout else value
    return value


def _without_credentials(text: str, server: bool) -> str:
    if re.fullmatch(r"\w+://\S+", text):
        # The form stays, since Codex may check it.
        text = with_masks(text, secrets_in_url(text), lambda _: PLACEHOLDER)
        return re.sub(r"(?<=[?&])([^=&]*)=[^&#]*", rf"\1={PLACEHOLDER}", text)
    is_prose = len(text) > (40 if server else 200)
    return PLACEHOLDER if is_prose or secrets_in_text(text) else text
