"""The mistakes of people who use Windows, alone or beside WSL."""

import json
import sys
from pathlib import Path

import pytest

from codex_mcp_ls.rules import forwarding, launch_lines, other_systems, unexpanded
from codex_mcp_ls.system import WINDOWS
from tests.rules.checking import Checked, in_codex
from tests.support.in_process import command, succeeds
from tests.support.mcp_stdio import stdio_entry
from tests.support.sandbox import unix_only

on_windows = pytest.mark.skipif(not WINDOWS, reason="it is about Windows; .ci/windows runs it")
ENTRY = '[mcp_servers.a] # für uns\r\ncommand = "sh"\r\n'


def entry(box, command, more=""):
    return Checked(box, f"[mcp_servers.a]\ncommand = '{command}'\n{more}\n")


def settings(checked):
    return checked.document.values["mcp_servers"]["a"]


@pytest.fixture
def drive(box, monkeypatch):
    """Windows' drive C, as WSL shows it."""
    monkeypatch.setattr(other_systems, "WSL_DRIVES", str(box.root / "mnt"))
    box.write("mnt/c/Tools/server.js", "")
    box.install("npx", "node", "node.exe")
    return box.root / "mnt/c"


@unix_only("to stand in for WSL")
@pytest.mark.parametrize(
    ("program", "arguments"),
    [("cmd", '"/c", "npx", "-y"'), (r"C:\Program Files\nodejs\npx.cmd", '"-y"')],
)
def test_a_windows_command_becomes_one_that_suits_both(box, drive, program, arguments):
    checked = entry(box, program, f"args = [{arguments}]")
    assert checked.codes == ["command-not-found"] and "Windows" in checked.findings[0].message
    fixed = checked.apply()
    assert (fixed.codes, settings(fixed)) == ([], {"command": "npx", "args": ["-y"]})


@unix_only("to stand in for WSL")
def test_windows_paths_are_translated_for_wsl(box, drive):
    checked = entry(box, "node", "args = ['--main=C:\\Tools\\server.js']\ncwd = 'C:\\Tools'")
    assert sorted(checked.codes) == ["foreign-path", "missing-cwd"]
    fixed = checked.apply().apply()
    assert fixed.codes == [] and settings(fixed)["args"] == [f"--main={drive}/Tools/server.js"]
    assert entry(box, "node.exe", "args = ['C:\\Tools\\server.js']").codes == []
    assert entry(box, "node", "args = ['C:\\on\\another\\machine']").codes == []


@on_windows
def test_wsl_paths_are_translated_for_windows(box):
    box.install("npx", "wsl")
    in_wsl = f"args = ['/mnt/c{box.project.as_posix()[2:]}']"
    checked = entry(box, "/usr/bin/npx", in_wsl)
    assert sorted(checked.codes) == ["command-not-found", "foreign-path"]
    fixed = checked.apply().apply()
    assert (fixed.codes, settings(fixed)) == ([], {"command": "npx", "args": [str(box.project)]})
    assert entry(box, "wsl", in_wsl).codes == []


@on_windows
def test_a_script_gets_its_interpreter_or_its_batch_file(box):
    box.install("powershell", "npx")
    script = box.write("my tools/run.ps1", "")
    checked = entry(box, script, 'args = ["-v"]')
    assert checked.codes == ["script-as-command"]
    (report,) = json.loads(command(box, "probe", "a", "--json").stdout)["results"]
    assert (report["step"], report["cause"]) == ("launch", "not-executable")
    fixed = checked.apply()
    assert fixed.codes == []
    assert in_codex(box, "a")["args"] == ["-NoProfile", "-File", str(script), "-v"]
    box.write(box.bin / "npx.ps1", "")
    assert settings(entry(box, "npx.ps1").apply()) == {"command": "npx.cmd"}


@pytest.mark.parametrize("value", [r"%AppData%\x", r"C:\bin;%Path%", r"%LOCALAPPDATA%\x"])
def test_percent_signs_are_not_expanded(box, value):
    assert entry(box, "sh", f"env.WHERE = '{value}'").codes == ["unexpanded-variable"]


@on_windows
def test_a_windows_folder_is_written_out(box):
    box.env["APPDATA"] = r"C:\Users\me\Roaming"
    fixed = entry(box, sys.executable, r"args = ['%AppData%\x']").apply()
    assert settings(fixed)["args"] == [r"C:\Users\me\Roaming\x"]


