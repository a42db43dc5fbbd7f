"""Tool lists, tool switches and tool calls, through a thread and without one."""

import json
import sys
import tomllib

import tomlkit

from tests.probe.test_real_servers import SDK_SERVER
from tests.support.actions import find_fixes, get_code_actions
from tests.support.daemon import eventually
from tests.support.live import cli, edit, follows
from tests.support.lsp import editing
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import find_lines
from tests.wording import phrases

TOOLS = "toolsAndAuthOnly"
SDK = tomlkit.dumps({"mcp_servers": {"sdk": {"command": sys.executable, "args": [SDK_SERVER]}}})
PLUGIN = '[plugins."kit@shop"]\n'


def install_plugin(box, user, log):
    folder = box.home / "plugins/cache/shop/kit/local"
    box.write(folder / ".codex-plugin/plugin.json", '{"name": "kit"}')
    entries = tomllib.loads(stdio_entry("kit", log))["mcp_servers"]
    box.write(folder / ".mcp.json", json.dumps(entries))
    edit(box, "features.plugins = false", "features.plugins = true")
    # Codex now tries to fetch its marketplaces. The mock provider refuses to be a proxy for that.
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        box.env[name] = box.env[name.upper()] = user.provider.origin
    box.env["NO_PROXY"] = "127.0.0.1"


async def tools(editor, name):
    return {tool["name"]: tool for tool in (await editor.row(name, detail=TOOLS))["tools"]}


async def test_without_codex_tools_are_probed_once_and_then_cached(box, log):
    extra = 'disabled_tools = ["erase"]\nenv = { KEY = "very-secret-value" }'
    off = stdio_entry("off", log, extra="enabled = false")
    box.write(box.config, stdio_entry("a", log, extra=extra) + off + SDK)
    async with editing(box) as editor:
        assert (await editor.row("a"))["tools"] == []
        row = await editor.row("a", detail=TOOLS)
        echo, erase = row["tools"]
        assert (echo["enabled"], echo["readOnly"], echo["approvalMode"]) == (True, True, "auto")
        assert (erase["enabled"], erase["hiddenBy"]) == (False, "disabled_tools")
        assert row["toolTokens"] - row["alwaysTokens"] == echo["tokens"] > row["alwaysTokens"] > 0
        assert "prompts" not in row
        sdk = await editor.row("sdk", detail="full")
        lists = [sdk[key] for key in ("resources", "resourceTemplates", "prompts")]
        assert lists == [["notes"], ["note"], ["greet"]]

        assert (await editor.ask("callTool", name="a", tool="echo"))["via"] == "probe"
        asked = await editor.ask("callTool", name="a", tool="erase")
        assert (asked["reason"], asked["via"]) == ("confirmationRequired", None)

    log.unlink()
    listed = (await cli(box, "status", "--tools")).stdout
    assert "[x] echo" in listed and find_lines(listed, "[ ] erase", "disabled_tools")
    verbose = (await cli(box, "status", "--verbose")).stdout
    assert find_lines(verbose, 1, "(greet)") and find_lines(verbose, 30, 300)
    assert not log.exists()
    cached = "".join(path.read_text() for path in box.root.glob("cache/**/inventories/*"))
    assert "erase" in cached and "very-secret-value" not in cached + verbose

    assert (await cli(box, "call", "sdk", "add", '{"a": 2, "b": 3}')).stdout == "5\n"
    assert phrases.NO_SUCH_TOOL in (await cli(box, "tool", "a", "erasr", "off")).stdout
    failed = await cli(box, "call", "sdk", "subtract")
    assert (failed.returncode, "subtract" in failed.stderr) == (1, True)


