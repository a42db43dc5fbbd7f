"""`doctor` names the cause and the cure, and puts them first."""

import json
import os
import shutil
import signal
import sys

from codex_mcp_ls.codex.causes import NO_SUCH_FILE
from codex_mcp_ls.features.triage.layout import _MARKS
from codex_mcp_ls.features.triage.setting import _STALLS
from codex_mcp_ls.rows.row import _GIVEN
from codex_mcp_ls.system.programs import shell_line
from tests.probe.entries import RUN_AWKWARD
from tests.support.codex_log import failed, write_log
from tests.support.daemon import OFFLINE_CONFIG, wait_until
from tests.support.live import edit
from tests.support.lsp import editing
from tests.support.mcp_http import HttpFixture
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values, extract_commands, find_lines
from tests.support.sandbox import CODEX, codex_version, unix_only
from tests.wording import phrases


def get_errors(box, name="a"):
    done = box.cli("doctor", name, "--json")
    errors = [t for t in json.loads(done.stdout)["troubles"] if t["level"] == "error"]
    assert (done.returncode, done.stderr) == (int(bool(errors)), "")
    return errors


def test_each_cause_in_its_turn(box, log):
    box.install_codex()
    box.write(box.config, OFFLINE_CONFIG + "[broken")
    extra = 'enabled = false\nenabled_tools = ["none"]'
    box.write(box.project_config, stdio_entry("a", log, "crash", extra))
    for code, cure in [
        ("invalid-config", lambda: edit(box, "[broken", "")),
        ("untrusted-project", lambda: box.write(box.config, OFFLINE_CONFIG + box.trust)),
        ("disabled", lambda: edit(box, "enabled = false\n", "", box.project_config)),
        ("server-failed", lambda: edit(box, '"crash"', '"ok"', box.project_config)),
        ("no-tools", lambda: edit(box, '"none"', '"echo"', box.project_config)),
    ]:
        (error,) = get_errors(box)
        assert error["code"] == code
        assert ("missing setting" in error["cause"]) == (code == "server-failed")
        assert bool(spawned(log)) == (code in ("server-failed", "no-tools"))
        cure()
    assert get_errors(box) == []


@unix_only("a look at the daemon's process")
def test_it_names_what_it_used_and_masks_secrets(box, running, log):
    box.install_codex()
    box.env["TOKEN"] = "token-value-123"
    with HttpFixture() as http:
        web = http.entry("web", 'bearer_token_env_var = "TOKEN"').replace(
            "/mcp", "/mcp?key=hush-hush"
        )
        with running(web + stdio_entry("a", log)) as user:
            user.start_thread()
            text, version = box.cli("doctor").stdout, ".".join(map(str, codex_version()))
            assert find_lines(text, box.bin / "codex", version)
            assert find_lines(text, version, user.socket)
            assert any(line.endswith(f" {box.home}") for line in text.splitlines())
            assert text.count(phrases.CONNECTED_SUMMARY) == 2
            for output in (box.cli(command, "web").stdout for command in ("doctor", "status")):
                assert f"TOKEN ({phrases.VARIABLE_SET} {phrases.IN_DAEMON})" in output
                assert find_lines(output, 30, 300)
                assert "hush-hush" not in output and "token-value-123" not in output

            user.process.send_signal(signal.SIGSTOP)
            (error,) = get_errors(box)
            assert error["code"] == "codex-stalls" and _STALLS in error["cause"]
            assert "codex app-server daemon restart" in error["cure"]


def test_a_codex_without_its_code_mode_host(box, log):
    box.write(box.config, OFFLINE_CONFIG + stdio_entry("a", log))
    try:
        os.link(CODEX, box.bin / os.path.basename(CODEX))
    except OSError:
        shutil.copy(CODEX, box.bin / os.path.basename(CODEX))
    (error,) = get_errors(box)
    assert error["code"] == "code-mode-host" and "codex-code-mode-host" in error["cause"]


def test_a_codex_that_stalls(box, log):
    box.write(box.config, stdio_entry("a", log))
    box.program("bin/codex", "import time; time.sleep(60)")
    (error,) = get_errors(box)
    assert error["code"] == "codex-stalls" and _STALLS in error["cause"]
    assert os.path.join("bin", "codex") in error["cause"]


