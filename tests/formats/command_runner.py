"""Runs commands as real processes, and records which ones ran."""

import contextlib
import json
import subprocess

from codex_mcp_ls.cli import commands
from tests.formats.snapshots import assert_matches_json_sample
from tests.support.sandbox import COMMAND

# The same as for `Sandbox.cli`: `demo` runs four commands in a row.
EXIT_TIMEOUT_SECONDS = 120


def list_commands():
    """Return every command and sub-command of the product, by its space-separated path."""
    pending = [(name, commands.load(name)) for name in commands.SUMMARIES]
    for path, command in pending:
        pending += [(f"{path} {name}", child) for name, child in command.subcommands.items()]
    return dict(pending)


def list_json_commands():
    return {
        path
        for path, command in list_commands().items()
        if any("--json" in option.names for option in command.options)
    }


class CommandRunner:
    """`executed` holds the paths of the commands that ran, and `sampled` those whose `--json`
    output was compared with a sample."""

    def __init__(self, home):
        self.home, self.executed, self.sampled = home, set(), set()
        self._paths = list_commands().keys()

    def run(self, *argv, exit_code=0, **options):
        """Return the stdout of a command that exits with `exit_code` and no traceback."""
        self.executed.add(self._get_path(argv))
        process = self.home.box.cli(*argv, **options)
        _check_exit(process, exit_code)
        return process.stdout

    def run_json(self, *argv, sample_name=None, **options):
        """Run with `--json`, compare the output with its sample, and return it."""
        output = json.loads(self.run(*argv, "--json", **options))
        self.compare_with_sample(sample_name or self._get_path(argv), output)
        self.sampled.add(self._get_path(argv))
        return output

    def compare_with_sample(self, sample_name, output):
        file_name = f"json-output/{sample_name.replace(' ', '-')}.json"
        assert_matches_json_sample(file_name, self.home.replace_placeholders(output))

    @contextlib.contextmanager
    def start(self, *argv, exit_code=0, env=(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE):
        """Yield a running command, which must exit with `exit_code` after the block."""
        self.executed.add(self._get_path(argv))
        box = self.home.box
        options = {"stdin": stdin, "stdout": stdout, "stderr": subprocess.PIPE, "text": True}
        options |= {"env": box.env | dict(env), "cwd": box.project}
        with subprocess.Popen([*COMMAND, *argv], **options) as process:
            try:
                yield process
                output, stderr = process.communicate(timeout=EXIT_TIMEOUT_SECONDS)
            except BaseException as error:
                process.kill()
                error.add_note(f"stderr of {argv}:\n{process.communicate()[1]}")
                raise
        result = subprocess.CompletedProcess(argv, process.returncode, output, stderr)
        _check_exit(result, exit_code)

    def _get_path(self, argv):
        path = " ".join(map(str, argv[:2]))
        return path if path in self._paths else argv[0]


def _check_exit(process, exit_code):
    """Raise with the output if `process` did not exit with `exit_code`, or has a traceback."""
    if process.returncode != exit_code or "Traceback" in process.stderr:
        raise AssertionError(
            f"{process.args} exited with {process.returncode}, expected {exit_code}.\n"
            f"stdout:\n{process.stdout}\nstderr:\n{process.stderr}"
        )
