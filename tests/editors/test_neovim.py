"""Whole journeys in a real Neovim, typed at a terminal and read from its screen."""

import errno
import json
import os
import re
import resource
import shutil
import signal
import socket
import sys

import pytest

from codex_mcp_ls.edits.entries import NAME_RULE
from codex_mcp_ls.workspace.codex_link import UNREACHABLE
from tests.editors import slow_link
from tests.editors.expected import get_approval_detail, get_row, get_status
from tests.editors.neovim import ALPHA_OFF, BETA_OFF, LOAD_PLUGIN, PLUGIN, TWO, find_neovim, starter
from tests.editors.terminal import (
    REPOSITORY,
    documented,
    install_browser,
    install_server,
    is_running,
)
from tests.support.daemon import OFFLINE_CONFIG, RunningCodex, wait_until
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import logged, spawned, stdio_entry
from tests.support.sandbox import COMMAND


@pytest.fixture
def start(box):
    with starter(box) as start:
        yield start


# In a config file


def test_headless_disable_is_saved_and_codex_agrees(box):
    install_server(box)
    box.install("tool")
    before = (
        f'{box.trust}\n[mcp_servers.notes]\ncommand = "tool"\nenabled = true\nstartup_timout = 5\n'
        '\n[mcp_servers.needed]\ncommand = "not-installed"\nrequired = true\n'
        '\n[mcp_servers.shared]\ncommand = "tool"\nenabled = true'
    )
    box.write(box.config, before)
    box.write(box.project_config, '[mcp_servers.shared]\ncommand = "tool"\nenabled = false\n')
    load = "--cmd", f"lua {LOAD_PLUGIN}"
    script = REPOSITORY / "tests/editors/disable_notes.lua"

    done = box.run(find_neovim(), "--clean", "-n", *load, "-l", script, box.config)

    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == ["override-locked", "required-server-failed", "unknown-key"]
    assert box.read(box.config) == before.replace("enabled = true", "enabled = false", 1)
    assert box.codex_server("notes")["enabled"] is False


def test_the_last_entry_gains_one_line_and_is_saved(box, start):
    box.write(box.config, before := '# Mine.\n[mcp_servers.alpha]\ncommand = "tool"\n')
    nvim = start(box.config)
    nvim.see("On | Disable | Probe")
    nvim.press("G", "gra")
    nvim.pick("Disable alpha")
    nvim.until(lambda: box.read(box.config) == before + "enabled = false\n")
    assert not nvim.is_modified()


def test_fix_a_diagnostic_then_toggle_from_the_list_and_undo(box, start):
    box.write(box.config, TWO.replace("enabled", "enabeld", 1))
    nvim = start(box.config)
    nvim.see("`enabeld`", "On | Disable | Probe")
    assert nvim.messages() == ""
    nvim.press("4G", "gra")
    nvim.pick("Rename to `enabled`")
    nvim.see_no("enabeld")
    assert nvim.is_modified()
    nvim.command("write")

    nvim.open_menu("[x] alpha On", "[x] beta On", get_status(box)["message"])
    nvim.press("Down", "Space")
    nvim.see("[ ] beta Off")
    assert (box.read(box.config), nvim.text(), nvim.is_modified()) == (BETA_OFF, BETA_OFF, False)
    nvim.press("Enter")
    nvim.see("[x] beta On")
    nvim.until(lambda: nvim.text() == TWO)
    nvim.press("k", "Space")
    nvim.see("[ ] alpha Off", "[x] beta On")
    nvim.until(lambda: box.read(box.config) == nvim.text() == ALPHA_OFF)
    nvim.press("Escape")
    nvim.see_no("? keys")
    nvim.see("Off | Enable")
    nvim.press("u")
    nvim.until(lambda: nvim.is_modified() and nvim.text() != ALPHA_OFF)
    assert nvim.client_count() == 1


def test_a_lens_and_the_command_line_show_in_the_buffer(box, start):
    nvim = start(box.config)
    nvim.see("On | Disable | Probe")
    nvim.press("2G")
    nvim.command("lua vim.lsp.codelens.run()")
    nvim.pick("Disable")
    nvim.see("enabled = false", "Off | Enable")
    assert box.read(box.config) == ALPHA_OFF

    assert box.cli("enable", "alpha").returncode == 0
    nvim.see_no("enabled = false")
    nvim.see_no("Off | Enable")
    assert (nvim.text(), nvim.is_modified()) == (TWO, False)


