"""Whole journeys in real VS Code. They share one launch, and most share one window."""

import errno
import json
import os
import re
import resource
import shutil
import signal
import socket

import pytest
from playwright.sync_api import expect

from codex_mcp_ls.rows.board import NOT_JOINED
from codex_mcp_ls.workspace.codex_link import UNREACHABLE
from tests.editors.expected import get_approval_detail, get_row
from tests.editors.terminal import is_running
from tests.editors.vscode import EXTENSION
from tests.editors.vscode_fixtures import OFF, entry, is_legible, short_entry
from tests.support.daemon import OFFLINE_CONFIG, RunningCodex, wait_until
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import spawned
from tests.support.sandbox import COMMAND

pytestmark = pytest.mark.xdist_group("vscode")


def test_a_workspace_can_set_nothing_but_ignored_rules():
    manifest = json.loads((EXTENSION / "package.json").read_text())
    settings = manifest["contributes"]["configuration"]["properties"]
    assert [n for n, s in settings.items() if s["scope"] != "machine"] == ["codexMcp.ignoreRules"]


def test_from_no_config_add_rename_and_remove(window, home):
    window.side_bar.get_by_role("button", name="Add Server", exact=True).click()
    window.fill("The command", "true --quiet")
    window.fill("A name", "my notes")
    expect(window.input_error).to_be_visible()
    window.fill("Add Server", "notes")
    # The placeholder says why the project's file is not offered.
    expect(window.quick_pick.locator("input[type=text]")).to_have_attribute(
        "placeholder", re.compile(home.project.name)
    )
    expect(window.items).to_have_count(1)
    window.choose("User")
    expect(window.box("notes")).to_be_checked()
    expect(window.message).to_have_text(NOT_JOINED)
    assert 'args = ["--quiet"]' in home.read(home.config)

    window.command("Codex MCP: Rename Server…")
    window.choose("notes")
    window.fill("The new name", "memo")
    window.act("memo", "Remove…")
    window.answer("Continue")
    expect(window.rows).to_have_count(0)
    assert "memo" not in home.read(home.config)


def test_import_from_another_client(window, home):
    source = home.write("project/.mcp.json", '{"mcpServers": {"docs": {"command": "true"}}}')
    window.side_bar.get_by_role("button", name="Import Servers").click()
    window.items.filter(has_text=".mcp.json").click()
    window.choose("User")
    expect(window.box("docs")).to_be_checked()
    source.unlink()


def test_see_a_diagnostic_and_fix_it(window, home):
    home.write(home.config, short_entry("notes", "enabeld = false"))
    window.go_to("notes")
    expect(window.squiggles).to_have_count(1)
    window.press("ArrowDown", "ArrowDown")
    window.code_action("enabled")
    expect(window.squiggles).to_have_count(0)
    window.press("Control+s")
    expect(window.row("notes")).to_have_text("notesOff")
    expect(window.unsaved_tabs).to_have_count(0)
    assert "enabled = false" in home.read(home.config)


def test_one_action_switches_the_file_and_the_open_editor(window, home):
    text = "# Mine.  \n" + short_entry("notes", "enabled = true")
    off = text.replace("= true", "= false")
    home.write(home.config, text)
    window.go_to("notes")

    window.box("notes").click()
    expect(window.editor).to_contain_text("enabled = false")
    assert home.read(home.config) == off

    window.lenses.filter(has_text="Enable").click()
    expect(window.editor).to_contain_text("enabled = true")
    expect(window.box("notes")).to_be_checked()
    assert home.read(home.config) == text

    window.editor.get_by_text("mcp_servers").click()
    window.code_action("Disable notes")
    expect(window.row("notes")).to_have_text("notesOff")
    expect(window.unsaved_tabs).to_have_count(0)
    assert home.read(home.config) == off


def test_a_config_from_windows_keeps_its_line_ends(window, home):
    text = "\ufeff" + short_entry("notes").rstrip().replace("\n", "\r\n") + "\r\n"
    home.write(home.config, text)
    window.go_to("notes")
    window.code_action("Disable notes")
    wait_until(lambda: home.read(home.config) == text + "enabled = false\r\n")
    expect(window.row("notes")).to_have_text("notesOff")


