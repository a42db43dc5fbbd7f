"""A change is right in every folder and profile that it reaches, or it is refused."""

import json
import os
import re

import pytest
from pygls.exceptions import JsonRpcException

from codex_mcp_ls.edits import survey
from tests.support.actions import get_code_actions, get_inserted_text
from tests.support.in_process import command, refused, succeeds, tree
from tests.support.lsp import editing
from tests.support.messages import contains_values, find_lines
from tests.support.sandbox import trusting
from tests.wording import phrases

DB = '[mcp_servers.db]\ncommand = "npx"\nargs = ["db-mcp"]\n'
STUB = "[mcp_servers.db]\nenabled = false\n"
DENYING = '[mcp_servers.db]\ncommand = "npx"\ndisabled_tools = ["drop"]\n'
OTHER, NESTED = "other/.codex/config.toml", "project/api/.codex/config.toml"
CURSOR = '{"mcpServers": {"a": {"command": "sh"}}}\n'


@pytest.fixture
def user(box):
    """Writes the user file, which trusts this project and `other`."""
    box.write("other/.git/HEAD", "")
    trust = box.trust + trusting(box.root / "other")
    return lambda text: box.write(box.config, text + trust)


def test_a_rename_keeps_another_projects_deny_list(box, user):
    user(DB)
    box.write(OTHER, DENYING)
    assert find_lines(succeeds(box, "rename", "db", "pg"), OTHER, phrases.SHARED)
    there = box.codex_server("pg", cwd=box.root / "other")
    assert (there["disabled_tools"], there["transport"]["args"]) == (["drop"], ["db-mcp"])
    assert "mcp_servers.db" not in box.read(OTHER)


def test_a_rename_leaves_another_program_of_the_same_name(box, user):
    user(DB)
    own = box.write(OTHER, DB.replace("db-mcp", "theirs")).read_text()
    succeeds(box, "rename", "db", "pg")
    assert box.read(OTHER) == own


@pytest.mark.parametrize("file", [OTHER, NESTED, "home/work.config.toml"])
@pytest.mark.parametrize("entry", ['url = "http://127.0.0.1:9/"', 'command = "theirs"'])
def test_a_name_that_is_taken_elsewhere_is_refused(box, user, file, entry):
    user(DB)
    box.write(file, f"[mcp_servers.pg]\n{entry}\n")
    assert f"{file}:" in refused(box, "rename", "db", "pg", reason="exists")
    assert f"{file}:" in refused(box, "add", "pg", "--", "node", "mine.js", reason="sideEffect")


@pytest.mark.parametrize("words", [["rename", "db", "pg"], ["remove", "db"]])
@pytest.mark.parametrize("home", ["home/config.toml", "project/.codex/config.toml"])
def test_a_nested_stub_follows(box, user, words, home):
    user("")
    box.write(home, DB + (box.trust if home.startswith("home") else ""))
    box.write(NESTED, STUB)
    assert NESTED in succeeds(box, *words)
    assert box.codex_loads(cwd=box.project / "api")


def test_a_stub_in_a_linked_work_tree_follows(box, user):
    user(DB)
    inner = box.project / ".git/worktrees/tree"
    for name, text in {"gitdir": f"{box.root}/tree/.git", "commondir": "../..", "HEAD": ""}.items():
        box.write(inner / name, text)
    box.write("tree/.git", f"gitdir: {inner}")
    box.write("tree/.codex/config.toml", STUB)
    assert not box.codex_server("db", cwd=box.root / "tree")["enabled"]
    succeeds(box, "remove", "db")
    assert box.codex_loads(cwd=box.root / "tree")


def test_a_removal_leaves_no_bare_command(box, user):
    user(DB)
    box.write(OTHER, DENYING)
    succeeds(box, "remove", "db")
    assert box.read(OTHER) == ""


def test_a_file_that_cannot_follow_is_named(box, user):
    user(DB)
    box.write(NESTED, STUB).chmod(0o444)
    assert NESTED in refused(box, "remove", "db", reason="readOnly")


def test_what_codex_never_reads_is_left_alone(box, user):
    user(DB)
    box.write("project/vendored/.git/HEAD", "")
    folders = "project/vendored", "project/node_modules/x", "untrusted"
    files = [box.write(f"{folder}/.codex/config.toml", STUB) for folder in folders]
    succeeds(box, "remove", "db")
    assert [file.read_text() for file in files] == [STUB] * 3