def test_lenses_follow_a_state_that_changes_after_an_edit(box, start):
    nvim = start(box.config)
    nvim.see("On | Disable | Probe")
    nvim.command("4s/true/false/")
    nvim.see("Off, not saved")
    nvim.command("write")
    nvim.see("Off | Enable")


def test_unsaved_work_is_neither_saved_nor_lost(box, start):
    nvim = start(box.config)
    nvim.see("On | Disable | Probe")
    nvim.command("1s/Mine/Half a thought/")
    nvim.open_menu("[x] alpha")
    nvim.press("Space")
    nvim.see("[ ] alpha Off, not saved")
    nvim.wait_for_notice("alpha")
    nvim.close_menu()
    nvim.press("7G", "gra")
    nvim.pick("Disable beta")
    edited = TWO.replace("Mine", "Half a thought").replace("true", "false")
    nvim.until(lambda: nvim.text() == edited)
    assert box.read(box.config) == TWO

    box.write(box.config, TWO + '[mcp_servers.gamma]\ncommand = "tool"\n')
    nvim.open_menu("[x] gamma")
    assert (nvim.text(), nvim.is_modified()) == (edited, True)


def test_an_action_saves_a_layer_that_was_not_loaded_without_formatting_it(box, start):
    box.write(box.config, TWO + box.trust)
    entry = '[mcp_servers.alpha]\ncommand = "tool"\nargs = ["here"]\nenabled = true\n'
    box.write(box.project_config, entry)
    nvim = start(box.config, init="vim.cmd([[autocmd BufWritePre * 1s/^/# formatted/]])")
    nvim.see("On | Disable | Probe")
    nvim.press("3G", "gra")
    nvim.pick("Disable alpha")
    nvim.until(lambda: box.read(box.project_config) == entry.replace("true", "false"))
    assert box.read(box.config) == TWO + box.trust


def test_only_layers_start_the_server(box, start):
    dotfile = box.write("dotfiles/codex", TWO + "colour = 1\n")
    box.config.unlink()
    box.config.symlink_to(dotfile)
    nvim = start(
        box.write("project/Cargo.toml", "[package]\n"), box.write("project/config.toml", "")
    )
    nvim.see("[package]")
    nvim.command("next")
    nvim.see("config.toml")
    assert nvim.lua("package.loaded['codex-mcp.client'] == nil")

    entry = '[mcp_servers.other]\ncommand = "tool"\ncolour = 1\n'
    elsewhere = box.write("elsewhere/.codex/config.toml", entry)
    profile = box.write(box.home / "work.config.toml", entry)
    for path in (dotfile, profile, box.write(box.system / "config.toml", entry), elsewhere):
        nvim.command(f"silent edit {path}")
        nvim.until(
            lambda path=path: (
                nvim.lua("#vim.diagnostic.get(0) > 0 and vim.fn.expand('%:p')") == str(path)
            )
        )
    assert nvim.client_count() == 1


# The menu


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process.")
def test_the_box_moves_at_once_and_back_if_the_save_fails(box, start):
    nvim = start()
    nvim.open_menu("[x] alpha On")
    server = nvim.server_pid()
    resource.prlimit(server, resource.RLIMIT_FSIZE, (1, 1))
    os.kill(server, signal.SIGSTOP)
    try:
        nvim.press("Space")
        nvim.see("[ ] alpha")
    finally:
        os.kill(server, signal.SIGCONT)
    nvim.see(os.strerror(errno.EFBIG), "[x] alpha On")
    assert box.read(box.config) == TWO


def test_undo_and_the_history(box, start):
    nvim = start(box.config)
    nvim.open_menu("[x] alpha On")
    nvim.press("Space", "j", "Space")
    nvim.see("[ ] alpha Off", "[ ] beta Off")
    nvim.press("H")
    nvim.see("History", "alpha", "beta")
    nvim.press("j", "Enter")
    nvim.see("-enabled = true +enabled = false")
    nvim.press("q", "u")
    nvim.see("(undone)")
    assert box.read(box.config) == BETA_OFF
    nvim.press("q", "u")
    nvim.until(lambda: box.read(box.config) == nvim.text() == TWO)


def test_quick_presses_each_count(box, start):
    nvim = start()
    nvim.open_menu("[x] alpha On")
    nvim.press("Space", "Space", "j", "Space", "Space", "Space")
    nvim.see("[x] alpha On", "[ ] beta Off")
    nvim.until(lambda: box.read(box.config) == BETA_OFF)