def test_undo_and_the_history(window, home):
    text = short_entry("alpha") + short_entry("beta")
    home.write(home.config, text)
    window.box("alpha").click()
    window.box("beta").click()
    expect(window.row("beta")).to_have_text("betaOff")
    window.command("Codex MCP: Show History…")
    window.items.filter(has_text="alpha").first.click()
    window.choose("Show Diff")
    expect(window.editor).to_contain_text("+enabled = false")
    window.command("Codex MCP: Show History…")
    window.items.filter(has_text="alpha").first.click()
    window.choose("Undo This Change")
    expect(window.box("alpha")).to_be_checked()
    expect(window.box("beta")).not_to_be_checked()
    window.command("Codex MCP: Undo Last Change")
    expect(window.box("beta")).to_be_checked()
    assert home.read(home.config) == text


def test_unsaved_work_is_neither_saved_nor_lost(window, home):
    text = short_entry("notes")
    home.write(home.config, text)
    window.go_to("notes")
    window.press("End")
    window.page.keyboard.insert_text(" # draft")
    expect(window.unsaved_tabs).to_have_count(1)
    window.box("notes").click()
    expect(window.row("notes")).to_contain_text("Off, not saved")
    expect(window.editor).to_contain_text("enabled = false")
    expect(window.editor).to_contain_text("# draft")
    assert home.read(home.config) == text


def test_a_slow_save_says_so(window, home, vscode):
    home.write(home.config, short_entry("notes"))
    window.go_to("notes")
    window.type("# Draft.\n")
    expect(window.unsaved_tabs).to_have_count(1)
    # The switch goes into the unsaved text, which takes a round trip over the link.
    vscode.link.seconds = 0.6
    try:
        window.box("notes").click()
        window.page.wait_for_function(
            "bar => bar.textContent.includes('Saving…')", arg=window.side_bar.element_handle()
        )
    finally:
        vscode.link.seconds = 0
    expect(window.row("notes")).to_contain_text("Off, not saved")


def test_a_failed_save_moves_the_box_back(window, home, vscode):
    text = short_entry("notes")
    home.write(home.config, text)
    expect(window.box("notes")).to_be_checked()
    soft, hard = resource.prlimit(vscode.server_pid, resource.RLIMIT_FSIZE)
    resource.prlimit(vscode.server_pid, resource.RLIMIT_FSIZE, (1, hard))
    try:
        window.box("notes").click()
        expect(window.find_toast("warning", os.strerror(errno.EFBIG))).to_be_visible()
    finally:
        resource.prlimit(vscode.server_pid, resource.RLIMIT_FSIZE, (soft, hard))
    expect(window.box("notes")).to_be_checked()
    assert home.read(home.config) == text


def test_rows_tell_of_locks_and_of_other_files(window, home):
    home.write(home.config, home.trust + short_entry("notes")).chmod(0o444)
    home.write(home.project_config, short_entry("team"))
    expect(window.names).to_have_text(
        ["Set: none", "Yours", "notes", "Shared with the project", "team"]
    )
    assert is_legible(window.row("notes"), get_row(home, "notes")["brief"])
    expect(window.row("notes").locator(".codicon-lock")).to_be_visible()
    window.box("notes").click()
    expect(window.toast(get_row(home, "notes")["lock"]["message"])).to_be_visible()
    expect(window.box("notes")).to_be_checked()


def test_the_quick_pick_stays_open_and_keeps_its_place(window, home):
    home.write(home.config, "".join(map(short_entry, ("alpha", "beta", "gamma"))))
    expect(window.status).to_contain_text("3/3 on")
    window.status.click()
    expect(window.active_item).to_contain_text("alpha")
    window.press("ArrowDown", "Enter")
    expect(window.active_item).to_contain_text("betaOff")
    expect(window.status).to_contain_text("2/3 on")
    window.press("Enter")
    expect(window.active_item).to_contain_text("betaOn")
    window.press("Shift+Enter")
    window.choose("Enable only this one")
    expect(window.status).to_contain_text("1/3 on")