@pytest.mark.parametrize(
    "data",
    [
        ENTRY.encode("utf-16"),
        ("\ufeff" + ENTRY).encode("utf-16-be"),
        ENTRY[:-16].encode() + ENTRY[-16:].encode("utf-16-le"),
    ],
    ids=["redirected", "big-endian", "appended"],
)
def test_utf_16_is_named_and_converted(box, data):
    box.config.write_bytes(data)
    assert not box.codex_loads()
    assert "UTF-16" in command(box, "check", "--fix", "--dry-run").stdout
    assert box.config.read_bytes() == data
    succeeds(box, "check", "--fix")
    assert box.read(box.config) == ENTRY and box.codex_loads()


def launch(box, *words, more=""):
    return entry(box, words[0], f"args = {json.dumps(words[1:])}\n{more}")


def found(checked):
    """The codes, whether or not this machine has the program."""
    return [code for code in checked.codes if code != "command-not-found"]


@pytest.fixture
def as_windows(box, monkeypatch):
    """The rules that only read the entry judge it as they do on Windows."""
    box.env["PATH"] = str(box.bin)
    for module in (forwarding, launch_lines, other_systems, unexpanded):
        monkeypatch.setattr(module, "WINDOWS", True)


def test_a_bare_npx_is_right_and_gets_a_path_only_when_it_is_missing(box):
    text = (Path(__file__).with_name("mistakes") / "33-npx-windows.toml").read_text()
    node = box.root / "Program Files" / "nodejs"
    # Node.js installs all three on Windows, and only the batch file can be started there.
    for name in ("npx", "npx.cmd", "npx.ps1"):
        box.write(node / name, "").chmod(0o755)
    box.env |= {"PATH": str(node), "PROGRAMFILES": str(node.parent)}
    assert Checked(box, text).codes == []

    box.env["PATH"] = str(box.bin)
    missing = Checked(box, text)
    assert missing.codes == ["command-not-found"]
    [finding] = missing.findings
    assert "Node.js" in finding.message and str(box.bin) not in finding.message
    fixed = missing.apply()
    in_docs = fixed.document.values["mcp_servers"]["docs"]["command"]
    program = node / ("npx.cmd" if WINDOWS else "npx")
    assert (fixed.codes, Path(in_docs)) == ([], program)


def test_quotes_round_a_path_are_removed(box):
    folder = box.write("my data/x", "").parent
    more = f"cwd = '\"{folder}\"'\nenv.ROOT = '\"{folder}\"'"
    checked = launch(box, f'"{sys.executable}"', f'--root="{folder}"', more=more)
    assert checked.codes == ["literal-quotes"] * 4
    fixed = checked.fix_all().apply().apply()
    wanted = {"command": sys.executable, "args": [f"--root={folder}"], "cwd": str(folder)}
    assert (fixed.codes, settings(fixed)) == ([], wanted | {"env": {"ROOT": str(folder)}})
    assert entry(box, r'"C:\Program Files\x.exe"').codes == ["literal-quotes"]
    assert found(launch(box, "node", '"text"', "-e", '"/a/b"', 'root="/a/b"')) == []
    assert found(launch(box, "bash", "-c", '"/my tools/run"')) == []


def test_codex_keeps_the_quotes_round_a_command(box, running, log):
    program, in_quotes = json.dumps(sys.executable), json.dumps(f'"{sys.executable}"')
    with running(stdio_entry("a", log) + stdio_entry("b", log).replace(program, in_quotes)) as user:
        assert user.offered(user.start_thread()) == {"a"}
    assert Checked(box).codes == ["literal-quotes"]


@pytest.mark.parametrize("start", [["C:/"], ["-c"], []], ids=["git-bash", "dash", "none"])
def test_cmd_needs_its_switch(box, start):
    checked = launch(box, "cmd.exe", *start, "npx", "-y", "docs-mcp")
    assert found(checked) == ["cmd-wrapper"]
    fixed = checked.apply()
    assert (found(fixed), settings(fixed)["args"]) == ([], ["/c", "npx", "-y", "docs-mcp"])


def test_cmd_cuts_an_address_and_needs_a_program(box, as_windows):
    url = "https://mcp.example/mcp?a=1&b=x%20y"
    checked = launch(box, "cmd", "/d", "/s", "/c", "npx", "mcp-remote", url)
    assert found(checked) == ["cmd-wrapper"]
    fixed = checked.apply()
    assert (found(fixed), settings(fixed)) == ([], {"command": "npx", "args": ["mcp-remote", url]})
    assert found(launch(box, "cmd", "/c", "-y", "mcp-remote")) == ["cmd-wrapper"]


