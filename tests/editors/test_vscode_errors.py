"""Real VS Code shows each internal error of the server, and installs a server that works."""

import contextlib
import os
import shlex
import shutil
import signal

import pytest
from playwright.sync_api import expect

from tests.editors.environments import (
    PYTHON_DIRECTORY,
    create_old_environment,
    find_uv,
    get_offline_uv_variables,
    get_python_version,
)
from tests.editors.terminal import REPOSITORY
from tests.editors.vscode_fixtures import entry, short_entry
from tests.support.daemon import wait_until
from tests.support.faults import InjectedFault

pytestmark = pytest.mark.xdist_group("vscode")

ERROR = "TypeError: injected fault"


@pytest.fixture
def inject_fault(window, home, vscode):
    """Return a function that restarts the server with an inactive fault in `target`."""
    script = home.read(vscode.launcher)

    def inject(target):
        fault = InjectedFault(home, target)
        export = f"export PYTHONPATH={home.env.pop('PYTHONPATH')}\nexec"
        home.write(vscode.launcher, script.replace("exec", export, 1))
        vscode.restart_server(window)
        return fault

    yield inject
    home.write(vscode.launcher, script)
    vscode.restart_server(window)


def assert_log_has_traceback(window, show_log_button):
    show_log_button.click()
    panel = window.page.locator(".part.panel")
    expect(panel).to_contain_text("raise_if_triggered")
    window.command("View: Clear Output")
    expect(panel).not_to_contain_text("raise_if_triggered")
    window.command("View: Toggle Panel Visibility")
    expect(panel).to_be_hidden()


def test_a_row_that_fails_to_open_shows_the_error_and_opens_later(window, home, inject_fault):
    fault = inject_fault("features.describe.all_details")
    home.write(home.config, entry(home, "first") + entry(home, "second"))
    assert home.cli("probe").returncode == 0
    expect(window.row("second")).to_be_visible()
    with fault.activate():
        window.open_row("first")
        window.expect_sentence(ERROR)
        assert_log_has_traceback(window, window.row("Show Log"))
        window.open_row("second")
        expect(window.row("Try Again")).to_have_count(2)
    window.row("Try Again").first.click()
    expect(window.row("echo")).to_have_count(1)
    window.open_row("second")
    expect(window.row("Try Again")).to_have_count(0)
    window.open_row("second")
    expect(window.row("echo")).to_have_count(2)


def test_a_row_whose_server_was_just_removed_shows_no_error(window, home, vscode):
    home.write(home.config, short_entry("kept") + short_entry("removed"))
    expect(window.row("removed")).to_be_visible()
    os.kill(vscode.server_pid, signal.SIGSTOP)
    try:
        window.open_row("removed")
        expect(window.row("removed").locator(".codicon-tree-item-loading")).to_be_visible()
        home.write(home.config, short_entry("kept"))
    finally:
        os.kill(vscode.server_pid, signal.SIGCONT)
    expect(window.names).to_have_text(["kept"])
    window.open_row("kept")
    expect(window.row("Probe")).to_be_visible()
    expect(window.toast("")).to_have_count(0)


@pytest.mark.parametrize("trigger", ["config change", "button"])
def test_a_list_that_fails_to_load_shows_the_error_and_loads_later(
    window, home, vscode, inject_fault, trigger
):
    home.write(home.config, short_entry("notes"))
    with inject_fault("workspace.workspace.Workspace.status").activate():
        window.command("Codex MCP: Restart Language Server")
        window.expect_sentence(ERROR)
        expect(window.status).to_contain_text("error")
        button = window.toast("codexMcp/status").get_by_role("button", name="Show Log")
        assert_log_has_traceback(window, button)
    server_pid = vscode.server_pid
    if trigger == "config change":
        home.write(home.config, short_entry("notes", "required = true"))
    else:
        window.row("Try Again").click()
    expect(window.names).to_have_text(["notes"])
    assert vscode.server_pid == server_pid


