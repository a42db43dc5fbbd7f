"""Previews, the history, and taking changes back."""

import asyncio
import json
import os
import stat
import time
from pathlib import Path

import platformdirs
import pytest

from codex_mcp_ls.edits import history
from codex_mcp_ls.edits.state_folder import history_folder
from tests.support.actions import find_fixes, get_code_actions
from tests.support.daemon import eventually
from tests.support.in_process import command, refused, succeeds, tree
from tests.support.live import cli, edit, follows
from tests.support.lsp import editing
from tests.support.mcp_stdio import stdio_entry
from tests.support.messages import contains_values, extract_commands, extract_numbers, find_lines
from tests.support.sandbox import quoted, unix_only
from tests.wording import phrases

SECRET = "hunter2hunter2"
A = f'# About a.\n[mcp_servers.a] # why\ncommand = "sh"\nenv = {{ TOKEN = "{SECRET}" }}\n'
B = '\n[mcp_servers.b]\ncommand = "sh"\n'
FIXABLE = '\n[mcp_servers.c]\ncommand = "sh"\ndisabled = true\n'
CHANGES = [
    ["disable", "a"],
    ["enable", "b", "--only"],
    ["disable", "b", "--scope=project"],
    ["tool", "a", "echo", "off"],
    ["add", "new", "--env", f"KEY={SECRET}", "--", "sh"],
    ["add", "a", "--overwrite", "--", "other"],
    ["remove", "a"],
    ["rename", "a", "z"],
    ["check", "--fix"],
]


def changes(box):
    return json.loads(succeeds(box, "history", "--json"))["data"]


def folder_of(box):
    return Path(history_folder(box.context()))


@pytest.mark.parametrize("words", CHANGES, ids=" ".join)
def test_a_preview_writes_nothing_and_an_undo_restores_every_byte(box, words):
    box.write(box.config, "\ufeff" + (box.trust + A + B + FIXABLE).replace("\n", "\r\n").rstrip())
    before = tree(box, skipped=["cache"])
    preview = command(box, words[0], "--dry-run", *words[1:])
    assert (preview.returncode, tree(box, skipped=["cache"])) == (0, before)
    assert ("\n@@ -" in preview.stdout, SECRET in preview.stdout + preview.stderr) == (True, False)
    succeeds(box, *words)
    changed = tree(box)
    assert preview.stdout.startswith(command(box, "history", "1").stdout.partition("\n")[2])
    assert "+++" in succeeds(box, "undo", "--dry-run")
    assert tree(box) == changed != before
    succeeds(box, "undo")
    assert tree(box) == before


def test_a_preview_is_a_diff_that_git_applies(box):
    servers = "".join(f'[mcp_servers.s{i}]\ncommand = "sh"\n\n\n\n\n\n\n' for i in range(4))
    box.write(box.config, servers + "[mcp_servers.last]\ncommand = 'sh'")
    diff = succeeds(box, "enable", "s1", "--only", "--dry-run").replace(str(box.root), "x")
    copy = box.write("copy/home/config.toml", box.read(box.config))
    assert box.run("git", "apply", input=diff, cwd=box.root / "copy").stderr == ""
    succeeds(box, "enable", "s1", "--only")
    assert copy.read_text("utf-8") == box.read(box.config)


def test_a_preview_says_so_when_only_a_masked_value_changes(box):
    box.write(box.config, A)
    assert "\n\\ " in succeeds(box, "edit", "a", "env.TOKEN=other", "--dry-run")


def test_a_rename_to_the_same_name_does_not_advise_a_removal(box):
    box.write(box.config, A)
    message = refused(box, "rename", "a", "a", reason="exists")
    assert extract_commands(message) == []


def test_a_preview_needs_no_yes(box):
    box.write(box.project_config, B)
    assert "+trust_level" in succeeds(box, "trust", "--dry-run")
    assert not box.config.exists()


