"""Whatever has more than one meaning is left to the user, with the guess in the fix's title."""

import subprocess

import pytest

from tests.rules.checking import Checked, in_codex

A = '[mcp_servers.a]\ncommand = "sh"\n'
WEB = '[mcp_servers.a]\nurl = "http://127.0.0.1:9/mcp"\n'
ABSENT = None

# The text, words of the first fix's title, and what Codex holds after that fix.
GUESSES = [
    (A + "timeout = 0", {"tool_timeout_sec": ABSENT}),
    (A + "toolTimeoutMs = 0", {"tool_timeout_sec": ABSENT}),
    (A + "toolTimeoutSec = 0", {"tool_timeout_sec": 0}),
    (A + 'tool_timeout_sec = "0"', {"tool_timeout_sec": 0}),
    (A + "timeout = 7200", {"tool_timeout_sec": 7200}),
    (A + "timeout = 60", {"tool_timeout_sec": 60}),
    (A + "startup_timeout = 30000", {"startup_timeout_sec": 30}),
    (A + "timeout_ms = 1500", {"tool_timeout_sec": 1.5}),
    (A + 'allowedTools = ["*"]', {"enabled_tools": ABSENT}),
    (A + 'enabledTools = ["*"]', {"enabled_tools": ABSENT}),
    (A + 'enabled_tools = "*"', {"enabled_tools": ABSENT}),
    (A + 'enabled_tools = ["*"]', {"enabled_tools": ABSENT}),
    (A + 'enabled_tools = ""', {"enabled_tools": ABSENT}),
    (A + "includeTools = []", {"enabled_tools": ABSENT}),
    (A + 'tools = ["*", "x"]', {"enabled_tools": ABSENT}),
    (A + 'tools = ["get_*"]', {"enabled_tools": ["get_*"]}),
    (A + 'excludeTools = ["*"]', {"enabled_tools": []}),
    (A + 'tools."*".enabled = false', {"disabled_tools": ["*"]}),
    (A + 'env.environment_id = "x"', {"env": ABSENT}),
    (WEB + 'http_headers.environment_id = "local"', {"http_headers": ABSENT}),
    (A + 'env.tool_timeout_sec = "5"', {"tool_timeout_sec": 5}),
    (WEB + "oauth.enabled = false", {"enabled": False}),
    (A + "tools.x.tool_timeout_sec = 5", {"tool_timeout_sec": 5}),
    (A + "TIMEOUT = 5", {"env": {"TIMEOUT": "5"}}),
    (A + 'WORKDIR = "/"', {"env": {"WORKDIR": "/"}}),
    (A + 'env_vars = { K = "MY_K" }', {"env": {"K": "MY_K"}}),
    (WEB + 'bearer_token = "$SET"', {"bearer_token_env_var": "SET"}),
    (WEB + 'bearer_token_env_var = "${input:key}"', {"bearer_token_env_var": "KEY"}),
    (A + "cwd = false", {"cwd": "false"}),
    (A + "env.DEBUG = True", {"env": {"DEBUG": "True"}}),
    (A + 'args = "-y, pkg"', {"args": ["-y,", "pkg"]}),
    ('[_mcp_servers.a]\ncommand = "sh"', {"command": "sh"}),
    ('[mcpServers_.a]\ncommand = "sh"', {"command": "sh"}),
    ('[mcp._servers.a]\ncommand = "sh"', {"command": "sh"}),
    *(
        (A + f'{key} = ["x"]', {"args": ["x"]})
        for key in ("_args", "args_", "--args", '"#args"', "x-args", "args_old", "args2")
    ),
    (A + '_env_vars = ["K"]', {"env_vars": ["K"]}),
    (A + "_disabled = true", {}),
    (A + '_allowedTools = ["x"]', {}),
    (A + r'args = ["Q:\new"]', {"args": [r"Q:\new"]}),
    (A + r'env.SEP = "a:\tb"', {"env": {"SEP": r"a:\tb"}}),
    (A + r'args = ["\d+\n"]', {"args": [r"\d+\n"]}),
]


@pytest.mark.parametrize(("text", "settings"), GUESSES)
def test_a_guess_is_offered_and_not_made(box, text, settings):
    before = Checked(box, text + "\n")
    assert before.fix_all().document.text == text + "\n"
    before.apply()
    assert_settings(box, settings)


def test_a_header_that_may_be_a_literal_is_not_read_from_a_variable(box):
    Checked(box, WEB + 'headers.K = "$ECRET"\n').fix_all()
    assert_settings(box, {"http_headers": {"K": "$ECRET"}})


def assert_settings(box, settings):
    server = box.codex_server("a")
    held = server | server["transport"]
    assert {key: held[key] if held[key] != {} else ABSENT for key in settings} == settings


def test_a_sound_string_beside_a_broken_one_keeps_its_escapes(box):
    Checked(box, A + r'args = ["C:\Users", "Q:\n{q}"]').fix_all()
    assert in_codex(box, "a")["args"] == [r"C:\Users", "Q:\n{q}"]


