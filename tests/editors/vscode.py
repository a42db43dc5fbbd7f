"""Real VS Code (code-server in Chromium) with our extension, and the ways a user works it."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import warnings
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.editors.slow_link import SlowLink
from tests.editors.terminal import is_running
from tests.support.daemon import wait_until
from tests.support.registry import MockRegistry
from tests.support.retries import RetryWarning
from tests.support.sandbox import COMMAND

REPOSITORY = Path(__file__).parents[2]
EXTENSION = REPOSITORY / "editor-clients/vscode"
VSIX = EXTENSION / "codex-mcp-ls.vsix"
PATIENCE_MS = 60_000
MAX_OPEN_ATTEMPTS = 3
# Loading the workbench takes 5 s on two idle cores, and over 35 s on two that are busy.
WINDOW_LOAD_TIMEOUT_MS = 180_000
TOAST_LIMIT_INTERVAL_MS = 850
# The benchmark's standard output is its table.
STDERR = 2
SETTINGS = {
    "files.autoSave": "off",
    "files.hotExit": "off",
    # A save of ours must skip this, as it must skip a formatter.
    "files.trimTrailingWhitespace": True,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
    "security.workspace.trust.startupPrompt": "always",
}
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def require(how_to_get, *names):
    for name in names:
        if path := shutil.which(name):
            return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"{names[0]} was not found: {how_to_get}")


def build_vsix():
    """Package the extension, unless the last package is newer than its sources."""
    sources = [*EXTENSION.glob("src/*"), *EXTENSION.glob("scripts/*"), *EXTENSION.glob("*.json")]
    sources += [*REPOSITORY.glob("server/**/*.py"), REPOSITORY / "pyproject.toml"]
    if VSIX.exists() and all(s.stat().st_mtime < VSIX.stat().st_mtime for s in sources):
        return
    npm = require("install Node.js 26 or later", "npm")
    if not (EXTENSION / "node_modules").exists():
        subprocess.run([npm, "ci"], cwd=EXTENSION, check=True, stdout=STDERR)
    subprocess.run([npm, "run", "package"], cwd=EXTENSION, check=True, stdout=STDERR)


class VsCode:
    """One code-server and one browser for a sandbox. Our server is on the sandbox's PATH."""

    def __init__(self, box, settings=SETTINGS):
        self.box, self.data = box, box.root / "vscode"
        self.program = require(
            "`micromamba install -c conda-forge code-server`, then put it on PATH or set "
            "CODE_SERVER_BIN",
            os.environ.get("CODE_SERVER_BIN", "code-server"),
        )
        self.chromium = require("`apt-get install chromium`", "chromium", "chromium-browser")
        # conda-forge's launcher needs the Node beside it, and nothing else from that folder.
        if (node := Path(self.program).with_name("node")).exists():
            (box.bin / "node").symlink_to(node)
        # VS Code takes its PATH from a login shell. The first two entries must never be used.
        box.write("user/.profile", f'export PATH=".:{box.project}:{box.env["PATH"]}"\n')
        self.launcher = box.write(
            box.bin / "codex-mcp-ls",
            f'#!/bin/sh\necho $$ >> "{box.root}/server.pids"\nexec "{COMMAND[0]}" "$@"\n',
        )
        self.launcher.chmod(0o755)
        box.write("server.pids", "")
        box.write(self.data / "User/settings.json", json.dumps(settings))

    def __enter__(self):
        build_vsix()
        argv = [self.program, "--user-data-dir", self.data, "--extensions-dir", self.data / "ext"]
        # With no proxy address, a link to a loopback port opens as it is, as on a desktop.
        env = self.box.env | {"EXTENSIONS_GALLERY": "{}", "VSCODE_PROXY_URI": ""}
        subprocess.run([*argv, "--install-extension", VSIX], env=env, check=True, stdout=STDERR)
        argv += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"]
        argv += ["--disable-telemetry", "--disable-update-check"]
        log = self.box.root / "code-server.log"
        with contextlib.ExitStack() as stack:
            self.registry = stack.enter_context(MockRegistry())
            self.set_machine_settings()
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen(
                argv, env=env, stdout=output, stderr=output, start_new_session=True
            )
            stack.callback(process.wait)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
            self.browser = stack.enter_context(sync_playwright()).chromium.launch(
                executable_path=self.chromium, args=CHROMIUM_FLAGS
            )
            stack.callback(self.browser.close)
            port = wait_until(lambda: re.search(r"http://127[\d.]+:(\d+)", log.read_text()))[1]
            self.direct_url = f"http://127.0.0.1:{port}"
            self.link = stack.enter_context(SlowLink(int(port)))
            self.url = f"http://127.0.0.1:{self.link.server_address[1]}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def server_pid(self):
        """Of the language server that was started last."""
        return self.list_server_pids()[-1]

    def list_server_pids(self):
        """Return the id of each language server that `launcher` has started, oldest first."""
        return [int(pid) for pid in self.box.read("server.pids").split()]

    def restart_server(self, window):
        """Return once the new server has answered, so that no later step meets the restart."""
        start_count = len(self.list_server_pids())
        window.command("Codex MCP: Restart Language Server")
        wait_until(lambda: len(self.list_server_pids()) > start_count)
        expect(window.status).to_contain_text(re.compile(r"\d+/\d+"))

    @contextlib.contextmanager
    def open_second_window(self, shared_window, folder, trusted=True):
        """As `open`. Afterwards `server_pid` is that of `shared_window` again."""
        start_count = len(self.list_server_pids())
        window = self.open(folder, trusted)
        try:
            yield window
        finally:
            window.close()
            pids = self.list_server_pids()[start_count:]
            wait_until(lambda: not any(map(is_running, pids)))
            self.restart_server(shared_window)

    def set_machine_settings(self, **settings):
        """The registry is always the mock."""
        settings["registryUrl"] = self.registry.url
        named = {f"codexMcp.{name}": value for name, value in settings.items()}
        self.box.write(self.data / "Machine/settings.json", json.dumps(named))

    def open(self, folder, trusted=True, **page_options):
        """A new window on a folder, a workspace file or None, with our side bar showing."""
        for attempt in range(1, MAX_OPEN_ATTEMPTS + 1):
            window = self._load_window(folder, trusted, page_options)
            if not (folder and folder.is_file()) or window.has_folders():
                window.page.locator('.activitybar a[aria-label^="Codex MCP"]').click()
                return window
            window.close()
            reason = f"VS Code's own Explorer shows no folder of {folder.name} (attempt {attempt})"
            warnings.warn(RetryWarning(reason), stacklevel=2)
        return pytest.fail(f"VS Code dropped the folders of {folder} {MAX_OPEN_ATTEMPTS} times")

    def _load_window(self, folder, trusted, page_options):
        expect.set_options(timeout=PATIENCE_MS)
        page = self.browser.new_page(**{"viewport": {"width": 1200, "height": 720}} | page_options)
        page.set_default_timeout(WINDOW_LOAD_TIMEOUT_MS)
        query = {"folder" if folder.is_dir() else "workspace": folder} if folder else {"ew": "true"}
        page.goto(f"{self.url}/?{urlencode(query)}")
        window = Window(page)
        if folder:
            window.answer("Yes, I trust" if trusted else "No, I don't trust")
        # Nothing of ours has been opened yet.
        expect(window.status).to_be_visible(timeout=WINDOW_LOAD_TIMEOUT_MS)
        page.set_default_timeout(PATIENCE_MS)
        return window


