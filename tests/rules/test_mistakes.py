"""Mistakes that users have reported: the finding, its line, and what Codex makes of the fix."""

from pathlib import Path

import pytest

from tests.rules.checking import Checked, in_codex

FILES = {int(path.name[:2]): path for path in Path(__file__).with_name("mistakes").iterdir()}
COMMANDS = "docs-mcp notes-mcp office-mcp sales-mcp search-mcp docker npx node"
NOTES = {"command": "notes-mcp"}
TOKEN = {"bearer_token_env_var": "TRACKER_TOKEN"}

# The file's number: code, severity, line, fix ("" for all automatic ones), server, its settings.
# Code, severity, line, whether the user must choose the fix, server name, resulting settings.
FIXED = {
    1: ("unknown-key", "error", 2, False, "notes", NOTES),
    2: ("unknown-key", "error", 2, False, "notes", NOTES | {"env": {"MODE": "read"}}),
    3: ("pasted-json", "error", 2, False, "notes", NOTES | {"args": ["--stdio"]}),
    5: ("unknown-key", "hint", 3, False, "notes", NOTES),
    6: ("unknown-key", "warning", 4, False, "tracker", {"http_headers": {"X-Team": "blue"}}),
    7: ("unknown-key", "warning", 4, False, "notes", {"enabled": False}),
    9: ("unexpanded-variable", "warning", 4, True, "docs", {"env_vars": ["DOCS_KEY"]}),
    10: ("unexpanded-variable", "warning", 6, False, "notes", {"env_vars": ["NOTES_TOKEN"]}),
    11: ("unexpanded-variable", "warning", 4, True, "tracker", TOKEN),
    13: ("unforwarded-variable", "warning", 4, True, "notes", {"env_vars": ["NOTES_TOKEN"]}),
    15: ("token-as-name", "error", 4, True, "tracker", TOKEN),
    16: ("literal-secret", "warning", 4, True, "notes", {"env_vars": ["NOTES_API_KEY"]}),
    17: ("misplaced-key", "error", 6, False, "search", {"env_vars": ["SEARCH_KEY"]}),
    18: (
        "windows-backslash",
        "error",
        3,
        False,
        "notes",
        {"command": r"C:\Users\user\bin\notes.exe"},
    ),
    19: ("typographic-quotes", "error", 3, False, "notes", NOTES),
    20: ("invalid-type", "error", 4, False, "notes", {"args": ["server.js"]}),
    22: ("lone-carriage-return", "error", 2, False, "notes", NOTES),
    23: ("invalid-value", "error", 2, True, "notes", NOTES),
    24: ("no-transport", "error", 2, True, None, None),
    25: ("no-transport", "error", 2, True, None, None),
    27: ("transport-clash", "error", 3, True, "notes", NOTES),
    28: ("duplicate-definition", "error", 5, True, "notes", NOTES),
    35: ("command-line", "warning", 3, True, "docs", {"args": ["-y", "@acme/docs-mcp"]}),
    43: ("legacy-sse", "info", 3, True, "tracker", {"url": "https://mcp.acme.test/v1/mcp"}),
    45: ("invalid-name", "error", 2, True, "sales_tools", {"env": {"MODE": "read"}}),
    55: ("tool-conflict", "warning", 4, True, "office", {"enabled_tools": ["search"]}),
}
UNFIXED = {14: ["unset-variable"], 33: [], 34: ["command-not-found"], 39: ["required-unverified"]}


@pytest.fixture(autouse=True)
def surroundings(box):
    box.install(*COMMANDS.split())

    box.write("home/.git/HEAD", "")
    names = "TRACKER_TOKEN NOTES_TOKEN DOCS_KEY SEARCH_KEY AUTH".split()
    box.env |= dict.fromkeys(names, "PLACEHOLDER")