@pytest.mark.parametrize("delay", [0, 0.08], ids=["local", "far"])
def test_brisk_keys_switch_the_servers_that_they_lead_to(window, home, vscode, delay):
    names = [f"s{number}" for number in range(8)]
    home.write(home.config, "".join(short_entry(name, "enabled = true") for name in names))
    expect(window.status).to_contain_text("8/8 on")
    window.status.click()
    expect(window.active_item).to_contain_text("s0")
    vscode.link.seconds = delay
    try:
        for gap_ms in (0, 40, 120):
            for key in ["Enter", "ArrowDown"] * 5 + ["ArrowUp"] * 5:
                window.page.keyboard.press(key, delay=gap_ms)
        window.page.keyboard.type("7")
        window.press("Enter", "Backspace", "End", "ArrowUp", "ArrowUp", "Enter")
        expect(window.active_item).to_contain_text("s6Off")
        expect(window.status).to_contain_text("1/8 on")
    finally:
        vscode.link.seconds = 0
    states = (short_entry(name, f"enabled = {json.dumps(name == 's5')}") for name in names)
    assert home.read(home.config) == "".join(states)
    window.choose("s2")
    expect(window.active_item).to_contain_text("s2On")


def test_a_buffer_that_is_dirty_with_the_saved_text_takes_the_switch(window, home):
    home.write(home.config, text := short_entry("notes"))
    window.go_to("notes")
    window.press("End", "Space", "Backspace")
    expect(window.unsaved_tabs).to_have_count(1)
    window.box("notes").click()
    expect(window.row("notes")).to_contain_text("Off, not saved")
    assert home.read(home.config) == text
    window.editor.get_by_text("command").click()
    window.press("Control+s")
    expect(window.row("notes")).to_have_text("notesOff")
    window.box("notes").click()
    expect(window.row("notes")).to_have_text("notesOn")
    expect(window.unsaved_tabs).to_have_count(0)


def test_a_switch_and_typing_both_arrive_with_auto_save_on(window, home):
    home.write(home.config, short_entry("notes"))
    window.go_to("notes")
    window.command("File: Toggle Auto Save")
    try:
        window.editor.get_by_text("command").click()
        window.press("End")
        window.type(" # draft")
        window.box("notes").click()
        expect(window.row("notes")).to_have_text("notesOff")
        expect(window.unsaved_tabs).to_have_count(0)
        assert "# draft\nenabled = false" in home.read(home.config)
    finally:
        window.command("File: Toggle Auto Save")


def test_the_first_config_has_help_before_it_is_saved(window, home, vscode):
    config = home.root / "fresh/config.toml"
    config.parent.mkdir()
    try:
        vscode.set_machine_settings(codexHome=str(config.parent))
        expect(window.status).to_have_attribute("aria-label", re.compile("fresh"))
        window.side_bar.get_by_text("open the config").click()
        expect(window.page.locator(".tab.active")).to_contain_text("config.toml")
        window.editor.click()
        window.type('[mcp_servers.notes]\ncommand = "true"\nenabeld = false\nstartup_t')
        window.press("Control+Space")
        expect(window.page.locator(".suggest-widget")).to_contain_text("startup_timeout_sec")
        window.press("Escape", "Shift+Home", "Backspace")
        expect(window.squiggles).to_have_count(1)
        expect(window.lenses.first).to_contain_text("Not saved yet")
        assert not config.exists()
        window.press("Control+s")
        expect(window.lenses.first).to_have_text("On")
        window.box("notes").click()
        expect(window.editor).to_contain_text("enabled = false")
        assert "enabeld = false\nenabled = false" in home.read(config)
    finally:
        vscode.set_machine_settings()


def test_a_probe_and_a_tool_switch_go_by_unsaved_text(window, home):
    home.write(home.config, text := entry(home, "notes"))
    window.go_to("notes")
    window.press("End")
    window.type(" # draft")
    window.act("notes", "Tools…")
    expect(window.active_item).to_contain_text("echo")
    window.press("Enter")
    expect(window.active_item).to_contain_text("not saved")
    expect(window.active_item.locator(".codicon-circle-large-outline")).to_be_visible()
    window.press("Enter")
    expect(window.active_item).not_to_contain_text("not saved")
    expect(window.editor).not_to_contain_text("echo")
    window.press("Escape")

    window.editor.get_by_text("command").click()
    window.press("Control+a", "Delete")
    window.type(entry(home, "notes", mode="crash"))
    expect(window.lenses.first).to_have_text("On")
    window.lenses.filter(has_text="Probe").click()
    expect(window.find_toast("warning", "notes")).to_be_visible()
    window.lenses.filter(has_text="probe failed").click()
    expect(window.page.locator(".tab.active")).to_contain_text("notes details")
    expect(window.editor).to_contain_text("FIXTURE-STDERR")
    assert home.read(home.config) == text