def test_two_undos_go_back_two_changes_and_an_undo_can_be_undone(box):
    box.write(box.config, A + B)
    succeeds(box, "disable", "a")
    once = box.read(box.config)
    succeeds(box, "remove", "b")
    for expected in (once, A + B):
        succeeds(box, "undo")
        assert box.read(box.config) == expected
    refused(box, "undo", reason="nothingToUndo")
    assert contains_values(refused(box, "undo", "1", reason="nothingToUndo"), 1)
    succeeds(box, "undo", "4")
    assert box.read(box.config) == once
    assert [c["id"] for c in changes(box) if c["undone"]] == [4, 2]


@pytest.mark.parametrize(
    ("words", "old", "new"),
    [
        (["disable", "a"], "# why", "# why not"),
        (["disable", "b"], '[mcp_servers.b]\ncommand = "sh"', '[mcp_servers.b]\ncommand = "zsh"'),
        (["remove", "a"], "[mcp_servers.b]", "[mcp_servers.bb]"),
        (["add", "new", "--", "sh"], "# About a.", 'model = "m"\n# About a.'),
        (["rename", "a", "z"], SECRET, "other"),
    ],
)
def test_edits_made_since_are_kept(box, words, old, new):
    box.write(box.config, A + B)
    succeeds(box, *words)
    edit(box, old, new)
    succeeds(box, "undo", "1")
    assert box.read(box.config) == (A + B).replace(old, new)


@pytest.mark.parametrize("later", [["remove", "z"], ["rename", "z", "y"]], ids=" ".join)
def test_undoing_a_rename_does_not_bring_back_a_server_that_went_since(box, later):
    box.write(box.config, A + B)
    succeeds(box, "rename", "a", "z")
    succeeds(box, *later)
    assert contains_values(refused(box, "undo", "1", reason="conflict"), "z")


@pytest.mark.parametrize(
    "words",
    [["disable", "a"], ["tool", "a", "x", "off"], ["secrets", "move", "a"], ["remove", "c"]],
    ids=" ".join,
)
def test_an_undo_follows_its_server_through_later_renames(box, words):
    box.write(box.config, A + B + FIXABLE)
    before = [box.codex_server(name) | {"name": ""} for name in "abc"]
    for step in (words, ["rename", "a", "z"], ["rename", "b", "a"]):
        succeeds(box, *step)
    assert contains_values(succeeds(box, "undo", "1").splitlines()[0], 1)
    assert [box.codex_server(name) | {"name": ""} for name in "zac"] == before


def test_a_removed_server_does_not_take_its_name_back_from_a_renamed_one(box):
    box.write(box.config, A + B)
    succeeds(box, "remove", "a")
    succeeds(box, "rename", "b", "a")
    refused(box, "undo", "1", reason="conflict")


def test_a_change_to_a_deleted_project_says_how_to_get_past_it(box):
    box.write(box.config, box.trust)
    box.write(box.project_config, B)
    succeeds(box, "disable", "b")
    box.project_config.unlink()
    message = refused(box, "undo", "1", reason="conflict")
    assert contains_values(message, "project/.codex/config.toml", "undo ID")


def test_changes_to_one_line_are_told_apart_by_meaning(box):
    box.write(box.config, 'mcp_servers.a = { command = "sh" } # mine\n')
    for words in (["tool", "a", "x", "off"], ["tool", "a", "y", "off"], ["disable", "a"]):
        succeeds(box, *words)
    succeeds(box, "undo", "1")
    server = box.codex_server("a")
    assert (server["disabled_tools"], server["enabled"]) == (["y"], False)
    assert "# mine" in box.read(box.config)


def test_a_bom_that_came_since_does_not_cost_the_old_spelling(box):
    text = 'mcp_servers.a = { command = "sh", enabled = "\\x66alse" }\n'
    box.write(box.config, text)
    succeeds(box, "check", "--fix")
    box.write(box.config, "\ufeff" + box.read(box.config))
    succeeds(box, "undo")
    assert box.read(box.config) == "\ufeff" + text


