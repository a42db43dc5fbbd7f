"""Each kind of mistake in other spellings, and the rules that need several files."""

import subprocess

import pytest

from codex_mcp_ls.rules.catalog import RULES
from codex_mcp_ls.rules.findings import Fix
from tests.rules.checking import Checked, in_codex
from tests.support.sandbox import unix_only

A = '[mcp_servers.a]\ncommand = "sh"\n'
WEB = '[mcp_servers.a]\nurl = "http://127.0.0.1:9/mcp"\n'
SH = {"command": "sh"}

AUTOMATIC = [
    (A + "enabled = False", {"enabled": False}),
    ('[mcp_servers.a.transport]\ntype = "stdio"\ncommand = "sh"', SH),
    (A + 'tools.x.enabled = false\ndisabled_tools = "rm"', {"disabled_tools": ["rm", "x"]}),
    (A + 'env = { A = "${A}" }\nenv_vars = "B"', {"env_vars": ["B", "A"]}),
    (A + '[mcp_servers.a.env]\nK = "${K}" # kept\nL = "1"', {"env_vars": ["K"]}),
    (A + 'env_vars = { name = "K" }', {"env_vars": [{"name": "K"}]}),
    (A + 'tools = []\nenabled_tools = ["x"]', {"enabled_tools": ["x"]}),
    ('{"a": {"url": "http://127.0.0.1:9", "env": {}}}', {"url": "http://127.0.0.1:9"}),
    ('{"a": {"command": "sh", "args": ["it’s"]}}', {"args": ["it’s"]}),
    ('mcp.servers.a.command = "sh"', SH),
    ('[mcp]\nservers = { a = { command = "sh" } }', SH),
    ("```toml\n" + A + "```", SH),
    ('[mcp.a]\ncommand = "sh"', SH),
    ('["mcp_servers.a"]\ncommand = "sh"', SH),
    ('[mcp_servers]\nb.command = "sh"\n[mcp-servers] # kept\na.command = "sh" # kept', SH),
    (
        '[[mcp_servers]]\nname = "a"\ncommand = "sh" # kept\n[mcp_servers.env]\nK = "v"',
        {"env": {"K": "v"}},
    ),
    ('mcp_servers = [{ name = "a", command = "sh" }]', SH),
    ('[[mcp.servers]]\nname = "a"\ncommand = "sh"', SH),
    ('[[mcp_servers.a]]\ncommand = "sh"', SH),
    (
        '"a": {\n "type": "stdio", // x\n "command": "sh",\n "env": {"K": "${K}"},\n},',
        {"env_vars": ["K"]},
    ),
    (
        'mcp_servers.a = { command = "sh", disabled = true, toolTimeoutMs = 60000 }',
        {"tool_timeout_sec": 60},
    ),
    ('[mcp_servers.a]\nserverUrl = "http://127.0.0.1:9"', {"url": "http://127.0.0.1:9"}),
    (
        WEB + '[mcp_servers.a.headers]\nAuthorization = "Bearer ${SET}"\nK = "${KEY}"\nT = "blue"',
        {
            "bearer_token_env_var": "SET",
            "env_http_headers": {"K": "KEY"},
            "http_headers": {"T": "blue"},
        },
    ),
    (WEB + 'bearer_token = "${SET}"', {"bearer_token_env_var": "SET"}),
    (WEB + 'bearer_token_env_var = "$SET"', {"bearer_token_env_var": "SET"}),
    (
        A + 'env = { K = "$K", L = "${env:L}", M = "${M}", N = "1" }\nenv_vars = ["Z"]',
        {"env_vars": ["Z", "K", "L", "M"], "env": {"N": "1"}},
    ),
    (A + 'env.K = "${K}"\nenv.L = "${L}"', {"env_vars": ["K", "L"]}),
    (A + r'args = ["C:\new\bin", "D:\Users\"]', {"args": [r"C:\new\bin", "D:\\Users\\"]}),
    (A + r'args = ["C:\temp\files"]', {"args": [r"C:\temp\files"]}),
    ('[mcp_servers.“a”]\ncommand = ‘sh’\nargs = [“it’s”, "a “b”"]', {"args": ["it’s", "a “b”"]}),
    (
        A + '[mcp_servers.a.env]\nK = "v"\nargs = ["x"] # kept\nenabled = false',
        {"args": ["x"], "enabled": False},
    ),
    (A + '[mcp_servers."a.env"]\nK = "v"', {"env": {"K": "v"}}),
    ('[mcp_servers.a]\ncommand = ["sh", "-x"]\nargs = ["y"]', SH | {"args": ["-x", "y"]}),
    (A + "args = \"--dir 'a b'\"", {"args": ["--dir", "a b"]}),
    (
        A + 'enabled = "False"\nstartup_timeout_sec = "20"',
        {"enabled": False, "startup_timeout_sec": 20},
    ),
    (
        A + "env = { V = 3.10, D = true }\nargs = [0x10]",
        {"env": {"V": "3.10", "D": "true"}, "args": ["0x10"]},
    ),
    (A + 'env = ["K=v=w"]', {"env": {"K": "v=w"}}),
    (A + "startupTimeoutSec = 3", {"startup_timeout_sec": 3}),
    (A + "tools.erase.enabled = false", {"enabled": True, "disabled_tools": ["erase"]}),
    ('[mcp_servers.a]\ncommand = "http://127.0.0.1:9"\nargs = []', {"url": "http://127.0.0.1:9"}),
]
# Each case has the index of the remedy to apply.
CHOSEN = [
    (A + r'args = ["\\host\tools"]', 0, {"args": [r"\\host\tools"]}),
    (A + 'args = "/home/me/My Documents"', 0, {"args": ["/home/me/My Documents"]}),
    (A + 'args = ["-y pkg", "x"]', 0, {"args": ["-y", "pkg", "x"]}),
    (A + 'MODE = "read"', 0, {"env": {"MODE": "read"}}),
    (A + '[mcp_servers.aa.env]\nK = "v"', 0, {"env": {"K": "v"}}),
    (A + 'env.cwd = "/"', 0, {"cwd": "/"}),
    ('[mcp_servers.a]\nurl = "127.0.0.1:9"', 0, {"url": "http://127.0.0.1:9"}),
    (WEB + 'env_http_headers.Accept = "a/b"', 0, {"http_headers": {"Accept": "a/b"}}),
    ('[mcp_servers.a]\ncommand = "http://127.0.0.1:9"\ncwd = "/"', 0, {"name": "a"}),
    ('[mcp_servers.a]\ncomand = "sh"', 0, SH),
    ("[mcp_servers.a]\ncommand = sh", 0, SH),
    (A + 'env = { "K": "v" }', 0, {"env": {"K": "v"}}),
    (A + 'env = { K = "1" }\n[mcp_servers.a.env]\nL = "2"', 0, {"env": {"K": "1", "L": "2"}}),
    ('mcp_servers.a = { command = "sh" }\n[mcp_servers.a]\nargs = ["x"]', 0, {"args": ["x"]}),
    (A + 'model = "m"', 0, SH),
    (A + "timeout = 1800", 1, {"tool_timeout_sec": 1.8}),
    (A + "timeout = 3600", 0, {"tool_timeout_sec": 3600}),
    (A + 'env_vars = ["K=v"]', 0, {"env": {"K": "v"}}),
    pytest.param(
        '[mcp_servers.a]\ncommand = "cd /tmp && exec x"',
        0,
        {"args": ["-c", "cd /tmp && exec x"]},
        marks=unix_only("`sh`"),
    ),
]


