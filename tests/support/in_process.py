"""Runs the command line in this process, which costs a twentieth of starting one."""

import contextlib
import io
import os
import re
from subprocess import CompletedProcess
from unittest import mock

from codex_mcp_ls.cli import advice, session
from codex_mcp_ls.cli.main import run_words
from codex_mcp_ls.system import WINDOWS

# Without these, Wine cannot load the libraries that are first needed during a command.
_WINES_OWN = {name: value for name, value in os.environ.items() if name.startswith("WINE")}
# A running Codex writes these at any moment, such as when it flushes its log.
_CODEX_RUNTIME_FILES = r"home/(\.?tmp\b|[^/]+\.sqlite|sessions\b|shell_snapshots\b|skills\b)"


def command(box, *words, cwd=None, stdin=""):
    """Return a `CompletedProcess`, whose `reason` is that of the last refusal, or None."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.dict(os.environ, _WINES_OWN | box.env, clear=True),
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        _record_reasons() as reasons,
    ):
        code = run_words(["-C", str(cwd or box.project), *map(str, words)])
    result = CompletedProcess(words, code, out.getvalue(), err.getvalue())
    result.reason = next(filter(None, reversed(reasons)), None)
    return result


@contextlib.contextmanager
def _record_reasons():
    """The command line prints no reason, so read it from each result and each advice lookup."""
    reasons, send_request, get_advice = [], session._with_progress, advice._advice

    async def record_result(*arguments):
        result = await send_request(*arguments)
        reasons.append(getattr(result, "reason", None))
        return result

    def record_advice(reason, arguments):
        reasons.append(reason)
        return get_advice(reason, arguments)

    with (
        mock.patch.object(session, "_with_progress", record_result),
        mock.patch.object(advice, "_advice", record_advice),
    ):
        yield reasons


def succeeds(box, *words, **options):
    done = command(box, *words, **options)
    assert done.returncode == 0, done.stderr
    return with_slashes(done.stdout)


def refused(box, *words, reason=mock.ANY, **options):
    """Assert that the command fails with `reason` and changes no file. Return its stderr."""
    before = tree(box)
    done = command(box, *words, **options)
    assert (done.returncode, tree(box)) == (1, before), done
    assert done.reason == reason, done
    return with_slashes(done.stderr)


def with_slashes(text):
    """On Windows, the text with its paths' separators as tests write them."""
    if not WINDOWS:
        return text
    return re.sub(r"(?:[A-Z]:|~)(?:\\[^\s\\]+)+", lambda path: path[0].replace("\\", "/"), text)


def tree(box, skipped=("state", "cache")):
    """Every file's bytes, and None for each folder, by relative path."""
    paths = (path.relative_to(box.root) for path in box.root.rglob("*"))
    return {
        path.as_posix(): (box.root / path).read_bytes() if (box.root / path).is_file() else None
        for path in paths
        if path.parts[0] not in skipped and not re.match(_CODEX_RUNTIME_FILES, path.as_posix())
    }