def test_a_conflict_is_shown_without_secrets(box):
    box.write(box.config, B)
    succeeds(box, "add", "a", "--env", f"TOKEN={SECRET}", "--", "old")
    edit(box, '"old"', '"new"')
    message = refused(box, "undo", reason="conflict")
    assert ('+command = "new"' in message, SECRET in message) == (True, False)


def test_an_undo_may_not_break_codex_unless_it_undoes_a_repair(box):
    box.write(box.config, box.trust)
    succeeds(box, "add", "a", "--", "sh")
    box.write(box.project_config, "[mcp_servers.a]\nenabled = false\n")
    assert "project/.codex/config.toml" in refused(box, "undo", reason="wouldBreak")
    broken = box.write(box.project_config, "[mcp_servers.p]\ncommand = “sh”\n").read_text("utf-8")
    succeeds(box, "check", "--fix")
    succeeds(box, "undo")
    assert box.read(box.project_config) == broken


def test_a_change_that_was_taken_back_by_hand_does_not_block_the_next_undo(box):
    box.write(box.config, A + B)
    succeeds(box, "disable", "a")
    once = box.read(box.config)
    succeeds(box, "disable", "b")
    box.write(box.config, once)
    assert extract_numbers(succeeds(box, "undo").splitlines()[0]) == [2]
    assert box.read(box.config) == once
    succeeds(box, "undo")
    assert box.read(box.config) == A + B


@pytest.mark.parametrize("left", [None, "", A[:30], A + B[:20], B.lstrip()])
def test_what_another_program_cut_comes_back_byte_for_byte(box, left):
    box.write(box.config, A + B)
    succeeds(box, "status")
    box.config.unlink() if left is None else box.write(box.config, left)
    preview = command(box, "undo", "--dry-run")
    assert not list(folder_of(box).glob("*.json"))
    assert [change["outside"] for change in changes(box)] == [True]
    assert changes(box)[0]["summary"] in preview.stderr
    succeeds(box, "undo")
    assert box.read(box.config) == A + B


@pytest.mark.parametrize("rest", [B, '\nmcp_servers = { b = { command = "sh" } }\n'])
def test_dropped_servers_come_back_beside_the_other_programs_changes(box, rest):
    box.write(box.config, A + B)
    succeeds(box, "status")
    box.write(box.config, 'model = "theirs"\n' + rest)
    succeeds(box, "disable", "b")
    succeeds(box, "undo", "1")
    assert [part in box.read(box.config) for part in ("theirs", "# About a.", "# why")] == [
        True
    ] * 3
    assert box.codex_server("a")["transport"]["env"] == {"TOKEN": SECRET}
    assert not box.codex_server("b")["enabled"]


def test_what_codex_itself_removes_comes_back(box):
    box.write(box.config, (A + B).replace("\n", "\r\n"))
    succeeds(box, "status")
    assert box.codex("mcp", "remove", "a").returncode == 0
    succeeds(box, "undo")
    assert box.read(box.config) == (A + B).replace("\n", "\r\n")


def test_only_a_lasting_loss_is_recorded(box):
    for text in (A + B, "", A + B, A + B.replace(".b]", ".c]"), A.replace("]", "") + B):
        box.write(box.config, text)
        succeeds(box, "status")
    assert changes(box) == []
    box.write(box.config, B.replace(".b]", ".c]"))
    assert [change["outside"] for change in changes(box)] == [True]
    succeeds(box, "undo")
    assert box.read(box.config).count("[mcp_servers.a]") == 1


