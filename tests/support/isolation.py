"""Words to put before a command, so that it runs in a Linux namespace of its own."""

import os
import shutil

import pytest


def as_ordinary_user(box):
    """The command is not root: it owns the tests' files, and their modes bind it."""
    if os.getuid() != 0:
        return []
    return _checked(box, ["unshare", "--user", "--map-user=1000", "--map-group=1000"])


def with_system_folder(box):
    """The command finds `box.system` at /etc/codex, where alone the real Codex looks for it.

    Our own program is then left to look there too. The machine's /etc is not changed.
    """
    box.env.pop("CODEX_MCP_LS_SYSTEM_DIR", None)
    addition = box.root / "etc-addition"
    if not addition.exists():
        (addition / "codex").mkdir(parents=True)
    script = (
        'mount -t overlay overlay -o "ro,lowerdir=$1:/etc" /etc'
        ' && mount --bind "$2" /etc/codex && shift 2 && exec "$@"'
    )
    as_root = ["--map-root-user"] * (os.getuid() != 0)
    words = ["unshare", *as_root, "--mount", "--propagation=private", "sh", "-c", script, "sh"]
    return _checked(box, [*words, str(addition), str(box.system)])


def _checked(box, words):
    if not shutil.which(words[0], path=box.env["PATH"]):
        pytest.skip("it needs unshare")
    if (tried := box.run(*words, "true")).returncode != 0:
        pytest.skip(f"it needs a namespace of its own: {tried.stderr.strip()}")
    return words
