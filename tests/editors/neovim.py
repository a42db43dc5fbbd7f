"""A real Neovim in a terminal, with this checkout's plugin."""

import contextlib
import json
import os
import re
import signal
import subprocess

import pytest

from tests.editors.terminal import PATIENCE, REPOSITORY, Terminal, find_program, install_server

PLUGIN = REPOSITORY / "editor-clients/neovim"
LOAD_PLUGIN = f"dofile({json.dumps(str(PLUGIN / 'load.lua'))})"
SETTINGS = """
vim.fn.writefile({ vim.fn.getpid() }, vim.v.servername .. ".pid")
vim.o.swapfile = false
vim.o.autoread = false
vim.diagnostic.config({ virtual_text = true })
"""

TWO = """\
# Mine.
[mcp_servers.alpha]
command = "tool"
enabled = true

[mcp_servers.beta]
command = "tool"
enabled = true
"""
ALPHA_OFF = TWO.replace("true", "false", 1)
BETA_OFF = TWO.removesuffix("true\n") + "false\n"


def find_neovim():
    return find_program("nvim", "nvim", "NVIM_BIN")


def options(**values):
    """The line of an init.lua that sets the plugin's options."""
    return f"vim.g.codex_mcp = vim.json.decode([==[{json.dumps(values)}]==])"


@contextlib.contextmanager
def starter(box):
    """Gives a function that starts a Neovim, with a config of two servers. All end with it."""
    install_server(box)
    box.install("tool")
    box.write(box.config, TWO)
    with contextlib.ExitStack() as editors:
        yield lambda *files, **settings: editors.enter_context(
            contextlib.closing(Neovim(box, *files, **settings))
        )


class Neovim(Terminal):
    """A second one in the same box needs a `name`. `prefix` goes before its command."""

    def __init__(self, box, *files, init="", load=LOAD_PLUGIN, name="nvim", prefix=(), **size):
        self._nvim, self._socket = find_neovim(), box.root / name
        box.write("user/.config/nvim/init.lua", "\n".join([SETTINGS, init, load]))
        argv = [*prefix, self._nvim, "--listen", self._socket, *files]
        super().__init__(box, argv, name=f"{name}.tmux", **size)

    def close(self):
        """Neovim's core is a process of its own, which outlives its terminal at a prompt."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int(self.box.read(f"{self._socket}.pid")), signal.SIGKILL)
        super().close()

    def lua(self, expression):
        self.until(self._socket.exists)
        quoted = f"vim.json.encode({{ {expression} }})".replace("'", "''")
        remote = "--clean", "--headless", "--server", self._socket, "--remote-expr"
        try:
            done = self.box.run(self._nvim, *remote, f"luaeval('{quoted}')", timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            pytest.fail(f"Neovim is blocked, and did not evaluate {expression}:\n{self.screen()}")
        assert done.returncode == 0, done.stderr
        return next(iter(json.loads(done.stdout)), None)

    def command(self, line):
        self.enter(f":{line}")

    def open_menu(self, *expected):
        self.command("CodexMcp")
        self.see("Codex MCP servers", *expected)

    def close_menu(self):
        self.press("q")
        self.see_no("? keys")

    def choose(self, name):
        """Pick an entry of one of the plugin's own pages."""
        self.see(name, "Enter choose")
        self.take(name)

    def take(self, name):
        """Press Enter on a line of any page."""
        self.see(name)
        self.see_no("(working…)")
        self.enter(f"/\\V{name}")
        self.press("Enter")

    def pick(self, title, is_pattern=False):
        """Pick an entry of Neovim's numbered list."""
        pattern = title if is_pattern else re.escape(title)
        number = self.until(lambda: re.search(rf"(\d+): {pattern}", self.screen()))
        self.enter(number[1])

    def text(self):
        return "\n".join([*self.lua("vim.fn.getbufline(1, 1, '$')"), ""])

    def is_modified(self):
        return self.lua("vim.bo[1].modified")

    def codes(self):
        return sorted(self.lua("vim.tbl_map(function(d) return d.code end, vim.diagnostic.get())"))

    def get_row(self, name):
        """Return the row that the server has sent."""
        return self.lua(f"require('codex-mcp.status').row({json.dumps(name)})")

    def wait_for_lock(self, name, reason):
        """Wait until the row is locked for `reason`, and shows the server's message."""
        self.until(lambda: (self.get_row(name) or {}).get("lock", {}).get("reason") == reason)
        self.wait_for_wrapped_text(f"Locked: {self.get_row(name)['lock']['message']}")

    def wait_for_notice(self, *texts):
        """Wait until the notice beneath the panel has all of `texts`."""

        def has_texts():
            windows = self.screen().split("╭")
            notice = " ".join(" ".join(re.findall("│(.*)│", windows[-1])).split())
            return len(windows) == 3 and all(text in notice for text in texts)

        self.until(has_texts, f"never showed a notice with {texts}")

    def client_count(self):
        return self.lua("#vim.lsp.get_clients()")

    def server_pid(self):
        (pid,) = self.lua("vim.api.nvim_get_proc_children(vim.fn.getpid())")
        return pid

    def messages(self):
        return self.lua("vim.fn.execute('messages')").strip()
