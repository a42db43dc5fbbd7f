"""Rewrites the `expect` of each Windows case with what codex.exe makes of it.

Usage: .ci/windows python -m tests.tools.record_windows_cases [NAME...]
"""

import json
import os
import shutil
import subprocess
import sys

from codex_mcp_ls.system.folders import administrators_folder
from tests.support.sandbox import CODEX
from tests.support.windows_cases import CASES, laid_out, portable


def record(case):
    with laid_out(case) as (context, typed, root):
        # This fails if the machine has such a folder of its own, which is then left alone.
        system = shutil.copytree(context.system_dir, administrators_folder(os.environ))
        try:
            command = [CODEX, "mcp", "list", "--json"]
            done = subprocess.run(command, cwd=typed, env=context.environ, capture_output=True)
        finally:
            shutil.rmtree(system)
        if done.returncode:
            assert b"Error: " in done.stderr, done
            return {"loads": False}
        rows = {row["name"]: row for row in json.loads(done.stdout)}
        return {"loads": True, "servers": portable(rows, root)}


if __name__ == "__main__":
    for path in CASES:
        if path.stem in sys.argv[1:] or not sys.argv[1:]:
            case = json.loads(path.read_bytes())
            case["expect"] = record(case)
            path.write_bytes(json.dumps(case, indent=2).encode() + b"\n")
