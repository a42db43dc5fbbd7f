"""A throw-away Codex home and project, and ways to run Codex and our command in them."""

import atexit
import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import pytest

from codex_mcp_ls.cli.output import INTERNAL_ERROR_EXIT_CODE
from codex_mcp_ls.config.context import make_context
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.workspace.internal_errors import LOG_FILE_NAME

if not (CODEX := os.environ.get("CODEX_BIN")):
    import codex_cli_bin

    CODEX = str(Path(codex_cli_bin.__file__).parent / "bin" / "codex")
# The version of Codex that the product's own rules follow.
RULES_VERSION = (0, 183)
COMMAND = [str(Path(sys.executable).with_name("codex-mcp-ls"))]
if WINDOWS:
    # Packages are put into Wine's Python from outside, which makes no launcher.
    COMMAND = [sys.executable, "-P", "-m", "codex_mcp_ls"]


def unix_only(reason):
    """Marks a test that cannot run on Windows. `reason` says what it needs."""
    return pytest.mark.skipif(WINDOWS, reason=f"it needs {reason}")


@functools.cache
def codex_version():
    with tempfile.TemporaryDirectory() as home:
        env = {"CODEX_HOME": home, "PATH": os.environ["PATH"]}
        done = subprocess.run([CODEX, "--version"], env=env, capture_output=True, text=True)
    return tuple(int(part) for part in done.stdout.split()[-1].split("-")[0].split("."))


@functools.cache
def makes_links():
    """Windows lets only some users make symbolic links, and Wine 8 only pretends to."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(OSError):
        os.symlink(folder, link := os.path.join(folder, "link"))
        return os.path.islink(link)
    return False


@functools.cache
def _proxy_stand_in():
    script = Path(__file__).with_name("socket_stand_in.py")
    batch_file = Path(tempfile.mkdtemp(prefix="cml-"), "proxy.cmd")
    atexit.register(shutil.rmtree, batch_file.parent, ignore_errors=True)
    batch_file.write_text(f'@"{sys.executable}" -IS "{script}" %*\n')
    return batch_file


def quoted(path):
    """A path as a string of TOML or JSON."""
    return json.dumps(str(path), ensure_ascii=False)


def trusting(folder):
    return f'[projects.{quoted(folder)}]\ntrust_level = "trusted"\n'


class Sandbox:
    """`codex` is not on this PATH until `install_codex` puts it there."""

    def __init__(self, root):
        self.root = root
        self.home, self.project, self.system = root / "home", root / "project", root / "etc"
        self.bin = root / "bin"
        for folder in (self.home, self.project / ".git", self.system, self.bin, root / "user"):
            folder.mkdir(parents=True)
        (self.project / ".git/HEAD").write_text("ref: refs/heads/main\n")
        self.config = self.home / "config.toml"
        self.project_config = self.project / ".codex/config.toml"
        self.trust = trusting(self.project)
        self.expects_internal_errors = False
        self.finished_commands = []
        self.env = {
            "HOME": str(root / "user"),
            "CODEX_HOME": str(self.home),
            "CODEX_MCP_LS_SYSTEM_DIR": str(self.system),
            "XDG_CACHE_HOME": str(root / "cache"),
            "XDG_STATE_HOME": str(root / "state"),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        if os.environ.get("THROUGH_PROXY"):
            self.env["CODEX_MCP_LS_PROXY"] = CODEX
        if WINDOWS:
            self.env |= {name: os.environ[name] for name in ("SYSTEMROOT", "PATHEXT", "TEMP")}
            self.env |= {
                "USERPROFILE": self.env["HOME"],
                "WIN_PD_OVERRIDE_LOCAL_APPDATA": self.env["XDG_CACHE_HOME"],
                "PATH": f"{self.bin};{os.environ['SYSTEMROOT']}\\System32",
            }
            # Many tests name it as a command that exists.
            self.install("sh")
            self.env["CODEX_MCP_LS_PROXY"] = str(_proxy_stand_in())

    def write(self, path, text):
        path = self.root / path
        if WINDOWS and text and path.name == "managed_config.toml":
            pytest.skip("Codex for Windows reads no managed_config.toml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def context(self, cwd=None, **options):
        return make_context(str(cwd or self.project), environ=self.env, **options)

    def install_codex(self):
        if WINDOWS:
            for program in Path(CODEX).parent.glob("*.exe"):
                os.link(program, self.bin / program.name)
        else:
            (self.bin / "codex").symlink_to(CODEX)

    def install(self, *commands):
        """Put programs that do nothing on the PATH."""
        for command in commands:
            name, text = (f"{command}.cmd", "") if WINDOWS else (command, "#!/bin/sh\n")
            self.write(self.bin / name, text).chmod(0o755)

    def script(self, name, code):
        """A line for sh or cmd.exe that runs this Python code."""
        return f'"{sys.executable}" -IS "{self.write(f"scripts/{name}.py", code)}"'

    def program(self, path, code):
        """Make an executable that runs this Python code. On Windows its name gains `.cmd`."""
        line = self.script(str(zlib.crc32(str(path).encode())), code)
        if WINDOWS:
            return self.write(f"{path}.cmd", f"@{line} %*\r\n")
        (made := self.write(path, f'#!/bin/sh\nexec {line} "$@"\n')).chmod(0o755)
        return made

    def run(self, *argv, cwd=None, **options):
        if WINDOWS and argv[0] in ("sh", "git", "unshare"):
            pytest.skip(f"it needs `{argv[0]}`")
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("timeout", 120)
        return subprocess.run(
            [str(word) for word in argv],
            cwd=cwd or self.project,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            **options,
        )

    def cli(self, *args, **options):
        """Run our command. A crash fails the test at once, with the command's stderr."""
        done = self.run(*COMMAND, *args, **options)
        self.finished_commands.append(done)
        has_crashed = done.returncode == INTERNAL_ERROR_EXIT_CODE or "Traceback" in done.stderr
        assert self.expects_internal_errors or not has_crashed, f"{args} crashed:\n{done.stderr}"
        return done

    def read_error_log(self):
        """Return the internal errors that our processes have logged in this sandbox."""
        log_files = Path(self.env["XDG_CACHE_HOME"]).glob(f"codex-mcp-ls/**/{LOG_FILE_NAME}")
        return "".join(log_file.read_text("utf-8") for log_file in log_files)

    def codex(self, *args, **options):
        return self.run(CODEX, *args, **options)

    def codex_server(self, name, **options):
        """What the real Codex makes of one server. `mcp get` contacts nothing."""
        done = self.codex("mcp", "get", "--json", "--", name, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def codex_loads(self, **options):
        done = self.codex("mcp", "get", "--", "no such server", **options)
        return "No MCP server named" in done.stderr


@pytest.fixture
def box():
    # pytest's own tmp_path is too long for the address of a Unix socket.
    root = Path(tempfile.mkdtemp(prefix="cml-")).resolve()
    yield (sandbox := Sandbox(root))
    error_log = sandbox.read_error_log()
    shutil.rmtree(root, ignore_errors=True)
    if error_log and not sandbox.expects_internal_errors:
        pytest.fail(f"The product logged an internal error:\n{error_log}", pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Add the stderr of our last commands to the report of a failed test."""
    report = yield
    if report.failed and (sandbox := item.funcargs.get("box")):
        for done in sandbox.finished_commands[-5:]:
            title = f"stderr of {done.args[len(COMMAND) :]}, exit code {done.returncode}"
            report.sections.append((title, done.stderr))
    return report
