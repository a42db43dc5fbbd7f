"""One case for each standard LSP feature and each `codexMcp.*` command that the server advertises.

They run in definition order, and the first opens the user's config.
"""

import asyncio
import tomllib
from unittest import mock

import pytest_lsp
from lsprotocol import types

from tests.support.daemon import PATIENCE, eventually
from tests.support.lsp import editing

SPARE_HEADER = '[mcp_servers."sp|are"]'


def get_method(command):
    """Return the request that a `codexMcp.run` command sends, or None for any other command."""
    return command["arguments"][0]["method"] if command["command"] == "codexMcp.run" else None


async def get_code_actions(client, needle, path=None):
    position = client.editor.position(path or client.home.box.config, needle)
    params = {"range": {"start": position, "end": position}, "context": {"diagnostics": []}}
    return await client.send_to_document("codeAction", path=path, **params)


async def check_document_sync(client, home):
    editor, config = client.editor, home.box.config
    client.executed.add("textDocumentSync")
    await editor.open(config)
    await eventually(lambda: "unknown-key" in editor.codes(config))
    await editor.type(config, home.box.read(config).replace("colour = 1\n", "cwd = 1\n"))
    await eventually(lambda: "invalid-type" in editor.codes(config))
    await editor.type(config, home.box.read(config))
    assert await eventually(lambda: "invalid-type" not in editor.codes(config))


async def check_completion(client, home):
    completions = await client.send_to_document("completion", "|colour = 1")
    assert "cwd" in [item["label"] for item in completions]


async def check_hover(client, home):
    assert "erase" in (await client.send_to_document("hover", SPARE_HEADER))["contents"]["value"]


async def check_definition(client, home):
    (location,) = await client.send_to_document("definition", SPARE_HEADER)
    assert "spare" in client.editor.text_in(home.box.config, location["range"])


async def check_symbols(client, home):
    symbols = await client.send_to_document("documentSymbol")
    assert [symbol["name"] for symbol in symbols] == list(home.read_servers())


async def check_rename(client, home):
    editor, config = client.editor, home.box.config
    assert (await editor.at("prepareRename", config, SPARE_HEADER))["placeholder"] == "spare"
    editor.apply(await client.send_to_document("rename", SPARE_HEADER, newName="reserve"))
    names = tomllib.loads(editor.texts[config.as_uri()])["mcp_servers"].keys()
    await editor.type(config, home.box.read(config))
    assert names & {"spare", "reserve"} == {"reserve"}


async def check_code_lens_and_run(client, home):
    line = client.editor.position(home.box.config, '[mcp_servers."notes"]')["line"]
    commands = {}
    # The usage lens appears once the history has been read in the background.
    async with asyncio.timeout(PATIENCE):
        while "codexMcp/usage" not in commands:
            await asyncio.sleep(0.05)
            lenses = await client.send_to_document("codeLens")
            lenses = [lens for lens in lenses if lens["range"]["start"]["line"] == line]
            commands = {get_method(lens["command"]): lens["command"] for lens in lenses}
    client.record_untyped_objects("textDocument/codeLens", lenses)
    spawn_count = home.get_spawn_count("notes")
    await client.execute_command(commands["codexMcp/probe"])
    assert home.get_spawn_count("notes") > spawn_count


async def check_quick_fix_commands(client, home):
    editor, config = client.editor, home.box.config
    await editor.type(config, home.box.read(config) + '[mcp_servers."a b"]\ncommand = "true"\n')
    actions = await get_code_actions(client, '"a| b"')
    await editor.type(config, home.box.read(config))
    fixes = [action["command"] for action in actions if action.get("kind") == "quickfix"]
    client.record_untyped_objects("textDocument/codeAction", fixes)
    assert "codexMcp/rename" in map(get_method, fixes)


async def check_code_action_and_after_edit(client, home):
    actions = await get_code_actions(client, SPARE_HEADER)
    client.record_untyped_objects("textDocument/codeAction", actions)
    disable = next(action for action in actions if "edit" in action)
    assert disable["command"]["command"] == "codexMcp.afterEdit"
    client.editor.apply(disable["edit"])
    # The test client writes the file only when it receives `codexMcp/saveBuffer`.
    await client.execute_command(disable["command"])
    assert home.read_servers()["spare"]["enabled"] is False
    await client.editor.until_row("spare", state="disabled")
    await client.send_change("setEnabled", name="spare", enabled=True)
    await client.editor.type(home.box.config, home.box.read(home.box.config))


async def check_dirty_notification(client, home):
    editor, config = client.editor, home.box.config
    editor.notify("codexMcp/didChangeDirty", {"uri": config.as_uri(), "dirty": True})
    await client.send_change("setEnabled", "unsaved", name="inactive", enabled=True)
    assert home.read_servers()["inactive"]["enabled"] is False
    await editor.type(config, home.box.read(config))
    editor.notify("textDocument/didClose", {"textDocument": {"uri": config.as_uri()}})


async def check_workspace_folders(client, home):
    client.executed.add("workspace")
    project = home.create_untrusted_project("added-folder")
    added, original = ([{"uri": x.as_uri(), "name": x.name}] for x in (project, home.box.project))
    method = "workspace/didChangeWorkspaceFolders"
    client.editor.notify(method, {"event": {"added": added, "removed": original}})
    next_steps = (await client.send("status"))["nextSteps"]
    client.editor.notify(method, {"event": {"added": original, "removed": added}})
    assert [action["id"] for action in next_steps] == ["trust"]


async def check_apply(client, home):
    """A client without code action literals gets each edit as a `codexMcp.apply` command."""
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    capabilities.text_document.code_action = None
    config = home.box.config
    with mock.patch.object(pytest_lsp, "client_capabilities", return_value=capabilities):
        async with editing(home.box) as editor:
            # The test client would parse each bare command as a code action.
            editor.client.protocol._converter.register_structure_hook(
                types.Command | types.CodeAction, lambda command, _: command
            )
            await editor.open(config)
            commands = (await editor.actions(config, "colour = 1")).values()
            remove_key = next(x for x in commands if x["command"] == "codexMcp.apply")
            await client.execute_command(remove_key, editor)
            assert "colour" not in editor.texts[config.as_uri()]