def needing(box, log, name, variable, extra=""):
    """The entry of a server that ends at once unless it gets the variable."""
    check = f'[ -n "${variable}" ] || {{ echo "fatal: {variable} is not set" >&2; exit 1; }}'
    box.write(box.bin / name, f'#!/bin/sh\n{check}\nexec {sys.executable} "$@"\n').chmod(0o755)
    return stdio_entry(name, log, extra=extra).replace(sys.executable, name, 1)


@unix_only("a look at the daemon's process")
def test_what_differs_between_the_shell_and_the_daemon(box, running, log):
    box.install_codex()
    box.install("docker")
    box.write(box.project / "run", f'#!/bin/sh\nexec {sys.executable} "$@"\n').chmod(0o755)
    # Codex writes its log after ten seconds, or as soon as it has this many lines.
    box.write(box.bin / "noisy", "#!/bin/sh\nsleep 0.5; seq 300 >&2\n").chmod(0o755)
    entries = [
        stdio_entry("fine", log),
        needing(box, log, "jira", "JIRA_TOKEN", 'env_vars = ["JIRA_TOKEN"]'),
        needing(box, log, "chat", "CHAT_TOKEN"),
        stdio_entry("local", log, extra='cwd = "."').replace(sys.executable, "./run", 1),
        '[mcp_servers.boxed]\ncommand = "docker"\nargs = ["run", "image"]\n',
        '[mcp_servers.noisy]\ncommand = "noisy"\n',
    ]
    codex = running("".join(entries))
    project, box.project = box.project, box.root
    with codex:
        box.project = project
        box.env |= {"JIRA_TOKEN": "jira-token-value", "CHAT_TOKEN": "chat-token-value"}
        codex.start_thread()
        wait_until(lambda: "failed" in box.cli("logs", "jira").stdout)
        report = json.loads(box.cli("doctor", "--json").stdout)
        errors = {t["server"]: t for t in report["troubles"] if t["level"] == "error"}
        assert {name: trouble["code"] for name, trouble in errors.items()} == {
            "boxed": "container-stdin",
            "chat": "unforwarded-variable",
            "jira": "stale-daemon",
            "local": "relative-cwd",
            "noisy": "server-failed",
        }
        assert "codex app-server daemon restart" in errors["jira"]["cure"]
        assert any("fatal: JIRA_TOKEN is not set" in line for line in errors["jira"]["evidence"])
        assert "token-value" not in json.dumps(report)
        lines = report["text"].splitlines()
        leads = [line.split()[:2] for line in lines[1:5]]
        assert leads[::2] == [[_MARKS["error"], "boxed:"], [_MARKS["error"], "chat:"]]
        assert [lead[0] for lead in leads[1::2]] == ["->", "->"]
        assert sum(line.startswith(("  ok   fine", "fine")) for line in lines) == 1
        assert "`env_vars`" in box.cli("probe", "chat").stdout


def test_a_newcomer_learns_what_is_lacking_before_trusting_anything(box, log):
    team = stdio_entry("errors", log, extra='env_vars = ["SENTRY_AUTH_TOKEN"]')
    team += '[mcp_servers.sheets]\ncommand = "not-installed"\n'
    box.write(box.project_config, team + '[mcp_servers.web]\nurl = "http://127.0.0.1:9/mcp"\n')
    box.write(box.config, stdio_entry("mine", log))
    done = box.cli("doctor", "--json")
    assert (done.returncode, spawned(log, "errors")) == (1, [])
    report = json.loads(done.stdout)
    assert report["troubles"][0]["code"] == "untrusted-project"
    assert {(n["kind"], n["name"], *n["servers"], n["certain"]) for n in report["needs"]} == {
        ("variable", "SENTRY_AUTH_TOKEN", "errors", True),
        ("login", "web", "web", False),
        ("program", "not-installed", "sheets", True),
    }
    assert find_lines(report["text"], "SENTRY_AUTH_TOKEN", "errors")


def test_a_failure_in_a_codex_that_cannot_be_joined(box, log):
    box.write(box.config, stdio_entry("a", log))
    write_log(box, failed("a", "No such file or directory (os error 2)"))
    first = json.loads(box.cli("doctor", "--json").stdout)["troubles"][0]
    assert (first["level"], first["code"]) == ("warning", "logged-failure")
    assert os.path.basename(sys.executable) in first["cause"] and NO_SUCH_FILE not in first["cause"]


