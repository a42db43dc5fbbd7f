"""Checks that the product still writes the paths, keys and markers that released versions wrote."""

import tomllib

import pytest

from codex_mcp_ls.edits.state_folder import history_folder, short_key
from tests.formats.snapshots import describe_json
from tests.formats.stored_samples import read_stored_sample
from tests.formats.stored_scenarios import SCENARIOS

# These write a marker into the config, which must keep its exact text.
MARKER_SCENARIOS = ("stdio-restart", "http-restart", "repeated-restart", "override-marker")


def describe_files(files):
    """Return the path of each file, with the key paths and types of its JSON or TOML."""
    parsed = {
        path: tomllib.loads(content) if path.endswith(".toml") else content
        for path, content in files.items()
    }
    return set().union(*(describe_json(content, f"{path} $") for path, content in parsed.items()))


@pytest.mark.parametrize("name", SCENARIOS)
def test_written_files_have_the_released_keys(box, name):
    released, written = read_stored_sample(name), SCENARIOS[name](box)
    assert describe_files(released) - describe_files(written) == set()
    if name in MARKER_SCENARIOS:
        assert written["home/config.toml"] == released["home/config.toml"]


def test_short_keys_are_unchanged():
    released = read_stored_sample("short-keys")
    assert {text: short_key(text) for text in released} == released


def test_remote_history_directory_is_keyed_by_url(box):
    url = "ws://127.0.0.1:9"
    expected = box.root / "state/codex-mcp-ls/history" / read_stored_sample("short-keys")[url]
    assert history_folder(box.context(), url) == str(expected)


@pytest.mark.parametrize(
    ("platform", "directory"),
    [("linux", ".local/state"), ("darwin", "Library/Application Support")],
)
def test_default_state_directory(box, monkeypatch, platform, directory):
    del box.env["XDG_STATE_HOME"]
    context = box.context()
    monkeypatch.setattr("sys.platform", platform)
    assert history_folder(context).startswith(f"{box.env['HOME']}/{directory}/codex-mcp-ls/")
