"""The application outlives a change of settings or of the first folder."""

from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.workspace.codex_link import UNREACHABLE
from tests.support.daemon import eventually
from tests.support.labels import get_label
from tests.support.live import follows
from tests.support.lsp import editing
from tests.support.mcp_stdio import stdio_entry


def configure(editor, **settings):
    editor.notify("workspace/didChangeConfiguration", {"settings": {"codexMcp": settings}})


async def test_a_probe_and_its_result_outlive_new_settings(box, log):
    box.write(box.config, stdio_entry("a", log, "slow:0.5"))
    async with editing(box) as editor:
        probing = editor.start("codexMcp/probe", {"name": "a"})
        await editor.until_row("a", label=get_label(box, "enabled", Facts(is_probing=True)))
        configure(editor, ignoreRules=["unknown-key"])
        assert (await probing)["failed"] is False
        configure(editor, liveStates=False)
        assert (await editor.row("a"))["probe"]["ok"] is True


async def test_the_rows_follow_the_remote_setting_there_and_back(box, log, running):
    with running(stdio_entry("a", log)) as codex:
        thread = codex.start_thread()
        async with editing(box) as editor:
            await follows(editor, thread)
            configure(editor, remoteUrl=f"unix://{box.root}/nobody.sock")
            await eventually(lambda: UNREACHABLE in editor.changes[-1]["message"])
            assert editor.rows == {}
            configure(editor)
            await eventually(lambda: editor.rows.get("a", {}).get("state") == "connected")
            generations = [change["generation"] for change in editor.changes]
            assert generations == sorted(set(generations))


async def test_live_states_come_once_restricted_mode_ends(box, running, log):
    with running(stdio_entry("notes", log)) as codex:
        codex.start_thread()
        async with editing(box, {"restricted": True}) as editor:
            await editor.until_status(lambda status: status["session"])
            await editor.until_row("notes", state="enabled")
            editor.notify("workspace/didChangeConfiguration", {"settings": {"codexMcp": {}}})
            await editor.until_row("notes", state="connected")
