"""Journeys in real VS Code through the side bar, sets, usage, the intake and other hosts."""

import json
import os
import re
import shlex
import shutil
import time
import tomllib

import pytest
from playwright.sync_api import expect

from codex_mcp_ls.codex.log_database import records_after
from codex_mcp_ls.rows.board import NOT_JOINED
from tests.editors.expected import EARLY_EXIT_CAUSE, get_row
from tests.editors.vscode_fixtures import OFF, entry, short_entry
from tests.support.daemon import OFFLINE_CONFIG, RunningCodex, wait_until
from tests.support.histories import SEARCHING_MODEL, servers
from tests.support.isolation import as_ordinary_user, with_system_folder
from tests.support.mcp_stdio import spawned
from tests.support.sandbox import CODEX, COMMAND
from tests.support.tls import TlsFront

pytestmark = pytest.mark.xdist_group("vscode")


def saved(home):
    return tomllib.loads(home.read(home.config))["mcp_servers"]


def launcher(home, name, words):
    """A program for the setting `serverPath`, which runs our server after these words."""
    script = home.write(name, f'#!/bin/sh\nexec {shlex.join([*words, COMMAND[0]])} "$@"\n')
    script.chmod(0o755)
    return str(script)


def test_a_row_opens_to_its_tools_and_starts_nothing(window, home):
    home.write(home.config, entry(home, "opened") + entry(home, "broken", mode="crash"))
    window.open_row("opened")
    window.expect_sentence("Its tools are not known.")
    assert not spawned(home.root / "mcp.log")
    window.row("Probe").click()
    window.expect_sentence("2 of 2")
    window.box("erase").click()
    expect(window.row("erase")).to_contain_text("disabled_tools")
    expect(window.box("erase")).not_to_be_checked()
    expect(window.box("opened")).to_be_checked()
    window.act("echo", "prompt")
    expect(window.row("echo")).to_contain_text("approval: prompt")

    # The boxes follow an edit by hand, and stay ticked where no list is the reason.
    omitted = 'omit_tools_from = ["direct", "deferred", "code_mode"]'
    home.write(home.config, entry(home, "opened", omitted) + entry(home, "broken", mode="crash"))
    expect(window.row("erase")).to_contain_text("omit_tools_from")
    expect(window.box("erase")).to_be_checked()
    expect(window.row("erase").locator(".codicon-warning")).to_be_visible()

    window.act("opened", "Keep only its read-only tools")
    expect(window.box("erase")).not_to_be_checked()
    assert saved(home)["opened"]["enabled_tools"] == ["echo"]
    assert len(spawned(home.root / "mcp.log")) == 1

    window.act("broken", "Probe")
    expect(window.row("broken")).to_contain_text("probe failed")
    window.open_row("broken")
    expect(window.rows.filter(has_text="code 3")).to_have_count(2)


def test_a_row_opens_and_a_toggle_reaches_the_model_once_codex_has_logged(window, home):
    codex, log_file = RunningCodex(home), str(home.home / "logs_2.sqlite")
    home.write(home.config, codex.base_config + entry(home, "logged") + entry(home, "other"))
    with codex:
        thread = codex.start_thread()
        assert codex.offered(thread) == {"logged", "other"}
        # Codex writes its log about ten seconds late.
        wait_until(lambda: os.path.exists(log_file) and records_after(log_file)[1] > 0)
        expect(window.row("logged")).to_contain_text("Connected")
        window.open_row("logged")
        expect(window.box("echo")).to_be_checked()
        expect(window.box("erase")).to_be_checked()

        window.box("logged").click()
        expect(window.row("logged")).to_have_text("loggedOff")
        assert codex.offered(thread) == {"other"}
        window.box("logged").click()
        expect(window.row("logged")).to_contain_text("Connected")
        assert codex.offered(thread) == {"logged", "other"}


