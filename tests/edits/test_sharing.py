"""No route puts a secret into a project file, and `check` finds one that is there."""

import json

import pytest

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.sharing import check_shared
from tests.redact.test_policy import AWS, COMMIT, DIGEST, GITHUB, PASSWORD, UUID
from tests.rules.checking import Checked, in_codex
from tests.support.messages import contains_values, extract_commands

A = '[mcp_servers.a]\ncommand = "sh"\n'


@pytest.fixture
def add(box):
    box.write(box.config, box.trust)
    return lambda *words: box.cli("add", "a", "--scope", "project", *words)


@pytest.mark.parametrize(
    "args",
    [
        ["-e", f"AWS_SECRET_ACCESS_KEY={AWS}"],
        ["--password", f"-{PASSWORD}"],
        [json.dumps(json.dumps({"apiKey": PASSWORD}))],
    ],
)
def test_a_sure_secret_is_refused_even_with_a_yes(box, add, args):
    done = add("--yes", "--", "sh", *args)
    assert (done.returncode, box.project_config.exists()) == (1, False)
    assert contains_values(done.stderr, "`args`", "--scope user") and "--yes" not in done.stderr


def test_settings_and_pins_are_kept_and_a_secret_variable_is_forwarded(box, add):
    args = [f"image@sha256:{DIGEST}", f"git+https://h/r@{COMMIT}"]
    done = add("--env", "MODE=ro", "--env", f"TOKEN={GITHUB}", "--", "sh", *args)
    assert contains_values(done.stdout, "TOKEN")
    wanted = {"args": args, "env": {"MODE": "ro"}, "env_vars": ["TOKEN"]}
    assert wanted.items() <= in_codex(box, "a").items()
    box.env["TOKEN"] = GITHUB
    assert Checked(box, file=box.project_config).codes == []


def test_a_doubtful_value_is_shown_and_asked_about(box, add):
    done = add("--", "sh", "--tenant", UUID)
    assert (done.returncode, box.project_config.exists()) == (1, False)
    assert UUID in done.stderr
    assert "--yes" in done.stderr
    assert add("--yes", "--", "sh", "--tenant", UUID).returncode == 0
    assert in_codex(box, "a")["args"] == ["--tenant", UUID]


def test_an_import_asks_too_and_leaves_out_what_is_sure(box):
    box.write(box.config, box.trust)
    servers = {
        "a": {"url": "http://127.0.0.1:9", "headers": {"X-Org": UUID, "X-Api-Key": PASSWORD}},
        "b": {"command": "sh", "args": ["--token", PASSWORD]},
    }
    command = (
        "import",
        box.write("mcp.json", json.dumps({"mcpServers": servers})),
        "--scope=project",
    )
    assert UUID in box.cli(*command).stderr
    assert "\nb: " in box.cli(*command, "--yes").stdout
    assert "mcp_servers.b" not in box.read(box.project_config)
    assert in_codex(box, "a")["http_headers"] == {"X-Org": UUID}
    assert PASSWORD not in box.read(box.project_config)


def test_only_what_is_new_to_the_file_counts():
    entry = {"command": "sh", "args": ["--token", PASSWORD, UUID]}
    assert check_shared({"mcp_servers": {"a": entry}}, {"mcp_servers": {"b": entry}}, "f") is None
    assert check_shared({}, {"mcp_servers": {"a": entry}}, "f", json.dumps(entry)) is None
    with pytest.raises(Refusal, match=r"`model_providers\.x\.token`"):
        check_shared({}, {"model_providers": {"x": {"token": PASSWORD}}}, "f")


def test_adding_a_secret_to_a_home_in_git_warns(box):
    def adding(name):
        return box.cli("add", name, "--env", f"TOKEN={GITHUB}", "--", "sh").stdout

    assert "secrets move" not in adding("a")
    box.write("home/.git/HEAD", "")
    assert "codex-mcp-ls secrets move b" in extract_commands(adding("b"))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (A + f'env.ANY = "{GITHUB}"', 1),
        (A + f'args = ["https://h/#{GITHUB}"]', 1),
        (A + f'# env.ANY = "{GITHUB}"', 1),
        (f'shell_environment_policy.set.API_KEY = "{PASSWORD}"', 1),
        (A + f'args = ["--tenant", "{UUID}"] # token: ask-the-team, {COMMIT}', 0),
        (A + f'env.TOKEN = "{PASSWORD}" # codex-mcp-ls: ignore=literal-secret', 0),
    ],
)
@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_secret_in_a_project_file_is_an_error(box, text, count, is_trusted):
    box.write(box.config, box.trust if is_trusted else "")
    findings = Checked(box, text + "\n", box.project_config).findings
    assert [f.severity for f in findings if f.code == "literal-secret"] == ["error"] * count


def test_the_hook_fails_on_it_outside_git_too(box):
    file = box.write("plain/.codex/config.toml", A + f'env.TOKEN = "{GITHUB}"\n')
    done = box.cli("check", file)
    assert (done.returncode, GITHUB in done.stdout) == (1, False)
    box.write(file, A + 'env.MODE = "ro"\n')
    assert box.cli("check", file).returncode == 0