def test_a_row_names_and_opens_the_line_that_turns_it_off(window, home):
    home.write(home.config, home.trust + short_entry("notes", 'args = ["a"]\nenabled = true'))
    home.write(home.project_config, short_entry("notes", OFF))
    assert is_legible(window.row("notes"), "Off · .codex/config.toml")
    window.go_to("notes")
    expect(window.editor).to_contain_text("enabled = false")
    expect(window.page.locator("#status\\.editor\\.selection")).to_contain_text("Ln 3,")


def test_a_boxs_tooltip_leaves_the_next_box_free(window, home):
    home.write(home.config, short_entry("alpha") + short_entry("beta")).chmod(0o444)
    expect(window.row("alpha").locator(".codicon-lock")).to_be_visible()
    # The message moves the rows down, from under the mouse.
    expect(window.message).to_have_text(NOT_JOINED)
    tooltip, below = window.page.locator(".monaco-hover:visible"), window.box("beta").bounding_box()
    window.box("alpha").hover()
    expect(tooltip).to_have_text("Disable")
    assert tooltip.bounding_box()["x"] >= below["x"] + below["width"]


def test_an_empty_list_gives_its_reason_and_a_next_step(window, home, vscode):
    home.write(home.project_config, short_entry("team"))
    expect(window.message).to_contain_text(".codex/config.toml")
    expect(window.message).not_to_contain_text(str(home.config))
    window.row("Review and trust this project…").click()
    window.answer("Trust")
    expect(window.box("team")).to_be_checked()

    # The port is ours, and nothing listens on it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        try:
            url, absent = f"ws://127.0.0.1:{closed.getsockname()[1]}", str(home.root / "absent")
            vscode.set_machine_settings(remoteUrl=url, codexPath=absent, profile="nowhere")
            expect(window.side_bar).to_contain_text(UNREACHABLE)
            expect(window.row("Try again")).to_be_visible()
            expect(window.find_toast("warning", absent)).to_be_visible()
            expect(window.find_toast("warning", "nowhere.config.toml")).to_be_visible()
        finally:
            vscode.set_machine_settings()
    expect(window.box("team")).to_be_checked()


def test_switch_and_run_tools(window, home):
    home.write(home.config, entry(home, "notes"))
    window.act("notes", "Tools…")
    expect(window.active_item).to_contain_text("echo")
    window.press("ArrowDown", "Enter")
    expect(window.active_item).to_contain_text("disabled_tools")
    window.press("ArrowUp", "Shift+Enter")
    expect(window.item("approve")).to_contain_text(get_approval_detail(home, "approve"))
    window.choose("prompt")
    expect(window.active_item).to_contain_text("approval: prompt")
    assert 'disabled_tools = ["erase"]' in home.read(home.config)
    window.press("Escape")

    window.act("notes", "Run a tool…")
    window.choose("erase")
    window.fill("Arguments", '{"text": "hello"}')
    expect(window.dialog).to_contain_text("erase")
    window.answer("Continue")
    expect(window.editor).to_contain_text("notes erase: hello")


def test_probes_and_reports(window, home):
    home.write(home.config, entry(home, "broken", mode="crash") + entry(home, "notes"))
    window.act("broken", "Probe")
    window.toast("broken:").get_by_role("button", name="Details").click()
    expect(window.editor).to_contain_text("FIXTURE-STDERR")
    window.command("Codex MCP: Probe All Servers")
    expect(window.find_toast("warning", "1 of 2")).to_be_visible()
    window.command("Codex MCP: Show Inventory")
    expect(window.editor).to_contain_text("[x] echo")
    window.command("Codex MCP: Run Doctor")
    expect(window.page.locator(".tab.active")).to_contain_text("doctor")
    expect(window.editor).to_contain_text("Codex")


