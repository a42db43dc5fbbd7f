"""A real Neovim in the setups that people have: remote, administered, read-only, twice open."""

import contextlib
import json
import os
import shutil

import pytest

from tests.editors.neovim import ALPHA_OFF, TWO, options, starter
from tests.editors.terminal import install_browser
from tests.support.daemon import RunningCodex
from tests.support.isolation import as_ordinary_user, with_system_folder
from tests.support.mcp_stdio import stdio_entry
from tests.support.sandbox import CODEX, Sandbox
from tests.support.tls import TlsFront

TOKEN = "a-token-of-the-remote-codex"


@pytest.fixture
def start(box):
    with starter(box) as start:
        yield start


def test_a_finished_login_gives_the_model_the_tools(box, start, running, protected):
    box.install_codex()
    install_browser(box)
    with running(protected.entry("docs")) as codex:
        assert codex.offered(thread := codex.start_thread()) == set()
        nvim = start()
        nvim.open_menu("[x] docs Needs login")
        nvim.press("a")
        nvim.choose("Log in")
        nvim.wait_for_notice("docs")
        nvim.see("[x] docs Connected")
        assert codex.offered(thread) == {"docs"}


@pytest.mark.parametrize("scheme", ["ws", "wss"])
def test_a_remote_codex_is_shown_and_switched(box, start, log, scheme):
    far = Sandbox(box.root / "far")
    codex = RunningCodex(far, token=TOKEN)
    far.write(far.config, codex.base_config + stdio_entry("distant", log))
    box.env["FAR_TOKEN"] = TOKEN
    with codex, contextlib.ExitStack() as fronts:
        assert codex.offered(thread := codex.start_thread()) == {"distant"}
        front = fronts.enter_context(TlsFront(box, codex.url)) if scheme == "wss" else codex
        nvim = start(init=options(remote_url=front.url, remote_token_variable="FAR_TOKEN"))
        if scheme == "wss":
            nvim.open_menu("certificate", "→ Try again")
            nvim.command(f"let $SSL_CERT_FILE = '{front.certificate}'")
            nvim.take("Try again")
        else:
            nvim.open_menu()
        nvim.see("[x] distant Connected")
        assert not nvim.shows("alpha") and not nvim.shows(TOKEN)
        nvim.press("Space")
        nvim.see("[ ] distant Off")
        assert far.codex_server("distant")["enabled"] is False
        assert codex.offered(thread) == set() and box.read(box.config) == TWO


def test_two_instances_on_one_config_lose_no_switch(box, start):
    first, second = start(box.config), start(box.config, name="second")
    for nvim in (first, second):
        nvim.open_menu("[x] beta On")
    first.press("Space")
    second.press("j", "Space")
    for nvim in (first, second):
        nvim.see("[ ] alpha Off", "[ ] beta Off")
        nvim.until(lambda nvim=nvim: nvim.text() == TWO.replace("true", "false"))
        assert not nvim.is_modified()
    assert box.read(box.config) == TWO.replace("true", "false")


def test_auto_save_applies_switches_and_survives_half_typed_text(box, start):
    saving = "autocmd TextChanged,TextChangedI,InsertLeave *.toml ++nested silent update"
    nvim = start(box.config, init=f"vim.o.autowriteall = true vim.cmd([[{saving}]])")
    nvim.see("On | Disable | Probe")
    nvim.press("2G", "gra")
    nvim.pick("Disable alpha")
    nvim.see("Off | Enable")
    assert box.read(box.config) == ALPHA_OFF

    nvim.press("G", "o", 'args = ["a')
    nvim.until(lambda: box.read(box.config) == ALPHA_OFF + 'args = ["a\n')
    nvim.press('"]', "Escape")
    nvim.until(lambda: box.read(box.config) == ALPHA_OFF + 'args = ["a"]\n')
    nvim.open_menu("[ ] alpha Off", "[x] beta On")
    nvim.press("Space")
    nvim.until(lambda: box.read(box.config) == nvim.text() == TWO + 'args = ["a"]\n')
    assert not nvim.is_modified() and not nvim.shows("not saved")


