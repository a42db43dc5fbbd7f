"""Opens the files that released versions stored, through the product's commands."""

import json
import time
import tomllib
from unittest import mock

import pytest

from tests.formats import stored_scenarios as scenarios
from tests.formats.stored_samples import read_stored_sample, restore_files
from tests.formats.stored_scenarios import override_change_times, start_fake_daemon
from tests.support.in_process import command, succeeds
from tests.support.live import edit


def get_content(sample, path_suffix):
    (content,) = (value for path, value in sample.items() if path.endswith(path_suffix))
    return content


def get_rows(box, *options):
    rows = json.loads(succeeds(box, "status", "--json", *options))["data"]
    return {row["name"]: row for row in rows}


def get_unapplied_names(box, config_changed_at):
    """Return the servers whose saved entry the running thread lacks, or may lack."""
    with override_change_times({box.config: int(config_changed_at * 10**9)}):
        return {name for name, row in get_rows(box, "--live").items() if row["needsApply"]}


@pytest.fixture
def history(box):
    """Restore the saved history, and set the clock back so that its records have not expired."""
    sample = read_stored_sample("history")
    restore_files(box, sample)
    with mock.patch.object(time, "time", return_value=get_content(sample, "/11.json")["time"] + 1):
        yield sample


def test_history_lists_every_record(box, history):
    changes = json.loads(succeeds(box, "history", "--json"))["data"]
    assert [change["id"] for change in changes] == list(range(11, 0, -1))
    undo, external_change, *_ = changes
    assert undo["undoes"] == 10
    assert (external_change["outside"], external_change["undone"]) == (True, True)


def test_undo_reverts_every_record(box, history):
    succeeds(box, "--profile", "work", "undo", "9", "--yes")
    for change_id in range(8, 0, -1):
        succeeds(box, "undo", change_id, "--yes")
    assert box.config.read_bytes() == scenarios.UTF16_CONFIG
    assert [path.name for path in box.home.iterdir()] == ["config.toml"]
    assert not box.project_config.parent.exists()


def test_user_and_project_sets_are_listed(box, history):
    sets = json.loads(succeeds(box, "sets", "--json"))["data"]
    assert {row["name"]: (row["scope"], row["servers"]) for row in sets} == {
        "mine": ("user", ["b", "shared"]),
        "team": ("project", ["shared"]),
    }


def test_last_seen_copy_restores_a_dropped_server(box):
    sample = read_stored_sample("change-times")
    restore_files(box, sample, "/seen-")
    box.write(box.config, "")
    succeeds(box, "undo", "--yes")
    assert tomllib.loads(box.read(box.config)) == tomllib.loads(sample["home/config.toml"])


@pytest.mark.parametrize(("restored", "expected"), [("", {"a"}), ("^(?!.*/times-)", {"a", "b"})])
def test_change_times_identify_the_entry_edited_after_the_daemon_started(box, restored, expected):
    restore_files(box, read_stored_sample("change-times"), restored)
    with start_fake_daemon(box):
        assert get_unapplied_names(box, scenarios.CONFIG_EDITED_AT) == expected


@pytest.mark.parametrize(("restored", "expected"), [("^home|/live/", {"a"}), ("^home", {"a", "b"})])
def test_thread_record_identifies_the_entry_edited_after_the_reload(box, restored, expected):
    sample = read_stored_sample("live-records")
    restore_files(box, sample, restored)
    edit(box, '"one"', '"two"')
    with start_fake_daemon(box):
        assert get_unapplied_names(box, get_content(sample, "/reload")["time"] + 1) == expected


@pytest.mark.parametrize(
    ("restored", "expected"), [("^home|/reload", set()), ("^home", {"a", "b"})]
)
def test_reload_record_covers_an_edit_before_the_reload(box, restored, expected):
    restore_files(box, read_stored_sample("live-records"), restored)
    with start_fake_daemon(box):
        assert get_unapplied_names(box, scenarios.CONFIG_EDITED_AT) == expected


def test_last_probe_is_shown_in_its_row(box):
    sample = read_stored_sample("last-probes")
    restore_files(box, sample)
    saved = get_content(sample, "/v1.json")["broken"]
    assert get_rows(box)["broken"]["probe"] == {
        "ok": False,
        "message": saved["message"],
        "durationMs": saved["duration_ms"],
        "finishedAt": saved["finished_at"],
    }


def test_login_is_shown_in_its_row(box):
    sample = read_stored_sample("logins")
    restore_files(box, sample)
    credentials = box.write(box.home / ".credentials.json", "{}")
    with override_change_times({credentials: get_content(sample, "/logins")[0]}):
        assert get_rows(box)["docs"]["authStatus"] == "oAuth"


@pytest.mark.parametrize(
    ("name", "original"),
    [
        ("stdio-restart", scenarios.SERVERS),
        ("http-restart", scenarios.SERVERS),
        ("repeated-restart", scenarios.LEFTOVER_MARKER_CONFIG),
    ],
    ids=["stdio", "http", "repeated"],
)
def test_interrupted_restart_is_recovered(box, name, original):
    sample = read_stored_sample(name)
    restore_files(box, sample)
    assert box.read(box.config) != original
    succeeds(box, "status")
    assert box.read(box.config) == original
    (saved,) = get_content(sample, "}.json")["originals"]
    assert box.config.stat().st_mtime_ns == saved["modified_ns"]
    assert list(box.root.glob("state/*/interim/*/*.json")) == []


def test_enable_removes_an_entry_with_the_override_marker(box):
    restore_files(box, read_stored_sample("override-marker"))
    succeeds(box, "enable", "a", "--scope", "user")
    assert "mcp_servers" not in tomllib.loads(box.read(box.config))


def test_ignore_comments_silence_their_rules(box):
    def get_findings():
        findings = json.loads(succeeds(box, "check", "--json"))["findings"]
        return {finding["line"]: finding["code"] for finding in findings}

    sample = read_stored_sample("ignore-comments")
    restore_files(box, sample)
    assert get_findings() == {8: "unknown-key"}
    box.write(box.config, sample["home/config.toml"].replace("codex-mcp-ls:", ""))
    assert get_findings().keys() == {4, 6, 7, 8, 12, 15}


def test_server_of_a_demo_config_starts(box):
    restore_files(box, read_stored_sample("demo"))
    timeout = "mcp_servers.notes.startup_timeout_sec=120"
    process = command(box, "--config", timeout, "probe", "notes", "--json")
    assert json.loads(process.stdout)["results"][0]["ok"] is True, process
