"""Reshapes the parts of an entry whose form or meaning depends on the client that wrote it.

Keys that only have another name are left to the rules' fixes, which know them in TOML too.
"""

import re
from typing import Any

from codex_mcp_ls.toml.document import Table

CLAUDE_CODE, CLINE, GEMINI, OPENCODE, ZED = "Claude Code", "Cline", "Gemini", "OpenCode", "Zed"
GOOSE = "Goose"

_OAUTH_KEYS = {
    "clientid": "client_id",
    "clientsecret": "client_secret",
    "callbackport": "callback_port",
    "callbackurl": "callback_url",
    "redirecturi": "callback_url",
}
# OpenCode's `timeout` limits the wait for the list of tools. The others limit a call.
_TIMEOUTS = {
    CLAUDE_CODE: ("tool_timeout_sec", 1000),
    GEMINI: ("tool_timeout_sec", 1000),
    CLINE: ("tool_timeout_sec", 1),
    GOOSE: ("tool_timeout_sec", 1),
    OPENCODE: ("startup_timeout_sec", 1000),
}
_PHASES = {
    "startup": "startup_timeout_sec",
    "catalog": "startup_timeout_sec",
    "execution": "tool_timeout_sec",
}
# These say nothing that Codex would not do anyway.
_IDLE = (
    *(("source", "custom"), ("trust", False), ("oauth", False), ("oauth", {})),
    *((key, {}) for key in ("settings", "env", "envs", "environment", "headers")),
    *((key, []) for key in ("args", "disabledTools", "env_keys", "available_tools")),
    ("bundled", False),
    ("requestOptions", {}),
)


def reshaped(entry: Table, client: str) -> Table:
    entry = dict(entry)
    if isinstance(transport := entry.get("transport"), dict):  # Cline nests the launch.
        del entry["transport"]
        entry = transport | entry
    if isinstance(command := entry.get("command"), dict) and "path" in command:  # So did Zed.
        entry |= {"command" if key == "path" else key: value for key, value in command.items()}
    if "httpUrl" in entry:  # Gemini prefers it to `url`, which is for SSE there.
        entry["url"] = entry.pop("httpUrl")
    options = entry.get("requestOptions")
    if isinstance(options, dict) and "headers" in options and "headers" not in entry:  # Continue's.
        entry["requestOptions"] = {key: value for key, value in options.items() if key != "headers"}
        entry["headers"] = options["headers"]
    if client == GOOSE:  # Its `name` is only a label.
        entry.pop("name", None)
    entry = {key: value for key, value in entry.items() if (key, value) not in _IDLE}
    _convert_timeout(entry, client or _client_of(entry))
    for key in ("oauth", "auth"):
        if isinstance(entry.get(key), dict):
            _convert_login(entry, key)
    return entry


def _client_of(entry: Table) -> str:
    is_opencode = entry.get("type") == "local" and isinstance(entry.get("command"), list)
    return OPENCODE if is_opencode else ""


def _convert_timeout(entry: Table, client: str) -> None:
    timeout = entry.get("timeout")
    if isinstance(timeout, dict) and timeout.keys() <= _PHASES.keys():
        limits = [(_PHASES[phase], limit, 1000) for phase, limit in timeout.items()]
    elif client in _TIMEOUTS:
        limits = [(_TIMEOUTS[client][0], timeout, _TIMEOUTS[client][1])]
    else:
        return
    if all(_is_duration(limit) and key not in entry for key, limit, _ in limits):
        del entry["timeout"]
        for key, limit, per_second in limits:
            seconds = limit / per_second if limit % per_second else limit // per_second
            entry[key] = max(seconds, entry.get(key, 0))


def _is_duration(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < 1e12


def _convert_login(entry: Table, key: str) -> None:
    words = {name: re.sub("[_-]", "", name.lower()) for name in entry[key]}
    if key == "auth" and ("clientid" not in words.values() or "oauth" in entry):
        return
    login: Table = {}
    for name, value in entry.pop(key).items():
        if words[name] in ("scope", "scopes") and "scopes" not in entry:
            entry["scopes"] = value.split() if isinstance(value, str) else value
        elif words[name] != "enabled":
            login[_OAUTH_KEYS.get(words[name], name)] = value
    if login:
        entry["oauth"] = login
