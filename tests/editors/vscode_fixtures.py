"""What the journeys in VS Code share: a launch and a window for each file, and small entries."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.editors.vscode import VsCode
from tests.support.mcp_stdio import stdio_entry
from tests.support.sandbox import Sandbox

OFF = "enabled = false\n"


@pytest.fixture(scope="module")
def vscode():
    with (
        tempfile.TemporaryDirectory(prefix="cml-", ignore_cleanup_errors=True) as root,
        VsCode(Sandbox(Path(root).resolve())) as vscode,
    ):
        yield vscode


@pytest.fixture(scope="module")
def shared_window(vscode):
    return vscode.open(vscode.box.project)


@pytest.fixture
def home(vscode):
    """The sandbox that the shared VS Code lives in."""
    return vscode.box


@pytest.fixture
def window(shared_window, home):
    """The shared window, with no config and no editor open."""
    shared_window.tidy()
    home.config.unlink(missing_ok=True)
    (home.home / "mcp-sets.toml").unlink(missing_ok=True)
    (home.root / "mcp.log").unlink(missing_ok=True)
    shutil.rmtree(home.project_config.parent, ignore_errors=True)
    expect(shared_window.status).to_contain_text("0/0 on")
    expect(shared_window.rows).to_have_count(0)
    home.expects_internal_errors, old_error_log = False, home.read_error_log()
    yield shared_window
    assert home.expects_internal_errors or home.read_error_log() == old_error_log


def entry(home, name, extra="", mode="ok"):
    return stdio_entry(name, home.root / "mcp.log", mode, extra)


def short_entry(name, extra=""):
    return f'[mcp_servers.{json.dumps(name)}]\ncommand = "true"\n{extra}\n'


def is_legible(row, text):
    """Whether this part of a row is within the side bar, and so not cut off."""
    expect(row).to_contain_text(text)
    script = """(element, text) => {
        const [node, range] = [element.firstChild, document.createRange()];
        range.setEnd(node, node.data.indexOf(text) + text.length);
        range.setStart(node, 0);
        const edge = element.closest(".monaco-icon-label").getBoundingClientRect().right;
        return range.getBoundingClientRect().right <= edge;
    }"""
    return row.locator(".label-description").evaluate(script, text)