@pytest.fixture
def far(box, monkeypatch):
    """Writes a project file that lies past the limit of the search."""
    monkeypatch.setattr(survey, "MAX_FOLDERS", 1)
    return lambda text: box.write("project/a/b/c/.codex/config.toml", text)


@pytest.mark.parametrize(
    "words",
    [
        ["rename", "db", "pg"],
        ["add", "web", "--env", "A=1", "--", "sh"],
        ["edit", "db", "command=sh"],
        ["disable", "db", "--scope=project"],
        ["secrets", "move", "db"],
    ],
    ids=lambda words: words[0],
)
def test_past_the_limit_a_change_that_could_harm_needs_a_yes(box, user, far, words):
    user(DB + 'env = { API_KEY = "k9Fq2mZx7Lw4Rt8Vb3Nc6Hd1" }\n')
    far("")
    message = refused(box, *words, reason="confirmationRequired")
    assert contains_values(message, "50,000", "--yes")
    succeeds(box, *words[:2], "--yes", *words[2:])


def test_a_yes_searches_past_the_limit(box, user, far):
    user(DB)
    folder = far(STUB + '[mcp_servers.web]\nurl = "http://127.0.0.1:9/"\n').parent.parent
    assert "a/b/c/.codex" in refused(box, "add", "web", "--yes", "--", "sh", reason="sideEffect")
    for words in (["rename", "db", "pg", "--yes"], ["undo", "--yes"], ["remove", "db"]):
        assert "a/b/c/.codex" in succeeds(box, *words)
        assert box.codex_loads(cwd=folder)


def test_past_the_limit_a_harmless_change_goes_ahead(box, user, far):
    user(DB)
    box.write("etc/config.toml", '[mcp_servers.theirs]\ncommand = "sh"\n')
    far(STUB)
    for words in ("disable db", "disable theirs", "enable theirs", "undo", "edit db cwd=."):
        succeeds(box, *words.split())


def test_fixing_all_searches_past_the_limit(box, user, far):
    user('[mcpServers.db]\ncommand = "sh"\n')
    file = far('[mcp_servers.db]\nurl = "http://127.0.0.1:9/"\n')
    command(box, "check", "--fix")
    assert "mcpServers" in box.read(box.config)
    file.write_text("")
    succeeds(box, "check", "--fix")
    assert "mcpServers" not in box.read(box.config)


def test_trust_checks_and_names_the_nested_files(box):
    box.write(box.config, "")
    box.write(box.project_config, DB)
    box.write(NESTED, "[mcp_servers.lost]\nenabled = false\n")
    assert f"{NESTED}:1" in refused(box, "trust", "--yes", reason="wouldBreak")
    box.write(NESTED, STUB)
    assert NESTED in refused(box, "trust", reason="confirmationRequired")


def test_overwriting_replaces_the_definition_in_effect(box, user):
    before = user("").read_text()
    box.write(box.project_config, DB)
    assert phrases.SHARED in succeeds(box, "add", "db", "--overwrite", "--", "node", "new.js")
    assert box.codex_server("db")["transport"]["command"] == "node"
    assert box.read(box.config) == before
    message = refused(box, "add", "db", "--scope=user", "--", "sh", reason="overridden")
    assert ("project/.codex/config.toml:1" in message, "--overwrite" in message) == (True, False)


def test_a_new_program_inherits_nothing(box, user):
    user(DB + 'env = { TOKEN = "t" }\n')
    message = refused(
        box, "add", "db", "--overwrite", "--scope=project", "--", "node", reason="overridden"
    )
    assert contains_values(message, "`args`", "`env`")


def test_overwriting_does_not_pair_a_repeated_command_with_new_arguments(box, user):
    user(DB)
    box.write(OTHER, DENYING)
    assert OTHER in refused(
        box, "add", "db", "--overwrite", "--", "node", "new.js", reason="sideEffect"
    )


def test_a_missing_profile_is_refused_or_created(box, user):
    before = user(DB + DB.replace(".db]", ".a]")).read_text()
    assert "frontend.config.toml" in refused(
        box, "-p", "frontend", "enable", "--only", "a", reason="noProfile"
    )
    assert "-p" in refused(box, "disable", "db", "--scope=profile", reason="noProfile")
    succeeds(box, "-p", "frontend", "enable", "--only", "a", "--scope=profile")
    rows = json.loads(box.codex("-p", "frontend", "mcp", "list", "--json").stdout)
    assert {row["name"]: row["enabled"] for row in rows} == {"a": True, "db": False}
    assert box.read(box.config) == before