def test_cancelling_a_probe_ends_the_server(window, home):
    home.write(home.config, entry(home, "stuck", "startup_timeout_sec = 600", "hang"))
    window.go_to("stuck")
    window.lenses.filter(has_text="Probe").click()
    (pid,) = wait_until(lambda: spawned(home.root / "mcp.log"))
    window.toast("Probing stuck").get_by_role("button", name="Cancel").click()
    expect(window.row("stuck")).to_have_text("stuckOn")
    wait_until(lambda: not os.path.exists(f"/proc/{pid}"))


def test_a_name_stays_text(window, home):
    name = "$(bug) [x](command:codexMcp.showLog)"
    home.write(home.config, short_entry(name))
    window.rows.first.locator(".label-name").click()
    window.choose("Disable")
    expect(window.toast("command:codexMcp.showLog")).to_be_visible()
    window.status.click()
    expect(window.active_item).to_contain_text("(bug)")
    expect(window.page.locator('.codicon-bug, a[href^="command:codexMcp.showLog"]')).to_have_count(
        0
    )

    home.write(home.config, f"[mcp_servers.{json.dumps(name)}]\n")
    expect(window.message).to_contain_text("command:codexMcp.showLog")
    expect(window.side_bar.locator(".message a")).to_have_count(0)


def test_a_slow_server_connects_in_a_real_codex(window, home):
    codex, gate_file = RunningCodex(home), home.root / "gate"
    slow = entry(home, "slow", f"{OFF}startup_timeout_sec = 600", f"gate:{gate_file}")
    home.write(home.config, codex.base_config + slow + entry(home, "started"))
    with codex:
        thread = codex.start_thread()
        expect(window.row("started")).to_contain_text("Connected")
        window.command("Codex MCP: Follow Thread…")
        window.choose("Automatic")
        window.box("slow").click()
        expect(window.row("slow")).to_contain_text("Connecting…")
        expect(window.box("slow")).to_be_checked()
        gate_file.touch()
        expect(window.row("slow")).to_contain_text("Connected")
        codex.turn(thread)
        assert "mcp__slow__echo" in codex.tools_in_last_request()

        with codex.held_turn(thread):
            expect(window.row("slow").locator(".codicon-lock")).to_be_visible()
            window.status.click()
            expect(window.active_item).to_contain_text("slow")
            window.press("Enter")
            window.answer("Change it now")
            expect(window.status).to_contain_text("1/2 on")
            expect(window.active_item).to_be_visible()
    expect(window.message).to_have_text(NOT_JOINED)


def test_trust_a_project(window, home):
    home.write(home.config, short_entry("notes"))
    home.write(home.project_config, short_entry("team"))
    expect(window.message).to_contain_text(".codex/config.toml")
    window.command("Codex MCP: Trust This Project in Codex…")
    expect(window.dialog).to_contain_text("team")
    window.answer("Trust")
    expect(window.box("team")).to_be_checked()


def test_cancel_a_login_then_finish_one_and_log_out(window, home):
    home.install_codex()
    try:
        with HttpFixture(auth="oauth") as web:
            home.write(home.config, OFFLINE_CONFIG + web.entry("web"))
            expect(window.row("web")).to_be_visible()
            browser = window.page.context
            browser.route(f"{web.origin}/**", lambda route: route.fulfill(body="Log in?"))
            with browser.expect_page() as login_page:
                window.act("web", "Log in")
            expect(login_page.value.get_by_text("Log in?")).to_be_visible()
            login_page.value.close()
            waiting = window.toast("Waiting for the login to web")
            waiting.get_by_role("button", name="Cancel").click()
            expect(waiting).to_have_count(0)
            assert not web.tokens

            browser.unroute(f"{web.origin}/**")
            window.command("Codex MCP: Log In with Scopes…")
            window.choose("web")
            with browser.expect_page() as login_page:
                window.fill("OAuth scopes", "read, write")
            expect(window.row("web")).to_contain_text("logged in")
            login_page.value.close()
            assert [login["scope"] for login in web.logins] == ["read write"]
            window.act("web", "Probe")
            expect(window.row("web")).to_contain_text("probe passed")
            window.command("Notifications: Clear All Notifications")
            window.act("web", "Log out")
            expect(window.find_toast("info", "web")).to_be_visible()
            expect(window.row("web")).not_to_contain_text("logged in")
    finally:
        (home.bin / "codex").unlink()


