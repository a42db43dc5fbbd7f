"""Set-up for the tests of the editors' installers, which run the real uv offline."""

import os
import subprocess
import sys

import pytest

from tests.editors.terminal import REPOSITORY, find_program

# As it was before the fixtures pointed the caches at a scratch directory.
OUTER_ENVIRONMENT = dict(os.environ)
OLD_PYTHON = "/usr/bin/python3"
# The sandbox's PATH has Python 3.15 only if a test adds this directory.
PYTHON_DIRECTORY = os.path.join(sys.base_prefix, "bin")


def find_uv():
    return os.environ.get("UV") or find_program("uv", "uv")


def get_offline_uv_variables():
    """Return the variables with which uv installs the versions of uv.lock from its cache."""
    if not (REPOSITORY / "uv.lock").exists():
        pytest.skip("Run `uv sync` first: this test installs from uv's cache.")
    cache = subprocess.check_output([find_uv(), "cache", "dir"], env=OUTER_ENVIRONMENT, text=True)
    return {"UV_CACHE_DIR": cache.strip(), "UV_OFFLINE": "1", "UV_FROZEN": "1"}


def create_old_environment(box, directory):
    """Create an environment on `OLD_PYTHON`, as version 0.1.0 did.

    Return the path of a file that its `codex-mcp-ls` creates if it is run.
    """
    check = "import sys; sys.exit(sys.version_info >= (3, 15))"
    if not os.path.exists(OLD_PYTHON) or box.run(OLD_PYTHON, "-c", check).returncode != 0:
        pytest.skip(f"it needs a Python before 3.15 at {OLD_PYTHON}")
    done = box.run(find_uv(), "venv", "--no-project", "--python", OLD_PYTHON, directory)
    assert done.returncode == 0, done.stderr
    marker_file = box.root / "old-server-ran"
    script = f"#!{directory}/bin/python\nopen({str(marker_file)!r}, 'w').close()\n"
    box.write(directory / "bin/codex-mcp-ls", script).chmod(0o755)
    return marker_file


def get_python_version(box, directory):
    """Return the major and minor version of the environment in `directory`, such as "3.15"."""
    return box.run(directory / "bin/python", "-V").stdout.split()[1].rpartition(".")[0]