def test_quick_presses_are_all_saved_under_an_open_buffer(box, start):
    before = "".join(f'[mcp_servers.s{n}]\ncommand = "tool"\nenabled = true\n' for n in range(6))
    after = before.replace("true", "false")
    box.write(box.config, before)
    nvim = start(box.config)
    nvim.open_menu("[x] s5")
    nvim.press(*["Space", "j"] * 6)
    nvim.until(lambda: box.read(box.config) == nvim.text() == after)


def test_brisk_keys_over_a_slow_link(box, start, log):
    def entries(off):
        switches = (f"enabled = {json.dumps(n not in off)}" for n in range(6))
        return "".join(stdio_entry(f"s{n}", log, extra=line) for n, line in enumerate(switches))

    box.write(box.config, entries(off=()))
    command = json.dumps([sys.executable, slow_link.__file__, "0.08", *COMMAND])[1:-1]
    nvim = start(box.config, init=f"vim.g.codex_mcp = {{ cmd = {{ {command} }} }}")
    nvim.open_menu("[x] s5 On")
    for key in ["Enter", "Down"] * 5 + ["Up", "Up", "Enter", "Enter", "Enter"]:
        nvim.press(key)
    nvim.until(lambda: box.read(box.config) == entries(off=(0, 1, 2, 4)))
    nvim.see("[x] s3 On", "[ ] s4 Off")
    nvim.press("t")
    nvim.see("[x] erase")
    nvim.press("Enter", "Down", "Enter", "Up", "Enter")
    nvim.until(lambda: 'disabled_tools = ["erase"]' in box.read(box.config))
    nvim.see("[x] echo approval", "[ ] erase hidden")


def test_a_redraw_keeps_a_cursor_that_a_script_has_moved(start):
    nvim = start()
    nvim.open_menu("[x] beta On")
    steps = "vim.fn.search('beta'), require('codex-mcp.ui.panel').redraw(), vim.fn.getline('.')"
    assert "beta" in nvim.lua(f"select(3, {steps})")


def test_what_is_on_screen_is_switched_and_probed(box, start, log):
    box.write(box.config, text := stdio_entry("notes", log, "ok", "startup_timeout_sec = 600"))
    nvim = start(box.config, columns=160)
    nvim.see("On | Disable | Probe")
    nvim.press("A", "Space", "BSpace", "Escape")
    nvim.until(nvim.is_modified)
    nvim.open_menu("[x] notes On")
    nvim.press("Space")
    nvim.see("[ ] notes Off, not saved")
    nvim.press("Space")
    nvim.see_no("not saved")
    nvim.press("t")
    nvim.see("[x] echo")
    nvim.press("Space")
    nvim.see("[ ] echo not saved")
    nvim.press("Space")
    nvim.see("[x] echo approval")
    nvim.press("q")
    nvim.close_menu()

    nvim.command('%s/"ok"/"hang"/ | 1')
    nvim.see("On | Disable | Probe")
    earlier = len(spawned(log))
    nvim.command("lua vim.lsp.codelens.run()")
    nvim.pick("Probe")
    pid = nvim.until(lambda: spawned(log)[earlier:])[0]
    nvim.see("probing…")
    nvim.command("CodexMcp cancel")
    nvim.until(lambda: not is_running(pid))
    nvim.command('%s/"hang"/"crash"/')
    nvim.command("CodexMcp probe notes")
    nvim.see("code 3")  # Only the unsaved entry exits.
    assert box.read(box.config) == text


def test_a_row_names_and_opens_the_line_that_turns_it_off(box, start):
    box.write(box.config, TWO.replace("enabled", 'args = ["a"]\nenabled', 1) + box.trust)
    box.write(box.project_config, '[mcp_servers.alpha]\ncommand = "tool"\nenabled = false\n')
    nvim = start()
    nvim.open_menu(f"[ ] alpha Off · {get_row(box, 'alpha')['brief']}", ".codex/config.toml")
    nvim.press("d")
    nvim.until(lambda: nvim.lua("vim.fn.getline('.')") == "enabled = false")


