"""`edit` types each value by its key, and writes the file in which that takes effect."""

import pytest

from tests.rules.checking import in_codex
from tests.support.in_process import refused, succeeds
from tests.support.messages import contains_values
from tests.wording import phrases

A = '[mcp_servers.a]\ncommand = "sh" # the shell\n'


def test_values_get_the_type_of_their_key(box):
    box.write(box.config, A)
    settings = "env.PORT=80", "env.a.b=true", "args=-x 'a b'", "startup_timeout_sec=2m"
    more = "enabled=no", "disabled_tools=x,y", "tools.fs.read.approval_mode=prompt"
    succeeds(box, "edit", "a", *settings, *more)
    wanted = {
        "env": {"PORT": "80", "a.b": "true"},
        "args": ["-x", "a b"],
        "startup_timeout_sec": 120,
        "enabled": False,
        "disabled_tools": ["x", "y"],
    }
    assert wanted.items() <= in_codex(box, "a").items()
    assert '"fs.read"' in box.read(box.config)
    keys = (setting.partition("=")[0] for setting in (*settings, *more))
    succeeds(box, "edit", "a", *(f"--unset={key}" for key in keys))
    assert box.read(box.config) == A


INVALID_SETTINGS = [
    ([], ["KEY=VALUE"]),
    (["MODE"], ["KEY=VALUE"]),
    (["MODE=ro"], ["`MODE`", "`env.MODE`"]),
    (["timeout=5"], ["`tool_timeout_sec`"]),
    (["requird=true"], ["`required`"]),
    (["required=maybe"], ["`required`"]),
    (["args.0=x"], ["`args`"]),
    (["args=[1]"], ["`args`", 1]),
    (['args=-c "exec x'], ["`args`"]),
    (["bearer_token=x"], ["`bearer_token_env_var`"]),
    (["default_tools_approval_mode=x"], ["`prompt`"]),
    (["url=http://127.0.0.1:9"], ["`url`", "`command`"]),
    (["--unset", "command"], ["`command`"]),
    (["--unset", "cwd"], ["`cwd`"]),
    (["cwd=/", "--unset", "cwd"], ["`cwd`"]),
]


@pytest.mark.parametrize(("words", "values"), INVALID_SETTINGS)
def test_a_bad_setting_changes_nothing(box, words, values):
    box.write(box.config, A)
    assert contains_values(refused(box, "edit", "a", *words, reason="invalid"), *values)


def test_each_key_goes_to_the_file_that_decides_it(box):
    box.write(box.config, A + 'env.MODE = "u"\n' + box.trust)
    box.write(box.project_config, A + 'env.MODE = "p"\n')
    succeeds(box, "edit", "a", "env.MODE=new")
    assert (in_codex(box, "a")["env"], '"u"' in box.read(box.config)) == ({"MODE": "new"}, True)
    assert "project/.codex/config.toml:3" in refused(
        box, "edit", "a", "env.MODE=x", "--scope=user", reason="overridden"
    )
    assert "home/config.toml:3" in succeeds(box, "edit", "a", "--unset=env.MODE", "--scope=project")
    message = refused(box, "edit", "a", "env={}", "--scope=project", reason="overridden")
    assert contains_values(message, "home/config.toml:3", "`env.MODE`")
    succeeds(box, "edit", "a", "env.MODE=again", "--scope=project")
    succeeds(box, "edit", "a", "--unset=env.MODE")
    assert "env" not in in_codex(box, "a")


def test_a_project_gets_a_whole_entry_and_no_secret(box):
    box.write(box.config, user := A + 'args = ["-x"]\n' + box.trust)
    assert "--yes" in refused(
        box, "edit", "a", "env.MODE=ro", "--scope=project", reason="confirmationRequired"
    )
    secret = "env.TOKEN=hunter2Hunter2xyz"
    assert "hunter2" not in refused(
        box, "edit", "a", secret, "--scope=project", "--yes", reason="secret"
    )
    succeeds(box, "edit", "a", "env.MODE=ro", "--scope=project", "--yes")
    assert box.read(box.config) == user
    box.write(box.config, box.trust)
    assert {"args": ["-x"], "env": {"MODE": "ro"}}.items() <= in_codex(box, "a").items()


def test_the_transport_can_change_and_trouble_is_said(box):
    box.write(box.config, A)
    assert '+cwd = "/"' in succeeds(box, "edit", "a", "cwd=/", "--dry-run")
    assert phrases.WILL_NOT_START in succeeds(box, "edit", "a", "command=no-such-program")
    assert "\na: `env`: " in succeeds(box, "edit", "a", "env.K=${K}")
    succeeds(box, "edit", "a", "url=http://127.0.0.1:9", "--unset=command", "--unset=env")
    assert in_codex(box, "a")["url"] == "http://127.0.0.1:9"


def test_a_plugins_server_takes_only_switches(box):
    box.write("home/plugins/cache/m/k/local/.codex-plugin/plugin.json", "{}")
    box.write("home/plugins/cache/m/k/local/.mcp.json", '{"a": {"command": "sh"}}')
    box.write(box.config, '[plugins."k@m"]\n')
    assert "k@m" in refused(box, "edit", "a", "env.K=v", reason="plugin")
    succeeds(box, "edit", "a", "disabled_tools=x")
    assert in_codex(box, "a")["disabled_tools"] == ["x"]


def test_a_projects_server_does_not_spread_to_the_user_file(box):
    box.write(box.config, box.trust)
    box.write(box.project_config, A + 'args = ["-x"]\n')
    assert "project/.codex/config.toml:1" in refused(
        box, "edit", "a", "env.MODE=ro", "--scope=user", reason="overridden"
    )