def test_the_list_outlives_a_crash(window, home, vscode):
    os.kill(vscode.server_pid, signal.SIGKILL)
    home.write(home.config, short_entry("notes"))
    expect(window.box("notes")).to_be_checked()


def test_a_server_that_hangs_is_ended(window, home, vscode):
    script = home.write(
        "hangs", f'#!/bin/sh\ntrap "" TERM\nsleep 600 &\necho $! > {home.root}/pid\nwait'
    )
    script.chmod(0o755)
    try:
        vscode.set_machine_settings(serverPath=str(script), serverTimeoutSeconds=1)
        expect(window.toast("did not answer within 1 s")).to_be_visible()
        expect(window.side_bar).to_contain_text("not running")
        wait_until(lambda: not is_running(int(home.read("pid"))))
        expect(window.toast("connection")).to_have_count(0)
    finally:
        vscode.set_machine_settings(serverPath=str(vscode.launcher))
    expect(window.status).to_contain_text("0/0 on")

    os.kill(stopped := vscode.server_pid, signal.SIGSTOP)
    window.command("Codex MCP: Restart Language Server")
    wait_until(lambda: not is_running(stopped) and vscode.server_pid != stopped)
    home.write(home.config, short_entry("notes"))
    expect(window.box("notes")).to_be_checked()

    try:
        os.kill(stopped := vscode.server_pid, signal.SIGSTOP)
        vscode.set_machine_settings(serverPath=str(vscode.launcher), serverTimeoutSeconds=1.5)
        window.box("notes").click()
        expect(window.toast("did not answer within 1.5 s")).to_be_visible()
        wait_until(lambda: not is_running(stopped))
    finally:
        # The change of `serverPath` restarts it. A restart by command could come before VS Code has
        # read the settings, and the new server would then have only 1.5 s to start.
        vscode.set_machine_settings()
    expect(window.row("notes")).to_be_visible()


def test_each_folder_has_its_own_rows_thread_and_project_file(window, home, vscode):
    # The folders' URIs have escapes, as one with a Windows drive has.
    first, second, third = (home.root / "c: é" / name for name in ("first", "second", "third"))
    codex = RunningCodex(home)
    config = codex.base_config + entry(home, "notes")
    for folder in (first, second, third):
        home.write(folder / ".git/HEAD", "ref: refs/heads/main\n")
        config += f'[projects."{folder}"]\ntrust_level = "trusted"\n'
    home.write(home.config, config)
    home.write(second / ".codex/config.toml", entry(home, "team"))
    folders = {"folders": [{"path": str(first)}, {"path": str(second)}]}
    with codex:
        codex.start_thread(second)
        workspace_file = home.write("both.code-workspace", json.dumps(folders))
        with vscode.open_second_window(window, workspace_file) as both:
            names = both.names.filter(has_not_text=re.compile("^(Set: |Yours|Shared)"))
            expect(names).to_have_text(["first", "notes", "second", "notes", "team"])
            expect(both.row("notes")).to_have_text(["notesOn", "notesConnected"])
            expect(both.status).to_contain_text("2/2 on (second)")
            both.row("notes").last.locator(".label-name").click()
            both.choose("Disable for second only")
            expect(both.box("notes").last).not_to_be_checked()
            assert "notes" in home.read(second / ".codex/config.toml")
            assert not (first / ".codex").exists()

            both.command("Codex MCP: Add Server…")
            both.choose("first")
            both.fill("The command", "true")
            both.fill("A name", "added")
            both.choose("Project")
            expect(names).to_have_text(["first", "notes", "added", "second", "notes", "team"])

            # VS Code holds a change of folders back until the new one is trusted or not.
            folders["folders"][1] = {"path": str(third)}
            home.write("both.code-workspace", json.dumps(folders))
            both.answer("Yes")
            expect(names).to_have_text(["first", "notes", "added", "third", "notes"])
            home.write(third / ".codex/config.toml", short_entry("late"))
            expect(both.row("late")).to_be_visible()


def test_a_window_with_no_folder_offers_no_project_and_leaves_no_process(window, home, vscode):
    home.write(home.config, short_entry("notes"))
    with vscode.open_second_window(window, None) as empty:
        empty.row("notes").locator(".label-name").click()
        expect(empty.item("Enable only this one")).to_be_visible()
        expect(empty.quick_pick).not_to_contain_text("project")
        empty.choose("Disable")
        expect(window.row("notes")).to_have_text("notesOff")
        os.kill(stopped := vscode.server_pid, signal.SIGSTOP)
        empty.page.goto("about:blank")
        wait_until(lambda: not is_running(stopped))


