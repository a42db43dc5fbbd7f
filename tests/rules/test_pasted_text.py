"""Text that is pasted or mistyped into a config has a fix, and the fix keeps its meaning."""

import json

import pytest

from codex_mcp_ls.edits.survey import Surveyor
from codex_mcp_ls.rules.checker import locate
from codex_mcp_ls.workspace.plan_basis import basis_of
from codex_mcp_ls.workspace.repairs import checked_fix
from tests.rules.checking import Checked, in_codex
from tests.support.messages import extract_numbers
from tests.support.plans import write

A, SH = "[mcp_servers.a]\n", {"command": "sh"}
NEXT = 'required = false\n\n[mcp_servers.z]\ncommand = "sh"\n'


def entries(checked):
    return checked.document.values["mcp_servers"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_one_fix_mends_a_slip(box, newline):
    root = {"cwd": "/"}
    two, env = {"args": ["-y", "foo"]}, {"env": {"A": "b", "C": "d"}}
    slips = {
        **dict.fromkeys(['cwd = "/', 'cwd = /"', "cwd = \"/'", 'cwd = "/ # c'], root),
        **dict.fromkeys(['cwd = "/",', 'cwd = "/";', 'cwd: "/"', "cwd: /", 'cwd "/"'], root),
        **dict.fromkeys(['cwd = "/" // c', 'cwd = "/" /* c */', '"cwd": "/",'], root),
        **dict.fromkeys(['args = ["-y", "foo"', 'args = "-y", "foo"]', 'args = "-y", "foo"'], two),
        **dict.fromkeys(['args = ["-y, "foo"]', 'args = ["-y", "foo]', 'args = [-y", "foo"]'], two),
        **dict.fromkeys(['args = ["-y" "foo"]', 'args = ["-y",, "foo"]', "args = [-y foo]"], two),
        **dict.fromkeys(["args = [-y, foo]", 'args: ["-y", "foo"],', '"args": ["-y", "foo"]'], two),
        'args = [\n  "-y" # c\n  "foo"\n]': two,
        'args = [\n  "-y", // c\n  "foo"\n]': two,
        'args = [\n  "-y,\n  "foo"\n]': two,
        'args = [\n  "-y",\n  "foo"': two,
        '"args": [\n  "-y",\n  "foo"\n],': two,
        "args = [--port=80, http://x/y, 3.10]": {"args": ["--port=80", "http://x/y", "3.10"]},
        **dict.fromkeys(['env = { A = "b", C = "d"', 'env = { A = "b" C = "d" }'], env),
        **dict.fromkeys(["env = { A = b, C = d }", 'env: {A: "b", C: "d"}'], env),
    }
    for slip, meant in slips.items():
        before = Checked(box, f'{A}command = "sh"\n{slip}\n{NEXT}'.replace("\n", newline))
        assert before.remedies, slip
        after = before.apply()
        wanted = {"a": SH | meant | {"required": False}, "z": SH}
        assert (after.codes, entries(after)) == ([], wanted), slip
        assert ("# c" in after.document.text) == (" c" in slip), slip
    assert entries(Checked(box, '[mcp_servers.a\ncommand = "sh"').apply()) == {"a": SH}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('{"command": "sh"}\n', {"server": SH}),
        (A + '{"command": "sh"}\n', {"a": SH}),
        (A + '"command": "sh",\n"args": ["x"]\n', {"a": SH | {"args": ["x"]}}),
        ('{\n"mcpServers": {\n...\n"a": {"command": "sh"}\n}\n}\n', {"a": SH}),
        ('"a": {"command": "sh"}, // one\n"b": {"command": "sh"}\n', {"a": SH, "b": SH}),
        (
            A + 'command = "cat"\n{"a": {"command": "sh"}, "b": {"command": "sh"}}\n',
            {"a": {"command": "cat"}, "a_2": SH, "b": SH},
        ),
        (
            A + 'command = "sh"\n{"a": {"command": "sh"}, "b": {"command": "sh"}}',
            {"a": SH, "b": SH},
        ),
        ("$ claude mcp add a \\\n  -e K=v \\\n  -- sh\n", {"a": SH | {"env": {"K": "v"}}}),
        ('claude mcp add-json a \'{\n  "command": "sh"\n}\'\n', {"a": SH}),
        (A + "http://127.0.0.1:9/mcp\n", {"a": {"url": "http://127.0.0.1:9/mcp"}}),
        (
            '{"name": "b.c/a", "remotes": [\n{"type": "streamable-http",'
            ' "url": "http://[::1]:9"}]}\n',
            {"a": {"url": "http://[::1]:9"}},
        ),
    ],
)
def test_a_paste_is_converted_from_any_of_its_lines(box, text, wanted):
    before = Checked(box, text)
    [found] = before.findings
    assert locate(before.document, found)[1] == len(text)
    workspace = before.workspace
    basis = basis_of(workspace, workspace.saved, {}, Surveyor(workspace.resolver.reader))
    write(checked_fix(workspace, basis, found, found.fixes[0]))
    after = Checked(box)
    assert (after.codes, entries(after)) == ([], wanted)
    assert box.codex_loads()


def test_a_renamed_variable_still_reaches_the_server(box):
    entry = {"command": "printenv", "args": ["API_KEY"], "env": {"API_KEY": "${NOTES_TOKEN}"}}
    Checked(box, json.dumps({"mcpServers": {"a": entry}})).apply()
    saved = in_codex(box, "a")
    box.env["NOTES_TOKEN"] = "value"
    assert saved["env_vars"] == ["NOTES_TOKEN"]
    assert box.run(saved["command"], *saved["args"]).stdout == "value\n"


@pytest.mark.parametrize(
    ("entry", "key"),
    [
        ({"url": "http://127.0.0.1:9", "type": "sse"}, "type"),
        (SH | {"env": {"K": "${input:key}"}}, "env"),
        (SH | {"env": {"K": "{file:~/key}"}}, "env"),
        (SH | {"envFile": ".env"}, "envFile"),
        ({"url": "http://127.0.0.1:9", "auth": {"CLIENT_ID": "${env:ID}"}}, "oauth"),
    ],
)
def test_what_cannot_carry_over_stays_as_a_finding(box, entry, key):
    after = Checked(box, json.dumps({"a": entry})).apply()
    assert [(found.path[2], found.severity) for found in after.findings] == [(key, "warning")]


def test_a_paste_that_cannot_be_converted_says_why(box):
    [found] = Checked(box, 'model = "m"\n\n{"a": {\n"command" "sh"}}\n').findings
    assert (found.fixes, extract_numbers(found.message)) == ((), [4])


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_pasted_yaml_is_one_finding_and_keeps_its_comments(box, newline):
    pasted = "mcpServers:\n  - name: b # ours\n\n    command: sh\n    args: ['a #b']\n"
    text = f'{A}command = "sh"\n{pasted}  {NEXT}'.replace("\n", newline)
    before = Checked(box, text)
    assert before.codes == ["pasted-yaml"]
    after = before.fix_all()
    assert entries(after) == {"a": SH | {"required": False}, "b": SH | {"args": ["a #b"]}, "z": SH}
    assert after.document.text.count("#") == 2 and "# ours" in after.document.text