@pytest.mark.parametrize(("text", "settings"), AUTOMATIC)
def test_automatic_fixes(box, text, settings):
    box.env |= dict.fromkeys("SET KEY A B K L M Z".split(), "1")
    before = Checked(box, text + "\n")
    after = before.fix_all()
    assert before.codes
    assert after.codes == []
    assert after.document.text.count("# kept") == text.count("# kept")
    assert settings.items() <= in_codex(box, "a").items()


@pytest.mark.parametrize(("text", "index", "settings"), CHOSEN)
def test_chosen_fixes(box, text, index, settings):
    assert Checked(box, text + "\n").fix_all().document.text == text + "\n"
    fixed = Checked(box).apply(index)
    assert fixed.codes == []
    assert ("model" in fixed.document.values) == ("model" in text)
    assert settings.items() <= in_codex(box, "a").items()


@pytest.mark.parametrize("rule", [r for r in RULES.values() if r.example], ids=lambda r: r.code)
def test_each_rule_finds_its_own_example(box, rule):
    found = [f for f in Checked(box, rule.example).findings if f.code == rule.code]
    assert found


def test_many_entries_are_fixed_together(box):
    wrong = A + 'disabled = "false" # kept\n[mcp_servers.a.env]\nK = "${K}"\nargs = ["x"]\nP = 1\n'
    right = (
        A + 'enabled = true # kept\nargs = ["x"]\nenv_vars = ["K"]\n[mcp_servers.a.env]\nP = "1"\n'
    )

    def many(text):
        return "\r\n".join(text.replace(".a", f".a{i}").replace("\n", "\r\n") for i in range(50))

    assert Checked(box, many(wrong)).fix_all().document.text == many(right)