def test_tool_boxes_restart_and_the_log_with_a_real_codex(window, home):
    codex, log = RunningCodex(home), home.root / "mcp.log"
    home.write(
        home.config, codex.base_config + entry(home, "live") + entry(home, "bad", "", "crash")
    )
    with codex:
        thread = codex.start_thread()
        expect(window.row("live")).to_contain_text("Connected")
        window.open_row("live")
        window.box("erase").click()
        expect(window.row("erase")).to_contain_text("disabled_tools")
        expect(window.row("live")).to_contain_text("Connected")
        codex.turn(thread)
        assert codex.tools_in_last_request() == {"mcp__live__echo"}
        window.box("erase").click()
        expect(window.row("erase")).to_contain_text("approval")
        expect(window.row("live")).to_contain_text("Connected")

        text, starts = home.read(home.config), len(spawned(log, "live"))
        window.act("live", "Restart")
        expect(window.find_toast("info", "live")).to_be_visible()
        assert (home.read(home.config), len(spawned(log, "live"))) == (text, starts + 2)

        expect(window.row("bad")).to_contain_text("Failed")
        expect(window.row("bad")).to_contain_text(EARLY_EXIT_CAUSE)
        # Codex writes its log about ten seconds late.
        deadline = time.monotonic() + 60
        while "FIXTURE-STDERR" not in home.cli("logs", "bad").stdout:
            assert time.monotonic() < deadline
            time.sleep(1)
        window.act("bad", "Codex's log")
        expect(window.editor).to_contain_text("FIXTURE-STDERR")
        window.act("bad", "Details and stderr")
        expect(window.page.locator(".tab.active")).to_contain_text("bad details")
        expect(window.editor).to_contain_text("FIXTURE-STDERR")


def test_save_use_edit_and_remove_a_set(window, home):
    home.write(home.config, short_entry("alpha") + short_entry("beta", OFF))
    window.act("Set: none", "Save the servers that are on as a set…")
    window.fill("A name", "writing")
    expect(window.row("Set: writing")).to_be_visible()
    window.act("beta", "Enable only this one")
    window.act("Set: none", "writing")
    expect(window.box("alpha")).to_be_checked()
    expect(window.box("beta")).not_to_be_checked()

    window.act("Set: writing", "Edit your sets")
    window.editor.get_by_text("writing").click()
    window.press("Control+End")
    window.type('other = ["gone", "b')
    window.press("Control+Space")
    expect(window.page.locator(".suggest-widget")).to_contain_text("beta")
    window.press("Escape")
    window.type('eta"]')
    expect(window.page.locator(".squiggly-info").or_(window.squiggles)).to_have_count(1)
    window.command("View: Revert and Close Editor")

    window.act("Set: writing", "Remove a set…")
    window.choose("writing")
    expect(window.row("Set: none")).to_be_visible()
    assert "writing" not in home.read(home.home / "mcp-sets.toml")


def test_no_click_is_lost_when_the_one_before_it_ends_a_set(window, home):
    home.write(home.home / "mcp-sets.toml", '[sets]\nall = ["a", "b", "c", "d"]\n')
    home.write(home.config, "".join(map(short_entry, "abcd")))
    expect(window.row("Set: all")).to_be_visible()
    # VS Code draws the heading after the first rows, which it pushes down.
    expect(window.message).to_have_text(NOT_JOINED)
    for place in [window.box(name).bounding_box() for name in "abcd"]:
        window.page.mouse.click(place["x"] + 8, place["y"] + 8, delay=80)
    expect(window.status).to_contain_text("0/4 on")
    expect(window.row("Set: none")).to_be_visible()


def test_no_click_is_lost_in_a_window_with_several_folders(window, home, vscode):
    home.write(home.config, "".join(map(short_entry, "abcdef")))
    paths = [home.write(f"{name}/.git/HEAD", "").parent.parent for name in ("first", "second")]
    folders = {"folders": [{"path": str(path)} for path in paths]}
    workspace_file = home.write("both.code-workspace", json.dumps(folders))
    with vscode.open_second_window(window, workspace_file) as both:
        expect(both.row("f")).to_have_count(2)
        first_words = " ".join(NOT_JOINED.split()[:2])
        expect(both.side_bar.get_by_text(first_words)).to_have_count(2)
        # A box has no place while the new window's list is being drawn.
        for place in [wait_until(both.box(name).first.bounding_box) for name in "abcdef"]:
            both.page.mouse.click(place["x"] + 8, place["y"] + 8, delay=80)
        expect(both.status).to_contain_text("0/6 on")
        expect(both.row("f")).to_have_text(["fOff", "fOff"])


