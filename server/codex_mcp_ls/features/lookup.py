"""Finds a request by its method, and loads no more features than it must."""

import contextlib
import importlib
import re
from functools import lru_cache
from typing import Any

from codex_mcp_ls import features
from codex_mcp_ls.features.request import Request
from codex_mcp_ls.protocol.methods import PREFIX


@lru_cache
def request_named(method: str) -> Request[Any, Any] | None:
    """Loading every feature takes a tenth of the server's start, and most clients begin with
    `status`. So the file of the request's name is tried first: `set_enabled` for `setEnabled`."""
    name = method.removeprefix(PREFIX)
    if name.isalpha():
        file = re.sub("(?=[A-Z])", "_", name).lower()
        with contextlib.suppress(ModuleNotFoundError, AttributeError):
            found = getattr(importlib.import_module(f"{features.__name__}.{file}"), file)
            if isinstance(found, Request) and found.name == name:
                return found
    from codex_mcp_ls.features.catalog import REQUESTS

    return REQUESTS.get(name)
