"""What `add`, `import` and `preview` save, where they save it, and what they say."""

import asyncio
import json
import os
import re
import subprocess
from argparse import Namespace

import pytest

from codex_mcp_ls.cli.session import Terminal
from codex_mcp_ls.features.add import AddParams, add
from codex_mcp_ls.features.intake import ImportParams
from codex_mcp_ls.features.preview import preview
from codex_mcp_ls.importing.candidates import Provenance
from codex_mcp_ls.importing.reader import read_text
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.application import Application
from tests.rules.checking import in_codex
from tests.support.in_process import command, refused, succeeds, tree
from tests.support.messages import contains_values, extract_numbers, find_lines
from tests.support.sandbox import COMMAND, unix_only
from tests.wording import phrases

SH, URL, SECRET = {"command": "sh"}, "http://127.0.0.1:9/mcp", "hunter2Hunter2xyz"


def saved(box, file=None):
    return Document(box.read(file or box.config)).values.get("mcp_servers", {})


def servers(**entries):
    return json.dumps({"mcpServers": entries})


def ask(box, request, params):
    async def main():
        application = Application(box.context(), Options(live_states=False), Terminal(Namespace()))
        try:
            return await request(await application.attach(), params)
        finally:
            await application.close()

    return asyncio.run(main())


def launched(box, name, **variables):
    """What the entry prints when it is started with only the variables that it asks for."""
    entry = in_codex(box, name)
    env = {key: variables[key] for key in entry.get("env_vars", ()) if key in variables}
    env |= {"PATH": box.env["PATH"]} | entry.get("env", {})
    words = [entry["command"], *entry.get("args", ())]
    return subprocess.run(words, env=env, cwd=entry.get("cwd"), capture_output=True).stdout.decode()


@unix_only("`sh`")
def test_a_renamed_variable_and_a_default_reach_the_server(box):
    env = {"API_KEY": "${NOTES_TOKEN}", "MODE": "${MODE:-ro}"}
    entry = {"command": "printenv", "args": ["API_KEY", "${WHICH:-MODE}"], "env": env}
    said = succeeds(box, "import", "-", stdin=servers(a=entry))
    assert "`sh`" in said
    assert find_lines(said, "a:", "NOTES_TOKEN")
    assert launched(box, "a", NOTES_TOKEN="t") == "t\nro\n"
    assert launched(box, "a", NOTES_TOKEN="t", MODE="rw") == "t\nrw\n"


def test_defaults_in_an_address_and_a_header(box):
    entry = {"url": "${BASE:-http://127.0.0.1:9}/mcp", "headers": {"X-Team": "${TEAM:-blue}"}}
    succeeds(box, "import", "-", stdin=servers(a=entry))
    wanted = {
        "url": URL,
        "http_headers": {"X-Team": "blue"},
        "env_http_headers": {"X-Team": "TEAM"},
    }
    assert wanted.items() <= in_codex(box, "a").items()


@pytest.mark.parametrize(
    ("words", "text", "cause"),
    [
        (["add", "a", "--", "no-such-program"], "", "no-such-program"),
        (["add", "a", "--", "sh -x"], "", "`command`"),
        (["add", "a", "--set", "cwd=/no/such", "--", "sh"], "", "/no/such"),
        (["add", "a", "--url", URL, "--bearer-token-env-var", "T"], "", "T"),
        (["import", "-"], f"claude mcp add -t sse a {URL}", "SSE"),
        (["import", "-"], "claude mcp add a -- no-such-program $X", "no-such-program"),
        (["import", "-"], servers(a={"url": "${BASE}/mcp"}), "`url`"),
    ],
)
def test_what_will_not_start_is_said(box, words, text, cause):
    lines = succeeds(box, *words, stdin=text).splitlines()
    assert "a" in saved(box)
    assert contains_values(lines[1], phrases.WILL_NOT_START, cause)


def test_what_an_administrator_blocks_or_a_broken_config_stops_is_said(box):
    output = succeeds(box, "add", "fine", "--", "sh")
    assert phrases.WILL_NOT_START not in output and "config.toml:" not in output
    box.write("etc/requirements.toml", "[mcp_servers]\n")
    assert "requirements.toml" in succeeds(box, "add", "a", "--", "sh")
    box.write(box.config, "model = 1\n")
    assert "config.toml:1" in succeeds(box, "add", "b", "--", "sh")