class Window:
    def __init__(self, page):
        self.page = page
        self.side_bar = page.locator(".part.sidebar")
        self.rows = self.side_bar.locator(".customview-tree .monaco-list-row")
        self.names = self.rows.locator(".label-name").filter(has_text=re.compile("."))
        self.message = self.side_bar.locator(".message")
        self.webview = page.frame_locator("iframe.webview").frame_locator("#active-frame")
        self.status = page.locator(".statusbar-item", has_text="MCP:")
        self.quick_pick = page.locator(".quick-input-widget")
        self.input_error = self.quick_pick.locator(".monaco-inputbox.error")
        self.items = self.quick_pick.locator(".monaco-list-row")
        self.active_item = self.quick_pick.locator(".monaco-list-row.focused")
        self.dialog = page.locator(".monaco-dialog-box")
        self.editor = page.locator(".editor-instance .view-lines")
        self.lenses = page.locator(".codelens-decoration a")
        self.squiggles = page.locator(".squiggly-error, .squiggly-warning")
        self.unsaved_tabs = page.locator(".tab.dirty")

    def close(self):
        """Unload the page first: code-server keeps the extensions of a lost connection running."""
        self.page.goto("about:blank")
        self.page.close()

    def row(self, name):
        return self.rows.filter(has=self._named(name))

    def box(self, name):
        return self.row(name).get_by_role("checkbox")

    def item(self, name):
        return self.items.filter(has=self._named(name))

    def toast(self, text):
        return self.page.locator(".notification-toast", has_text=text)

    def find_toast(self, severity, text=""):
        """`severity` is "info", "warning" or "error"."""
        return self.toast(text).filter(has=self.page.locator(f".codicon-{severity}"))

    def wait_for_toast_limit(self):
        """VS Code shows at most three toasts in 0.8 s, which a test can exceed and a user not."""
        self.page.wait_for_timeout(TOAST_LIMIT_INTERVAL_MS)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def command(self, title):
        self.press("F1")
        self.quick_pick.locator("input[type=text]").fill(f">{title}")
        self.choose(title)

    def choose(self, name):
        # A hidden row of the last list would be waited for, and then drawn anew as another item.
        expect(self.item(name).first).to_be_visible()
        self.item(name).first.click()

    def fill(self, prompt, text):
        expect(self.quick_pick).to_contain_text(prompt)
        self.quick_pick.locator(".quick-input-box input").fill(text)
        self.press("Enter")

    def type(self, text):
        self.page.keyboard.insert_text(text)

    def answer(self, button):
        self.dialog.get_by_role("button", name=button).click()

    def act(self, name, action):
        """Pick from the menu of a row."""
        self.row(name).locator(".label-name").click()
        # The menu is longer than its list is high.
        self.quick_pick.locator("input[type=text]").fill(action)
        self.choose(action)

    def code_action(self, title):
        """Take the first entry of Ctrl+., which must have this title."""
        # VS Code asks for its light bulb 250 ms after the cursor has moved, and then drops a key's
        # request that is still unanswered. A longer timer in the same page ends after that one.
        self.page.evaluate("new Promise((resolve) => setTimeout(resolve, 300))")
        self.press("Control+Period")
        expect(self.page.locator(".action-widget .focused")).to_contain_text(title)
        self.press("Enter")

    def has_folders(self):
        """By VS Code's own Explorer, which must be showing."""
        item = self.side_bar.locator(".explorer-item").first
        # The Explorer may also say that it has no folder while the workspace is loading.
        with contextlib.suppress(AssertionError):
            expect(item).to_be_visible(timeout=10_000)
        expect(item.or_(self.side_bar.get_by_text("not yet added a folder")).first).to_be_visible()
        return item.is_visible()

    def open_row(self, name):
        self.row(name).locator(".monaco-tl-twistie").click()

    def expect_sentence(self, text):
        """In the side bar, where a sentence takes several rows."""
        expect(self.side_bar).to_contain_text(re.compile(r"\s*".join(map(re.escape, text.split()))))

    def go_to(self, name):
        self.act(name, "Go to definition")
        expect(self.editor).to_contain_text(name)
        expect(self.lenses.first).to_be_visible()

    def tidy(self):
        """Close every list, editor and notification, and discard unsaved text."""
        self.press("Escape")
        while self.page.locator(".tabs-container .tab").count():
            tabs = self.page.locator(".tabs-container .tab")
            count = tabs.count()
            self.command("View: Revert and Close Editor")
            expect(tabs).to_have_count(count - 1)
        if self.page.locator(".notification-toast").count():
            self.command("Notifications: Clear All Notifications")

    def _named(self, name):
        return self.page.locator(".label-name", has_text=re.compile(f"^{re.escape(name)}$"))