def test_usage_is_a_picture_with_offers(window, home, recorded):
    name = "<b>x</b>"
    text = f'model = "{SEARCHING_MODEL}"\n{servers(home.root / "mcp.log")}{short_entry(name)}'
    for folder in ("sessions", "archived_sessions"):
        shutil.rmtree(home.home / folder, ignore_errors=True)
        shutil.copytree(recorded[0].home / folder, home.home / folder)
    home.write(home.config, text)
    expect(window.row("notes")).to_be_visible()
    window.command("Codex MCP: Show Usage")
    page = window.webview

    def line(title):
        return page.locator("tbody", has=page.get_by_role("rowheader", name=title, exact=True))

    expect(line(name)).to_be_visible()
    expect(page.locator("tbody b, script:not(#_vscodeApiScript)")).to_have_count(0)
    assert line("notes").locator(".calls").bounding_box()["width"] > 20
    assert line("flaky").locator(".failures").bounding_box()["width"] > 20
    assert (
        line("notes").locator(".calls").evaluate("e => getComputedStyle(e).fill") != "rgb(0, 0, 0)"
    )
    line("idle.one").get_by_role("link").last.click()
    expect(window.box("idle.one")).not_to_be_checked()
    expect(line("idle.one")).to_contain_text("off, unused")
    page.get_by_role("link", name="flaky").click()
    expect(page.get_by_role("heading")).to_have_text("Usage of flaky")

    window.go_to("notes")
    window.lenses.filter(has_text="calls this week").first.click()
    expect(page.get_by_role("heading")).to_have_text("Usage of notes")
    expect(line("echo")).to_be_visible()
    window.act("notes", "Keep only the tools that were used")
    expect(window.toast("echo")).to_be_visible()
    assert saved(home)["notes"]["enabled_tools"] == ["echo"]


def test_add_from_pasted_text_then_probe(window, home):
    table = tomllib.loads(entry(home, "pasted"))["mcp_servers"]
    window.command("Codex MCP: Add Server…")
    window.fill("The command", '{"mcpServers": ')
    expect(window.quick_pick).to_contain_text("JSON", ignore_case=False)
    expect(window.input_error).to_be_visible()
    window.quick_pick.locator("input[type=text]").fill(json.dumps({"mcpServers": table}))
    window.press("Enter")
    window.fill("A name", "pasted")
    window.choose("User")
    window.toast("pasted").get_by_role("button", name="Probe").click()
    expect(window.row("pasted")).to_contain_text("probe passed")

    window.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    line = "claude mcp add lines \\\n  -e MODE=ro \\\n  -- true --quiet"
    window.page.evaluate("text => navigator.clipboard.writeText(text)", line)
    for name in ("by-button", "by-keys"):
        window.command("Codex MCP: Add Server…")
        expect(window.quick_pick).to_contain_text("The command")
        if name == "by-button":
            window.quick_pick.get_by_role("button", name="Use the Clipboard").click()
        else:
            window.press("Control+v", "Enter")
        window.fill("A name", name)
        window.choose("User")
        expect(window.box(name)).to_be_checked()
        assert saved(home)[name] == {"command": "true", "args": ["--quiet"], "env": {"MODE": "ro"}}


def test_pick_some_servers_of_a_text_and_see_what_was_guessed(window, home):
    tables = {
        "notes": {"command": "true", "args": ["${workspaceFolder}"]},
        "spare": {"command": "true"},
    }
    window.command("Codex MCP: Add Server…")
    window.fill("The command", json.dumps({"mcpServers": tables}))
    window.choose("spare")
    window.quick_pick.get_by_role("button", name="OK").click()
    window.choose("User")
    expect(window.dialog).to_contain_text(f'args = ["{home.project}"]')
    expect(window.dialog).to_contain_text(re.compile("# .*`args`"))
    assert not home.config.exists()
    window.answer("Save")
    expect(window.status).to_contain_text("1/1 on")