async def test_the_language_server_tells_outside_changes_from_the_users_own(box):
    box.write(box.config, A + B + FIXABLE)
    async with editing(box) as editor:
        await editor.open(box.config)
        await eventually(lambda: list(folder_of(box).glob("seen-*")))
        await editor.type(box.config, A + B)
        # An editor that writes in place is caught with the file empty.
        box.write(box.config, "")
        assert len((await editor.ask("history"))["data"]) == 1
        editor.save(box.config)
        await editor.ask("status")
        await cli(box, "remove", "b")
        assert [change["outside"] for change in (await editor.ask("history"))["data"]] == [False]
        box.write(box.config, 'model = "m"\n')
        await eventually(lambda: (folder_of(box) / "2.json").exists())
        assert "+# About a." in (await editor.ask("undo", dryRun=True))["diff"]
        assert (await editor.ask("undo"))["outcome"] == "saved"
        assert A in box.read(box.config)
        await editor.ask("history", clear=True)
        assert [path.name for path in folder_of(box).iterdir()] == [".gitignore"]


async def test_every_route_tells_the_running_codex(box, running, log):
    def offered():
        return asyncio.to_thread(user.offered, thread)

    def entry(name):
        return stdio_entry(name, log)

    with running(entry("a") + entry("b").replace("mcp_servers", "mcpServers")) as user:
        thread = user.start_thread()
        for words in (["check", "--fix"], ["rename", "a", "z"], ["undo"]):
            done = await asyncio.to_thread(command, box, *words)
            assert phrases.RELOADED in done.stdout + done.stderr
        async with editing(box) as editor:
            await editor.until_row("b", state="connected")
            await editor.open(box.config)
            editor.apply(await editor.at("rename", box.config, '"|a"]', newName="c"))
            assert (await editor.ask("undo"))["reason"] == "unsavedFile"
            editor.save(box.config)
            await editor.until_row("c", state="connected")
            assert await offered() == {"b", "c"}

            with user.held_turn(thread):
                await follows(editor, thread, turnActive=True)
                assert (await editor.ask("undo"))["outcome"] == "saved"
                assert (await editor.row("a"))["state"] != "connected"
            await editor.until_row("a", state="connected")
            assert await offered() == {"a", "b"}


def test_a_remote_change_has_a_preview_and_an_undo(box, running):
    with running(A + B) as user:
        box.env = box.env | {"CODEX_HOME": str(box.write("local/config.toml", "").parent)}
        before, remote = box.read(box.config), ("--remote", f"unix://{user.socket}")
        assert "+enabled = false" in succeeds(box, *remote, "disable", "a", "b", "--dry-run")
        assert box.read(box.config) == before
        succeeds(box, *remote, "disable", "a", "b")
        assert (box.read(box.config).count("\nenabled = false"), changes(box)) == (2, [])
        succeeds(box, *remote, "undo")
        assert box.read(box.config) == before


@unix_only("Unix's file modes")
def test_the_history_is_private_and_outside_the_codex_home(box):
    box.write(box.config, A)
    succeeds(box, "disable", "a")
    root = Path(platformdirs.user_state_dir("codex-mcp-ls"))
    modes = {(p.is_dir(), stat.S_IMODE(p.stat().st_mode)) for p in (root, *root.rglob("*"))}
    assert modes == {(True, 0o700), (False, 0o600)}
    assert SECRET not in succeeds(box, "history", "1", "--json")
    succeeds(box, "history", "--clear")
    assert [path.read_text("utf-8") for path in root.rglob("*") if path.is_file()] == ["*\n"]


def test_the_history_is_bounded(box, monkeypatch):
    box.write(box.config, A)
    monkeypatch.setattr(history, "MAX_RECORDS", 3)
    for verb in ["disable", "enable"] * 2:
        succeeds(box, verb, "a")
    assert [change["id"] for change in changes(box)] == [4, 3, 2]
    os.utime(folder_of(box) / "2.json", (0, time.time() - history.MAX_AGE_SECONDS - 1))
    assert [change["id"] for change in changes(box)] == [4, 3]
    monkeypatch.setattr(history, "MAX_BYTES", 1)
    succeeds(box, "disable", "a")
    assert [path.name for path in folder_of(box).glob("*.json")] == ["5.json"]