@pytest.mark.parametrize(
    "words",
    [
        ["cmd", "/c", "npx", "-y", "docs-mcp"],
        ["cmd", "/C", "set MODE=ro&& npx docs-mcp %MODE% %DATE% %PATH%"],
        ["cmd", "/c npx docs-mcp"],
        ["cmd", "/c", "npx", "mcp-remote", "https://mcp.example/caf%C3%A9%20x"],
        ["powershell", "-Command", "$env:MODE = 'ro'; npx docs-mcp $env:MODE"],
        ["wsl.exe", "-d", "Ubuntu", "--", "bash", "-lc", "~/bin/docs-mcp $KEY"],
    ],
)
def test_sound_wrappers_are_left_alone(box, as_windows, words):
    assert found(launch(box, *words)) == []


@pytest.mark.parametrize(
    "words",
    [
        ["cmd", "/c", "npx", "docs-mcp", "--key", "%DOCS_KEY%"],
        ["powershell.exe", "-NoProfile", "-Command", "npx docs-mcp --key $env:DOCS_KEY"],
        ["cmd", "/c", "docker", "run", "-i", "-e", "DOCS_KEY", "docs"],
    ],
)
def test_a_wrapper_gets_only_the_forwarded_variables(box, as_windows, words):
    box.env["DOCS_KEY"] = "PLACEHOLDER"
    checked = launch(box, *words)
    assert found(checked) == ["unforwarded-variable"]
    fixed = checked.apply()
    assert (found(fixed), settings(fixed)["env_vars"]) == ([], ["DOCS_KEY"])


def test_no_fix_uses_sh_on_windows(box, as_windows):
    for checked in (entry(box, "cd x && npx y"), launch(box, "npx", "${A}", more='env.B = "${C}"')):
        fixes = [fix for finding in checked.findings for fix in finding.fixes]
        values = [getattr(change, "value", None) for fix in fixes for change in fix.changes]
        assert found(checked) and "sh" not in values


def test_variables_reach_wsl_only_through_wslenv(box):
    box.env["DOCS_KEY"] = "PLACEHOLDER"
    more = 'env_vars = ["DOCS_KEY"]\nenv = { MODE = "ro", ROOT = "x", WSLENV = "ROOT/p" }'
    checked = launch(box, "wsl.exe", "docs-mcp", more=more)
    assert found(checked) == ["unshared-variable"]
    fixed = checked.apply()
    assert (found(fixed), settings(fixed)["env"]["WSLENV"]) == ([], "ROOT/p:MODE:DOCS_KEY")


@unix_only("to stand in for WSL")
def test_a_windows_program_in_wsl_needs_wslenv_too(box, drive):
    assert entry(box, "node.exe", 'env.MODE = "ro"').codes == []
    box.env["WSL_DISTRO_NAME"] = "Ubuntu"
    assert entry(box, "node.exe", 'env.MODE = "ro"').codes == ["unshared-variable"]
    assert entry(box, "node", 'env.MODE = "ro"').codes == []


@unix_only("to stand in for WSL")
def test_more_of_windows_spellings_are_known_in_wsl(box, drive):
    assert settings(entry(box, "npx.cmd").apply()) == {"command": "npx"}
    shared = r"\\wsl.localhost\Ubuntu" + str(box.project).replace("/", "\\")
    assert settings(launch(box, "node", shared).apply())["args"] == [str(box.project)]
    whole_line = launch(box, "cmd", "/d", "/c", "npx -y docs-mcp").apply()
    assert settings(whole_line) == {"command": "npx", "args": ["-y", "docs-mcp"]}
    assert launch(box, "cmd", "/c", "npx", "a", "&&", "npx", "b").remedies == []


@on_windows
def test_a_path_of_git_bash_is_translated(box):
    checked = launch(box, sys.executable, f"/c{box.project.as_posix()[2:]}")
    assert settings(checked.apply())["args"] == [str(box.project)]


@pytest.mark.parametrize("home", ["$env:UserProfile", "$Env:USERPROFILE", "%UserProfile%", "~"])
def test_each_spelling_of_the_home_folder_is_written_out(box, home):
    fixed = launch(box, sys.executable, rf"{home}\notes").apply()
    assert settings(fixed)["args"] == [rf"{box.context().user_dir}\notes"]


@pytest.mark.parametrize(
    ("written", "severities"),
    [
        *((text, []) for text in (r"Q:\n{q}", r"Q:\nWhat\nA:", r"A:\t%s", r"Q:\n", r"\\w+\t")),
        (r"Q:\nquestion: why", []),
        (r"C:\temp", ["warning"]),
        (r"C:\temp:/data", ["warning"]),
        (r"C:\tools\bin", ["error"]),
        (r"C:\temp\new\b.js", ["error"]),
    ],
)
def test_an_escape_is_an_error_only_where_it_cannot_be_meant(box, written, severities):
    for place in (f'args = ["{written}"]', f'env.TEXT = "{written}"'):
        checked = entry(box, sys.executable, place)
        assert [finding.severity for finding in checked.findings] == severities
