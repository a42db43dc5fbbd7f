"""One case for each command. They run in definition order, and leave the five servers unchanged."""

import asyncio
import json
import os
import re
import select
import signal
import tomllib

from tests.codex.test_login import browse
from tests.formats.snapshots import assert_matches_listing
from tests.formats.stored_samples import read_stored_sample
from tests.formats.used_home import CRASH_STDERR, SECRET
from tests.support.daemon import wait_until


def index_by_name(items):
    return {item["name"]: item for item in items}


def check_status(cli, home):
    rows = index_by_name(cli.run_json("status")["data"])
    assert {name for name, row in rows.items() if not row["enabled"]} == {"inactive"}
    assert CRASH_STDERR in cli.run("status", "broken")


def check_live_status(cli, home):
    status = cli.run_json("status", "notes", "--verbose", "--live", sample_name="status-verbose")
    assert status["session"]["threadId"] == home.thread_id
    assert [tool["name"] for tool in status["data"][0]["tools"]] == ["echo", "erase"]


def check_findings(cli, home):
    (finding,) = cli.run_json("check")["findings"]
    line = home.box.read(home.box.config).splitlines().index("colour = 1") + 1
    assert (finding["code"], finding["line"], finding["column"]) == ("unknown-key", line, 1)


def check_github_annotations(cli, home):
    project = home.create_untrusted_project("annotated")
    text = '[mcp_servers.a]\ncommand = "true"\ncolour = 1\nenabled = "no"\n'
    home.box.write(project / ".codex/config.toml", text)
    output = cli.run("check", "--all", "--format", "github", cwd=project, exit_code=1)
    annotations = re.findall(r"^(::.+?::).+", output, re.MULTILINE)
    assert_matches_listing("github-annotations.txt", {"check --format github": set(annotations)})


def check_doctor(cli, home):
    report = cli.run_json("doctor", exit_code=1)
    verdicts = {server["name"]: server["verdict"] for server in report["servers"]}
    assert (verdicts["notes"], verdicts["broken"], verdicts["inactive"]) == ("ok", "error", "off")
    assert ("server-failed", "broken") in [(x["code"], x["server"]) for x in report["troubles"]]


def check_logs(cli, home):
    lines = cli.run_json("logs", "broken")["data"]
    assert {"failed", "stderr"} <= {line["kind"] for line in lines}
    assert CRASH_STDERR in [line["text"] for line in lines]
    assert "started" in {line["kind"] for line in cli.run_json("logs", "notes")["data"]}
    with cli.start("logs", "broken", "--follow", "--json", exit_code=-signal.SIGTERM) as process:
        first_line = json.loads(process.stdout.readline())
        process.terminate()
    assert first_line == lines[0]


def check_usage(cli, home):
    servers = index_by_name(cli.run_json("usage")["data"])
    assert (servers["notes"]["calls"], servers["spare"]["use"]) == (1, "unused")


def check_menu(cli, home):
    controller, terminal = os.openpty()
    screen = bytearray()

    def read_screen():
        if select.select([controller], [], [], 0)[0]:
            screen.extend(os.read(controller, 65536))
        return screen

    try:
        with cli.start("menu", env={"TERM": "xterm"}, stdin=terminal, stdout=terminal) as process:
            wait_until(lambda: b"spare" in read_screen() or process.poll() is not None)
            os.write(controller, b"q")
            wait_until(lambda: read_screen() and process.poll() is not None)
    finally:
        os.close(controller)
        os.close(terminal)
    assert [name for name in home.read_servers() if name.encode() not in screen] == []


def check_disable_and_enable(cli, home):
    cli.run("disable", "spare")
    assert home.read_servers()["spare"]["enabled"] is False
    cli.run("enable", "spare")
    assert home.box.codex_server("spare")["enabled"] is True


def check_tool_history_and_undo(cli, home):
    cli.run("tool", "spare", "erase", "off")
    assert home.read_servers()["spare"]["disabled_tools"] == ["erase"]
    cli.run("undo")
    assert "disabled_tools" not in home.read_servers()["spare"]
    undo, change, *_ = cli.run_json("history")["data"]
    assert (undo["undoes"], change["undone"]) == (change["id"], True)


