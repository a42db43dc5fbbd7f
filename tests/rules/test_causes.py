"""Causes that Codex keeps quiet about: containers, variables, plugin tables and agent roles."""

import json
import re

import pytest

from codex_mcp_ls.config.servers import Source, build_server
from codex_mcp_ls.rules.launch_environment import blame_variables
from codex_mcp_ls.rules.rule_inputs import Host, Reports
from codex_mcp_ls.rules.start_failures import check_starting
from tests.rules.checking import Checked, in_codex
from tests.support.daemon import wait_until
from tests.support.messages import contains_values, extract_numbers
from tests.support.sandbox import unix_only
from tests.wording import phrases

A = '[mcp_servers.a]\ncommand = "sh"\n'


@pytest.mark.parametrize(
    ("line", "mended"),
    [
        ("docker run --rm img", "docker run -i --rm img"),
        ("docker run --name x -p 1:1 img -i", "docker run -i --name x -p 1:1 img -i"),
        ("docker --context c container exec box x", "docker --context c container exec -i box x"),
        ("sudo podman run -v/i:/i img", "sudo podman run -i -v/i:/i img"),
        ("docker run -it img", "docker run -i img"),
        ("docker run -i --detach img", "docker run -i img"),
        ("docker run --rm -e A=1 --interactive img -t -d", None),
        ("docker run --new-switch -iv a:b --tty=false img", None),
        ("docker compose run notes", None),
        ("docker mcp gateway run", None),
    ],
)
def test_a_container_needs_its_input(box, line, mended):
    box.install("docker", "sudo")
    command, *arguments = line.split()
    checked = Checked(box, A.replace("sh", command) + f"args = {json.dumps(arguments)}\n")
    assert checked.codes == ["container-stdin"] * bool(mended)
    if mended:
        after = checked.apply()
        assert after.codes == []
        assert after.document.values["mcp_servers"]["a"]["args"] == mended.split()[1:]


def test_a_variable_that_is_asked_for_and_set_nowhere(box):
    box.write("home/.env", "IN_FILE=1\n")
    box.env["IN_SHELL"] = "1"
    names = '"IN_FILE", "IN_SHELL", "OWN", {name = "FAR", source = "remote"}, "SENTRY_AUTH_TOKEN"'
    web = '[mcp_servers.b]\nurl = "http://127.0.0.1:9"\nenv_http_headers.X-Team = "TEAM"\n'
    found = Checked(box, f'{A}env.OWN = "1"\nrequired = true\nenv_vars = [{names}]\n{web}').findings
    assert [(f.severity, f.needs) for f in found if f.code == "missing-variable"] == [
        ("warning", ("SENTRY_AUTH_TOKEN",)),
        ("info", ("TEAM",)),
    ]


@pytest.mark.parametrize(
    ("stderr", "variable"),
    [
        ("fatal: JIRA_SITE is not set", "JIRA_SITE"),
        ("KeyError: 'JIRA_SITE'", "JIRA_SITE"),
        ("error: no API token given", "JIRA_TOKEN"),
        ("getaddrinfo ENOTFOUND registry.test", "HTTPS_PROXY"),
        ("OTHER_API_KEY is required", "OTHER_API_KEY"),
        ("GIVEN_NAME must be a number", None),
        ("code: 'MODULE_NOT_FOUND', required by x", None),
        ("Segmentation fault", None),
    ],
)
def test_the_variable_that_a_failed_server_lacks(box, stderr, variable):
    box.env |= dict.fromkeys(("JIRA_SITE", "JIRA_TOKEN", "HTTPS_PROXY", "GIVEN_NAME"), "the-value")
    table = {"command": "sh", "env_vars": ["GIVEN_NAME"]}
    server = build_server("jira", [Source("user", str(box.config), table)])
    found = blame_variables(server, stderr, Host(box.context(), "this shell"))
    assert bool(found) == bool(variable)
    if variable:
        assert [(c.path[-1], c.value) for c in found.fixes[0].changes] == [("env_vars", variable)]
    assert "the-value" not in repr(found)


@unix_only("a look at the daemon's process")
def test_what_has_changed_since_the_daemon_started(box, running):
    box.env |= {"OLD": "1", "SAME": "1", "ONLY_THERE": "1"}
    box.write("home/.env", "IN_FILE=1\n")
    entry = f'{A}env_vars = ["OLD", "SAME", "NEW", "IN_FILE", "ONLY_THERE"]\n'
    with running(entry + '[mcp_servers.b]\ncommand = "late"\n'):
        box.write("late/late", "").chmod(0o755)
        box.env |= {"OLD": "2", "NEW": "1", "PATH": f"{box.env['PATH']}:{box.root}/late"}
        del box.env["ONLY_THERE"]
        checked = Checked(box)
        assert set(checked.codes) == {"stale-daemon"}
        variables = ("OLD", "SAME", "NEW", "IN_FILE", "ONLY_THERE", "PATH")
        named = [[v for v in variables if contains_values(f.cause, v)] for f in checked.findings]
        assert named == [["NEW"], ["OLD"], ["PATH"]]
        assert "codex app-server daemon restart" in checked.findings[0].message
        box.write("home/.env", "IN_FILE=2\n")
        assert contains_values(Checked(box).findings[2].message, "IN_FILE", ".env")
    assert Checked(box).codes == ["missing-variable"]