def test_a_rows_menu_moves_its_secrets(box, start):
    box.write(box.config, TWO + 'env = { API_TOKEN = "hunter2-hunter2-hunter2" }\n')
    nvim = start()
    nvim.open_menu("[x] beta On")
    nvim.press("j", "a")
    nvim.choose("Move secrets to .env")
    nvim.until(lambda: "hunter2" not in box.read(box.config))
    assert "hunter2-hunter2-hunter2" in box.read(box.home / ".env")


def test_wrong_settings_are_named_with_a_next_step(box, start):
    # The port is ours, and nothing listens on it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{closed.getsockname()[1]}"
        nvim = start(init=f"vim.g.codex_mcp = {{ remote_url = '{url}', codex_path = 'tool' }}")
        nvim.open_menu(UNREACHABLE, "→ Try again")
        nvim.until(lambda: "tool" in nvim.messages())
        nvim.press("j", "Enter")
        nvim.see("All are optional")


def test_a_locked_row_says_why_in_forty_columns(box, start):
    box.config.chmod(0o444)
    nvim = start(columns=40, lines=30)
    nvim.open_menu("[x] alpha On", "Space toggle", "? keys")
    nvim.wait_for_lock("alpha", "readOnly")
    nvim.press("Space")
    nvim.until(lambda: nvim.screen().count("╭") == 2)
    assert nvim.shows("[x] alpha On") and box.read(box.config) == TWO
    nvim.press("?")
    nvim.see("Space Enter Turn it on or off", "d Go to its definition", "q Esc Close")
    nvim.press("q")
    nvim.see("[x] beta On")
    nvim.press("j", "d")
    nvim.see("[mcp_servers.beta]")
    assert nvim.lua("vim.fn.line('.')") == 6


def test_a_slow_server_connects_in_a_real_codex(box, start, log):
    codex, gate_file = RunningCodex(box), box.root / "gate"
    slow = stdio_entry(
        "slow", log, f"gate:{gate_file}", "enabled = false\nstartup_timeout_sec = 600"
    )
    box.write(box.config, codex.base_config + slow + stdio_entry("started", log))
    with codex:
        thread = codex.start_thread()
        codex.turn(thread)
        nvim = start()
        nvim.command("CodexMcp")
        nvim.see("[ ] slow Off", "[x] started Connected")
        nvim.press("Space")
        nvim.see("[x] slow Connecting…")
        gate_file.touch()
        nvim.see("[x] slow Connected")
        codex.turn(thread)
        assert "mcp__slow__echo" in codex.tools_in_last_request()

        ready_count = codex.announcements("slow")
        nvim.press("r")
        nvim.wait_for_notice()
        wait_until(lambda: codex.announcements("slow") > ready_count)
        nvim.press("m")
        nvim.choose("Follow a Codex thread")
        nvim.see("(followed)")
        nvim.choose("Automatic")
        nvim.see("[x] slow Connected")
        with codex.held_turn(thread):
            nvim.wait_for_lock("slow", "turnActive")
            nvim.press("Space")
            nvim.choose("Change it now")
            nvim.see("[ ] slow")
    assert box.codex_server("slow")["enabled"] is False


def test_rows_follow_cd_and_a_project_can_be_trusted(box, start):
    box.write("other/.git/HEAD", "ref: refs/heads/main\n")
    box.write("other/.codex/config.toml", '[mcp_servers.local]\ncommand = "tool"\n')
    nvim = start(init=documented("lua", "statusline").split("\n")[1])
    nvim.see("MCP 2/2 on")
    nvim.command(f"cd {box.root}/other")
    nvim.open_menu("servers in other", "→ Review and trust")
    nvim.wait_for_wrapped_text(get_status(box, "--cd", box.root / "other")["message"])
    nvim.press("G", "Enter")
    nvim.see("Confirm", "local")
    nvim.press("Enter")
    nvim.see_no("Confirm")
    assert box.read(box.config) == TWO
    nvim.command("CodexMcp trust")
    nvim.see("Confirm")
    nvim.press("y")
    nvim.see("[x] local On", "MCP 3/3 on")
    assert nvim.shows("Shared with the project") and not nvim.shows("Changes")
    assert nvim.client_count() == 1