async def test_tool_switches_reach_a_live_thread(box, running, log):
    user = running(stdio_entry("a", log) + SDK + PLUGIN)
    install_plugin(box, user, log)
    with user:
        thread = user.start_thread()
        async with editing(box) as editor:
            await editor.until_row("kit", state="connected", pluginId="kit@shop")
            assert (await tools(editor, "a")).keys() == {"echo", "erase"}
            assert len(spawned(log)) == 2
            called = await editor.ask("callTool", name="a", tool="echo", arguments={"text": "hi"})
            assert (called["via"], called["text"]) == ("thread", "a echo: hi")
            assert (await editor.ask("callTool", name="a", tool="erase"))["confirm"]
            assert (
                json.loads((await cli(box, "call", "a", "erase", "--json")).stdout)["via"]
                == "thread"
            )
            assert len(spawned(log)) == 2
            full = (await editor.ask("status", detail="full"))["data"]
            assert [row["resources"] for row in full] == [[], [], ["notes"]]
            assert {row["state"] for row in full} == {"connected"}

            for name in ("a", "kit"):
                saved = await editor.ask("setTool", name=name, tool="erase", enabled=False)
                assert [tool["enabled"] for tool in saved["server"]["tools"]] == [True, False]
                await editor.ask("setTool", name=name, tool="echo", approvalMode="prompt")
                found = await tools(editor, name)
                assert found["echo"]["approvalMode"] == "prompt"
                assert found["erase"]["hiddenBy"] == "disabled_tools"
            user.turn(thread)
            offered = {"mcp__a__echo", "mcp__kit__echo", "mcp__sdk__add"}
            assert user.tools_in_last_request() == offered
            await follows(editor, thread, turnActive=False)

        assert phrases.RELOADED in (await cli(box, "tool", "kit", "erase", "on")).stdout
        assert "[x] erase" in (await cli(box, "status", "kit", "--tools")).stdout
        user.turn(thread)
        assert user.tools_in_last_request() == offered | {"mcp__kit__erase"}
        user.turn_with_tool_approval(thread, "a", "echo")
        assert user.awaits_approval(thread)


async def test_a_plugins_server_is_switched_in_a_live_thread(box, running, log):
    user = running(PLUGIN)
    install_plugin(box, user, log)
    with user:
        thread = user.start_thread()
        async with editing(box) as editor:
            for scope in ("user", "project"):
                await editor.until_row("kit", state="connected")
                await editor.toggle("kit", False, scope=scope, confirmed=True)
                await editor.until_row("kit", runtimeStatus="disabled")
                assert user.offered(thread) == set()
                await follows(editor, thread, turnActive=False)
                await editor.toggle("kit", True, scope=scope)
            await editor.until_row("kit", state="connected")
            written = box.config.stat().st_ctime_ns
            await editor.ask("refresh")
            assert box.config.stat().st_ctime_ns == written


async def test_lists_that_do_not_do_what_they_seem_to(box, log):
    entry = stdio_entry("a", log)
    box.write(box.config, entry + 'disabled_tools = ["erasr"]\n')
    async with editing(box) as editor:
        assert await editor.open(box.config) == []
        await editor.ask("probe", name="a")
        await eventually(lambda: editor.codes(box.config) == ["unknown-tool"])
        (fix, *_) = find_fixes(await get_code_actions(editor, box.config, "erasr"), "unknown-tool")
        await editor.perform(fix)
        assert 'disabled_tools = ["erase"]' in editor.texts[box.config.as_uri()]
        await eventually(lambda: editor.codes(box.config) == [])
        for lists, codes in {
            'enabled_tools = ["echo", "erase"]\ndisabled_tools = ["erase"]': ["tool-conflict"],
            'disabled_tools = ["echo", "erase"]': ["no-tools"],
            "enabled_tools = []": ["no-tools"],
            'enabled_tools = ["ec*"]': ["unknown-tool", "no-tools"],
            'tools.ecko.approval_mode = "prompt"': ["unknown-tool"],
        }.items():
            await editor.type(box.config, entry + lists)
            assert editor.codes(box.config) == codes


async def test_a_call_that_works_says_so_if_the_model_does_not_get_the_tool(box, running, log):
    hidden = 'omit_tools_from = ["direct", "deferred", "code_mode"]'
    with running(stdio_entry("a", log, extra=hidden) + stdio_entry("b", log)) as user:
        assert user.offered(user.start_thread()) <= {"b"}
        kept, offered = [await cli(box, "call", name, "echo", '{"text": "hi"}') for name in "ab"]
    assert (kept.returncode, kept.stdout, offered.stderr) == (0, "a echo: hi\n", "")
    assert "omit_tools_from" in kept.stderr
