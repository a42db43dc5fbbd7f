"""Diagnostics, code actions and lenses."""

import pytest

from codex_mcp_ls.rows.labels import LABELS
from codex_mcp_ls.system import WINDOWS
from tests.support.actions import (
    find_fixes,
    find_request,
    find_toggle,
    get_code_actions,
    get_inserted_text,
    get_request,
)
from tests.support.daemon import eventually
from tests.support.lsp import editing
from tests.support.messages import contains_values
from tests.wording import phrases

NOTES = '[mcp_servers.notes]\ncommand = "sh"\n'
OFF = NOTES + "enabled = false\n"


@pytest.mark.parametrize("profile", ["visual-studio-code", "neovim"])
async def test_ranges_and_edits_are_exact_in_each_encoding(box, profile):
    text = '# \u2028 é\r\n[mcp_servers]\r\na = { command = "sh", args = ["😀é"], enabeld = false }'
    box.write(box.config, "\ufeff" + text)
    async with editing(box, profile=profile) as editor:
        assert editor.codec == {"neovim": "utf-8", "visual-studio-code": "utf-16-le"}[profile]
        [found] = await editor.open(box.config)
        assert (found["code"], editor.text_in(box.config, found["range"])) == (
            "unknown-key",
            "enabeld",
        )
        actions = await get_code_actions(editor, box.config, "enabeld")
        await editor.perform(find_fixes(actions, "unknown-key")[0])
        assert editor.texts[box.config.as_uri()] == text.replace("enabeld", "enabled")


async def test_only_layer_files_are_checked(box):
    wrong = NOTES + "colour = 1\n"
    box.config.symlink_to(dotfile := box.write("dotfiles/codex.toml", wrong))
    async with editing(box) as editor:
        for path in (
            "home/work.config.toml",
            "etc/config.toml",
            "etc/managed_config.toml",
            dotfile,
        ):
            await editor.open(file := box.write(path, wrong))
            assert "unknown-key" in editor.codes(file)
        for path in ("project/Cargo.toml", "project/config.toml", "home/other.toml"):
            assert not await editor.open(box.write(path, wrong))
        await editor.open(file := box.write("elsewhere/.codex/config.toml", wrong))
        assert editor.codes(file) == ["untrusted-project", "unknown-key"]


async def test_an_open_file_that_becomes_a_link_is_still_checked(box):
    box.write(box.config, NOTES)
    async with editing(box) as editor:
        await editor.open(box.config)
        box.config.symlink_to(box.config.rename(box.root / "dotfile.toml"))
        assert len(await editor.at("codeLens", box.config)) == 3
        assert len(await editor.type(box.config, NOTES + "colour = 1\n")) == 1
        assert (await editor.toggle("notes", False))["outcome"] == "unsaved"


async def test_override_locked_links_to_the_deciding_line_and_changes_it(box):
    box.write(box.config, NOTES + "enabled = true\n" + box.trust)
    box.write(box.project_config, NOTES + 'args = ["-e"]\nenabled = false\n')
    async with editing(box) as editor:
        [found] = await editor.open(box.config)
        place = found["relatedInformation"][0]["location"]
        assert (found["code"], found["severity"]) == ("override-locked", 2)
        assert (place["uri"], place["range"]["start"]["line"]) == (box.project_config.as_uri(), 3)
        actions = await editor.actions(box.config, "enabled", only=["quickfix"])
        await editor.perform(*actions.values())
        assert box.codex_server("notes")["enabled"] is True
        await eventually(lambda: editor.diagnostics[box.config.as_uri()][0]["severity"] == 4)


async def test_disable_is_a_plain_edit_and_saves_only_a_clean_buffer(box):
    box.write(box.config, NOTES + '[mcp_servers.notes.env]\nA = "1"\n')
    async with editing(box) as editor:
        await editor.open(box.config)
        action = find_toggle(await get_code_actions(editor, box.config, "A = "))
        assert len(action["edit"]["changes"][box.config.as_uri()]) == 1
        await editor.perform(action)
        assert box.codex_server("notes")["enabled"] is False

        await editor.type(box.config, editor.texts[box.config.as_uri()] + "# draft\n")
        await editor.perform(find_toggle(await get_code_actions(editor, box.config, "notes")))
        assert "enabled = true" in editor.texts[box.config.as_uri()]
        assert "enabled = false" in box.read(box.config)


async def test_an_edit_at_the_end_stays_before_the_last_line_break(box):
    box.write(box.config, NOTES)
    async with editing(box) as editor:
        await editor.open(box.config)
        action = find_toggle(await get_code_actions(editor, box.config, "notes"))
        [edit] = action["edit"]["changes"][box.config.as_uri()]
        assert (edit["range"]["start"]["line"], edit["newText"]) == (1, "\nenabled = false")


async def test_disable_for_this_project_only(box):
    box.write(box.config, NOTES + box.trust)
    async with editing(box) as editor:
        await editor.open(box.config)
        actions = await get_code_actions(editor, box.config, "notes")
        await editor.perform(find_request(actions, "setEnabled", enabled=False, scope="project"))
    assert box.codex_server("notes")["enabled"] is False
    assert box.codex_server("notes", cwd=box.root)["enabled"] is True


