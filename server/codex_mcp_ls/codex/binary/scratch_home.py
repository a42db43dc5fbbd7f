"""Runs Codex in a throw-away home, on a config that we write for it."""

import os
import subprocess
import tempfile

from codex_mcp_ls.system.programs import NO_WINDOW, startable

TIMEOUT_SECONDS = 10

# Enough for a version manager's shim to find the real program, and no credential.
_VARIABLES = ("PATH", "HOME", "USERPROFILE", "LOCALAPPDATA", "SYSTEMROOT", "PROGRAMDATA")


class NoAnswer(Exception):
    """The program did not run, hung, or did not answer as Codex does."""


def run_in_scratch_home(binary: str, arguments: list[str], config: str = "") -> tuple[str, str]:
    """Gives the output, and the path that the home had."""
    environment = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    try:
        with tempfile.TemporaryDirectory(prefix="codex-mcp-ls-") as folder:
            home = os.path.realpath(folder)
            with open(os.path.join(home, "config.toml"), "wb") as file:
                file.write(config.encode(errors="replace"))
            done = subprocess.run(
                startable([binary, *arguments]),
                cwd=home,
                env=environment | {"CODEX_HOME": home},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                timeout=TIMEOUT_SECONDS,
                creationflags=NO_WINDOW,
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoAnswer from error
    return done.stdout.decode(errors="replace"), home