def test_another_homes_daemon_is_not_ours(box, running):
    with running() as codex:
        other = box.write("other/config.toml", f'{A}env_vars = ["NEW"]\n')
        (other.parent / "app-server-control").symlink_to(codex.socket.parent)
        box.env |= {"CODEX_HOME": str(other.parent), "NEW": "1"}
        assert Checked(box, file=other).codes == []


@pytest.mark.parametrize("plugin", ['"kit"', '"kit@shpo"', '"kit@shop"'])
def test_a_plugin_table_under_the_wrong_name(box, plugin):
    root = "home/plugins/cache/shop/kit/local"
    box.write(f"{root}/.codex-plugin/plugin.json", '{"name": "kit"}')
    box.write(f"{root}/.mcp.json", '{"notes": {"command": "sh"}}')
    server = "note" if plugin == '"kit@shop"' else "notes"
    text = f'[plugins."kit@shop"]\n[plugins.{plugin}.mcp_servers.{server}]\nenabled = false\n'
    checked = Checked(box, text)
    assert (checked.codes, in_codex(box, "notes")["enabled"]) == (["unknown-plugin"], True)
    assert (checked.apply().codes, in_codex(box, "notes")["enabled"]) == ([], False)


@pytest.mark.parametrize("table", ["history", "tui", 'projects."/p"', "skills"])
def test_a_setting_below_a_table(box, table):
    text = f'[{table}]\nmodel = "x"\n'
    box.write(box.config, text)
    if table == "skills":
        box.install_codex()
        (finding,) = json.loads(box.cli("check", "--json").stdout)["findings"]
        assert finding["code"] == "unknown-key" and phrases.BELONGS_AT_TOP in finding["message"]
    else:
        assert (Checked(box).codes, box.codex_loads()) == (["unknown-key"], True)
        assert "`" + table.replace('"', "") + ".model`" in strict_error(box)
        assert Checked(box).apply().document.values["model"] == "x"


def strict_error(box):
    return box.codex("app-server", "--print-startup-config", "--strict-config").stdout


def role(name, rest=""):
    return f'name = "{name}"\ndescription = "d"\ndeveloper_instructions = "x"\n{rest}\n'


ROLES = {
    "home/agents/good.toml": role("good", 'nickname_candidates = ["n"]\n' + A + "typo = 1"),
    "home/agents/declared.toml": 'model = "x"',
    "home/agents/stub.toml": role("stub", "[mcp_servers.a]\nenabled = false"),
    "home/agents/deep/typed.toml": role("typed", A + 'args = "x"'),
    "home/agents/camel.toml": role("camel", A.replace("mcp_s", "mcpS")),
    "home/agents/bare.toml": 'name = "bare"\ndescription = "d"',
    "home/agents/broken.toml": "[x",
    "home/roles/far.toml": "[mcp_servers.a]\nenabled = false",
    "project/.codex/agents/ours.toml": role("ours", "[mcp_servers.a]\nenabled = false"),
}


def test_the_roles_that_codex_drops(box, running):
    def files(texts):
        return {name for text in texts for name in re.findall(r"\w+(?=\.toml)", text)[:1]}

    for path, text in ROLES.items():
        box.write(path, text)
    declared = {"d": "agents/declared.toml", "f": "roles/far.toml", "g": "gone.toml"}
    tables = (
        f'[agents.{n}]\ndescription = "d"\nconfig_file = "{f}"\n' for n, f in declared.items()
    )
    with running(f"{A}enabled = false\n{''.join(tables)}") as codex:
        codex.start_thread()
        ours = [*Checked(box).findings, *Checked(box, file=box.project_config).findings]
        dropped = files(finding.message for finding in ours)
        assert dropped == {"stub", "typed", "camel", "bare", "broken", "far", "gone", "ours"}
        wait_until(lambda: files(map(json.dumps, codex.events)) >= dropped)
        assert files(t for t in map(json.dumps, codex.events) if "agent role" in t) == dropped

    box.install_codex()
    named = box.cli("check", "--json", *(box.root / path for path in ROLES))
    found = {(*files([f["path"]]), f["code"]) for f in json.loads(named.stdout)["findings"]}
    expected = {(name, "dropped-role") for name in dropped - {"gone", "broken"}}
    assert found == expected | {("good", "unknown-key"), ("broken", "syntax-error")}


@pytest.mark.parametrize(
    ("dotenv", "line"),
    [
        ("A=1\nAPI_TOKEN=hush hush\n", 2),
        ("A=it's fine\r\nB=1\r\nAPI_TOKEN=hush\r\n", 1),
        ("\ufeffAPI_TOKEN=hush\n", 1),
        ("API_TOKEN: hush\n", 1),
        ("# API_TOKEN=hush\nA=two words\n", None),
    ],
)
def test_a_variable_on_a_line_that_codex_skips(box, dotenv, line):
    box.write("home/.env", dotenv)
    (found,) = Checked(box, f'{A}env_vars = ["API_TOKEN"]\n').findings
    assert extract_numbers(found.cure) == ([line] if line else []) and ".env" in found.cure
    assert "hush" not in found.message


@pytest.mark.parametrize(
    ("command", "code"), [("absent", "command-not-found"), ("sh", "server-failed")]
)
def test_a_cause_that_can_be_seen_stands_in_for_codexs_vague_one(box, command, code):
    server = Checked(box, A.replace("sh", command)).workspace.saved.servers["a"]
    reports = Reports("failed", "No such file or directory")
    assert [f.code for f in check_starting(server, reports, Host(box.context(), "here"))] == [code]