def test_add_takes_any_text_and_offers_a_probe(box):
    lines = ["codex mcp add c -- sh -x", '{"command":"sh","args":["-x"]}', "sh -x"]
    for number, line in enumerate(lines):
        outcome = ask(box, add, AddParams(name=f"a{number}", line=line))
        assert saved(box)[f"a{number}"] == SH | {"args": ["-x"]}
        [offer] = outcome.offers
        assert (offer.method, offer.params) == ("codexMcp/probe", {"name": f"a{number}"})
    assert ask(box, add, AddParams(name="b", line="~")).reason == "invalid"
    assert "probe web" in succeeds(box, "add", "web", f'{URL} --header "A: b"')
    assert in_codex(box, "web")["http_headers"] == {"A": "b"}
    succeeds(box, "add", "claude mcp add whole -- sh", "--set", "required=true")
    assert saved(box)["whole"] == SH | {"required": True}


def test_a_projects_server_stays_the_projects_and_what_was_off_is_off(box):
    own = {"mcpServers": {"here": SH}, "disabledMcpServers": ["off"]}
    projects = {str(box.project): own, "/other": {"mcpServers": {"there": SH}}}
    text = json.dumps({"projects": projects, "mcpServers": {"mine": SH, "off": SH}})
    file = box.write("user/.claude.json", text)
    assert " trust`" in refused(box, "import", file, "here", reason="untrusted")
    box.write(box.config, box.trust)
    succeeds(box, "import", file)
    assert saved(box) == {"mine": SH, "off": SH | {"enabled": False}}
    assert saved(box, box.project_config) == {"here": SH}
    succeeds(box, "undo")
    assert (saved(box), box.project_config.exists()) == ({}, False)
    succeeds(box, "import", file, "here", "--scope", "user")
    succeeds(box, "import", "-", stdin="claude mcp add line sh --scope project")
    assert (saved(box), saved(box, box.project_config)) == ({"here": SH}, {"line": SH})


def test_switches_in_a_clients_other_files_count(box):
    box.write(box.config, box.trust)
    settings = {"mcpServers": dict.fromkeys("abC", SH), "mcp": {"excluded": ["b"]}}
    box.write("user/.gemini/mcp-server-enablement.json", '{"c": {"enabled": false}}')
    succeeds(box, "import", box.write("user/.gemini/settings.json", json.dumps(settings)))
    box.write("project/.claude/settings.local.json", '{"disabledMcpjsonServers": ["e"]}')
    helped = {"url": URL, "headersHelper": "./headers.sh"}
    succeeds(box, "import", box.write("project/.mcp.json", servers(d=helped, e=SH)))
    on = {name: box.codex_server(name)["enabled"] for name in "abCde"}
    assert on == {"a": True, "b": False, "C": False, "d": True, "e": False}
    assert saved(box, box.project_config)["d"]["http_headers_helper"] == "./headers.sh"


@unix_only("`sh`")
def test_from_a_subfolder_paths_count_from_the_root(box):
    box.write(box.config, box.trust)
    below = box.write("project/src/x", "").parent
    box.write("project/tools/run.sh", 'echo "$@"')
    words = ["${workspaceFolder}${/}a", "${workspaceFolderBasename}", "${CLAUDE_PROJECT_DIR:-.}"]
    file = box.write("project/.mcp.json", servers(a=SH | {"args": ["tools/run.sh", *words]}))
    assert str(file) in succeeds(box, "import", cwd=below)
    succeeds(box, "import", file, cwd=below)
    assert launched(box, "a") == f"{box.project}/a project {box.project}\n"


def test_a_shared_file_keeps_its_relative_paths(box):
    box.write(box.config, box.trust)
    entry = SH | {"args": ["./run.sh"]}
    said = succeeds(box, "import", box.write("project/.cursor/mcp.json", servers(a=entry)))
    assert saved(box, box.project_config) == {"a": entry}
    assert re.search(rf"(?m)^a: .*{re.escape(box.project.as_posix())}", said)


