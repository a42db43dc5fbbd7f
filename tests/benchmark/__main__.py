"""Runs the named measures, each in a sandbox of its own, and prints a Markdown table."""

import argparse
import compileall
import os
import shutil
import tempfile
from pathlib import Path

import codex_mcp_ls
from codex_mcp_ls.codex.binary.installation import native_binary
from tests.benchmark import (
    commands,
    editors,
    fixes,
    keystrokes,
    memory,
    menu,
    requests,
    switches,
    usage,
)
from tests.benchmark.inputs import COMMANDS
from tests.support.sandbox import CODEX, Sandbox

# Each gives rows of (work, our figure, peer's name, peer's figure, greatest allowed ratio).
MEASURES = {
    measure.__name__: measure
    for measure in (
        switches.slow_server,
        switches.status_and_toggle,
        keystrokes.keystrokes,
        keystrokes.untrusted_keystrokes,
        fixes.fix_all_action,
        fixes.check_and_fix,
        commands.unknown_keys,
        commands.start_up,
        commands.probes,
        menu.first_draw,
        editors.neovim,
        editors.vscode,
        memory.memory,
        requests.other_requests,
        usage.usage,
    )
}


def main():
    parser = argparse.ArgumentParser(description="Time codex-mcp-ls beside its peers.")
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=", ".join(MEASURES))
    parser.add_argument(
        "--inputs", metavar="PATTERN", help="for toggles and keystrokes, such as '^200 as'"
    )
    parser.add_argument("--tombi", default=shutil.which("tombi"))
    parser.add_argument("--taplo", default=shutil.which("taplo"))
    parser.add_argument(
        "--schema", type=Path, help="Codex's JSON schema; by default, our key table's"
    )
    tools = parser.parse_args()
    chosen = tools.measures or list(MEASURES)
    for name in set(chosen) - MEASURES.keys():
        parser.error(f"there is no measure {name}")
    if "keystrokes" in chosen and not (tools.tombi and tools.taplo):
        parser.error("put `tombi` and `taplo` on PATH, or name them")
    tools.schema = tools.schema and tools.schema.resolve()
    tools.codex, tools.npm_codex = native_binary(CODEX), CODEX
    # An installed package is compiled, and a checkout may not be.
    compileall.compile_dir(Path(codex_mcp_ls.__file__).parent, quiet=1)

    print("| Work | Ours | Peer | Peer's | Ratio | Goal | Met |\n|---|--:|---|--:|--:|--:|---|")
    for name in chosen:
        with tempfile.TemporaryDirectory(prefix="cml-") as folder:
            box = Sandbox(Path(folder).resolve())
            box.install(*(command for command in COMMANDS if not shutil.which(command)))
            box.env |= {"TOKEN": "token", "PATH": f"{box.bin}:{os.environ['PATH']}"}
            box.install_codex()
            for work, ours, peer, theirs, goal in MEASURES[name](box, tools):
                if peer is None:
                    print(f"| {work} | {ours:.2f} | | | | | |", flush=True)
                    continue
                ratio = ours / theirs
                figures = f"{ours:.2f} | {peer} | {theirs:.2f} | {ratio:.2g} | {goal:g}"
                print(f"| {work} | {figures} | {'yes' if ratio <= goal else 'NO'} |", flush=True)


main()
