"""Tab in real shells, set up with the manual's own lines."""

import re
from pathlib import Path

import pytest

from tests.editors.terminal import Terminal, find_program, install_server
from tests.support.in_process import succeeds
from tests.support.mcp_stdio import spawned, stdio_entry

MANUAL = (Path(__file__).parents[2] / "docs/command-line.md").read_text(encoding="utf-8")
ODD = "x $(touch ran)"


def setup_line(shell):
    return re.search(rf"^\| {shell} \|.*?\| `(.*)` \|$", MANUAL, re.MULTILINE)[1].replace(
        "\\|", "|"
    )


@pytest.fixture(autouse=True)
def servers(box):
    install_server(box)
    box.write(box.config, stdio_entry("notes", box.root / "log"))
    box.write("home/work.config.toml", f'[mcp_servers."{ODD}"]\ncommand = "sh"\n')
    succeeds(box, "probe")
    yield
    assert len(spawned(box.root / "log")) == 1


@pytest.mark.parametrize(
    ("shell", "options", "first"),
    [("bash", "--norc", "true"), ("zsh", "-f", "autoload compinit; compinit -u -D")],
)
def test_tab_at_a_prompt(box, shell, options, first):
    terminal = Terminal(box, [find_program(shell, shell), options])
    try:
        terminal.enter(f"{first}; {setup_line(shell)}; echo is$?ready")
        terminal.see("is0ready")
        terminal.enter("codex-mcp-ls tool no\ter\toff")
        terminal.until(lambda: 'disabled_tools = ["erase"]' in box.read(box.config))
        terminal.enter("codex-mcp-ls -p work disa\tx\t")
        terminal.see(f"Disabled {ODD}")
        assert not (box.project / "ran").exists()
    finally:
        terminal.close()


def test_fish(box):
    box.write("home/mcp-sets.toml", "sets.web = []\n")
    lines = ["-p work enable ", "secrets ", "call notes ", "check --st"]
    lines += ["use ", "launch ", "sets remove ", "tool notes echo of"]
    asked = "; ".join(f"complete -C 'codex-mcp-ls {line}'" for line in lines)
    done = box.run(find_program("fish", "fish"), "-N", "-c", f"{setup_line('fish')}; {asked}")
    offered = [line.split("\t")[0] for line in done.stdout.splitlines()]
    assert offered == ["notes", ODD, "move", "echo", "erase", "--strict", *["web"] * 3, "off"]


def test_powershell(box):
    box.env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    line = "codex-mcp-ls -p work enable "
    asked = f"(TabExpansion2 '{line}' {len(line)}).CompletionMatches.CompletionText"
    pwsh = find_program("pwsh", "powershell", "PWSH_BIN")
    done = box.run(pwsh, "-NoProfile", "-Command", f"{setup_line('PowerShell')}; {asked}")
    assert done.stdout.splitlines() == ["'notes'", f"'{ODD}'"], done.stderr
