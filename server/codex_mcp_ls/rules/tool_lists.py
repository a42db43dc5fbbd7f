"""Allow-lists and deny-lists that do not do what they seem to."""

from collections.abc import Iterator
from typing import Any

from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.tools import effective_tools, hidden_by
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Finding, Fix, Rule, nearest
from codex_mcp_ls.rules.rule_inputs import Reports, Subject
from codex_mcp_ls.toml.changes import Change, Move, Remove, Set
from codex_mcp_ls.toml.locator import KeyPath

_OFFICE = '[mcp_servers.office]\ncommand = "office-mcp"\n'

UNKNOWN_TOOL = Rule(
    "unknown-tool",
    "warning",
    "Tool names are exact and take no wildcards, so a misspelt one allows or denies nothing. "
    "Names are compared with the server's last known tool list.",
    "Takes the nearest name.",
    _OFFICE + 'disabled_tools = ["delete_*"]\n',
)
TOOL_CONFLICT = Rule(
    "tool-conflict",
    "warning",
    "A tool in both lists is denied.",
    "Removes it from one of them.",
    _OFFICE + 'enabled_tools = ["read", "search"]\ndisabled_tools = ["search"]\n',
)
NO_TOOLS = Rule(
    "no-tools",
    "warning",
    "The lists hide every tool, yet Codex still starts the server.",
    "Removes the list.",
    _OFFICE + "enabled_tools = []\n",
)
RULES = (UNKNOWN_TOOL, TOOL_CONFLICT, NO_TOOLS)

LISTS = ("enabled_tools", "disabled_tools")


def check_tool_lists(server: Server, reports: Reports) -> Iterator[Finding]:
    settings = server.settings
    files = {key: s.path for key in (*LISTS, "tools") if (s := server.decider(key))}
    if server.problems or not files.keys() & settings.keys():
        return
    for key in (key for key in files if key in settings):
        for index, tool in enumerate(settings[key]):
            at: KeyPath = (key, tool if key == "tools" else index)
            if (source := server.decider(*at)) and _is_unknown(server, reports, tool):
                yield _unknown_tool(server, source.path, at, tool, reports)
    allowed, denied = settings.get("enabled_tools"), settings.get("disabled_tools", [])
    places = {tool: index for index, tool in enumerate(denied)}
    for index, tool in enumerate(allowed or ()):
        if tool in places:
            path = (*server.key, "enabled_tools", index)
            undeny = [Remove((*server.key, "disabled_tools", places[tool]))]
            yield TOOL_CONFLICT.at(
                files["enabled_tools"],
                path,
                f"`{plain(tool)}` is in `disabled_tools` too, so the model does not get it.",
                Fix("Remove it from `disabled_tools`", undeny, file=files["disabled_tools"]),
                Fix("Remove it from `enabled_tools`", [Remove(path)]),
                on_value=True,
            )
    candidates = reports.tools or allowed
    if server.enabled and candidates is not None and not effective_tools(settings, candidates):
        key = "disabled_tools" if allowed is None else "enabled_tools"
        message = "These lists leave the model no tool of this server, yet Codex still starts it."
        fix = Fix(f"Remove `{key}`", [Remove((*server.key, key))])
        yield NO_TOOLS.at(files[key], (*server.key, key), message, fix)


def tool_list_fixes(subject: Subject, old: str, new: str, tools: Any) -> Iterator[Fix]:
    """How to put the tools that were written at the key `old` into one of Codex's two lists.

    Other clients take wildcards, and some take an empty list to mean no limit. Codex does neither.
    """
    if not isinstance(tools, list) or not all(isinstance(tool, str) for tool in tools):
        return
    source, target, label = subject.path(old), subject.path(new), f"`{plain(old)}`"
    is_all = "*" in tools or tools == ["all"]
    if new == "enabled_tools" and (is_all or not tools):
        caveat = f"{label} was taken to allow every tool, which is Codex's default."
        is_moot = not tools and old != new and new in subject.table
        title = f"Remove {label}, taking it to allow every tool"
        yield (
            Fix(f"Remove {label}", [Remove(source)], True)
            if is_moot
            else Fix(title, [Remove(source)], caveat=caveat)
        )
    if (old != new and new in subject.table) or (is_all and new == "enabled_tools"):
        return
    changes: list[Change] = [] if old == new else [Move(source, target)]
    changes += [] if tools == subject.table[old] else [Set(target, tools)]
    title = "Make it a list" if old == new else f"Rename to `{new}`"
    if is_all:
        changes = [Remove(source), Set(subject.path("enabled_tools"), [])]
        caveat = f"{label} was taken to deny every tool, which is `enabled_tools = []`."
        yield Fix("Change to `enabled_tools = []`, which denies every tool", changes, caveat=caveat)
    elif any("*" in tool or "?" in tool for tool in tools):
        caveat = f"Codex takes no wildcards, so those in `{new}` match nothing; name each tool."
        yield Fix(f"{title}, although its wildcards will match nothing", changes, caveat=caveat)
    elif new == "enabled_tools" and not tools:
        yield Fix(f"{title}, taking it to allow no tool", changes)
    else:
        yield Fix(title, changes, automatic=True)


def _is_unknown(server: Server, reports: Reports, tool: str) -> bool:
    if reports.live_tools is not None and hidden_by(server.settings, tool) is None:
        return tool not in reports.live_tools
    return "*" in tool if reports.tools is None else tool not in reports.tools


def _unknown_tool(server: Server, file: str, at: KeyPath, tool: str, reports: Reports) -> Finding:
    path, is_item, listed = (*server.key, *at), isinstance(at[-1], int), server.settings[str(at[0])]
    message, fix = f"The server has no tool named `{plain(tool)}`, so this does nothing.", None
    if "*" in tool:
        message += " Codex takes no wildcards."
    elif right := nearest(tool, reports.tools or reports.live_tools or (), 0.6):
        message += f" Did you mean `{plain(right)}`?"
        change = Set(path, right) if is_item else Move(path, (*path[:-1], right))
        fix = None if right in listed else Fix(f"Change to `{plain(right)}`", [change])
    remove = Fix("Remove it", [Remove(path)])
    if at[0] == "enabled_tools" and tool == "*":
        remove = Fix("Remove `enabled_tools`, which allows every tool", [Remove(path[:-1])])
    elif at[0] == "enabled_tools" and len(listed) == 1:
        remove = Fix("Remove it, which leaves no tool allowed", [Remove(path)])
    return UNKNOWN_TOOL.at(file, path, message, fix, remove, on_value=is_item)