def test_settings_choose_the_server_the_home_and_the_profile(window, home, vscode):
    home.write("other/config.toml", short_entry("base"))
    home.write("other/work.config.toml", short_entry("extra"))
    try:
        vscode.set_machine_settings(serverPath=str(home.root / "absent"))
        expect(window.toast("which is not a program")).to_be_visible()
        expect(window.side_bar).to_contain_text("not running")
        other = str(home.root / "other")
        vscode.set_machine_settings(serverPath=COMMAND[0], codexHome=other, profile="work")
        expect(window.names).to_have_text(
            ["Set: none", "Yours", "base", "From the profile", "extra"]
        )
    finally:
        vscode.set_machine_settings()


def test_an_editor_follows_a_config_that_is_a_symlink(window, home, vscode):
    real = home.write("dotfiles/codex.toml", short_entry("notes"))
    (home.root / "linked").mkdir()
    (home.root / "linked/config.toml").symlink_to(real)
    try:
        vscode.set_machine_settings(codexHome=str(home.root / "linked"))
        window.go_to("notes")
        for value in ("false", "true"):
            window.box("notes").click()
            expect(window.editor).to_contain_text(f"enabled = {value}")
            assert f"enabled = {value}" in home.read(real)
    finally:
        vscode.set_machine_settings()


def test_a_missing_server_is_offered_and_not_taken_from_the_workspace(window, home, vscode):
    planted = shutil.copy(vscode.launcher, home.project)
    hidden = vscode.launcher.rename(home.root / "hidden")
    # An installer that fails keeps the test off the network.
    uv = home.write(home.bin / "uv", '#!/bin/sh\necho "No room for $1" >&2\nexit 1\n')
    uv.chmod(0o755)
    own = home.root / "user/.local/bin"
    try:
        window.command("Codex MCP: Restart Language Server")
        expect(window.side_bar).to_contain_text("needs its language server")
        window.toast("private environment").get_by_role("button", name="Install").click()
        expect(window.toast("No room for venv")).to_be_visible()
        expect(window.status).to_contain_text("not installed")
        assert not list(vscode.data.glob("User/globalStorage/*/server-*"))

        # Where uv and pipx put it, which the PATH of a desktop may lack.
        own.mkdir(parents=True)
        shutil.copy(hidden, own / "codex-mcp-ls")
        window.command("Codex MCP: Restart Language Server")
        expect(window.status).to_contain_text("0/0 on")
    finally:
        uv.unlink()
        shutil.rmtree(own, ignore_errors=True)
        os.remove(planted)
        hidden.rename(vscode.launcher)
        vscode.restart_server(window)


def test_restricted_mode_lists_and_checks_but_starts_nothing(window, home, vscode):
    folder, ran = home.root / "stranger", home.root / "ran"
    planted = home.write(folder / "server", f"#!/bin/sh\ntouch {ran}\n")
    planted.chmod(0o755)
    settings = {"codexMcp.serverPath": str(planted), "codexMcp.probeRequiredOnSave": True}
    home.write(folder / ".vscode/settings.json", json.dumps(settings))
    home.write(home.config, OFFLINE_CONFIG + entry(home, "notes", "required = true\nenabeld = 1"))

    with vscode.open_second_window(window, folder, trusted=False) as restricted:
        restricted.go_to("notes")
        expect(restricted.squiggles).to_have_count(1)
        restricted.act("notes", "Probe")
        expect(restricted.toast("Restricted Mode")).to_be_visible()
        assert not spawned(home.root / "mcp.log")

        restricted.page.locator(".statusbar-item", has_text="Restricted Mode").click()
        restricted.page.get_by_role("button", name=re.compile(r"^Trust\b")).first.click()
        expect(restricted.page.get_by_text("You trust this folder")).to_be_visible()
        restricted.command("Codex MCP: Probe Server")
        restricted.choose("notes")
        expect(restricted.row("notes")).to_contain_text("probe passed")
        assert len(spawned(home.root / "mcp.log")) == 1
        assert not ran.exists()
