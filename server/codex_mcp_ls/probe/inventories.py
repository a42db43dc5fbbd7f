"""The last inventory of each definition, so that tools can be shown with nothing started."""

import os

from codex_mcp_ls.codex.disk_cache import DiskCache
from codex_mcp_ls.config.inventory import Inventory
from codex_mcp_ls.config.launch import Settings, child_cwd, forwarded_names
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.redact.masking import masked_target

_INVENTORIES = DiskCache("inventories")
# Part of every key, so that a list saved in another shape is a miss.
_FORMAT = 2


def load_inventory(settings: Settings, cwd: str) -> Inventory | None:
    return _INVENTORIES.load(_identity(settings, cwd), Inventory)


def save_inventory(settings: Settings, cwd: str, inventory: Inventory) -> None:
    _INVENTORIES.save(_identity(settings, cwd), inventory)


def _identity(settings: Settings, cwd: str) -> list[object]:
    """What is launched. Secrets stay out, as a short one can be guessed from a digest."""
    folder = child_cwd(settings, cwd)
    words = [settings.get("command", ""), *settings.get("args", ())]
    names_a_local_file = any(
        word and not os.path.isabs(word) and os.path.exists(os.path.join(folder, word))
        for word in words
    )
    variables = [
        *forwarded_names(settings),
        *settings.get("env_http_headers", {}).values(),
        *settings.get("http_headers_helper_env_vars", ()),
        settings.get("bearer_token_env_var", ""),
    ]
    return [
        _FORMAT,
        masked_target(settings),
        masked_target({"command": settings.get("http_headers_helper", "")}),
        folder if names_a_local_file or "cwd" in settings else None,
        sorted(filter(is_variable_name, variables)),
        [sorted(settings.get(key, ())) for key in ("env", "http_headers", "env_http_headers")],
        settings.get("environment_id", "local"),
    ]
