"""The private folder that holds the history of one Codex home, or of one remote host."""

import os

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.system.folders import state_home

_LARGE_PRIME = 0x9E3779B97F4A7C55


def history_folder(context: Context, remote_url: str = "") -> str:
    return os.path.join(_state_folder(context), "history", short_key(remote_url or context.home))


def last_probes_file(context: Context) -> str:
    return os.path.join(_state_folder(context), "probes", short_key(context.home), "v1.json")


def live_folder(context: Context) -> str:
    """For what our processes tell each other about the Codex that runs in this home."""
    return os.path.join(_state_folder(context), "live", short_key(context.home))


def interim_folder(context: Context) -> str:
    """For the notes on files that are changed for a moment. It is empty at all other times."""
    return os.path.join(_state_folder(context), "interim", short_key(context.home))


def short_key(text: str) -> str:
    """A file name for a path. Loading `hashlib` or `zlib` would slow every `status`."""
    return f"{int.from_bytes(os.fsencode(text)) % _LARGE_PRIME:016x}"


def open_private(path: str, flags: int) -> int:
    """An opener for `open`, which makes the folders too if they are missing."""
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        own = os.path.dirname(path)
        histories = os.path.dirname(own)
        for folder in (os.path.dirname(histories), histories, own):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        # Some people keep their whole home in Git.
        with open(os.path.join(own, ".gitignore"), "w", opener=open_private) as file:
            file.write("*\n")
        return os.open(path, flags | os.O_CREAT, 0o600)


def _state_folder(context: Context) -> str:
    return os.path.join(state_home(context.environ), "codex-mcp-ls")