@unix_only("a look at the daemon's process")
def test_a_probe_fares_as_the_running_daemon_would(box, running, log):
    box.write(box.project / "run", f'#!/bin/sh\nexec {sys.executable} "$@"\n').chmod(0o755)
    entries = [
        needing(box, log, "late", "LATE_TOKEN", 'env_vars = ["LATE_TOKEN"]'),
        needing(box, log, "early", "EARLY_TOKEN", 'env_vars = ["EARLY_TOKEN"]'),
        stdio_entry("easy", log, extra='env_vars = ["LATE_TOKEN"]\ncwd = "."'),
        stdio_entry("local", log, extra='cwd = "."').replace(sys.executable, "./run", 1),
        '[mcp_servers.loud]\ncommand = "sh"\nenv_vars = ["EARLY_TOKEN"]\n'
        'args = ["-c", "echo $EARLY_TOKEN >&2"]\n',
    ]
    codex = running("".join(entries))
    project, box.project, box.env["EARLY_TOKEN"] = box.project, box.root, "early-token-value"
    with codex:
        box.project, box.env["LATE_TOKEN"] = project, "late-token-value"
        del box.env["EARLY_TOKEN"]
        printed = box.cli("probe", "--json").stdout
        results = {result["name"]: result for result in json.loads(printed)["results"]}
        thread = codex.start_thread()
        for name, result in results.items():
            asked = {"threadId": thread, "serverName": name}
            (status,) = codex.call("mcpServerStatus/list", asked)["data"]
            assert result["ok"] == (status["runtimeStatus"] == "connected") == name.startswith("ea")
    assert "daemon restart" in results["late"]["advice"]
    assert contains_values(results["local"]["advice"], "`cwd`", box.root)
    assert "EARLY_TOKEN" in results["loud"]["message"] and "token-value" not in printed


def test_a_repair_outside_the_config_and_a_server_that_no_file_names(box, running, log):
    box.program("bin/flaky", "raise SystemExit(3)")
    with running('[mcp_servers.a]\ncommand = "flaky"\n') as codex:
        codex.start_thread(config={"mcp_servers": {"given": {"command": "/bin/false"}}})
        assert json.loads(box.cli("probe", "--json").stdout)["results"][0]["exitCode"] == 3
        box.program("bin/flaky", RUN_AWKWARD)
        row = json.loads(box.cli("status", "--tools", "--json").stdout)["data"][0]
        assert (row["name"], row["state"], row["probe"]["ok"]) == ("a", "failed", True)
        assert not contains_values(row["detail"], 3)
        (error,) = get_errors(box, "given")
        assert error["code"] == "thread-server" and _GIVEN in error["cause"]


def test_cures_look_at_the_same_config(box, log):
    box.write("home/work.config.toml", stdio_entry("a", log, extra="enabled = false"))
    done = box.cli("-C", "project", "-p", "work", "doctor", "a", cwd=box.root)
    words = extract_commands(done.stdout)[0].split()
    assert words == ["codex-mcp-ls", "-C", "project", "-p", "work", "enable", "a"]
    assert box.cli(*words[1:], cwd=box.root).returncode == 0
    troubles = json.loads(box.cli("-p", "wrok", "doctor", "--json").stdout)["troubles"]
    assert [
        "wrok.config.toml" in t["cause"] for t in troubles if t["code"] == "missing-profile"
    ] == [True]


def test_cures_keep_the_overrides_without_their_secrets_and_the_chosen_codex(box):
    box.write(box.config, "[mcp_servers.a]\nenabled = false\n")
    options = ["-c", "mcp_servers.a.command=run", "--codex", "elsewhere"]
    secret = ["-c", "mcp_servers.a.env.TOKEN=very-secret-value"]
    said = box.cli(*options[:2], *secret, *options[2:], "doctor", "a").stdout
    assert "very-secret-value" not in said
    cure = extract_commands(said)[0]
    assert "-c mcp_servers.a.command=run -c " in cure.replace('"', "")
    assert "<TOKEN>" in cure and cure.endswith("--codex elsewhere enable a")


async def test_an_editors_cures_name_its_folder_and_codex(box):
    box.write(box.config, '[mcp_servers.a]\ncommand = "run"\nenabled = false\n')
    async with editing(box, {"codexPath": "elsewhere"}) as editor:
        cure = (await editor.ask("doctor", name="a"))["troubles"][0]["cure"]
    line = shell_line(
        ["codex-mcp-ls", "-C", str(box.project), "--codex", "elsewhere", "enable", "a"]
    )
    assert extract_commands(cure) == [line]
