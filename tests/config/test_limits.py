"""Past a limit, or on what is not a text file, every entry point refuses under a memory cap."""

import os

import pytest

from codex_mcp_ls.config.disk import MAX_FILE_BYTES
from codex_mcp_ls.config.resolver import MAX_SERVERS, Resolver
from codex_mcp_ls.system import WINDOWS
from tests.support.messages import contains_values
from tests.support.pipe import serving
from tests.support.sandbox import COMMAND
from tests.wording import phrases

# 500 MB of data. Unlike the address space, this leaves out what threads merely reserve.
CAPPED = () if WINDOWS else ("sh", "-c", 'ulimit -d 500000; exec "$@"', "sh")
SERVER = '[mcp_servers.a]\ncommand = "é"\n'


def servers(count):
    return "".join(f'[mcp_servers.s{index}]\ncommand = "run"\n' for index in range(count))


def holding(text, encoding="utf-8"):
    return lambda path: path.write_bytes(text.encode(encoding))


def sparse(path):
    path.touch()
    os.truncate(path, 2**34)


# Each file has the values that the explanation must contain.
BAD_FILES = {
    "too large": (holding(SERVER.ljust(MAX_FILE_BYTES + 1, "#")), ["4 MiB"]),
    "far too large": (sparse, ["4 MiB"]),
    "too deep": (holding(SERVER + "args = " + "[" * 10**5), [80]),
    "too many servers": (holding(SERVER + servers(MAX_SERVERS)), ["10,000"]),
    "too many items": (holding(SERVER + "x = [" + "1.0," * 10**6 + "]"), ["200,000"]),
    "junk list": (holding(SERVER + "x = [" + '"" ' * 10**6), [3]),
    "junk": (holding(SERVER + "x\n" * 2 * 10**6), [3]),
    "pipe": (
        getattr(os, "mkfifo", lambda _: pytest.skip("it needs a named pipe in a folder")),
        [phrases.NOT_REGULAR_FILE],
    ),
    "device": (lambda path: path.symlink_to("/dev/zero"), [phrases.NOT_REGULAR_FILE]),
    "folder": (os.mkdir, [phrases.NOT_REGULAR_FILE]),
    "UTF-16": (holding(SERVER, "utf-16"), ["UTF-8"]),
    "Latin-1": (holding(SERVER, "latin-1"), ["UTF-8", 2]),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_the_command_line_says_why(box, name):
    make, values = BAD_FILES[name]
    make(box.config)
    for words, exit_code in ((["status"], 0), (["check"], 1), (["disable", "a"], 1)):
        done = box.run(*CAPPED, *COMMAND, *words)
        output = done.stdout + done.stderr
        assert (done.returncode, "Traceback" in output) == (exit_code, False), output[-2000:]
        assert contains_values(output, *values), words


def test_the_language_server_says_why_and_recovers(box):
    with serving(box, CAPPED) as pipe:
        pipe.initialize()
        for name, (make, values) in BAD_FILES.items():
            make(box.config)
            is_text = name.startswith(("too", "junk"))
            pipe.open(box.config, box.read(box.config) if is_text else "")
            status = pipe.status()
            assert not status["loads"], name
            assert contains_values(status["message"], *values), name
            pipe.notify("textDocument/didClose", {"textDocument": {"uri": box.config.as_uri()}})
            answer = pipe.request("codexMcp/setEnabled", {"name": "a", "enabled": False})
            assert answer["result"]["outcome"] == "refused", name
            (os.rmdir if name == "folder" else os.unlink)(box.config)
        pipe.open(box.write(box.config, SERVER), SERVER)
        assert pipe.status()["loads"]


def test_a_file_at_the_limits_is_read(box):
    box.write(box.config, servers(MAX_SERVERS).ljust(MAX_FILE_BYTES, "#"))
    snapshot = Resolver(box.context()).resolve()
    assert (snapshot.loads, len(snapshot.servers)) == (True, MAX_SERVERS)


def test_a_change_that_would_pass_a_limit_is_refused(box):
    text = servers(1).ljust(MAX_FILE_BYTES, "#")
    box.write(box.config, text)
    assert box.cli("disable", "s0").returncode == 1
    assert box.read(box.config) == text


@pytest.mark.parametrize("flag", ["a." * 5000 + "a=1", "model=\udcff"], ids=["deep", "not UTF-8"])
def test_a_flag_past_the_limits_is_a_problem(box, flag):
    assert not Resolver(box.context(overrides=[flag])).resolve().loads
