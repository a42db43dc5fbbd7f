"""`codexMcp/status`, `setEnabled` and `didChangeStatus`."""

import asyncio
import os

import psutil
import pytest
from pygls.exceptions import JsonRpcException

from codex_mcp_ls.rows.labels import LABELS
from tests.support.actions import find_toggle, get_code_actions
from tests.support.daemon import eventually
from tests.support.lsp import editing
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import stdio_entry
from tests.support.messages import contains_values

NOTES = '[mcp_servers.notes]\ncommand = "sh"\n'
OFF = NOTES + "enabled = false\n"


async def test_pages_return_without_any_server_seeing_anything(box):
    log = box.root / "mcp.log"
    box.install_codex()
    with HttpFixture(delay=30) as http:
        entries = [http.entry("stalls"), *(stdio_entry(f"s{i}", log) for i in range(4))]
        box.write(box.config, "".join(entries))
        async with editing(box) as editor:
            await editor.open(box.config)
            editor.save(box.config)
            names, cursor = [], None
            while cursor or not names:
                page = await editor.ask("status", limit=2, cursor=cursor)
                names.append([row["name"] for row in page["data"]])
                cursor = page["nextCursor"]
            await asyncio.sleep(1)
        assert names == [["s0", "s1"], ["s2", "s3"], ["stalls"]]
        assert not http.seen
    assert not log.exists()


async def test_disabled_blocked_and_plugin_servers_are_rows(box):
    box.write(box.config, OFF + '[mcp_servers.web]\nurl = "http://127.0.0.1:9"\n[plugins."k@m"]\n')
    box.write("home/plugins/cache/m/k/local/.codex-plugin/plugin.json", "{}")
    box.write("home/plugins/cache/m/k/local/.mcp.json", '{"kit": {"command": "sh"}}')
    box.write("etc/requirements.toml", '[mcp_servers.notes]\nidentity.command = "sh"\n')
    async with editing(box) as editor:
        status = await editor.ask("status")
        kit, notes, web = status["data"]
        assert (status["loads"], status["session"]) == (True, None)
        assert (kit["pluginId"], kit["origin"]["layer"]) == ("k@m", "plugin")
        assert kit["target"] == {"layer": "user", "path": str(box.config)}
        assert (notes["state"], notes["label"], notes["lock"]) == (
            "disabled",
            LABELS["disabled"],
            None,
        )
        assert (web["enabled"], web["target"], web["runtimeStatus"]) == (False, None, None)
        assert "requirements.toml:1" in web["lock"]["message"]

        refused = await editor.toggle("web", True)
        assert (refused["outcome"], refused["reason"]) == ("refused", "requirements")
        assert (await editor.toggle("kit", False))["outcome"] == "saved"
    assert box.codex_server("kit")["enabled"] is False


async def test_rows_follow_outside_edits_of_any_layer(box):
    box.write(box.config, NOTES + box.trust)
    async with editing(box) as editor:
        box.write(box.project_config, OFF)
        await eventually(lambda: editor.states("notes") == ["disabled"])
        box.write("etc/config.toml", '[mcp_servers.corp]\ncommand = "sh"\n')
        await eventually(lambda: "corp" in editor.rows)
        box.write("etc/config.toml", "")
        await eventually(lambda: "corp" not in editor.rows)


async def test_a_toggle_shows_saving_and_then_the_result(box):
    box.write(box.config, NOTES)
    async with editing(box) as editor:
        result = await editor.toggle("notes", False)
        assert (result["outcome"], result["server"]["state"]) == ("saved", "disabled")
        assert editor.states("notes") == ["saving", "disabled"]
        assert editor.changes[-2]["changed"][0]["enabled"] is False
    assert box.read(box.config) == OFF


@pytest.mark.skipif(not psutil.LINUX, reason="needs Linux's prlimit")
async def test_a_failed_write_rolls_back(box):
    box.write(box.config, NOTES)
    async with editing(box) as editor:
        await editor.ask("status")
        psutil.Process(editor.process.pid).rlimit(psutil.RLIMIT_FSIZE, (8, -1))
        result = await editor.toggle("notes", False)
        assert (result["outcome"], result["reason"]) == ("refused", "writeFailed")
        assert editor.states("notes") == ["saving", "enabled"]
    assert box.read(box.config) == NOTES
    assert os.listdir(box.home) == ["config.toml"]


async def test_a_stale_version_is_refused(box):
    box.write(box.config, NOTES)
    async with editing(box) as editor:
        version = (await editor.ask("status"))["version"]
        box.write(box.config, NOTES + "# mine\n")
        assert (await editor.toggle("notes", False, expectedVersion=version))[
            "reason"
        ] == "conflict"
        assert box.read(box.config) == NOTES + "# mine\n"
        version = (await editor.ask("status"))["version"]
        assert (await editor.toggle("notes", False, expectedVersion=version))["outcome"] == "saved"