def test_every_clients_files_are_listed(box):
    cline = "globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"
    stored = "AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude"
    files = {
        f"{stored}/claude_desktop_config.json": ("Claude Desktop", "mcpServers"),
        ".gemini/settings.json": ("Gemini", "mcpServers"),
        ".codeium/windsurf/mcp_config.json": ("Windsurf", "mcpServers"),
        f"Library/Application Support/Code/User/{cline}": ("Cline", "mcpServers"),
        ".config/zed/settings.json": ("Zed", "context_servers"),
        ".config/opencode/opencode.jsonc": ("OpenCode", "mcp"),
    }
    for path, (_, wrapper) in files.items():
        box.write(f"user/{path}", json.dumps({wrapper: {"a": SH | {"timeout": 3000}}}))
    box.write("user/.config/Code/User/settings.json", '{"editor.fontSize": 12}')
    listed = succeeds(box, "import").replace("\\", "/").splitlines()[:-1]
    assert sorted(listed) == sorted(f"~/{path}  ({name}: a)" for path, (name, _) in files.items())
    for path, seconds in zip(list(files)[1:4:2], (3, 3000), strict=True):
        succeeds(box, "import", box.root / "user" / path, "--overwrite")
        assert saved(box)["a"]["tool_timeout_sec"] == seconds


def test_claude_code_spells_a_windows_project_with_slashes():
    text = json.dumps({"projects": {"C:/Work/x": {"mcpServers": {"a": SH}}}})
    [found] = read_text(text, Provenance(*["c:\\Work\\x"] * 3, "")).candidates
    assert (found.name, found.scope) == ("a", "project")


def test_one_bad_or_taken_server_does_not_stop_the_others(box):
    succeeds(box, "add", "a", "--", "cat")
    said = succeeds(box, "import", "-", stdin=servers(a=SH, b=SH, c={"type": "stdio"}))
    assert re.findall(r"(?m)^(\w): ", said) == ["a", "c"]
    assert saved(box) == {"a": {"command": "cat"}, "b": SH}
    assert "--overwrite" in refused(box, "import", "-", stdin=servers(a=SH), reason="exists")
    succeeds(box, "import", "-", "a", "--name", "again", stdin=servers(a=SH, b=SH))
    assert saved(box)["again"] == SH


def test_a_preview_masks_asks_and_changes_nothing(box):
    box.write(box.config, "[mcp_servers.a]\ncommand = 'cat'\n")
    entry = SH | {"env": {"TOKEN": SECRET, "API_KEY": "<your key>", "ORG": "${input:org}"}}
    inputs = [{"id": "org", "description": "Your team"}]
    text, before = json.dumps({"servers": {"a": entry}, "inputs": inputs}), tree(box)
    result = ask(box, preview, ImportParams(text=text))
    [shown] = result.data
    assert (shown.name, shown.is_taken, shown.scope, shown.has_choice) == ("a", True, "user", True)
    assert [(i.id, i.secret) for i in shown.inputs] == [("org", False), ("a.env.API_KEY", True)]
    assert 'command = "sh"' in shown.toml
    assert SECRET not in repr(result)
    assert tree(box) == before
    assert ask(box, preview, ImportParams(text="{")).failed


def test_a_secret_answer_for_a_project_goes_to_the_dotenv(box):
    box.write(box.config, box.trust)
    entry = {"command": "printenv", "args": ["API_KEY"], "env": {"API_KEY": "YOUR_API_KEY"}}
    words = "import", "-", "--scope=project", "--input", f"a.env.API_KEY={SECRET}"
    done = command(box, *words, stdin=servers(a=entry))
    assert SECRET not in done.stdout + done.stderr + box.read(box.project_config)
    assert SECRET in box.read("home/.env")
    assert in_codex(box, "a")["env_vars"] == ["API_KEY"]


@unix_only("a pseudo-terminal")
def test_at_a_terminal_blanks_are_asked_for_and_the_entry_is_shown_first(box):
    file = box.write("x.json", servers(a=SH | {"args": ["<your folder>"], "timeout": 5000}))
    ours, theirs = os.openpty()
    os.write(ours, b"/data\ny\n")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    subprocess.run([*COMMAND, "import", file], env=box.env, cwd=box.project, timeout=60, **streams)
    os.close(theirs)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    assert shown.index("tool_timeout_sec = 5") < shown.index("[y/N]") < shown.index("probe a`")
    assert saved(box)["a"]["args"] == ["/data"]


def test_a_sentence_is_no_command(box):
    for text in ("Run the following to install", "Add this to your config:"):
        refused(box, "import", "-", stdin=text, reason="invalid")
    succeeds(box, "import", "-", stdin="Rscript server.R run it now")


