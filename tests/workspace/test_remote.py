"""Rows from, and writes through, the app server of the host that owns the settings."""

import pytest

from codex_mcp_ls.rows.labels import LABELS
from codex_mcp_ls.workspace.codex_link import UNREACHABLE
from tests.support.live import cli, follows, live_status, set_key
from tests.support.lsp import editing
from tests.support.mcp_stdio import stdio_entry
from tests.wording import phrases


@pytest.mark.parametrize("token", [None, "open-sesame"], ids=["unix", "ws"])
async def test_the_remote_codex_makes_the_edit(box, running, log, token):
    box.write(box.project_config, stdio_entry("team", log))
    with running("# Mine.\n" + stdio_entry("a.b", log), token=token) as user:
        thread = user.start_thread()
        url = user.url if token else f"unix://{user.socket}"
        local = box.write("local/config.toml", '[mcp_servers.local]\ncommand = "sh"\n')
        box.env = box.env | {"CODEX_HOME": str(local.parent), "REMOTE_TOKEN": token or ""}
        options = {"remoteUrl": url, "remoteTokenVariable": "REMOTE_TOKEN"}
        flags = ("--remote", url, "--remote-auth-token-env", "REMOTE_TOKEN")
        async with editing(box, options) as editor:
            status = await editor.ask("status")
            assert [row["name"] for row in status["data"]] == ["a.b", "team"]
            assert phrases.PARTIAL_LIST in status["message"]
            team = await editor.until_row("team", state="connected", target=None)
            assert team["lock"]["reason"] == "remote"
            assert (await editor.toggle("team", False))["reason"] == "remote"
            assert (await editor.ask("probe", name="a.b"))["reason"] == "remote"
            renaming = await editor.ask("rename", name="a.b", newName="c", dryRun=True)
            assert renaming["reason"] == "remote"
            assert (await editor.ask("saveSet", name="s"))["reason"] == "remote"

            assert (await editor.toggle("a.b", False))["outcome"] == "saved"
            await editor.until_row("a.b", state="disabled", runtimeStatus="disabled")
            assert user.offered(thread) == {"team"}
            assert "# Mine." in box.read(box.config)
            await follows(editor, thread, turnActive=False)

            version = (await editor.ask("status"))["version"]
            set_key(box, "a.b", "tool_timeout_sec = 7")
            assert (await editor.toggle("a.b", True, expectedVersion=version))[
                "reason"
            ] == "conflict"

            assert phrases.RELOADED in (await cli(box, *flags, "enable", "a.b")).stdout
            assert LABELS["connected"] in await live_status(box, *flags, "a.b")
            await editor.until_row("a.b", enabled=True)
            await editor.ask("setTool", name="a.b", tool="erase", enabled=False)
            await editor.until_row("a.b", state="connected")
            called = await editor.ask("callTool", name="a.b", tool="echo", arguments={"text": "hi"})
            assert (called["via"], called["text"]) == ("thread", "a.b echo: hi")
            user.turn(thread)
            assert {t for t in user.tools_in_last_request() if "a_b" in t} == {"mcp__a_b__echo"}
            doctor = await cli(box, *flags, "doctor", "a.b")
            assert (doctor.returncode, phrases.CONNECTED_SUMMARY in doctor.stdout) == (0, True)

            text = box.read(box.config)
            box.write(box.config, text + "[broken")
            await editor.until_status(lambda status: not status["loads"])
            assert (await editor.toggle("a.b", False))["outcome"] == "refused"
            box.write(box.config, text)
            await editor.until_status(lambda status: status["loads"])

            if token:
                box.env["REMOTE_TOKEN"] = "wrong"
                assert "HTTP 401" in (await cli(box, *flags, "status")).stderr
            user.kill()
            status = await editor.until_status(lambda status: not status["data"])
            assert UNREACHABLE in status["message"]
            assert (await editor.toggle("a.b", False))["reason"] == "notRunning"
    assert box.read(local) == '[mcp_servers.local]\ncommand = "sh"\n'
