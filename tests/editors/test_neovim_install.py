"""A real Neovim installs the server from the plugin's checkout with the real uv."""

import json
import os
import shutil

import pytest

from tests.editors.environments import (
    PYTHON_DIRECTORY,
    create_old_environment,
    find_uv,
    get_offline_uv_variables,
    get_python_version,
)
from tests.editors.neovim import find_neovim, starter
from tests.editors.terminal import REPOSITORY, documented

ENVIRONMENT = "user/.local/share/nvim/codex-mcp/venv"


@pytest.fixture
def start(box):
    with starter(box) as start:
        (box.bin / "codex-mcp-ls").unlink()
        (box.bin / "uv").symlink_to(find_uv())
        box.env |= get_offline_uv_variables()
        yield start


@pytest.fixture
def checkout(box, start):
    directory = box.root / "origin"
    ignore = shutil.ignore_patterns("__pycache__")
    for name in ("server", "editor-clients/neovim"):
        shutil.copytree(REPOSITORY / name, directory / name, ignore=ignore)
    for name in ("pyproject.toml", "uv.lock", ".python-version", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, directory)
    return directory


def test_vim_pack_installs_it_and_uv_its_server(box, start, checkout):
    if "NVIM v0.11" in box.run(find_neovim(), "--version").stdout:
        pytest.skip("vim.pack came with Neovim 0.12.")
    box.env["PATH"] += os.pathsep + PYTHON_DIRECTORY
    author = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
        assert box.run("git", *arguments, cwd=checkout).returncode == 0
    # Neither of these may have a say.
    box.write("project/.python-version", "2.7\n")
    box.write("project/pyproject.toml", "not TOML")
    # Our Python must not be what a server's `python` means.
    box.write(box.config, '[mcp_servers.own]\ncommand = "codex-mcp-ls"\n')

    nvim = start(load=documented("lua", "vim.pack").replace("REPOSITORY_URL", checkout.as_uri()))
    nvim.see("Proceed?")
    nvim.press("y")
    nvim.until(lambda: nvim.lua("vim.v.vim_did_enter") == 1)
    nvim.open_menu("[x] own On")
    nvim.press("d")
    nvim.until(lambda: nvim.codes() == ["command-not-found"])
    scripts = box.root / ENVIRONMENT / "bin"
    assert (scripts / "codex-mcp-ls").exists() and not (scripts / "pytest").exists()


def test_an_old_environment_is_never_run_and_is_replaced(box, start, checkout):
    environment = box.root / ENVIRONMENT
    marker_file = create_old_environment(box, environment)
    nvim = start(load=f"dofile({json.dumps(f'{checkout}/editor-clients/neovim/load.lua')})")
    nvim.open_menu("Install Python 3.15", "uv python install 3.15", "→ Try again")

    nvim.command(f"let $PATH ..= ':{PYTHON_DIRECTORY}'")
    nvim.take("Try again")
    nvim.see("[x] alpha On")
    assert get_python_version(box, environment) == "3.15"
    assert not marker_file.exists()

    # An update needs a dependency that uv cannot download.
    project = box.read(checkout / "pyproject.toml")
    box.write(checkout / "pyproject.toml", project.replace('"anyio>=', '"absent", "anyio>=', 1))
    old_pid = nvim.server_pid()
    nvim.command("unlet $UV_FROZEN | CodexMcp restart")
    nvim.see("uv could not update the server's dependencies", "[x] alpha On")
    nvim.until(lambda: nvim.lua("vim.api.nvim_get_proc_children(vim.fn.getpid())") != [old_pid])
    assert "absent" in nvim.messages()
