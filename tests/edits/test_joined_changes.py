"""Undo of switches that joined a buffer's unsaved changes."""

import tomllib

from tests.support.lsp import editing

TEXT = "".join(f'[mcp_servers.{name}]\ncommand = "sh"\n' for name in "abc")


def off(box):
    servers = tomllib.loads(box.read(box.config))["mcp_servers"]
    return "".join(name for name, entry in servers.items() if entry.get("enabled") is False)


async def test_undo_takes_back_the_last_switch_whatever_was_typed_around_it(box):
    async def type_more():
        await editor.type(box.config, "# typed\n" + editor.texts[box.config.as_uri()])

    async def save():
        count = len((await editor.ask("history"))["data"])
        editor.save(box.config)
        await editor.until_row("b", state="disabled")
        return len((await editor.ask("history"))["data"]) - count

    box.write(box.config, TEXT)
    async with editing(box) as editor:
        await editor.toggle("a", False)
        await editor.open(box.config)
        for types_last in (True, False):
            await type_more()
            await editor.toggle("b", False)
            await editor.toggle("c", False)
            if types_last:
                await type_more()
            assert (await editor.ask("undo"))["reason"] == "unsavedFile"
            assert await save() == 2
            for left in ("ab", "a"):
                await editor.ask("undo")
                assert off(box) == left
                await editor.type(box.config, box.read(box.config))
        assert box.read(box.config).count("# typed") == 3

        # A switch that was discarded with its buffer is not in the way.
        await type_more()
        await editor.toggle("b", False)
        await editor.type(box.config, box.read(box.config))
        editor.save(box.config)
        await editor.ask("undo")
        assert off(box) == ""
