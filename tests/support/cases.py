"""The format of recorded cases: files to lay out, and servers as `codex mcp` prints them."""

import json
import os
import subprocess

from codex_mcp_ls.config.context import make_context
from codex_mcp_ls.config.launch import startup_seconds
from codex_mcp_ls.system import WINDOWS
from tests.support.sandbox import CODEX, codex_version

LISTED = ("enabled", "transport", "startup_timeout_sec", "tool_timeout_sec")
TOOL_LISTS = ("enabled_tools", "disabled_tools")


def with_root(case, root):
    return json.loads(json.dumps(case).replace("{root}", root.as_posix()))


def with_slashes(value):
    """The value with the separators of its paths as on Unix."""
    return json.loads(json.dumps(value).replace("\\\\", "/")) if WINDOWS else value


def is_recent_codex():
    return codex_version() >= (0, 177)


def assert_codex_agrees(snapshot, detailed=()):
    """Tool lists take a run of Codex each, so they are compared only for the `detailed` names."""
    context = snapshot.context

    def ask(*words):
        flags = [f"--config={override}" for override in context.overrides]
        flags += [f"--profile={context.profile}"] if context.profile else []
        command = [CODEX, *flags, "mcp", *words]
        options = {"cwd": context.cwd, "env": context.environ, "encoding": "utf-8", "timeout": 120}
        return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, **options)

    done = ask("list", "--json")
    assert snapshot.loads == (done.returncode == 0), (snapshot.problems, done.stderr)
    if not snapshot.loads:
        return
    rows = {row["name"]: row for row in json.loads(done.stdout)}
    assert rows.keys() == snapshot.servers.keys()
    for name, row in rows.items():
        ours, fields = as_codex_lists_it(snapshot, snapshot.servers[name]), LISTED
        if name in detailed:
            row, fields = json.loads(ask("get", "--json", "--", name).stdout), LISTED + TOOL_LISTS
        if not is_recent_codex():
            ours["transport"].pop("http_headers_helper_env_vars", None)
        assert {key: ours[key] for key in fields} == {key: row[key] for key in fields}, name


def lay_out(case, root):
    for name in ("home", "user", "etc"):
        (root / name).mkdir()
    for name, text in case["files"].items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    for name, target in case.get("symlinks", {}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    (root / case["cwd"]).mkdir(parents=True, exist_ok=True)
    environ = {
        "HOME": str(root / "user"),
        "CODEX_HOME": str(root / "home"),
        "CODEX_MCP_LS_SYSTEM_DIR": str(root / "etc"),
        "PATH": "/usr/bin:/bin",
    }
    if WINDOWS:
        environ |= {"USERPROFILE": environ["HOME"], "SYSTEMROOT": os.environ["SYSTEMROOT"]}
    overrides = case.get("overrides", ())
    return make_context(str(root / case["cwd"]), case.get("profile"), overrides, environ)


def as_codex_lists_it(snapshot, server):
    settings = server.settings
    if server.transport == "stdio":
        defaults = {"command": None, "args": [], "env": None, "env_vars": [], "cwd": None}
    else:
        names = "url bearer_token_env_var http_headers env_http_headers http_headers_helper"
        defaults = dict.fromkeys(names.split()) | {"http_headers_helper_env_vars": []}
    transport = {key: settings.get(key, default) for key, default in defaults.items()}
    if transport.get("http_headers_helper"):
        transport["http_headers_helper"] = "<redacted>"
    has_timeout = settings.keys() & {"startup_timeout_sec", "startup_timeout_ms"}
    return {
        "enabled": server.enabled,
        "disabled_reason": f"requirements ({server.blocked_by.file})" if server.blocked else None,
        "transport": transport | {"type": server.transport},
        "startup_timeout_sec": startup_seconds(settings) if has_timeout else None,
        "tool_timeout_sec": (seconds := settings.get("tool_timeout_sec")) and float(seconds),
        **{key: settings.get(key) for key in TOOL_LISTS},
    }
