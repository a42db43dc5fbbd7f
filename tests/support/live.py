import asyncio
import contextlib
import json
import subprocess

from codex_mcp_ls.rows.labels import LABELS
from tests.probe.entries import running as still_running
from tests.support.daemon import PATIENCE, eventually
from tests.support.mcp_stdio import spawned
from tests.support.sandbox import COMMAND


def alive(log, name=None):
    pids = spawned(log, name)
    return still_running(pids) if pids else []


def edit(box, old, new, path=None):
    """Change a file behind everyone's back."""
    text = box.read(path or box.config)
    assert old in text
    box.write(path or box.config, text.replace(old, new, 1))


def set_key(box, name, line):
    header = f'[mcp_servers."{name}"]\n'
    edit(box, header, f"{header}{line}\n")


async def cli(box, *arguments):
    """The test's editor goes on listening meanwhile."""
    return await asyncio.to_thread(box.cli, *arguments)


async def cli_json(box, *arguments):
    """Run a command with `--json`, and return the parsed output."""
    return json.loads((await cli(box, *arguments, "--json")).stdout)


async def live_status(box, *arguments):
    """`status --live` waits for no server, so it is repeated while one is starting."""
    async with asyncio.timeout(PATIENCE):
        while True:
            output = (await cli(box, "status", "--live", *arguments)).stdout
            if LABELS["connecting"] not in output:
                return output


@contextlib.contextmanager
def started_cli(box, *arguments):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*COMMAND, *arguments]
    with subprocess.Popen(command, env=box.env, cwd=box.project, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


async def follows(editor, thread, **fields):
    wanted = {"threadId": thread, **fields}
    return await editor.until_status(lambda s: wanted.items() <= (s["session"] or {}).items())


async def wait_for_row(editor, name, predicate):
    """Return the row of server `name` once `predicate(row)` is true."""

    def find_row(status):
        return next((row for row in status["data"] if row["name"] == name and predicate(row)), None)

    return find_row(await editor.until_status(find_row))


async def lenses(editor, path, needle):
    """Return the code lenses on the line of `needle`."""
    line = editor.position(path, needle)["line"]
    found = await editor.at("codeLens", path)
    return [lens for lens in found if lens["range"]["start"]["line"] == line]


async def diagnostic(editor, path, code):
    def find():
        return next((d for d in editor.diagnostics[path.as_uri()] if d["code"] == code), None)

    return await eventually(find)
