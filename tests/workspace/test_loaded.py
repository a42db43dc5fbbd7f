"""What Codex was last given is known to all our processes, or the row says that it is not."""

import json
import os
import shutil
import tomllib
import warnings
from pathlib import Path

from codex_mcp_ls.edits.change_times import ChangeTimes, load_times
from codex_mcp_ls.edits.state_folder import live_folder, short_key
from codex_mcp_ls.live.marks import UNKNOWN, Mark
from codex_mcp_ls.rows.labels import LABELS
from codex_mcp_ls.rows.row import _GIVEN
from codex_mcp_ls.workspace.loaded import LoadedStore
from tests.support.actions import find_toggle, get_code_actions
from tests.support.daemon import SLOWNESS, eventually
from tests.support.labels import get_label
from tests.support.live import cli, cli_json, edit, follows, set_key
from tests.support.lsp import editing
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values
from tests.support.retries import RetryWarning
from tests.wording import phrases


async def labels(box):
    rows = json.loads((await cli(box, "status", "--live", "--json")).stdout)["data"]
    return {row["name"]: row["label"] for row in rows}


async def started(user, *names, **params):
    thread = user.start_thread(**params)
    await eventually(lambda: all(map(user.announcements, names)))
    return thread


def append(box, text):
    box.write(box.config, box.read(box.config) + text)


async def test_an_unapplied_change_outlives_the_editor_and_is_shared(box, running, log):
    entries = stdio_entry("a", log, extra='env.PIN = "hunter2"') + stdio_entry("b", log)
    with running(entries) as user:
        thread = await started(user, "a", "b")
        async with editing(box) as editor:
            await editor.until_row("a", state="connected")
            edit(box, "hunter2", "hunter3")
            await editor.until_row("a", label=get_label(box, "enabled", needs_apply=True))
        async with editing(box) as editor:
            await editor.until_row("b", state="connected")
            await editor.until_row(
                "a", label=get_label(box, "enabled", needs_apply=True), runtimeStatus="connected"
            )
            edit(box, "hunter3", "hunter2")
            await editor.until_row("a", label=LABELS["connected"], needsApply=False)

            edit(box, "hunter2", "hunter3")
            edit(box, '"a", "', '"broken", "')
            edit(box, '"ok"]', '"crash"]')
            shown = (await cli(box, "status", "--live")).stdout
            assert (
                get_label(box, "enabled", needs_apply=True) in shown
                and "`codex-mcp-ls refresh`" in shown
            )
            assert spawned(log, "broken") == []

            assert f"{phrases.ALSO_APPLIED} a " in (await cli(box, "disable", "b")).stdout
            await editor.until_row("a", state="failed", needsApply=False)
            await editor.until_row("b", runtimeStatus="disabled", needsApply=False)

            assert phrases.RELOADED in (await cli(box, "add", "c", "--", *words("c", log))).stdout
            await editor.until_row("c", state="connected", needsApply=False)
        assert user.offered(thread) == {"c"}
    stored = [f.name + f.read_text() for f in Path(live_folder(box.context())).iterdir()]
    assert len(stored) == 3 and not any("hunter" in text or thread in text for text in stored)


def words(name, log):
    entry = tomllib.loads(stdio_entry(name, log))["mcp_servers"][name]
    return [entry["command"], *entry["args"]]


async def test_what_nobody_watched_is_in_doubt_only_where_an_entry_changed(box, running, log):
    with running(stdio_entry("a", log) + stdio_entry("b", log)) as user:
        await cli(box, "status")
        await started(user, "a", "b")
        user.call(
            "config/value/write",
            {"keyPath": "model_reasoning_effort", "value": "low", "mergeStrategy": "upsert"},
        )
        set_key(box, "a", 'env.CHANGED = "1"')
        await cli(box, "status")
        assert await labels(box) == {
            "a": get_label(box, "enabled", is_unsure=True),
            "b": LABELS["connected"],
        }

        shutil.rmtree(box.env["XDG_STATE_HOME"])
        async with editing(box) as editor:
            for name in "ab":
                await editor.until_row(
                    name, label=get_label(box, "enabled", is_unsure=True), runtimeStatus="connected"
                )
            await editor.ask("refresh")
            for name in "ab":
                await editor.until_row(name, label=LABELS["connected"])

            # What was stored for one daemon says nothing of the next.
            user.kill()
            set_key(box, "b", 'env.CHANGED = "1"')
            user.start()
            await follows(editor, user.start_thread())
            await editor.until_row("b", label=LABELS["connected"])


async def test_a_command_that_finds_the_files_right_still_tells_codex(box, running, log):
    with running("".join(stdio_entry(name, log) for name in ("a", "b", "c"))) as user:
        await cli(box, "status")
        thread = await started(user, "a", "b", "c")
        set_key(box, "a", "enabled = false")
        append(box, stdio_entry("typed", log))
        config_text = box.read(box.config)
        output = (await cli(box, "disable", "a")).stdout
        assert contains_values(output, "typed", phrases.RELOADED)
        assert box.read(box.config) == config_text
        assert user.offered(thread) == {"b", "c", "typed"}

        set_key(box, "b", "enabled = false")
        assert phrases.RELOADED in (await cli(box, "-C", box.bin, "disable", "b")).stdout
        assert user.offered(thread) == {"c", "typed"}

        edit(box, stdio_entry("c", log), "")
        rows = {row["name"]: row for row in (await cli_json(box, "status", "--live"))["data"]}
        assert (rows["c"]["origin"]["layer"], rows["c"]["needsApply"]) == ("thread", True)
        assert phrases.RELOADED in (await cli(box, "remove", "c")).stdout
        assert user.offered(thread) == {"typed"}


