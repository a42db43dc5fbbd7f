"""The command that a refusal names does get past it."""

import re
import shlex

import pytest

from codex_mcp_ls.codex.causes import cause
from tests.support.daemon import OFFLINE_CONFIG
from tests.support.in_process import command, refused, succeeds
from tests.support.messages import contains_values

A, B = '[mcp_servers.a]\ncommand = "sh"\n', '[mcp_servers.b]\ncommand = "sh"\n'


def advised(message):
    return shlex.split(re.search(r"`codex-mcp-ls (.*?)`", message.splitlines()[-1])[1])


@pytest.mark.parametrize(
    ("user", "project", "line", "reason", "answer"),
    [
        ("", A, "disable a", "untrusted", ["--yes"]),
        (A, "", "disable a --scope project", "untrusted", ["--yes"]),
        (A + B, "", "rename a b", "exists", []),
        (
            '[mcp_servers.a]\ncommand = "C:\\Users\\me\\x.exe"\n',
            "",
            "disable a",
            "invalidConfig",
            ["--fix"],
        ),
    ],
)
def test_the_named_command_gets_past_the_refusal(box, user, project, line, reason, answer):
    box.write(box.config, user)
    box.write(box.project_config, project)
    # From another folder, so that the advice must carry -C.
    succeeds(box, *advised(refused(box, *line.split(), reason=reason)), *answer, cwd=box.root)
    succeeds(box, *line.split())


@pytest.mark.parametrize(
    ("line", "reason", "advice", "instead"),
    [
        ("-p new disable a", "noProfile", "--scope profile", "-p new disable a --scope profile"),
        (
            "disable a --scope profile",
            "noProfile",
            "-p PROFILE",
            "-p new disable a --scope profile",
        ),
        ("-c mcp_servers.a.enabled=true disable a", "flags", "-c", "disable a"),
        ("enable b --scope user", "overridden", "--scope", "enable b"),
        ("remove theirs", "readOnly", " disable theirs`", "disable theirs"),
        ("status c", "unknownServer", " status`", "status"),
        ("undo 7", "nothingToUndo", " history`", "history"),
    ],
)
def test_the_named_option_gets_past_the_refusal(box, line, reason, advice, instead):
    box.write(box.config, A + B + box.trust)
    box.write(box.project_config, B + "enabled = false\n")
    box.write("etc/config.toml", '[mcp_servers.theirs]\ncommand = "sh"\n')
    assert contains_values(refused(box, *line.split(), reason=reason).splitlines()[-1], advice)
    succeeds(box, *instead.split())


def test_a_name_in_the_advice_is_one_word_for_a_shell(box):
    box.write("etc/config.toml", '[mcp_servers."-a; $(b)"]\ncommand = "sh"\n')
    assert advised(refused(box, "remove", "--", "-a; $(b)", reason="readOnly"))[-3:] == [
        "disable",
        "--",
        "-a; $(b)",
    ]


def test_a_failed_login_ends_without_codexs_backtrace(box):
    box.install_codex()
    box.env["RUST_BACKTRACE"] = "1"
    box.write(box.config, OFFLINE_CONFIG + '[mcp_servers.a]\nurl = "http://127.0.0.1:9/mcp"\n')
    assert "backtrace" in box.codex("mcp", "login", "a").stderr
    message = command(box, "login", "a", "--no-browser").stderr
    assert not re.search("backtrace|<unknown>", message)
    assert advised(message)[-2:] == ["doctor", "a"]
    assert cause("No way\n\nStack backtrace:\n   0: main\n   1: <unknown>") == "No way"


def test_a_failed_write_names_a_way_on(box, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    box.write(box.config, A)
    monkeypatch.setattr("codex_mcp_ls.edits.writer.replace_file", full)
    assert "--dry-run" in refused(box, "disable", "a", reason="writeFailed").splitlines()[-1]
    assert "+enabled = false" in succeeds(box, "disable", "a", "--dry-run")


def test_a_change_of_transport_is_told_how(box):
    box.write(box.config, A)
    message = refused(box, "edit", "a", "url=http://127.0.0.1:9/mcp", reason="invalid")
    assert contains_values(message, "`url`", "`command`")
    succeeds(box, "edit", "a", "url=http://127.0.0.1:9/mcp", "--unset", "command")


def test_a_mistyped_set_is_guessed_beside_a_broken_one(box):
    box.write("home/mcp-sets.toml", "[sets]\nweb = []\nbroken = 1\n")
    assert contains_values(refused(box, "use", "wbe", reason="unknownSet"), "web")


def test_advice_keeps_a_name_with_a_dash_from_being_an_option(box):
    box.write(box.config, A + B.replace(".b]", ".-b]"))
    succeeds(box, *advised(refused(box, "rename", "--", "a", "-b", reason="exists")))
    succeeds(box, "rename", "--", "a", "-b")
