"""A switch in the editor takes effect in the real Codex."""

import asyncio

from codex_mcp_ls.rows.board import NEXT_CHAT
from codex_mcp_ls.rows.labels import LABELS
from tests.support.actions import find_request
from tests.support.daemon import eventually
from tests.support.labels import get_label
from tests.support.live import (
    alive,
    cli,
    cli_json,
    edit,
    follows,
    lenses,
    live_status,
    set_key,
)
from tests.support.lsp import editing
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values
from tests.support.sandbox import trusting
from tests.wording import phrases


async def test_a_toggle_reaches_the_model_and_the_process(box, running, log):
    with running(stdio_entry("a.b", log) + stdio_entry("kept", log)) as user:
        thread = user.start_thread()
        async with editing(box) as editor:
            await editor.until_row("a.b", state="connected", runtimeStatus="connected")
            await editor.until_row("kept", state="connected")
            kept = alive(log, "kept")

            assert (await editor.toggle("a.b", False))["outcome"] == "saved"
            await editor.until_row("a.b", state="disabled", runtimeStatus="disabled")
            assert editor.states("a.b")[-4:] == ["connected", "saving", "disconnecting", "disabled"]
            assert user.offered(thread) == {"kept"}
            await eventually(lambda: not alive(log, "a.b"))
            assert spawned(log, "kept") == alive(log, "kept") == kept

            await follows(editor, thread, turnActive=False)
            await editor.toggle("a.b", True)
            await editor.until_row("a.b", state="connected")
            assert editor.states("a.b")[-3:] == ["saving", "connecting", "connected"]
            assert user.offered(thread) == {"a_b", "kept"}
            assert editor.states("kept") in (["connected"], ["enabled", "connected"])

            await follows(editor, thread, turnActive=False)
            await editor.toggle("kept", False)
            second = user.start_thread()
            await follows(editor, second)
            await editor.until_row("a.b", state="connected")
            assert user.offered(second) == {"a_b"}


async def test_nothing_waits_for_a_slow_server(box, running, log):
    slow = stdio_entry("slow", log, "slow:6", "enabled = false")
    with running(slow + stdio_entry("fast", log)) as user:
        user.start_thread()
        async with editing(box) as editor:
            await editor.until_row("fast", state="connected")
            assert (await editor.toggle("slow", True))["server"]["state"] == "connecting"
            await eventually(lambda: spawned(log, "slow"))
            await editor.toggle("fast", False)
            await editor.until_row("fast", state="disabled", runtimeStatus="disabled")
            assert (await editor.row("slow"))["state"] == "connecting"
            assert user.announcements("slow") == 0

            await editor.until_row("slow", state="connected")
            await eventually(lambda: user.announcements("slow"))
            assert editor.states("slow") == ["disabled", "saving", "connecting", "connected"]
            assert len(spawned(log, "slow")) == 1


async def test_disabling_while_connecting_outranks_the_late_result(box, running, log):
    gate = box.root / "gate"
    entries = stdio_entry("slow", log, f"gate:{gate}", "enabled = false") + stdio_entry("k", log)
    with running(entries) as user:
        thread = user.start_thread()
        async with editing(box) as editor:
            await editor.until_row("slow", runtimeStatus="disabled")
            await editor.toggle("slow", True)
            await eventually(lambda: spawned(log, "slow"))
            assert (await editor.toggle("slow", False))["outcome"] == "saved"
            await editor.until_row("slow", state="disabled", needsApply=False)

            gate.touch()
            await eventually(lambda: not alive(log, "slow"))
            assert user.offered(thread) == {"k"}
            await editor.until_row("slow", state="disabled", label=LABELS["disabled"])
            assert "connected" not in editor.states("slow")


async def test_rollback_conflict_and_a_retried_refresh(box, running, log):
    other = box.write("other/.codex/config.toml", "")
    trust = trusting(other.parent.parent)
    with running(trust + stdio_entry("notes", log)) as user:
        user.start_thread(other.parent.parent)
        thread = user.start_thread()
        async with editing(box) as editor:
            await editor.until_row("notes", state="connected")
            version = (await editor.ask("status"))["version"]
            box.write(box.config, text := box.read(box.config) + "# Another writer.\n")
            refused = await editor.toggle("notes", False, expectedVersion=version)
            assert (refused["reason"], refused["server"]["checked"]) == ("conflict", True)
            assert editor.states("notes")[-3:] == ["connected", "saving", "connected"]
            assert box.read(box.config) == text

            # Codex cannot reload the other folder's thread, whose file we do not read.
            box.write(other, "[broken")
            assert (await editor.toggle("notes", False))["outcome"] == "saved"
            row = await editor.until_row("notes", state="refreshFailed", enabled=False)
            assert str(other) in row["detail"]
            assert "# Another writer." in box.read(box.config)
            assert (await editor.ask("refresh"))["reason"] == "codexError"

            box.write(other, "")
            await editor.open(box.config)
            retry = find_request(
                await lenses(editor, box.config, '[mcp_servers."notes"]'), "refresh"
            )
            await editor.perform(retry)
            await editor.until_row("notes", state="disabled", runtimeStatus="disabled")
            assert user.offered(thread) == set()