def test_add_from_the_registry(window, home, vscode):
    def search():
        window.command("Codex MCP: Add Server from the Registry…")
        window.fill("A word", "acme")

    assert vscode.registry.requests == []
    search()
    expect(window.items.filter(has_text="acme/old")).to_contain_text(re.compile("[Dd]eprecated"))
    window.items.filter(has_text="acme/stream").click()
    expect(window.toast("SSE")).to_be_visible()

    search()
    window.items.filter(has_text="acme/notes-mcp").click()
    window.items.filter(has_text="@acme/notes-mcp@1.2.3").click()
    window.fill("Where notes are kept", "notes")
    expect(window.quick_pick.locator("input[type=password]")).to_be_visible()
    window.fill("NOTES_TOKEN", "made-up-value")
    window.fill("A name", "memo")
    window.choose("User")
    expect(window.dialog).to_contain_text("npx -y @acme/notes-mcp@1.2.3")
    expect(window.dialog).to_contain_text("[mcp_servers.memo]")
    expect(window.dialog).not_to_contain_text("made-up-value")
    assert not home.config.exists()
    window.dialog.locator(".monaco-button:not(.secondary)").click()
    expect(window.box("memo")).to_be_checked()
    assert "made-up-value" not in home.read(home.config)
    assert "made-up-value" in home.read(home.home / ".env")


def test_pairs_close_and_comments_toggle_with_no_other_extension(window, home):
    home.write(home.config, short_entry("notes"))
    window.go_to("notes")
    window.press("Control+End")
    window.page.keyboard.type('args = ["')
    expect(window.editor).to_contain_text('args = [""]')
    window.page.keyboard.type('-"]')
    window.press("Escape", "Control+/")
    expect(window.editor).to_contain_text(re.compile(r'#\sargs\s=\s\["-"\]$'))


def test_a_remote_codex_over_ws_and_wss(window, home, vscode, box):
    codex = RunningCodex(box, token="made-up-token")
    box.write(box.config, codex.base_config + entry(box, "far"))
    home.write(home.config, text := short_entry("near"))
    with codex, TlsFront(box, codex.url) as front:
        thread = codex.start_thread()
        variables = ["env", f"FAR_TOKEN={codex.token}", f"SSL_CERT_FILE={front.certificate}"]
        path = launcher(home, "remote", variables)
        try:
            for url, offered in ((codex.url, set()), (front.url, {"far"})):
                expect(window.names).to_have_text(["near"])
                vscode.set_machine_settings(
                    serverPath=path, remoteUrl=url, remoteTokenVariable="FAR_TOKEN"
                )
                window.box("far").click()
                expect(window.row("far")).to_contain_text("Connected" if offered else "Off")
                assert codex.offered(thread) == offered
                vscode.set_machine_settings()
        finally:
            vscode.set_machine_settings()
        expect(window.names).to_have_text(["near"])
    assert home.read(home.config) == text


def test_an_ordinary_user_under_an_administrators_files(window, home, vscode, box):
    words = [*with_system_folder(box), *as_ordinary_user(box)]
    text = OFFLINE_CONFIG + short_entry("free") + short_entry("banned") + short_entry("pinned")
    box.write(box.config, text)
    box.write("etc/managed_config.toml", f"[mcp_servers.pinned]\n{OFF}")
    allowed = (f'[mcp_servers.{name}]\nidentity.command = "true"\n' for name in ("free", "pinned"))
    box.write("etc/requirements.toml", "".join(allowed))

    def on_in_codex():
        listed = json.loads(box.run(*words, CODEX, "mcp", "list", "--json").stdout)
        return {server["name"] for server in listed if server["enabled"]}

    path = launcher(home, "ordinary", ["env", "-u", "CODEX_MCP_LS_SYSTEM_DIR", *words])
    try:
        vscode.set_machine_settings(serverPath=path, codexHome=str(box.home))
        assert on_in_codex() == {"free"}
        for name, file in (("banned", "requirements.toml"), ("pinned", "managed_config.toml")):
            expect(window.row(name)).to_contain_text(file)
            window.box(name).click()
            expect(window.toast(f"/etc/codex/{file}")).to_be_visible()
            expect(window.box(name)).not_to_be_checked()
        window.box("free").click()
        expect(window.row("free")).to_have_text("freeOff")
        assert on_in_codex() == set()

        text = box.read(box.config)
        box.config.chmod(0o444)
        expect(window.row("free").locator(".codicon-lock")).to_be_visible()
        window.box("free").click()
        expect(window.toast(get_row(box, "free")["lock"]["message"])).to_be_visible()
        expect(window.box("free")).not_to_be_checked()
        assert box.read(box.config) == text
    finally:
        vscode.set_machine_settings()