def check_sets_use_and_launch(cli, home):
    names = ["broken", "docs", "notes", "spare"]
    cli.run("sets", "save", "all", *names)
    cli.run("sets", "save", "minimal", "notes")
    sets = index_by_name(cli.run_json("sets")["data"])
    assert (sets["all"]["current"], sets["minimal"]["servers"]) == (True, ["notes"])
    launched = json.loads(cli.run("launch", "minimal", "--", "mcp", "get", "--json", "spare"))
    assert launched["enabled"] is False
    config = home.box.read(home.box.config)
    home.box.write(home.box.config, f'{config}[mcp_servers.extra]\ncommand = "true"\n')
    cli.run("use", "all")
    assert home.read_servers()["extra"]["enabled"] is False
    cli.run("sets", "remove", "all", "--yes")
    assert home.read_sets() == {"minimal": ["notes"]}


def check_search(cli, home):
    (server,) = cli.run_json("search", "notes", "--registry", home.registry.url)["data"]
    assert server["registryName"] == "io.github.acme/notes-mcp"


def check_add_edit_rename_and_remove(cli, home):
    cli.run("add", "added", "--set", "enabled=false", "--", "true", "x")
    assert home.read_servers()["added"] == {"command": "true", "args": ["x"], "enabled": False}
    cli.run("edit", "added", f"env.GITHUB_TOKEN={SECRET}")
    assert home.read_servers()["added"]["env"] == {"GITHUB_TOKEN": SECRET}
    cli.run("rename", "added", "renamed")
    assert home.read_servers().keys() & {"added", "renamed"} == {"renamed"}
    assert "move" in cli.run("secrets")
    cli.run("secrets", "move", "renamed", "--yes")
    assert home.read_servers()["renamed"]["env_vars"] == ["GITHUB_TOKEN"]
    assert SECRET in home.box.read(home.box.home / ".env")
    cli.run("remove", "renamed")
    assert "renamed" not in home.read_servers()


def check_import(cli, home):
    cli.run("import", home.create_import_file("imported"), "--scope", "user")
    assert home.read_servers()["imported"] == {"command": "true", "enabled": False}


def check_trust(cli, home):
    project = home.create_untrusted_project("command-project")
    cli.run("trust", "--yes", cwd=project)
    assert home.is_trusted(project)


def check_probe(cli, home):
    results = index_by_name(cli.run_json("probe", "notes", "broken", exit_code=1)["results"])
    assert (results["notes"]["ok"], results["broken"]["exitCode"]) == (True, 3)


def check_call(cli, home):
    report = cli.run_json("call", "notes", "echo", '{"text": "ping"}')
    assert (report["text"], report["via"]) == ("notes echo: ping", "thread")


def check_refresh(cli, home):
    ready_count = home.codex.announcements("notes")
    cli.run("refresh", "--yes")
    assert wait_until(lambda: home.codex.announcements("notes") > ready_count)


def check_restart(cli, home):
    spawn_count = home.get_spawn_count("notes")
    cli.run("restart", "notes")
    assert home.get_spawn_count("notes") > spawn_count


def check_login_and_logout(cli, home):
    credentials = home.box.home / ".credentials.json"
    with cli.start("login", "docs", "--no-browser") as process:
        url = next(line for line in process.stdout if line.startswith("http"))
        asyncio.run(browse(url.strip()))
    assert any(token in credentials.read_text() for token in home.oauth_server.tokens)
    cli.run("logout", "docs")
    assert not credentials.exists()


def check_demo(cli, home):
    with cli.start("demo", env={"TMPDIR": str(home.box.root)}):
        pass
    (config,) = home.box.root.glob("codex-mcp-ls-demo-*/config.toml")
    notes = tomllib.loads(config.read_text())["mcp_servers"]["notes"]
    assert notes["enabled"] is False
    released = tomllib.loads(read_stored_sample("demo")["home/config.toml"])
    assert notes["args"] == released["mcp_servers"]["notes"]["args"]


def check_completion(cli, home):
    assert "complete --command codex-mcp-ls" in cli.run("completion", "fish")


def check_help(cli, home):
    assert "--bearer-token-env-var" in cli.run("help", "add")


def check_serve(cli, home):
    params = {"processId": None, "rootUri": None, "capabilities": {}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    # LSP prescribes exit code 1 if the client leaves without `shutdown`.
    output = cli.run("serve", input=f"Content-Length: {len(body)}\r\n\r\n{body}", exit_code=1)
    assert json.loads(output[output.index("{") :])["result"]["serverInfo"]["name"] == "codex-mcp-ls"