async def test_lenses_and_findings_survive_a_half_typed_table(box):
    other = '[mcp_servers.other]\ncommand = "sh"\nenabled = false\ncolour = 1\n'
    box.write(box.config, NOTES + other)
    async with editing(box) as editor:
        await editor.open(box.config)
        for typed in ('command = "s', "args = [", "env = {", 'command = """'):
            await editor.type(box.config, f"[mcp_servers.notes]\n{typed}\n{other}")
            assert editor.codes(box.config) == ["syntax-error", "unknown-key"]
            lenses = await editor.at("codeLens", box.config)
            state, toggle = (x for x in lenses if x["range"]["start"]["line"] == 2)
            assert state["command"]["title"] == LABELS["disabled"]
            assert get_request(toggle) == ("setEnabled", {"name": "other", "enabled": True})
        await editor.type(box.config, NOTES + other)
        await editor.perform((await editor.at("codeLens", box.config))[1])
    assert box.read(box.config) == OFF + other


async def test_a_missing_command_clears_when_it_is_installed(box):
    box.write(box.config, '[mcp_servers.db]\ncommand = "db-mcp"\nrequired = true\n')
    async with editing(box) as editor:
        [found] = await editor.open(box.config)
        assert (found["code"], found["severity"]) == ("required-server-failed", 1)
        assert contains_values(found["message"], "db", "`db-mcp`", phrases.EDITOR_ENVIRONMENT)
        actions = await get_code_actions(editor, box.config, "req")
        fixes = find_fixes(actions, "required-server-failed")
        assert any("fals" in get_inserted_text(fix) for fix in fixes)
        assert "enabled = false" in get_inserted_text(find_toggle(actions))
        box.install("db-mcp")
        await eventually(lambda: editor.codes(box.config) == ["required-unverified"])


async def test_trusting_first_shows_the_commands(box):
    box.write(box.project_config, '[mcp_servers.local]\ncommand = "sh"\nargs = ["run.sh"]\n')
    async with editing(box) as editor:
        await editor.open(box.project_config)
        [action] = (await editor.actions(box.project_config, "[mcp")).values()
        editor.agrees = False
        await editor.perform(action)
        assert "sh run.sh" in editor.messages[0]
        assert not box.config.exists()
        editor.agrees = True
        await editor.perform(action)
        await eventually(lambda: not editor.codes(box.project_config))
    assert box.codex_server("local")["enabled"]


async def test_moving_a_secret_out_keeps_it_and_never_shows_it(box):
    secret = "k9Fq2mZx7Lw4Rt8Vb3Nc6Hd1"
    box.write(box.config, box.trust)
    box.write(box.project_config, NOTES + f'env = {{ NOTES_API_KEY = "{secret}" }}\n')
    async with editing(box) as editor:
        found = await editor.open(box.project_config)
        assert not await editor.actions(box.project_config, "env", only=["source.fixAll"])
        [action] = (await editor.actions(box.project_config, "env", only=["quickfix"])).values()
        await editor.perform(action)
        editor.save(box.project_config)
        assert secret not in f"{found}{action}{editor.messages}{box.read(box.project_config)}"
    assert box.read("home/.env") == f"NOTES_API_KEY='{secret}'\n"
    assert WINDOWS or (box.home / ".env").stat().st_mode & 0o077 == 0
    assert box.codex_server("notes")["transport"]["env_vars"] == ["NOTES_API_KEY"]


async def test_fix_all(box):
    box.write(box.config, '[mcpServers.notes] # mine\ncommand = “sh”\ndisabled = "true"\n')
    async with editing(box) as editor:
        await editor.open(box.config)
        await editor.perform(
            *(await editor.actions(box.config, "notes", ["source.fixAll"])).values()
        )
        assert editor.texts[box.config.as_uri()] == OFF.replace("]\n", "] # mine\n")


async def test_the_installed_codex_judges_the_rest_of_the_file(box):
    box.install_codex()
    box.write(
        box.config, 'model = "m"\nweb_search = "always"\n[features]\nnonsense = true\n' + NOTES
    )
    async with editing(box) as editor:
        await editor.open(box.config)
        await eventually(lambda: editor.codes(box.config) == ["codex-refuses", "unknown-key"])
        found = editor.diagnostics[box.config.as_uri()]
        assert [editor.text_in(box.config, d["range"]) for d in found] == ['"always"', "nonsense"]
        assert (await editor.ask("status"))["loads"] is False
        await editor.type(box.config, 'web_search = "live"\n' + NOTES)
        assert not editor.codes(box.config)


async def test_pasted_text_has_no_actions_of_the_server_above_it(box):
    pasted = '{\n  "docs": {\n    "command": "docs-mcp"\n  }\n}\nclaude mcp add web -- web-mcp\n'
    async with editing(box) as editor:
        await editor.open(box.write(box.config, NOTES + pasted))
        for needle, code in (
            ("docs", "pasted-json"),
            ("docs-mcp", "pasted-json"),
            ("web-mcp", "pasted-command"),
        ):
            actions = await get_code_actions(editor, box.config, needle)
            assert "mcp_servers" in get_inserted_text(find_fixes(actions, code)[0])
            assert not [action for action in actions if action["kind"] == "refactor.rewrite"]
        actions = await get_code_actions(editor, box.config, '"sh"')
        assert find_request(actions, "probe", name="notes")["kind"] == "refactor.rewrite"
