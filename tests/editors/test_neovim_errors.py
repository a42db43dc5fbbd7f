"""A real Neovim shows each internal error of the server, and works again once the fault is gone."""

import os
import signal
from pathlib import Path

import pytest

from tests.editors.neovim import ALPHA_OFF, TWO, starter
from tests.support.faults import InjectedFault
from tests.support.mcp_stdio import stdio_entry

ERROR = "TypeError: injected fault"


@pytest.fixture
def start(box):
    with starter(box) as start:
        yield start


def assert_error_in_messages(nvim, method):
    """`:messages` has the error once, and it ends with the path of a log that has the traceback."""
    nvim.until(lambda: method in nvim.messages())
    (message,) = (line for line in nvim.messages().splitlines() if method in line)
    assert ERROR in message
    assert "Traceback" in Path(message.split()[-1]).read_text()
    return message


def test_a_row_that_fails_to_open_shows_the_error_and_opens_later(box, start, log):
    fault = InjectedFault(box, "features.describe.all_details")
    box.write(box.config, stdio_entry("notes", log))
    assert box.cli("probe", "notes").returncode == 0
    nvim = start()
    nvim.open_menu("[x] notes On")
    with fault.activate():
        nvim.press("l")
        nvim.until(lambda: ERROR in nvim.lua("vim.fn.join(vim.fn.getline(1, '$'))"))
        message = assert_error_in_messages(nvim, "codexMcp/describe")
    nvim.press("l")
    nvim.see("[x] echo", "[x] erase")
    assert ERROR not in nvim.lua("vim.fn.join(vim.fn.getline(1, '$'))")
    nvim.close_menu()
    nvim.command("checkhealth codex-mcp")
    nvim.until(lambda: message in nvim.lua("vim.fn.join(vim.fn.getline(1, '$'))"))


def test_a_row_whose_server_was_just_removed_shows_no_error(box, start):
    nvim = start()
    nvim.open_menu("[x] beta On")
    os.kill(server_pid := nvim.server_pid(), signal.SIGSTOP)
    try:
        nvim.press("j", "l")
        nvim.see("▾ [x] beta")
        box.write(box.config, TWO.partition("[mcp_servers.beta]")[0])
    finally:
        os.kill(server_pid, signal.SIGCONT)
    nvim.see_no("beta")
    nvim.press("l")
    nvim.see("▾ [x] alpha", "No tools are known")
    assert nvim.messages() == "" and nvim.screen().count("╭") == 1


@pytest.mark.parametrize("trigger", ["config change", "reopening"])
def test_a_list_that_fails_to_load_shows_the_error_and_loads_later(box, start, trigger):
    fault = InjectedFault(box, "workspace.workspace.Workspace.status")
    with fault.activate():
        nvim = start()
        nvim.open_menu(ERROR, "→ Try again")
        assert_error_in_messages(nvim, "codexMcp/status")
    server_pid = nvim.server_pid()
    if trigger == "config change":
        box.write(box.config, ALPHA_OFF)
    else:
        nvim.open_menu()
    nvim.see("[x] beta On")
    assert not nvim.shows("Try again") and nvim.server_pid() == server_pid


def test_a_failed_lens_request_is_shown_once_and_in_full(box, start):
    fault = InjectedFault(box, "lsp.lenses.code_lenses")
    with fault.activate():
        nvim = start(box.config, columns=60)
        nvim.wait_for_wrapped_text(assert_error_in_messages(nvim, "textDocument/codeLens"))
        error_count = box.read_error_log().count(ERROR)
        nvim.command("1s/Mine/Ours/")
        nvim.until(lambda: box.read_error_log().count(ERROR) > error_count)
    nvim.command("1s/Ours/Mine/")
    nvim.see("On | Disable")
    assert_error_in_messages(nvim, "textDocument/codeLens")


def test_an_error_in_a_notification_handler_is_shown_and_kept(box, start):
    fault = InjectedFault(box, "lsp.editor.Editor.saved")
    nvim = start(box.config)
    nvim.see("On | Disable")
    with fault.activate():
        nvim.command("silent write")
        nvim.wait_for_wrapped_text(assert_error_in_messages(nvim, "textDocument/didSave"))


def test_a_page_that_fails_to_load_shows_the_error(box, start):
    fault = InjectedFault(box, "features.history._listing")
    nvim = start()
    with fault.activate():
        nvim.command("CodexMcp history")
        nvim.until(lambda: ERROR in nvim.lua("vim.fn.join(vim.fn.getline(1, '$'))"))
    assert not nvim.shows("Working…")
