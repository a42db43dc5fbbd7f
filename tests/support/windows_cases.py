"""Lays out the cases that were recorded from codex.exe, and gives results a portable form."""

import contextlib
import json
import os
import tempfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from codex_mcp_ls.system.folders import working_folder
from tests.support.cases import LISTED, lay_out

CASES = sorted((Path(__file__).parents[1] / "config/cases/windows").glob("*.json"))


@contextlib.contextmanager
def laid_out(case):
    """Gives the context, the working folder as it is typed, and the root."""
    base = None
    if "on" in case and not (base := os.environ.get(case["on"])):
        pytest.skip(f"{case['on']} names no folder")
    with tempfile.TemporaryDirectory(dir=base, prefix="Case ", ignore_cleanup_errors=True) as root:

        def spelt(text):
            forms = {
                "{root}": root,
                "{ROOT}": root.upper(),
                "{lower}": root.lower(),
                "{slashes}": root.replace("\\", "/"),
                "{real}": os.path.realpath(root),
            }
            for mark, form in forms.items():
                text = text.replace(mark, form)
            return text

        files = {name: spelt(text) for name, text in case["files"].items()}
        context = lay_out(case | {"files": files}, Path(root))
        typed = spelt(case["typed"]) if "typed" in case else os.path.join(root, case["cwd"])
        yield replace(context, cwd=working_folder(typed)), typed, root


def portable(rows, root):
    """The fields of `codex mcp list` by server, with a mark in place of the root."""
    listed = {name: {key: row[key] for key in LISTED} for name, row in rows.items()}
    return json.loads(json.dumps(listed, sort_keys=True).replace(json.dumps(root)[1:-1], "{root}"))