@pytest.mark.parametrize(
    "text", [A + "disabled = false\n", '[mcpServers.a]\ncommand = "other"\nenabled = true\n']
)
def test_what_another_file_says_is_not_overruled_unasked(box, text):
    box.write(box.config, A + "enabled = false\n" + box.trust)
    before = Checked(box, text, box.project_config)
    assert before.fix_all().document.text == text
    [finding] = before.findings
    assert finding.servers_changed_by(finding.fixes[0]) == {"a"}


@pytest.mark.parametrize(
    "text",
    [
        "sandbox = true\n" + A,
        "mcpServers = 1\n",
        "model_supports_reasoning_summaries = true\n" + A,
        'modelProvider = "nowhere"\n' + A,
        'approval_polcy = "untrusted"\n' + A,
        '[plugins."k@m"]\nenable = "maybe"\n' + A,
        A + 'ur = "http://127.0.0.1:9"',
        A + "arg = 5",
        A + 'env.enabled = "maybe"',
        A + 'sandbox_mode = "wide-open"',
        A + "MODE = [1]",
        WEB + 'oauth.client_secrt = "x"',
    ],
)
def test_no_fix_moves_a_value_to_a_key_that_would_refuse_it(box, text):
    before = Checked(box, text + "\n")
    assert before.codes
    for index, remedy in enumerate(before.remedies):
        Checked(box, text + "\n").apply(index)
        assert box.codex_loads(), remedy.title


@pytest.mark.parametrize(
    ("text", "index", "names"),
    [
        (A + "[mcp_servers.aa]\nenabled = false", 0, {"a", "aa"}),
        (A + "[mcp_servers.aa]\nenabled = false", 1, {"aa"}),
        (A + '[mcp_servers."a.env"]\nK = "v"', 0, {"a", "a.env"}),
        ('[mcp_servers]\ncommand = "sh"\nenv = {}', 0, {"command", "env"}),
    ],
)
def test_a_fix_names_the_servers_that_it_changes(box, text, index, names):
    pairs = [(found, fix) for found in Checked(box, text).findings for fix in found.fixes]
    finding, fix = pairs[index]
    assert finding.servers_changed_by(fix) == names


def test_a_rename_takes_a_free_name(box):
    text = (
        '[mcp_servers."Sales Tools"]\ncommand = "sh"\n[mcp_servers.sales_tools]\ncommand = "env"\n'
    )
    assert Checked(box, text).apply().codes == []
    assert in_codex(box, "sales_tools")["command"] == "env"
    assert in_codex(box, "sales_tools_2")["command"] == "sh"


def output_of(box, **variables):
    """What server `a` prints when it is started as Codex resolves it."""
    server = in_codex(box, "a")
    env = {name: box.env[name] for name in ("PATH", "HOME")} | server.get("env", {})
    env |= {name: variables[name] for name in server.get("env_vars", ()) if name in variables}
    return subprocess.check_output([server["command"], *server.get("args", ())], env=env, text=True)


def test_a_script_in_an_nvm_folder_gets_its_interpreter(box):
    folder = "user/.nvm/versions/node/v22.1.0/bin"
    box.write(f"{folder}/nodey", "#!/bin/sh\necho started\n").chmod(0o755)
    box.write(f"{folder}/notes-mcp", "#!/usr/bin/env nodey\n").chmod(0o755)
    assert Checked(box, A.replace("sh", "notes-mcp")).apply().codes == []
    assert output_of(box) == "started\n"


@pytest.mark.parametrize(("command", "index"), [("printf", 1), ("true && printf", 0)])
def test_a_shell_expands_all_that_was_flagged(box, command, index):
    arguments = '["%s|", "${T}", "~/x y", "--in=~", "${U:-a $b}", "${workspaceFolder}/z", "a~"]'
    text = f'[mcp_servers.a]\ncommand = "{command}"\nargs = {arguments}\n'
    assert Checked(box, text).apply(index).codes == ["missing-variable"]
    home = box.env["HOME"]
    assert output_of(box, T="t") == f"t|{home}/x y|--in={home}|a $b|{box.project}/z|a~|"


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_comments_in_pasted_json_become_toml_comments(box, newline):
    text = """// above
{ "mcpServers": { "a": { // beside
  /* two
     lines */
  "command": "sh", "args": ["http://not//a/comment"],
  // "env": { "TOKEN": "spare" },
} } } // after
"""
    fixed = Checked(box, text.replace("\n", newline)).fix_all()
    comments = [line for line in fixed.document.text.split(newline) if line.startswith("#")]
    spare = '# "env": { "TOKEN": "spare" },'
    assert comments == ["# above", "# beside", "# two", "# lines", spare, "# after"]
    assert in_codex(box, "a")["args"] == ["http://not//a/comment"]


def test_pasted_json_that_needs_a_guess_says_so(box):
    text = '{"a": {"command": "sh", "timeout": 7200}}'
    assert Checked(box, text).fix_all().document.text == text
    assert "`timeout`" in Checked(box).remedies[0].title
    assert Checked(box, '{"a": {"command": "sh"}, "a": {"command": "env"}}').remedies == []