def test_a_failed_command_offers_the_log_each_time(window, inject_fault):
    with inject_fault("features.history._listing").activate():
        for _ in range(2):
            window.command("Codex MCP: Show History…")
            toast = window.toast("codexMcp/history")
            expect(toast).to_contain_text(ERROR)
            assert_log_has_traceback(window, toast.get_by_role("button", name="Show Log"))
            expect(toast).to_have_count(0)


def test_a_failed_lens_request_is_shown_once(window, home, inject_fault):
    fault = inject_fault("lsp.lenses.code_lenses")
    home.write(home.config, short_entry("notes"))
    window.go_to("notes")
    toast = window.toast("textDocument/codeLens")
    with fault.activate():
        window.type("\n")
        expect(toast.get_by_role("button", name="Show Log")).to_be_visible()
        window.command("Notifications: Clear All Notifications")
        error_count = home.read_error_log().count(ERROR)
        window.editor.get_by_text("command").click()
        window.press("End", "Enter")
        wait_until(lambda: home.read_error_log().count(ERROR) > error_count)
    window.type("enabled = false")
    expect(window.lenses.filter(has_text="Enable")).to_be_visible()
    expect(toast).to_have_count(0)


def test_an_error_in_a_notification_handler_offers_the_log(window, home, inject_fault):
    fault = inject_fault("lsp.editor.Editor.saved")
    home.write(home.config, short_entry("notes"))
    window.go_to("notes")
    with fault.activate():
        window.type("# Saved.\n")
        window.press("Control+s")
        toast = window.toast("textDocument/didSave")
        expect(toast).to_contain_text(ERROR)
    assert_log_has_traceback(window, toast.get_by_role("button", name="Show Log"))


def write_offline_uv(home, path_variable):
    """Put the real uv on PATH, offline and with `path_variable` as its PATH.

    Offline, `uv pip install` cannot resolve, so the dependencies first come from uv.lock.
    """
    variables = get_offline_uv_variables() | {"PATH": path_variable}
    uv = shlex.quote(find_uv())
    script = f"""#!/bin/sh
        export {shlex.join(f"{name}={value}" for name, value in variables.items())}
        if [ "$1" = pip ]; then
            UV_PROJECT_ENVIRONMENT="${{5%/bin/python}}" {uv} sync --no-dev --no-install-project \\
                --no-config --project "{REPOSITORY}" || exit
        fi
        exec {uv} "$@"
    """
    home.write(home.bin / "uv", script).chmod(0o755)


def test_an_old_environment_is_never_run_and_is_replaced(window, home, vscode):
    storage = vscode.data / "User/globalStorage/codex-mcp-ls.codex-mcp-ls"
    marker_file = create_old_environment(home, storage / "server-old")
    home.write(storage / "server-old/installed-wheel", "the digest of an older wheel")
    home.write(home.config, short_entry("notes"))
    install_button = window.side_bar.get_by_role("button", name="Install Language Server")
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(vscode.restart_server, window)
        cleanup.callback(vscode.launcher.rename(home.root / "hidden").rename, vscode.launcher)
        cleanup.callback(shutil.rmtree, storage)
        window.wait_for_toast_limit()
        window.command("Codex MCP: Restart Language Server")
        window.toast("was updated").get_by_role("button", name="Install").click()
        expect(window.toast("Install uv, which downloads it")).to_contain_text("Python 3.15")

        write_offline_uv(home, home.env["PATH"])
        cleanup.callback((home.bin / "uv").unlink)
        window.wait_for_toast_limit()
        install_button.click()
        expect(window.toast("uv python install 3.15")).to_contain_text("No interpreter found")

        write_offline_uv(home, home.env["PATH"] + os.pathsep + PYTHON_DIRECTORY)
        install_button.click()
        expect(window.box("notes")).to_be_checked()
        (environment,) = set(storage.glob("server-*")) - {storage / "server-old"}
        assert get_python_version(home, environment) == "3.15"
        assert not marker_file.exists()
