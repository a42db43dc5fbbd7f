"""`demo`: the real commands, run on a throw-away Codex home."""

import os
import subprocess
import sys
import tempfile
from argparse import Namespace

from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.output import paint, say
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.system.programs import shell_assignment, shell_line
from codex_mcp_ls.toml.render import render_value

_CONFIG = """\
# A throw-away config. Break it as you like.

[mcp_servers.notes] # works
command = {python}
args = ["-m", "codex_mcp_ls.probe.sample_server"]

[mcp_servers.browser]
command = {python}
args = ["-c", "raise SystemExit('no display found')"]
disabled = true # another client's word

[mcp_servers.tracker]
url = "http://127.0.0.1:9/mcp"
bearer_token_env_var = "TRACKER_TOKEN"
enabled = false
"""


@command(examples=["demo"])
def run(_: Namespace) -> int:
    """Run a few commands on a throw-away config. Your own is not touched."""
    home = os.path.realpath(tempfile.mkdtemp(prefix="codex-mcp-ls-demo-"))
    config = os.path.join(home, "config.toml")
    with open(config, "w", encoding="utf-8") as file:
        file.write(_CONFIG.format(python=render_value(sys.executable)))
    environment = os.environ | {
        "CODEX_HOME": home,
        "CODEX_MCP_LS_SYSTEM_DIR": os.path.join(home, "etc"),
        "XDG_STATE_HOME": os.path.join(home, "state"),
    }
    for line in ("status", "check", "disable notes", "status"):
        say(paint(f"$ codex-mcp-ls {line}", "heading"))
        words = [sys.executable, "-m", "codex_mcp_ls", *line.split()]
        if code := subprocess.run(words, cwd=home, env=environment).returncode:
            return code
        say()
    prefix = shell_assignment("CODEX_HOME", home)
    say("Open it in an editor that has the client, or go on in the terminal:")
    for tool in (
        shell_line(["nvim", config]),
        shell_line(["code", config]),
        "codex-mcp-ls probe notes browser",
    ):
        say(f"  {prefix} {tool}")
    if WINDOWS:
        own = shell_assignment("CODEX_HOME", os.environ.get("CODEX_HOME", "")).removesuffix(";")
        say("PowerShell keeps that variable, for Codex too. To go back to your own config:")
        say(f"  {own}")
    return 0