async def test_the_next_editor_takes_up_a_reload_that_had_to_wait(box, running, log):
    with running(stdio_entry("a", log) + stdio_entry("b", log)) as user:
        thread = await started(user, "a", "b")
        with user.held_turn(user.start_thread(box.bin)):
            assert phrases.NOT_RELOADED in (await cli(box, "disable", "a")).stdout
        async with editing(box) as editor:
            await editor.until_row("a", runtimeStatus="disabled", needsApply=False)

            append(box, stdio_entry("typed", log))
            await editor.until_row("typed", needsApply=True)
            await editor.open(box.config)
            switch = find_toggle(await get_code_actions(editor, box.config, '[mcp_servers."b"]'))
            await editor.perform(switch)
            await eventually(lambda: contains_values(str(editor.messages), "typed"))
            await editor.until_row("typed", state="connected")
        assert user.offered(thread) == {"typed"}


async def test_servers_that_no_file_names_are_locked_rows(box, running, log):
    given = tomllib.loads(stdio_entry("b2", log) + stdio_entry("z", log))
    with running("".join(stdio_entry(name, log) for name in "abc")) as user:
        await started(user, *"abcz", "b2", config=given)
        expected = dict.fromkeys(["a", "b", "b2", "c", "z"], LABELS["connected"])
        for _ in range(SLOWNESS - 1):
            if (actual := await labels(box)) == expected:
                break
            reason = "`status --live` waits 0.3 s for its search, which can be too short under Wine"
            warnings.warn(RetryWarning(f"{reason}: {actual}"), stacklevel=1)
        else:
            assert await labels(box) == expected
        refused = await cli(box, "disable", "z")
        assert refused.returncode == 1 and _GIVEN in refused.stderr
        async with editing(box) as editor:
            row = await editor.until_row("z", state="connected", target=None)
            assert (row["lock"]["reason"], row["origin"]["layer"]) == ("thread", "thread")
            for request, params in {
                "setEnabled": {"enabled": False},
                "setTool": {"tool": "echo", "enabled": False},
                "rename": {"newName": "y"},
                "callTool": {"tool": "echo"},
                **{request: {} for request in ("remove", "probe", "login", "logout", "restart")},
            }.items():
                result = await editor.ask(request, name="z", **params)
                assert result["reason"] == "thread" and _GIVEN in result["notice"]
            assert len((await editor.row("z", detail="full"))["tools"]) == 2
            assert "echo" in (await editor.ask("describe", name="z"))["text"]
            assert (
                f"z: {LABELS['connected']}" in (await editor.ask("inventory", verbose=True))["text"]
            )
            await editor.toggle("a", False)
            await editor.until_row("a", runtimeStatus="disabled")
            assert (await editor.row("b2"))["state"] == "connected"
        assert [len(spawned(log, name)) for name in ("a", "b2", "z")] == [1, 1, 1]


async def test_the_search_for_them_starts_nothing_that_was_only_saved(box, running, log):
    with running(stdio_entry("a", log)) as user:
        await cli(box, "status")
        await started(user, "a", "z", config=tomllib.loads(stdio_entry("z", log)))
        append(box, stdio_entry("m", log))
        assert await labels(box) == {
            "a": LABELS["connected"],
            "m": get_label(box, "enabled", needs_apply=True),
        }
        assert spawned(log, "m") == []


async def test_a_live_listing_waits_for_no_server_and_misses_none(box, running, log):
    off = "".join(f'[mcp_servers.s{n}]\ncommand = "x"\nenabled = false\n' for n in range(400))
    with running(stdio_entry("a", log) + stdio_entry("hangs", log, "hang") + off) as user:
        await started(user, "a")
        rows = json.loads((await cli(box, "status", "--live", "--json")).stdout)["data"]
        assert [row["state"] for row in rows[:2]] == ["connected", "connecting"]
        assert [row["runtimeStatus"] for row in rows[2:]] == ["disabled"] * 400


def test_saved_samples_still_open(box):
    store, folder = LoadedStore(box.context()), live_folder(box.context())
    os.makedirs(folder)
    box.write(f"{folder}/reload", '{"format":1,"time":20.5,"names":["a"]}')
    servers = '{"a":[false,"0123","4567"],"b":[true,"",""]}'
    box.write(
        f"{folder}/thread-9feb878d7fcbb74f", f'{{"format":1,"time":20.5,"servers":{servers}}}'
    )
    assert (store.last_reload().names, store.loaded_at(3)) == (["a"], 20.5)
    assert store.recall("t", 3, {}, None) == {"a": Mark(False, "0123", "4567"), "b": UNKNOWN}
    box.write(f"{folder}/reload", '{"format":2,"time":20.5,"names":["a"]}')
    assert store.last_reload() is None

    box.write(f"{folder}/times-{short_key('/c')}", '{"format":1,"since":2.0,"changed":{"a":3.5}}')
    assert load_times(folder, "/c") == ChangeTimes(1, 2.0, {"a": 3.5})