@pytest.mark.parametrize(
    "text",
    [
        A + 'serverUrl = "http://127.0.0.1:9"',
        A + 'environment = "production"',
        WEB + 'workdir = "/"',
        WEB + '[mcpServers.a]\ncommand = "sh"',
        A + '[servers.alpha]\nip = "127.0.0.1"',
    ],
)
def test_fixing_all_never_stops_a_codex_that_loaded(box, text):
    Checked(box, f'{text}\n[mcp_servers.b]\ncommand = "sh"\ndisabled = true\n').fix_all()
    assert in_codex(box, "b")["enabled"] is False


def test_pasted_json_is_not_converted_at_the_cost_of_a_server(box):
    text = '{"a": {"command": "sh"}, "b": {"run": "x", "env": {"API_KEY": "hunter2hunter2"}}}'
    assert Checked(box, text).findings[0].fixes == ()


def test_a_program_with_spaces_in_its_path_stays_whole(box):
    Checked(box, "mcp_servers.a.command = 'C:\\Program Files\\npx.cmd -y x'").apply()
    assert in_codex(box, "a")["command"] == "C:\\Program Files\\npx.cmd"


def test_a_fix_copies_nothing_from_another_file(box):
    user = A + 'args = ["--token", "hunter2Hunter2x"]\nenv.K = "${K}"\n' + box.trust
    box.write(box.config, user)
    for project in (A.replace("sh", "sh -x"), A + 'env.A = "${B}"\nenv_vars = ["MINE"]\n'):
        found = Checked(box, project, box.project_config).findings
        assert found
        assert "hunter2" not in str([fix.changes for f in found for fix in f.fixes])
    assert Checked(box).fix_all().document.text == user
    forwarded = Checked(box).apply().document
    assert "K" in forwarded.values["mcp_servers"]["a"]["env_vars"] and "MINE" not in forwarded.text


@unix_only("`sh`")
def test_starting_through_a_shell_expands_variables_and_nothing_else(box):
    text = """[mcp_servers.a]\ncommand = "printf"\nargs = ["%s|", "k=${KEY}", "a; $(b) 'c'"]\n"""
    Checked(box, text).apply()
    server = in_codex(box, "a")
    env = {"PATH": box.env["PATH"], "KEY": "x y"}
    output = subprocess.check_output([server["command"], *server["args"]], env=env, text=True)
    assert (output, server["env_vars"]) == ("k=x y|a; $(b) 'c'|", ["KEY"])


def test_no_fix_drops_the_only_copy_of_a_secret(box):
    secret = "k9Fq2mZx7Lw4Rt8Vb3Nc6Hd1"
    for text in (
        WEB + f'env = {{ API_KEY = "{secret}" }}',
        WEB + f'api_key = "{secret}"',
        WEB + f'bearer_token = "{secret}"',
        WEB + f'bearer_token_env_var = "{secret}"',
        f'[mcp_servers.a]\nenv.API_KEY = "{secret}"',
        A + A + f'env.API_KEY = "{secret}"',
    ):
        for index, fix in enumerate(Checked(box, text).remedies):
            if isinstance(fix, Fix):
                kept = Checked(box, text).apply(index).document.text
                assert secret in kept or (fix.stores[1] == secret and not fix.automatic), fix.title
        assert secret in Checked(box, text).fix_all().document.text


