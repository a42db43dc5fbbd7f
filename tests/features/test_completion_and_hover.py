"""Completion, hover, definitions, symbols and rename."""

import pytest
from pygls.exceptions import JsonRpcException

from codex_mcp_ls.rows.labels import LABELS
from codex_mcp_ls.system import WINDOWS
from tests.support.lsp import editing
from tests.support.mcp_stdio import stdio_entry
from tests.support.messages import contains_values, find_lines
from tests.wording import phrases

NOTES = '[mcp_servers.notes]\ncommand = "sh"\n'


async def completions(editor, path, marked):
    await editor.type(path, marked.replace("|", ""))
    return {item["label"]: item for item in await editor.at("completion", path, marked)}


async def test_completion(box):
    box.env["MY_TOKEN"] = "private-value"
    box.write("etc/config.toml", '[mcp_servers."corp.wiki"]\nurl = "http://127.0.0.1:9"\n')
    box.write(box.config, "")
    async with editing(box) as editor:
        await editor.open(box.config)
        for marked, present, absent in [
            (NOTES + "|", {"args", "enabled"}, {"url", "command", "name"}),
            (NOTES + "ena|\n", {"enabled", "enabled_tools"}, {"http_headers"}),
            ('[mcp_servers."corp.wiki"]\n|', {"bearer_token_env_var"}, {"args"}),
            ('mcp_servers.a = { url = "u", | }', {"http_headers"}, {"args", "url"}),
            ('[mcp_servers]\na.url = "u"\na.oauth.|', {"client_id"}, {"url"}),
            (NOTES + "enabled = |", {"true", "false"}, {"args"}),
            (NOTES + 'default_tools_approval_mode = "|"', {"auto", "approve"}, {"true"}),
            (NOTES + 'env_vars = ["A", |]', {"MY_TOKEN"}, {"PATH"}),
            ("[mcp_servers.|", {"corp.wiki"}, {"command"}),
            (NOTES + "[mcp_servers.notes.|]", {"env", "tools"}, {"args"}),
            (NOTES + "# a comment |", set(), {"args"}),
        ]:
            items = await completions(editor, box.config, marked)
            assert present <= items.keys(), marked
            assert not absent & items.keys(), marked
            assert "private-value" not in str(items)

        items = await completions(editor, box.config, NOTES + "|")
        assert any(
            "[mcp_servers." in str(item) and "url = " in str(item) for item in items.values()
        )

        item = (await completions(editor, box.config, NOTES + 'env_vars = ["MY|"]'))["MY_TOKEN"]
        editor.apply({"changes": {box.config.as_uri(): [item["textEdit"]]}})
        assert editor.texts[box.config.as_uri()] == NOTES + 'env_vars = ["MY_TOKEN"]'


async def test_tool_names_complete_once_they_are_known(box):
    entry = stdio_entry("notes", box.root / "log")
    box.write(box.config, entry)
    assert box.cli("probe").returncode == 0
    async with editing(box) as editor:
        await editor.open(box.config)
        items = await completions(editor, box.config, entry + 'disabled_tools = ["echo", "|')
        assert "erase" in items


async def test_hover_gives_meaning_default_and_origin_but_no_secret(box):
    box.write(box.config, NOTES + 'tool_timeout_sec = 5\nenv.TOKEN = "hunter2"\n' + box.trust)
    box.write(box.project_config, NOTES + "tool_timeout_sec = 9\n")
    async with editing(box) as editor:
        await editor.open(box.config)

        async def hover(needle):
            return (await editor.at("hover", box.config, needle))["contents"]["value"]

        timeout, server = await hover("tool_timeout"), await hover("no|tes")
        assert contains_values(timeout, 300)
        assert find_lines(timeout, 9, f"{box.project_config}:3")
        assert f"notes: {LABELS['enabled']}" in server
        assert ("TEMP, TOKEN" if WINDOWS else "HOME, LANG, PATH, TOKEN") in server
        assert find_lines(server, 30, 9)
        assert "hunter2" not in server + await hover("TOKEN") + await hover("hunter2")


async def test_definition_symbols_and_rename_cross_layers(box):
    web = '[mcp_servers.web]\nurl = "http://127.0.0.1:9"\n'
    box.write(box.config, web + NOTES + "[mcp_servers.web.http_headers]\nA = '1'\n" + box.trust)
    box.write(box.project_config, "\nmcp_servers.web.enabled = false\n")
    async with editing(box) as editor:
        await editor.open(box.config)
        [place] = await editor.at("definition", box.config, "web")
        assert (place["uri"], place["range"]["start"]["line"]) == (box.project_config.as_uri(), 1)
        symbols = await editor.at("documentSymbol", box.config)
        assert [symbol["name"] for symbol in symbols] == ["web", "notes"]
        assert await editor.at("prepareRename", box.config, "command") is None
        with pytest.raises(JsonRpcException, match=r"\bnotes\b"):
            await editor.at("rename", box.config, "web", newName="notes")

        editor.apply(await editor.at("rename", box.config, "web", newName="new.web"))
        assert phrases.LOG_IN_AGAIN in editor.messages[-1]
        editor.save(box.config)
        editor.save(box.project_config)
    renamed = box.codex_server("new.web")
    assert (renamed["enabled"], renamed["transport"]["http_headers"]) == (False, {"A": "1"})