def test_from_no_config_to_add_import_rename_and_remove(box, start):
    box.config.unlink()
    box.write("project/.mcp.json", json.dumps({"mcpServers": {"found": {"command": "tool"}}}))
    box.write("project/my file.json", json.dumps({"mcpServers": {"typed": {"command": "tool"}}}))
    nvim = start(box.config)
    nvim.open_menu()
    nvim.wait_for_wrapped_text(get_status(box)["message"])
    nvim.press("+")
    nvim.choose("Type it…")
    nvim.see("Command, URL or JSON:")
    nvim.enter('tool --say "two words')
    nvim.see("Cannot use that text", 'JSON: tool --say "two words')
    nvim.enter('"')
    nvim.see("[mcp_servers.two_words]", "The text gives no name")
    nvim.choose("Name…")
    nvim.press("C-u")
    nvim.enter("fir st")
    nvim.see('[mcp_servers."fir st"]', NAME_RULE)
    nvim.press("Enter", "C-u")
    nvim.enter("first")
    nvim.see("[mcp_servers.first]")
    nvim.choose("File…")
    nvim.see("is not trusted")
    nvim.choose("User")
    nvim.choose("Save")
    nvim.choose("Done")
    nvim.see("[x] first On")
    nvim.until(lambda: nvim.text() == box.read(box.config))
    assert box.codex_server("first")["transport"]["args"] == ["--say", "two words"]

    nvim.command("CodexMcp add first tool --again")
    nvim.choose("Replace it")
    nvim.choose("Done")
    nvim.until(lambda: "--again" in nvim.text())
    nvim.command("CodexMcp import")
    nvim.choose("found")
    nvim.choose("File…")
    nvim.choose("User")
    nvim.see("[mcp_servers.found]")
    nvim.see_no("not trusted")
    nvim.choose("Save")
    nvim.choose("Done")
    nvim.see("[x] found On")
    nvim.command(r"CodexMcp import my\ file.json")
    nvim.choose("Done")
    nvim.see("[x] typed On")

    nvim.press("g", "g", "a")
    nvim.choose("Rename…")
    nvim.see("New name: first")
    nvim.enter("-born")
    nvim.see("[x] first-born On")
    nvim.press("a")
    nvim.choose("Enable only this one")
    nvim.see("[x] first-born On", "[ ] found Off", "[ ] typed Off")
    nvim.command("CodexMcp remove")
    nvim.choose("typed")
    nvim.choose("Continue")
    nvim.until(lambda: "typed" not in box.read(box.config))
    nvim.see_no("[ ] typed")


def test_tools_are_listed_switched_and_run(box, start, log):
    box.write(box.config, stdio_entry("notes", log))
    nvim = start()
    nvim.open_menu("[x] notes On")
    assert spawned(log) == []
    nvim.press("t")
    nvim.see("[x] echo", "[x] erase", "Erase from notes")
    nvim.press("a")
    nvim.see(f"approve {get_approval_detail(box, 'approve')}")
    nvim.choose("prompt")
    nvim.see("echo approval: prompt")
    nvim.press("j", "r")
    nvim.see("JSON arguments (text): {}")
    nvim.press("Enter")
    nvim.see("Confirm", "erase")
    assert "tools/call" not in [event for *_, event in logged(log)]
    nvim.press("y")
    nvim.see("notes erase: None")
    nvim.press("q", "Space")
    nvim.see("[ ] erase", "disabled_tools")
    assert box.codex_server("notes")["disabled_tools"] == ["erase"]

    nvim.command("CodexMcp run notes echo [1]")
    nvim.see("must be a JSON object")
    nvim.command(r'CodexMcp run notes echo {"text": "one\nvim: set ft=sh:\u001b[31m %s"}')
    nvim.see("notes echo: one vim: set ft=sh:")
    assert nvim.lua("vim.bo.filetype") == "codexmcp"
    nvim.command("CodexMcp list")
    nvim.see("1 of 2")
    nvim.command("CodexMcp verbose notes")
    nvim.see("Defined in:", "Timeouts:")


def test_probes_show_stderr_and_can_be_cancelled(box, start, log):
    hanging = stdio_entry("hangs", log, "hang", "enabled = false\nstartup_timeout_sec = 600")
    box.write(box.config, stdio_entry("crashes", log, "crash", "required = true") + hanging)
    nvim = start()
    nvim.open_menu("[x] crashes On · required")
    nvim.command("CodexMcp probe-required")
    nvim.see("Failed: crashes", "probe failed")
    nvim.press("i")
    nvim.see("Stderr: | FIXTURE-STDERR: missing setting")
    nvim.press("q", "j", "p")
    (pid,) = nvim.until(lambda: spawned(log, "hangs"))
    nvim.see("hangs Off · probing…", "x cancels")
    nvim.press("x")
    nvim.see("Cancelled.")
    nvim.see_no("probing…")
    nvim.until(lambda: not is_running(pid))
    nvim.command("CodexMcp doctor crashes")
    nvim.see("Doctor", "FIXTURE-STDERR")