def test_a_change_is_made_even_without_a_history(box):
    box.write(box.config, A)
    box.write("state", "a file where the folder should be")
    assert phrases.NOT_UNDOABLE in succeeds(box, "disable", "a")
    assert not box.codex_server("a")["enabled"]


def test_a_saved_record_of_format_1_still_opens(box, monkeypatch):
    sample = (Path(__file__).parent / "history-format-1.json").read_text("utf-8")
    record = json.loads(sample.replace("{home}/", quoted(os.path.join(box.home, ""))[1:-1]))
    box.write(folder_of(box) / "7.json", json.dumps(record))
    box.write(folder_of(box) / "8.json", json.dumps(record | {"format": 2}))
    box.write(folder_of(box) / "9.json", sample[:50])
    box.write(box.config, record["files"][0]["after"])
    monkeypatch.setattr(history, "MAX_AGE_SECONDS", float("inf"))
    assert contains_values(succeeds(box, "undo").splitlines()[0], 7)
    assert box.read(box.config) == record["files"][0]["before"]


async def test_a_file_that_is_not_utf8_still_gets_its_quick_fixes(box):
    box.config.write_bytes(b"# caf\xe9" + FIXABLE.encode())
    async with editing(box) as editor:
        await editor.open(box.config, "# caf\ufffd" + FIXABLE)
        fixes = find_fixes(await get_code_actions(editor, box.config, "disabled"), "unknown-key")
        await editor.perform(fixes[0])
        assert "enabled = false" in editor.texts[box.config.as_uri()]


def test_only_a_plain_clear_forgets(box):
    succeeds(box, "add", "a", "--", "sh")
    assert extract_numbers(succeeds(box, "history", "--clear", "--dry-run")) == [1]
    assert command(box, "history", "1", "--clear").returncode == 2
    (change,) = changes(box)
    assert change["summary"] in command(box, "history").stdout


def test_an_undo_names_each_file_once(box):
    succeeds(box, "add", "a", "--", "sh")
    succeeds(box, "sets", "save", "web")
    succeeds(box, "rename", "a", "b")
    for said in (succeeds(box, "undo"), succeeds(box, "undo", "4")):
        assert (said.count("config.toml"), said.count("mcp-sets.toml")) == (1, 1)


@pytest.mark.parametrize("form", ["whole", "appended", "loose"])
def test_a_conversion_from_utf16_can_be_undone_and_made_again(box, form):
    text = '[mcp_servers.a]\r\ncommand = "sh"\r\n'
    data = text.encode("utf-16")
    if form == "appended":
        data = text[:17].encode() + text[17:].encode("utf-16-le")
    file = box.root / "loose.toml" if form == "loose" else box.config
    file.write_bytes(data)
    succeeds(box, "check", "--fix", file)
    assert "UTF-8" in succeeds(box, "history")
    file.write_bytes(f"# since\n{text}".encode())
    assert file.name in refused(box, "undo", reason="conflict")
    file.write_bytes(text.encode())
    assert find_lines(succeeds(box, "undo"), "Codex", file.name)
    assert file.read_bytes() == data
    succeeds(box, "undo", "2")
    assert file.read_bytes() == text.encode()


async def test_one_undo_takes_back_a_quick_fix_that_moved_a_secret(box):
    text = '[mcp_servers.a]\ncommand = "sh"\nenv = { API_KEY = "k9Fq2mZx7Lw4Rt8Vb3Nc6Hd1" }\n'
    box.write(box.config, box.trust)
    box.write(box.project_config, text)
    async with editing(box) as editor:
        await editor.open(box.project_config)
        [action] = (await editor.actions(box.project_config, "env", only=["quickfix"])).values()
        await editor.perform(action)
        editor.save(box.project_config)
        [change] = (await editor.ask("history"))["data"]
        assert change["files"] == [str(box.home / ".env"), str(box.project_config)]
    await asyncio.to_thread(succeeds, box, "undo")
    assert box.read(box.project_config) == text and not (box.home / ".env").exists()