async def test_toggles_wait_their_turn(box):
    box.write(box.config, "".join(NOTES.replace("notes", f"s{i}") for i in range(10)))
    async with editing(box) as editor:
        toggles = [editor.toggle(f"s{i}", False) for i in range(10)] + [editor.toggle("s0", True)]
        assert {result["outcome"] for result in await asyncio.gather(*toggles)} == {"saved"}
        rows = (await editor.ask("status"))["data"]
        assert [row["enabled"] for row in rows] == [True] + [False] * 9


async def test_unsaved_text_takes_the_edit_and_the_disk_is_left_alone(box):
    box.write(box.config, NOTES)
    async with editing(box) as editor:
        await editor.open(box.config)
        await editor.type(box.config, "# typing\n" + NOTES)
        result = await editor.toggle("notes", False)
        row = result["server"]
        assert (result["outcome"], row["state"]) == ("unsaved", "unsaved")
        assert (row["enabled"], row["checked"]) == (True, False)
        assert editor.texts[box.config.as_uri()] == "# typing\n" + OFF
        assert box.read(box.config) == NOTES
        editor.save(box.config)
        await editor.until_row("notes", state="disabled")


async def test_a_buffer_that_is_behind_the_disk_is_not_built_on(box):
    box.write(box.config, "\ufeff" + NOTES.replace("\n", "\r\n"))
    async with editing(box) as editor:
        await editor.open(box.config, NOTES)
        assert (await editor.toggle("notes", False))["outcome"] == "saved"
        box.write(box.config, "# theirs\n" + OFF)
        action = find_toggle(await get_code_actions(editor, box.config, "command"))
        assert "edit" not in action
        await editor.perform(action)
    assert box.read(box.config) == "# theirs\n" + NOTES + "enabled = true\n"


async def test_a_reload_that_comes_late_is_not_taken_for_an_edit(box):
    box.write(box.config, NOTES)
    async with editing(box) as editor:
        await editor.open(box.config)
        await editor.toggle("notes", False)
        await editor.toggle("notes", True)
        editor.notify("textDocument/didClose", {"textDocument": {"uri": box.config.as_uri()}})
        await editor.ask("status")
        await editor.open(box.config, OFF)
        assert (await editor.row("notes"))["state"] == "enabled"


async def test_another_folder_has_its_own_rows(box):
    box.write(box.config, NOTES + box.trust)
    box.write(box.project_config, OFF)
    async with editing(box) as editor:
        assert (await editor.row("notes"))["enabled"] is False
        assert (await editor.row("notes", cwd=str(box.root / "user")))["enabled"] is True


async def test_a_wrong_type_is_not_coerced(box):
    box.write(box.config, OFF)
    async with editing(box) as editor:
        with pytest.raises(JsonRpcException, match="enabled"):
            await editor.toggle("notes", "false")
    assert box.read(box.config) == OFF


async def test_new_settings_and_folders_take_effect(box):
    box.write(box.config, NOTES + "colour = 1\n" + box.trust)
    box.write(box.project_config, '[mcp_servers.local]\ncommand = "sh"\n')
    async with editing(box, folder=box.root / "user") as editor:
        assert len(await editor.open(box.config)) == 1
        settings = {"codexMcp": {"ignoreRules": ["unknown-key"]}}
        editor.notify("workspace/didChangeConfiguration", {"settings": settings})
        await eventually(lambda: not editor.codes(box.config))
        event = {"added": [{"uri": box.project.as_uri(), "name": "project"}], "removed": []}
        editor.notify("workspace/didChangeWorkspaceFolders", {"event": event})
        await eventually(lambda: "local" in editor.rows)


def test_a_server_that_could_not_be_named_in_time_is_counted(box, running, log):
    with running(stdio_entry("z", log, "hang")) as user:
        user.start_thread(config={"mcp_servers": {"given": {"command": "/bin/false"}}})
        done = box.cli("status", "--live")
    assert "given" not in done.stdout and contains_values(done.stderr, 1)


async def test_a_buffer_that_is_behind_the_disk_counts_only_for_itself(box):
    typo = box.trust + "[mcp_servers.other]\ncommand = 'sh'\nenabld = true\n"
    box.write(box.config, typo)
    box.write(box.project_config, "[mcp_servers.notes]\nenabled = false\n")
    async with editing(box) as editor:
        for file in (box.config, box.project_config):
            await editor.open(file)
        own = editor.codes(box.config)
        assert own and "no-transport" in editor.codes(box.project_config)
        box.write(box.config, box.trust + NOTES)
        await eventually(lambda: "no-transport" not in editor.codes(box.project_config))
        assert editor.codes(box.config) == own