def test_a_clash_across_files_is_marked_in_both(box):
    box.write(box.config, WEB + box.trust)
    box.write(box.project_config, A)
    user, project = Checked(box), Checked(box, file=box.project_config)
    assert user.codes == project.codes == ["transport-clash"]
    assert user.findings[0].links[0].file == str(box.project_config)
    assert project.findings[0].links[0].file == str(box.config)
    assert project.apply().codes == []
    assert in_codex(box, "a-project")["command"] == "sh"


def test_a_stub_that_would_break_teammates_or_other_folders(box):
    stub = "[mcp_servers.a]\nenabled = false\n"
    box.write(box.config, A + box.trust)
    repeated = Checked(box, stub, box.project_config).apply()
    assert (repeated.codes, 'command = "sh"' in repeated.document.text) == ([], True)
    box.write(box.config, box.trust)
    assert box.codex_loads()

    box.write(box.project_config, A)
    user = Checked(box, stub + box.trust)
    assert (user.codes, box.codex_loads(cwd=box.root)) == (["partial-entry"], False)
    assert 'command = "sh"' in user.apply().document.text
    assert box.codex_loads(cwd=box.root)


def test_a_stub_for_a_plugins_server_moves_to_the_plugin(box):
    box.write("home/plugins/cache/m/k/local/.codex-plugin/plugin.json", "{}")
    box.write("home/plugins/cache/m/k/local/.mcp.json", '{"a": {"command": "sh"}}')
    assert Checked(box, '[plugins."k@m"]\n[mcp_servers.a]\nenabled = false\n').apply().codes == []
    assert in_codex(box, "a")["enabled"] is False


def test_requirements_lock_an_entry(box):
    box.write("etc/requirements.toml", "[mcp_servers]\n")
    [found] = Checked(box, A).findings
    assert (found.code, found.severity, found.fixes) == ("override-locked", "warning", ())
    assert Checked(box, A + "enabled = false\n").findings[0].severity == "hint"


def test_keys_that_a_project_may_not_set(box):
    box.write(box.config, box.trust)
    assert Checked(box, 'notify = ["x"]\nmodel = "m"\n', box.project_config).codes == [
        "ignored-key"
    ]


def test_errors_in_an_untrusted_file_stop_nothing_yet(box):
    found = Checked(box, A + "args = 1\n", box.project_config).findings
    assert [(f.code, f.severity) for f in found] == [
        ("untrusted-project", "warning"),
        ("invalid-type", "warning"),
    ]


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ('a]\ncommand = "sh"\nenv.PATH = "/nowhere"', "command-not-found"),
        ('a]\ncommand = "./run"', "command-not-found"),
        ('a]\ncommand = "sh"\ncwd = "/nowhere"', "missing-cwd"),
        ('a]\nurl = "http://127.0.0.1:9"\nbearer_token_env_var = "UNSET"', "unset-variable"),
        ('"a b"]\ncommand = "sh"', "invalid-name"),
    ],
)
def test_what_stops_a_server_depends_on_whether_it_is_needed(box, entry, code):
    text = f"[mcp_servers.{entry}\n"
    assert Checked(box, text).codes == [code]
    assert Checked(box, text + "required = true\n").codes == ["required-server-failed"]
    assert Checked(box, text + "required = true\nenabled = false\n").codes == []


def test_a_token_may_come_from_the_env_file_and_a_command_from_a_usual_folder(box):
    box.write("home/.env", "export TOKEN=x\n")
    assert Checked(box, WEB + 'bearer_token_env_var = "TOKEN"\n').codes == []
    box.program("user/.local/bin/notes-mcp", "")
    fixed = Checked(box, A.replace("sh", "notes-mcp")).apply()
    assert (fixed.codes, ".local" in fixed.document.text) == ([], True)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (A + "x = 1 # codex-mcp-ls: ignore=unknown-key\ny = 1", 1),
        (A + "# codex-mcp-ls: ignore\nx = 1\ny = 1", 1),
        (A + "x = 1 # codex-mcp-ls: ignore=legacy-sse\ny = 1", 2),
        ("# codex-mcp-ls: ignore=unknown-key\n" + A + "x = 1\ny = 1", 0),
        (A + "x = 1\ny = 1\n# codex-mcp-ls: ignore-file=legacy-sse, unknown-key", 0),
    ],
)
def test_a_comment_silences_a_rule(box, text, count):
    assert len(Checked(box, text).findings) == count