def test_logging_in_with_scopes_and_out(box, start):
    box.install_codex()
    install_browser(box)
    with HttpFixture(auth="oauth") as server:
        box.write(box.config, OFFLINE_CONFIG + server.entry("docs"))
        nvim = start()
        nvim.open_menu("[x] docs")
        nvim.press("a")
        nvim.choose("Log in with scopes")
        nvim.enter("read, write")
        nvim.wait_for_notice("docs")
        assert server.logins[0]["scope"] == "read write"
        assert "docs" in box.read(credentials_file := box.home / ".credentials.json")
        nvim.press("a")
        nvim.choose("Log out")
        nvim.wait_for_notice("docs")
        assert not credentials_file.exists()


def test_a_long_notice_waits_for_no_key(box, start):
    nvim = start(box.config, columns=40)
    nvim.see("On | Disable")
    nvim.command("CodexMcp disable alpha")
    nvim.see("╭")
    assert not nvim.shows("Press ENTER")
    (notice,) = nvim.messages().splitlines()
    assert "alpha" in notice and str(box.config) in notice
    nvim.wait_for_wrapped_text(notice)
    nvim.until(lambda: nvim.press("j") or not nvim.shows("╭"))

    nvim.lua("rawset(vim, 'notify', function(text) vim.g.noticed = text end) and 1")
    nvim.command("CodexMcp enable alpha")
    nvim.until(lambda: "alpha" in (nvim.lua("vim.g.noticed") or ""))
    assert not nvim.shows("╭")


def test_a_redraw_during_a_long_notice_leaves_no_prompt_behind(box, start):
    nvim = start(box.config, columns=40)
    nvim.see("On | Disable")
    say = "require('codex-mcp.ui.messages').say(('word '):rep(20) .. 'end')"
    nvim.lua(f"{say}, vim.schedule(function() vim.cmd('redrawstatus!') end)")
    nvim.see("word end")
    assert not nvim.shows("Press ENTER")


def test_a_redrawn_row_has_the_colours_of_a_fresh_one(start):
    nvim = start()
    nvim.open_menu("[x] beta On")
    marks = "vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })"
    place = "function(m) return { m[2], m[3], m[4].end_row, m[4].end_col, m[4].hl_group } end"
    nvim.press("Space")
    nvim.see("[ ] alpha Off")
    redrawn = nvim.lua(f"vim.tbl_map({place}, {marks})")
    nvim.close_menu()
    nvim.open_menu("[ ] alpha Off")
    assert redrawn and sorted(redrawn) == sorted(nvim.lua(f"vim.tbl_map({place}, {marks})"))


def test_a_long_list_keeps_its_selection_when_rows_come(box, start):
    entries = "".join(f'[mcp_servers.s{n:03}]\ncommand = "tool"\n' for n in range(200))
    box.write(box.config, entries)
    nvim = start(lines=20)
    nvim.open_menu("[x] s000")
    nvim.press("G", "2", "k")
    nvim.see("[x] s199")
    box.write(box.config, entries + '[mcp_servers."s196 %!\\n\\u001b[2J"]\ncommand = "tool"\n')
    nvim.see("s196 %!")
    nvim.press("Space")
    nvim.see("[ ] s197 Off")


def test_an_answer_that_a_change_has_overtaken_is_dropped(start):
    nvim = start()
    nvim.open_menu("[x] alpha")
    nvim.press("Space")
    nvim.see("[ ] alpha Off")
    mirror = "require('codex-mcp.status')"
    assert nvim.lua(f"{mirror}.replace({{ generation = 1, data = {{}} }})") is False
    assert nvim.lua(f"#{mirror}.rows()") == 2


# Commands and set-up