async def test_turns_lock_rows_and_hold_reloads(box, running, log):
    with running("".join(stdio_entry(name, log) for name in "abc")) as user:
        thread, elsewhere = user.start_thread(), user.start_thread(box.bin)
        async with editing(box) as editor:
            await editor.until_row("a", state="connected")
            with user.held_turn(thread):
                await follows(editor, thread, turnActive=True)
                row = await editor.row("a")
                assert (row["lock"]["reason"], row["target"]) == ("turnActive", None)
                refused = await editor.toggle("a", False)
                assert refused["reason"] == "turnActive"
                assert refused["confirm"]["params"] == {"force": True}
                assert "enabled = false" not in box.read(box.config).split("[mcp_servers")[1]
                await editor.toggle("a", False, force=True)
                await editor.until_row("a", runtimeStatus="disabled")
            await editor.until_row("b", lock=None)

            with user.held_turn(elsewhere):
                await eventually_busy(editor)
                assert (await editor.toggle("b", False))["outcome"] == "saved"
                label = get_label(box, "disconnecting", is_held=True)
                await editor.until_row("b", state="disconnecting", label=label)
                assert alive(log, "b")
            await editor.until_row("b", state="disabled", runtimeStatus="disabled")

            with user.held_turn(elsewhere):
                await eventually_busy(editor)
                assert (await editor.toggle("c", False))["server"]["needsApply"]
                assert (await editor.ask("refresh"))["outcome"] == "done"
                await editor.until_row("c", state="disabled", runtimeStatus="disabled")


async def eventually_busy(editor):
    while phrases.IN_TURN not in str(await editor.ask("threads")):
        await asyncio.sleep(0.02)


async def test_saving_by_hand_reloads_switches_but_not_definitions(box, running, log):
    with running("".join(stdio_entry(name, log) for name in ("a", "b", "kept"))) as user:
        thread = user.start_thread()
        async with editing(box) as editor:
            await editor.until_row("kept", state="connected")
            await eventually(lambda: user.announcements("kept") == 1)
            # A second workspace sees the same user file, and must not reload once more.
            await editor.ask("status", cwd=str(box.bin))

            set_key(box, "a", "enabled = false")
            await editor.until_row("a", state="disabled", runtimeStatus="disabled")
            set_key(box, "b", 'disabled_tools = ["erase"]')
            await eventually(lambda: user.announcements("kept") == 3)
            await editor.until_row("b", state="connected")
            user.turn(thread)
            assert {t for t in user.tools_in_last_request() if "kept" not in t} == {"mcp__b__echo"}
            await follows(editor, thread, turnActive=False)

            set_key(box, "kept", "enabled = true # Changes nothing.")
            assert (await editor.toggle("a", False))["outcome"] == "saved"
            box.write(box.config, box.read(box.config) + stdio_entry("new", log))
            set_key(box, "b", 'env = { CHANGED = "1" }')
            unapplied_label = get_label(box, "enabled", needs_apply=True)
            for name in ("new", "b"):
                await editor.until_row(name, label=unapplied_label, needsApply=True)
            # This switch has to wait, since its reload would start the other two.
            edit(box, '"a"]\nenabled = false', '"a"]\nenabled = true')
            await editor.until_row("a", label=unapplied_label)
            await editor.ask("status", cwd=str(box.bin))
            assert user.offered(thread) == {"b", "kept"}
            assert (spawned(log, "new"), user.announcements("kept")) == ([], 3)

            await editor.open(box.config)
            new_lenses = await lenses(editor, box.config, '[mcp_servers."new"]')
            await editor.perform(find_request(new_lenses, "refresh"))
            for name in ("new", "a", "b"):
                await editor.until_row(name, state="connected", needsApply=False)
            assert user.offered(thread) == {"a", "b", "kept", "new"}

            notes = (await editor.ask("status"))["message"]
            edit(box, stdio_entry("new", log), "")
            await editor.until_status(
                lambda s: contains_values(s["message"].removeprefix(notes), "new")
            )

            box.write(box.config, box.read(box.config) + stdio_entry("late", log))
            await editor.until_row("late", needsApply=True)
            assert contains_values((await editor.toggle("a", False))["message"], "late")


async def test_the_command_line_switches_a_live_thread(box, running, log):
    with running(stdio_entry("a", log) + stdio_entry("b", log)) as user:
        thread = user.start_thread()
        assert f"[x] a  {LABELS['connected']}" in await live_status(box)
        done = await cli(box, "disable", "a")
        assert (done.returncode, done.stderr) == (0, "")
        assert phrases.RELOADED in done.stdout
        assert user.offered(thread) == {"b"}
        output = (await cli(box, "disable", "a")).stdout
        assert phrases.RELOADED not in output and phrases.NOT_RELOADED not in output

        with user.held_turn(thread):
            refused = await cli(box, "enable", "a")
            assert (refused.returncode, "--force" in refused.stderr) == (1, True)
            assert phrases.RELOADED in (await cli(box, "enable", "a", "--force")).stdout
        assert LABELS["connected"] in await live_status(box, "a")

        with user.held_turn(user.start_thread(threadSource="thread_title", ephemeral=True)):
            assert phrases.NOT_RELOADED in (await cli(box, "disable", "b")).stdout
        assert user.offered(thread) == {"a", "b"}
        row = (await cli_json(box, "status", "--live"))["data"][1]
        assert (row["name"], row["checked"], row["needsApply"]) == ("b", False, True)
        done = await cli(box, "refresh")
        assert (done.returncode, done.stdout.count("\n"), done.stderr) == (0, 1, "")
        assert user.offered(thread) == {"a"}
    done = await cli(box, "refresh")
    assert (done.returncode, NEXT_CHAT in done.stderr) == (1, True)