def test_a_user_who_is_not_root_cannot_switch_a_read_only_config(box, start):
    prefix = as_ordinary_user(box)
    # Its group may write it, so the mode alone does not say that this user may not.
    box.config.chmod(0o464)
    nvim = start(box.config, prefix=prefix)
    assert nvim.lua("vim.uv.getuid()") != 0
    nvim.open_menu("[x] alpha On")
    nvim.wait_for_lock("alpha", "readOnly")
    nvim.press("Space")
    nvim.until(lambda: nvim.screen().count("╭") == 2)
    assert nvim.shows("[x] alpha On") and box.read(box.config) == nvim.text() == TWO

    box.config.chmod(0o644)
    nvim.see_no("Locked:")
    nvim.press("Space")
    nvim.until(lambda: box.read(box.config) == ALPHA_OFF)


def test_an_administrators_files_lock_rows_as_the_real_codex_has_them(box, start, log):
    had_folder = os.path.exists("/etc/codex")
    prefix = with_system_folder(box)
    codex = RunningCodex(box, prefix=prefix)
    own = stdio_entry("banned", log) + stdio_entry("free", log)
    box.write(box.config, codex.base_config + own)
    box.write("etc/managed_config.toml", stdio_entry("audit", log, extra="enabled = true"))
    command = json.dumps(box.codex_server("free")["transport"]["command"])
    allowed = (
        f"[mcp_servers.{name}]\nidentity.command = {command}\n" for name in ("audit", "free")
    )
    box.write("etc/requirements.toml", "".join(allowed))
    with codex:
        assert codex.offered(thread := codex.start_thread()) == {"audit", "free"}
        nvim = start(prefix=prefix)
        nvim.open_menu("[ ] banned", "[x] free Connected", "[x] audit Connected")
        nvim.see("From your administrator", "/etc/codex/requirements.toml")
        for keys in (["Space"], ["G", "Space"]):
            nvim.press(*keys)
            nvim.until(lambda: nvim.screen().count("╭") == 2)
        nvim.press("k", "Space")
        nvim.see("[ ] free Off", "[ ] banned", "[x] audit Connected")
        assert codex.offered(thread) == {"audit"}
    listed = json.loads(box.run(*prefix, CODEX, "mcp", "list", "--json").stdout)
    assert {s["name"] for s in listed if s["enabled"]} == {"audit"}
    assert stdio_entry("banned", log) in box.read(box.config)
    assert os.path.exists("/etc/codex") == had_folder


def test_the_server_comes_from_the_users_folder_and_never_from_the_project(box, start):
    """An editor that is started from a desktop has a short PATH."""
    ran = box.root / "ran"
    for planted in ("codex-mcp-ls", "uv", "tools/codex-mcp-ls"):
        box.write(box.project / planted, f'#!/bin/sh\ntouch "{ran}"\n').chmod(0o755)
    (own := box.root / "user/.local/bin").mkdir(parents=True)
    shutil.move(box.bin / "codex-mcp-ls", own)
    box.env["PATH"] = os.pathsep.join([".", "", "tools", box.env["PATH"]])
    nvim = start(box.config)
    nvim.until(lambda: ran.exists() or nvim.shows("On | Disable"))
    assert not ran.exists()


def test_a_config_from_windows_keeps_its_line_ends_in_a_folder_with_spaces(box, start):
    text = '\ufeff[mcp_servers.alpha]\r\ncommand = "tool"\r\n'
    config = box.write("my é #1 100%/config.toml", text)
    box.env["CODEX_HOME"] = str(config.parent)
    nvim = start(config)
    nvim.see("Disable")
    nvim.press("gra")
    nvim.pick("Disable alpha")
    nvim.until(lambda: box.read(config) == text + "enabled = false\r\n")
    nvim.press("2G", "A", " # draft", "Escape")
    nvim.open_menu("[ ] alpha Off")
    nvim.press("Space")
    nvim.see("[x] alpha On, not saved")
    nvim.close_menu()
    nvim.command("silent write")
    edited = text.replace('"tool"', '"tool" # draft') + "enabled = true\r\n"
    nvim.until(lambda: box.read(config) == edited)


def test_a_config_is_known_in_any_case_where_names_ignore_it(box, start):
    nvim = start(box.root / "HOME/Config.toml")
    holds_layer = "require('codex-mcp.layers').holds_layer(1)"
    assert nvim.lua(holds_layer) is False
    nvim.command("set fileignorecase")
    nvim.until(lambda: nvim.lua(holds_layer))


def test_a_path_keeps_its_backslashes_as_a_network_path_needs(box, start):
    box.write(r"project/\\host\a b.json", '{"mcpServers": {"docs": {"command": "tool"}}}')
    nvim = start()
    nvim.command(r"CodexMcp import --user \\host\a\ b.json")
    nvim.until(lambda: "docs" in box.read(box.config))
