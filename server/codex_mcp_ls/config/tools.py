"""What an entry says about each tool: whether its lists let it through, when Codex asks before a
call, and what the model calls it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from codex_mcp_ls.config.inventory import Tool
from codex_mcp_ls.toml.document import Table, lookup

_MAX_FULL_NAME = 128


def hidden_by(settings: Table, tool: str) -> str | None:
    """The list that keeps the tool from the model. The deny-list wins."""
    if tool in settings.get("disabled_tools", ()):
        return "disabled_tools"
    return None if tool in settings.get("enabled_tools", (tool,)) else "enabled_tools"


def effective_tools(settings: Table, tools: Iterable[str]) -> list[str]:
    lists: Table = {
        key: set(settings[key]) for key in ("enabled_tools", "disabled_tools") if key in settings
    }
    return [tool for tool in tools if hidden_by(lists, tool) is None]


def approval_mode(settings: Table, tool: str) -> str:
    own = lookup(settings, ("tools", tool, "approval_mode"))
    return str(own or settings.get("default_tools_approval_mode", "auto"))


def needs_approval(settings: Table, tool: Tool) -> bool:
    mode = approval_mode(settings, tool.name)
    return {"auto": tool.is_risky, "writes": not tool.read_only, "approve": False}.get(mode, True)


def namespace_of(server: str) -> str:
    safe = _safe_name(server)
    return safe if safe.startswith("mcp__") else f"mcp__{safe}"


def model_names(server: str, tools: Sequence[str]) -> dict[str, str]:
    """The name under which the model gets each of these tools, within the server's namespace."""
    import hashlib  # It loads OpenSSL, which a plain listing can do without.

    room = _MAX_FULL_NAME - len(f"{namespace_of(server)}__")
    uses, names = Counter(map(_safe_name, tools)), {}
    for tool in tools:
        identity = "\0".join((server, server, "", tool, tool)).encode(errors="replace")
        suffix = "_" + hashlib.sha1(identity, usedforsecurity=False).hexdigest()[:12]
        name = _safe_name(tool)
        name += suffix if uses[name] > 1 else ""
        names[tool] = name if len(name) <= room else name[: max(room - len(suffix), 0)] + suffix
    return names


def _safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name) or "_"
