"""Starting the server, and the commands that start a process for one answer."""

import shutil

from tests.benchmark import inputs
from tests.benchmark.peers import LanguageServer
from tests.benchmark.timing import FLOOR, just, medians
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import stdio_entry
from tests.support.sandbox import COMMAND


def start_up(box, tools):
    text = inputs.config(20)
    box.write(box.config, text)

    def first_diagnostics(*argv):
        with LanguageServer(box, *argv) as server:
            server.open(text)
            server.diagnostics()

    mine, floor = medians(
        just(first_diagnostics, *COMMAND, "serve"), just(first_diagnostics, *FLOOR), runs=11
    )
    yield "Start to first diagnostics", mine, "floor", floor, 1.25

    def command(*argv):
        assert "server-19" in box.run(*argv).stdout

    listing = just(command, tools.npm_codex, "mcp", "list")
    mine, theirs = medians(just(command, *COMMAND, "status"), listing, runs=21)
    yield "`status` command, 20", mine, "codex mcp list", theirs, 1.5
    with HttpFixture(delay=30) as http:
        box.write(box.config, text + http.entry("stalled"))
        [stalled], [theirs] = (
            medians(just(command, *COMMAND, "status"), runs=21),
            medians(listing, runs=1),
        )
    yield "The same, one HTTP server stalls", stalled, "codex mcp list", theirs, 1


def probes(box, _):
    entries = (stdio_entry(f"s{index}", box.root / "log", "slow:1") for index in range(20))
    box.write(box.config, "".join(entries))

    def probe():
        assert box.cli("probe").returncode == 0

    yield "`probe` command, 20 servers of 1 s", *medians(just(probe), runs=3), "the goal", 4000, 1


def unknown_keys(box, _):
    def check(count):
        text = inputs.unknown_tool_keys(count)

        def timed():
            assert box.cli("check").stdout.count("[unknown-key]") == count

        def prepare():
            box.write(box.config, text)
            # Codex's verdicts are cached, and it is asking for them that is timed.
            shutil.rmtree(box.env["XDG_CACHE_HOME"], ignore_errors=True)
            return timed

        return prepare

    many, one = medians(check(100), check(1), runs=5)
    yield "`check`, 100 unknown keys in tool tables", many, "one such key", one, 2