def test_a_tool_switch_names_a_shared_file_and_leaves_no_bare_command(box, user):
    user(DB.replace(".db]", ".mine]"))
    box.write(box.project_config, DB)
    assert find_lines(succeeds(box, "tool", "db", "x", "off"), ".codex/config.toml", phrases.SHARED)
    refused(box, "tool", "db", "x", "prompt", "--scope=user", reason="sideEffect")
    assert "--yes" in refused(
        box, "tool", "mine", "x", "off", "--scope=project", reason="confirmationRequired"
    )
    succeeds(box, "tool", "mine", "x", "off", "--scope=project", "--yes")
    box.write(box.config, box.trust)
    server = box.codex_server("mine")
    assert (server["disabled_tools"], server["transport"]["args"]) == (["x"], ["db-mcp"])


@pytest.mark.parametrize("target", ["user/.cursor/mcp.json", "other/x.toml", "project/.mcp.json"])
async def test_nothing_is_written_through_a_projects_link(box, target):
    box.write(box.config, "")
    box.project_config.parent.mkdir()
    os.symlink(box.write(target, CURSOR), box.project_config)
    assert box.cli("check", "--fix").returncode == 1
    assert box.read(target) == CURSOR
    async with editing(box) as editor:
        await editor.open(box.project_config)
        offered = await editor.actions(box.project_config, "mcpServers")
        assert not [action for action in offered.values() if "edit" in action]


def test_a_linked_row_is_locked_unless_the_link_stays_in_the_project(box, user):
    user("")
    box.project_config.parent.mkdir()
    box.project_config.symlink_to(box.write("shared.toml", DB))
    lock = json.loads(succeeds(box, "status", "--json"))["data"][0]["lock"]
    assert (lock["reason"], "shared.toml" in lock["message"]) == ("readOnly", True)
    assert "shared.toml" in refused(box, "disable", "db", reason="readOnly")
    box.project_config.unlink()
    box.project_config.symlink_to(box.write("project/tools/codex.toml", DB))
    succeeds(box, "disable", "db")


def test_json_is_not_fixed(box):
    assert "import" in refused(box, "check", "--fix", box.write("project/.mcp.json", CURSOR))


def test_fix_all_keeps_what_passes(box, user):
    fixable = "".join(f'[mcp_servers.s{i}]\ncommand = "sh"\ndisabled = true\n' for i in range(80))
    foreign = '[mcpServers.pg]\ncommand = "sh"\n'
    user(fixable + foreign)
    box.write(OTHER, '[mcp_servers.pg]\nurl = "http://127.0.0.1:9/"\n')
    command(box, "check", "--fix")
    assert (box.read(box.config).count("enabled = false"), foreign in box.read(box.config)) == (
        80,
        True,
    )
    assert box.codex_loads(cwd=box.root / "other")


@pytest.mark.parametrize(
    ("line", "is_offered"),
    [
        ('model = "m"', True),
        ("model_post_turn_compact_threshold_percent = 900", False),
        ('model_reasoning_effort = ""', False),
        ('model_provider = "nobody"', False),
    ],
)
async def test_codex_is_asked_about_a_value_that_we_do_not_model(box, line, is_offered):
    box.install_codex()
    box.write(box.config, f"{DB}{line}\n")
    async with editing(box) as editor:
        await editor.open(box.config)
        actions = await get_code_actions(editor, box.config, line, only=["quickfix"])
    assert any(line.split()[0] in get_inserted_text(action) for action in actions) == is_offered
    box.write(box.config, f"{line}\n{DB}")
    assert box.codex_loads() == is_offered


async def test_the_editors_routes_are_checked_alike(box, user):
    user(DB)
    box.write(NESTED, STUB)
    box.write(OTHER, '[mcp_servers.taken]\nurl = "http://127.0.0.1:9/"\n')
    async with editing(box) as editor:
        await editor.open(box.config)
        with pytest.raises(JsonRpcException, match=re.escape(os.path.normpath(OTHER))):
            await editor.at("rename", box.config, "d|b]", newName="taken")
        edit = await editor.at("rename", box.config, "d|b]", newName="pg")
        assert set(edit["changes"]) == {box.config.as_uri(), (box.root / NESTED).as_uri()}

        # Half of the rename would be on the disk, and half in a buffer.
        await editor.open(box.root / NESTED)
        await editor.type(box.root / NESTED, STUB + "# typed\n")
        before, outcome = tree(box), await editor.ask("rename", name="db", newName="pg")
        assert (outcome["reason"], tree(box)) == ("unsavedFile", before)
