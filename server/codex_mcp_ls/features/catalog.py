"""Every request, found in the files of this package."""

import importlib
import pkgutil
from typing import Any

from codex_mcp_ls import features
from codex_mcp_ls.features.request import Request

REQUESTS: dict[str, Request[Any, Any]] = {
    value.name: value
    for module in pkgutil.iter_modules(features.__path__, f"{features.__name__}.")
    if module.name != __name__
    for value in vars(importlib.import_module(module.name)).values()
    if isinstance(value, Request)
}