def checked(box, number, newline="\n"):
    return Checked(box, FILES[number].read_bytes().decode().replace("\n", newline))


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("number", FIXED)
def test_the_finding_and_its_fix(box, number, newline):
    code, severity, line, is_chosen, name, settings = FIXED[number]
    before = checked(box, number, newline)
    first = before.findings[0]
    assert (first.code, first.severity, before.line(first)) == (code, severity, line)
    assert before.workspace.saved.loads == box.codex_loads()

    after = before.apply() if is_chosen else before.fix_all()
    # The quick fix alone does not write `.env`.
    assert after.codes == {16: ["missing-variable"], 18: ["command-not-found"]}.get(number, [])
    assert after.document.text.startswith(before.document.text.splitlines(keepends=True)[0])
    assert "\n" not in after.document.text.replace(newline, "")
    assert settings.items() <= in_codex(box, name).items() if name else box.codex_loads()


@pytest.mark.parametrize("number", [number for number, case in FIXED.items() if case[3]])
def test_a_fix_that_needs_a_choice_is_not_automatic(box, number):
    before = checked(box, number)
    assert before.fix_all().document.text == before.document.text


@pytest.mark.parametrize("number", sorted(FILES.keys() - FIXED.keys() - {4, 8, 37}))
def test_a_finding_that_no_edit_can_mend(box, number):
    assert checked(box, number).codes == UNFIXED[number]


def test_a_foreign_tool_list_is_renamed_and_the_unit_of_a_timeout_is_asked(box):
    fixed = checked(box, 8).fix_all()
    assert "tool_timeout_sec" not in in_codex(box, "notes")
    assert fixed.apply().codes == []
    settings = {"tool_timeout_sec": 90, "enabled_tools": ["search"]}
    assert settings.items() <= in_codex(box, "notes").items()


def test_a_tilde_is_written_out(box):
    box.write("user/notes/run.sh", "").chmod(0o755)
    before = checked(box, 37)
    assert f"{box.project}/~/notes" in before.findings[0].message
    assert before.apply().codes == []
    assert in_codex(box, "notes")["cwd"] == str(box.root / "user/notes")


def test_a_sibling_json_file_is_noticed_until_it_is_imported(box):
    sibling = box.write("home/mcp.json", '{"mcpServers": {"notes": {"command": "notes-mcp"}}}')
    [found] = checked(box, 4).findings
    assert (found.code, found.offers[0].params["path"]) == ("unread-file", str(sibling))
    assert box.cli("import", sibling).returncode == 0
    assert Checked(box).codes == []


def test_healthy_forms_are_quiet(box):
    program = box.write("My Tools/notes mcp", "")
    program.chmod(0o755)
    text = f"""#:schema ./schema.json
[mcp_servers.spaces]
command = "{program}"
env = {{ TOKEN_FILE = "/run/token", API_KEY = "YOUR_API_KEY", PRICE = "us$5", url = "x" }}
[mcp_servers.script]
command = "sh"
args = ["-lc", "exec notes-mcp --key ${{KEY}} ~/notes"]
[mcp_servers.bridge]
command = "npx"
args = ["-y", "mcp-remote", "https://mcp.example/sse", "--header", "Authorization:${{AUTH}}"]
env_vars = ["AUTH"]
[mcp_servers.pinned]
command = "docker"
args = ["run", "-i", "-e", "MODE", "-e", "A=1", "notes@sha256:0123456789abcdef0123456789abcdef"]
env.MODE = "read"
[mcp_servers.postgres]
command = "npx"
args = ["-y", "server-postgres", "postgresql://postgres@localhost/db", "--opts", "-a -b"]
env = {{ JIRA_PROJECT_KEY = "PLATFORM", AZURE_TOKEN_CREDENTIALS = "AzureCliCredential" }}
[mcp_servers.inner]
command = "docker"
args = ["run", "-iu", "1000:1000", "-v", "secrets:/run/secrets", "node:22", "node", "-e", "main"]
[mcp_servers.template]
command = "node"
args = ["-e", "console.log(`${{process.pid}} ${{X}}`)"]
[mcp_servers.off]
command = "not-installed"
enabled = false
required = true
[plugins."kit@shop"]
enabled = true
"""
    text += "".join(f'[projects."/p/{i}"]\ntrust_level = "trusted"\n' for i in range(300))
    text += "".join(f'[mcp_servers.script.tools.t{i}]\napproval_mode = "auto"\n' for i in range(60))
    assert Checked(box, text).codes == []
    assert box.codex_loads()