def test_subcommands_complete_and_are_all_in_the_help(box, start):
    box.write(box.config, TWO + '[mcp_servers."a b"]\ncommand = "tool"\n')
    box.write("project/servers.json", "{}")
    nvim = start()

    def complete(line):
        return nvim.lua(f"vim.fn.getcompletion({json.dumps('CodexMcp ' + line)}, 'cmdline')")

    manual = (PLUGIN / "doc/codex-mcp.txt").read_text()
    assert complete("") == sorted(re.findall(r"^:CodexMcp ([a-z-]+)", manual, re.M))
    assert complete("l") == ["list", "login", "logout", "logs"]
    nvim.until(lambda: complete("disable a") == ["a\\ b", "alpha"])
    assert complete("disable --p") == ["--project"]
    assert complete("disable --user b") == ["beta"]
    assert complete("disable beta ") == []
    assert complete("import se") == ["servers.json"]

    nvim.command(r"CodexMcp disable a\ b")
    nvim.until(lambda: box.read(box.config).endswith("enabled = false\n"))
    nvim.command("CodexMcp disable nobody")
    nvim.see("nobody")
    nvim.command("CodexMcp nonsense")
    nvim.see("There is no :CodexMcp nonsense")


def test_options_reach_the_server_and_a_wrong_one_is_named(box, start):
    (box.bin / "codex-mcp-ls").unlink()
    box.write(box.home / "work.config.toml", '[mcp_servers.work]\ncommand = "tool"\n')
    nvim = start(init="vim.g.codex_mcp = { restricted = 'yes' }")
    nvim.open_menu("vim.g.codex_mcp.restricted must be a boolean.")
    options = f"cmd = {{ {json.dumps(COMMAND[0])} }}, profile = 'work', restricted = true"
    nvim.lua(f"vim.api.nvim_set_var('codex_mcp', {{ {options} }})")
    nvim.command("CodexMcp restart")
    nvim.see("[x] work On")
    nvim.press("p")
    nvim.see("Restricted Mode")


def test_a_missing_server_is_explained(box, start):
    (box.bin / "codex-mcp-ls").unlink()
    box.env["PATH"] = str(box.bin)
    (box.bin / "env").symlink_to(shutil.which("env"))
    nvim = start(box.config)
    nvim.see("codex-mcp-ls was not found. Install uv")
    nvim.open_menu()
    assert "Install uv" in nvim.lua("vim.fn.getline(1)")
    nvim.close_menu()
    nvim.command("checkhealth codex-mcp")
    nvim.see("ERROR codex-mcp-ls was not found")


def test_a_server_that_dies_is_reported_and_comes_back(box, start):
    # Wide enough for Neovim's own warning, which would otherwise wait for a key.
    nvim = start(box.config, columns=200)
    nvim.open_menu("[x] alpha")
    os.kill(nvim.server_pid(), signal.SIGKILL)
    nvim.see("The server stopped (signal 9)")
    nvim.command("CodexMcp restart")
    nvim.see("[x] alpha")
    nvim.command("CodexMcp restart")
    nvim.command("CodexMcp disable alpha")
    nvim.see("[ ] alpha Off")
    nvim.until(lambda: nvim.text() == ALPHA_OFF and nvim.client_count() == 1)


def test_a_server_that_hangs_is_ended(box, start):
    script = box.write(
        "hangs", f'#!/bin/sh\ntrap "" TERM\nsleep 600 &\necho $! > {box.root}/pid\nwait'
    )
    script.chmod(0o755)
    options = f"cmd = {{ '{script}' }}, server_timeout_sec = 0.5"
    nvim = start(init=f"vim.g.codex_mcp = {{ {options} }}", columns=200)
    nvim.open_menu("did not answer within 0.5 s", "→ Try again")
    nvim.until(lambda: not is_running(int(box.read("pid"))))
    nvim.lua("vim.api.nvim_del_var('codex_mcp')")
    nvim.command("CodexMcp restart")
    nvim.see("[x] alpha On")

    os.kill(stopped := nvim.server_pid(), signal.SIGSTOP)
    nvim.press("Space")
    nvim.command("quitall!")
    wait_until(lambda: not is_running(stopped))


def test_health_and_help_through_the_spec_for_lazy_nvim(box, start):
    spec = documented("lua", "lazy = false")
    nvim = start(load=f"local spec = {spec} spec.config({{ dir = {json.dumps(str(REPOSITORY))} }})")
    nvim.command("checkhealth codex-mcp")
    nvim.see("found on PATH", "is running", "2/2 on")
    assert not nvim.shows("ERROR")
    nvim.command("help codex-mcp-options")
    nvim.see("All are optional")

    shutil.copytree(PLUGIN / "doc", box.root / "doc")
    nvim.lua(f"vim.cmd.helptags({json.dumps(str(box.root / 'doc'))})")
    assert box.read("doc/tags") == (PLUGIN / "doc/tags").read_text()
