"""What `status` shows, and streams that are closed, full or a terminal."""

import json
import re
import shlex

import pytest

from codex_mcp_ls.cli.commands.probe import _VERDICTS
from codex_mcp_ls.cli.output import print_json
from tests.editors.terminal import Terminal
from tests.support.in_process import succeeds
from tests.support.mcp_stdio import stdio_entry
from tests.support.messages import contains_values, find_lines
from tests.support.sandbox import COMMAND, unix_only
from tests.wording import phrases

A, B = '[mcp_servers.a]\ncommand = "sh"\n', '[mcp_servers.b]\ncommand = "sh"\n'


def test_status_lists_a_projects_servers_and_says_once_that_they_are_shared(box):
    box.write(box.project_config, A + B)
    assert re.search(r"(?s)config\.toml.*\[-\] a\n\[-\] b\n.* trust`", succeeds(box, "list"))
    box.write(box.config, box.trust)
    api = box.write("project/api/.codex/config.toml", B).parents[1]
    shown = succeeds(box, "status", cwd=api)
    assert (shown.count(phrases.SHARED), "[-]" in shown) == (1, False)


def test_tools_are_ranked_and_summed(box):
    log = box.root / "log"
    entries = [
        stdio_entry("a", log, extra='disabled_tools = ["erase"]'),
        stdio_entry("b", log),
        stdio_entry("c", log, "crash"),
        stdio_entry("d", log, extra="enabled = false"),
    ]
    box.write(box.config, "".join(entries))
    shown = succeeds(box, "status", "--tools")
    rows = re.findall(r"^(\w[^\d\n]*?) +(\d+) +(\d+) +(\d+)$", shown, re.MULTILINE)
    assert [row[0] for row in rows[:-1]] == ["b", "a"]
    assert [row[3] for row in rows] == ["2", "1", "3"]
    assert all(int(rows[0][n]) + int(rows[1][n]) == int(rows[2][n]) for n in (1, 2))
    (unknown_line,) = find_lines(shown.rpartition("b echo")[2], "c")
    assert not contains_values(unknown_line, "d")


def test_colour_is_ours_alone(box):
    box.write(box.config, '[mcp_servers."\\u001b[35mx[red]"]\ncommand = "sh"\n')
    plain = succeeds(box, "status")
    box.env["FORCE_COLOR"] = "1"
    coloured = succeeds(box, "status")
    assert ("\x1b[32m[x]" in coloured, "\x1b[35m" in coloured) == (True, False)
    assert re.sub(r"\x1b\[\d+m", "", coloured) == plain
    assert "\x1b" not in succeeds(box, "status", "--json")
    box.env["NO_COLOR"] = "1"
    assert succeeds(box, "status") == plain


@pytest.mark.parametrize(
    ("script", "code", "errors"),
    [
        ("{} disable a <&- >&- 2>&-", 0, ""),
        (
            "{} disable a >/dev/full",
            1,
            "No space left on device",
        ),
        ("mkdir x; cd x; rmdir ../x; {} -C $HOME disable a", 0, ""),
    ],
)
def test_a_change_is_made_whatever_became_of_the_output(box, script, code, errors):
    box.write(box.config, A)
    done = box.run("sh", "-c", script.format(shlex.join(COMMAND)))
    assert (done.returncode, len(done.stderr.splitlines())) == (code, int(bool(errors)))
    assert errors in done.stderr
    assert box.read(box.config) == A + "enabled = false\n"


def test_a_deleted_folder_is_named(box):
    done = box.run("sh", "-c", f"mkdir x; cd x; rmdir ../x; {shlex.join(COMMAND)} status")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert contains_values(done.stderr, "-C DIR")


@unix_only("tmux")
def test_a_terminal_gets_progress_that_leaves_no_trace(box):
    log, gate = box.root / "log", box.root / "gate"
    box.write(
        box.config, stdio_entry("slow", log, f"gate:{gate}") + stdio_entry("bad", log, "crash")
    )
    terminal = Terminal(box, ["sh", "-c", f"{shlex.join(COMMAND)} probe; echo ended $?; cat"])
    passed, failed = _VERDICTS[True][0], _VERDICTS[False][0]
    try:
        terminal.see(f"{failed} bad", "50% (bad)")
        gate.touch()
        terminal.see(f"{passed} slow", "ended 1")
        assert not terminal.shows("%")
        assert re.search(rf"31m(\x1b\[\d+m)*{failed}", terminal.tmux("capture-pane", "-p", "-e"))
    finally:
        terminal.close()


@unix_only("tmux")
def test_a_question_takes_an_answer_or_an_interrupt(box):
    box.write(box.project_config, A)
    trust = f"{shlex.join(COMMAND)} trust; echo ended $?"
    terminal = Terminal(box, ["sh", "-c", f"trap : INT; {trust}; {trust}; cat"])
    try:
        terminal.see("a: sh", "[y/N]")
        terminal.press("C-c")
        terminal.see("ended 130")
        terminal.until(lambda: terminal.screen().count("[y/N]") == 2)
        terminal.enter("y")
        terminal.see("ended 0")
        assert "trusted" in box.read(box.config)
    finally:
        terminal.close()


def test_json_spells_a_file_name_that_is_not_utf8(capsys):
    path = b"caf\xe9\xc2\x9b".decode(errors="surrogateescape")
    print_json({"path": path})
    printed = capsys.readouterr().out
    assert (printed.isascii(), json.loads(printed)) == (True, {"path": path})
