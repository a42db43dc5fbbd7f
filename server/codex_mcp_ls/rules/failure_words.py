"""Puts Codex's error on starting a server into plain words, and looks up what it leaves unsaid."""

import os

from codex_mcp_ls.codex.causes import NO_SUCH_FILE, start_failure
from codex_mcp_ls.config.launch import child_cwd, child_environment
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.rule_inputs import Host


def failure_in_words(server: Server, error: str, host: Host | None) -> str:
    """Without a `host`, the server runs on a machine that we cannot look at."""
    settings = server.settings
    if error != NO_SUCH_FILE or "command" not in settings:
        return start_failure(error)
    command = f"Its command `{masked_target({'command': settings['command']})}`"
    if host is None or settings.get("environment_id", "local") != "local":
        folder = f" or its folder {plain(settings['cwd'])}" if "cwd" in settings else ""
        return f"{command}{folder} was not found."
    cwd = child_cwd(settings, host.context.cwd)
    if "cwd" in settings and host.daemon and not server.plugin_id:
        cwd = child_cwd(settings, host.daemon.cwd)
    if not host.disk.look(os.path.isdir, cwd):
        return f"Its folder {plain(cwd)} does not exist."
    search_path = child_environment(settings, host.launch_environment).get("PATH")
    if host.find(settings["command"], search_path, cwd):
        return f"{command} can be found from here, but Codex did not find it."
    return f"{command} was not found."