def test_a_broken_file_of_a_client_is_listed(box):
    box.write("user/.cursor/mcp.json", '{"mcpServers": {')
    box.write("user/.gemini/settings.json", "{}")
    listing = succeeds(box, "import")
    assert ("Cursor" in listing, "Gemini" in listing) == (True, False)


def test_an_import_into_two_files_says_which_servers_are_shared(box):
    box.write(box.config, box.trust)
    theirs = {str(box.project): {"mcpServers": {"team": {"command": "sh"}}}}
    text = json.dumps({"mcpServers": {"mine": {"command": "sh"}}, "projects": theirs})
    said = succeeds(box, "import", box.write("user/.claude.json", text))
    assert said.count("team") > said.count("mine") > 0


@unix_only("a system without cmd")
def test_an_entry_for_windows_loses_its_cmd(box):
    said = succeeds(box, "import", "-", stdin="claude mcp add a -- cmd /c sh -e x")
    launch = box.codex_server("a")["transport"]
    assert (launch["command"], launch["args"], "cmd /c" in said) == ("sh", ["-e", "x"], True)
    said = succeeds(box, "import", "-", stdin="claude mcp add b -- cmd /c 'cd x && sh'")
    assert f"b {phrases.WILL_NOT_START}" in said


def test_legacy_sse_is_named_once(box):
    for name in ("sse", "events"):
        line = f"claude mcp add -t sse {name} http://127.0.0.1:9/{name}"
        assert succeeds(box, "import", "-", stdin=line).count(phrases.WILL_NOT_START) == 1


def test_edit_refuses_an_open_quote_and_can_start_a_table_anew(box):
    succeeds(box, "add", "a", "--env", "OLD=1", "--", "sh")
    assert "`args`" in refused(box, "edit", "a", 'args=-c "exec x', reason="invalid")
    succeeds(box, "edit", "a", """args=["it's"]""")
    assert not re.search(
        r"config\.toml:\d", succeeds(box, "edit", "a", "env.NEW=1", "--unset", "env")
    )
    assert box.codex_server("a")["transport"]["env"] == {"NEW": "1"}


def test_a_preview_shows_plain_values_and_hides_the_rest(box):
    plain = {"MODE": "read-only", "ROOT": "notes/shared", "API_KEY": "YOUR_API_KEY"}
    hidden = {"TOKEN": SECRET, "DB": f"postgres://me:{SECRET}@db/x", "WORD": "${input:word}"}
    entry = SH | {"args": ["notes/shared", "${input:word}", SECRET], "env": plain | hidden}
    inputs = [{"id": "word", "password": True}]
    text = json.dumps({"servers": {"a": entry}, "inputs": inputs})
    result = ask(box, preview, ImportParams(text=text, answers={"word": "open sesame"}))
    [shown] = result.data
    variables = Document(shown.toml).values["mcp_servers"]["a"]["env"]
    assert plain.items() <= variables.items() and variables["DB"].endswith("@db/x")
    assert shown.launch.startswith("sh notes/shared ")
    assert SECRET not in repr(result) and "sesame" not in repr(result)


def test_each_blank_in_a_value_is_asked_for(box):
    text = servers(a=SH | {"args": ["db://<user>:<password>@host"]})
    [shown] = ask(box, preview, ImportParams(text=text, answers={"a.args.1": "me"})).data
    assert [(i.id, i.secret) for i in shown.inputs] == [("a.args.1", False), ("a.args.1.2", True)]
    assert any("<password>" in note.text for note in shown.notes)
    answers = ("--input", "a.args.1=me", "--input", "a.args.1.2=pw")
    succeeds(box, "import", "-", *answers, stdin=text)
    assert saved(box)["a"]["args"] == ["db://me:pw@host"]


def test_a_windows_path_in_json_is_explained_or_asked_for(box):
    entry = '{"mcpServers": {"a": {"command": "sh", "args": ["%s"]}}}'
    for path in (r"C:\Users\me", r"C:\users"):
        assert extract_numbers(
            refused(box, "import", "-", stdin=entry % path, reason="invalid").splitlines()[0]
        ) == [1]
    blank = r"C:\\ABSOLUTE\\PATH\\TO\\weather.js"
    assert find_lines(succeeds(box, "import", "-", stdin=entry % blank), "a:", 1, "`args`")
