"""The command line, without a running Codex."""

import json
import os
import re
import shutil
import sys

import pytest

from codex_mcp_ls.rows.labels import LABELS
from codex_mcp_ls.system import WINDOWS
from tests.support.messages import contains_values, extract_numbers, find_lines
from tests.support.sandbox import COMMAND

A, B = '[mcp_servers.a]\ncommand = "sh"\n', '[mcp_servers."b.c"]\ncommand = "sh"\n'


def enabled(box, *options):
    rows = json.loads(box.cli(*options, "status", "--json").stdout)["data"]
    return {row["name"]: row["enabled"] for row in rows}


def test_status_takes_codexs_options(box):
    box.write(box.config, A + B + box.trust)
    box.write("home/work.config.toml", "mcp_servers.a.enabled = false\n")
    box.write(box.project_config, B + "enabled = false\n")
    assert enabled(box) == {"a": True, "b.c": False}
    assert enabled(box, "-C", box.root) == {"a": True, "b.c": True}
    assert enabled(box, "-p", "work")["a"] is False
    assert enabled(box, "-p", "work", "-c", "mcp_servers.a.enabled=true")["a"] is True
    assert re.search(rf"\[ \] b\.c +{LABELS['disabled']}", box.cli("status").stdout)
    assert find_lines(box.cli("status", "a").stdout, 30, 300)


def test_status_still_lists_when_codex_would_refuse(box):
    box.write(box.config, A + "[mcp_servers.stub]\nenabled = false\n")
    status = json.loads(box.cli("status", "--json").stdout)
    assert (status["loads"], len(status["data"])) == (False, 2)
    assert "config.toml:3" in status["message"]


def test_status_loads_no_heavy_library(box):
    done = box.run(sys.executable, "-X", "importtime", *COMMAND[WINDOWS:], "status")
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "toml_rs" in loaded
    assert not loaded & {"pygls", "mcp", "anyio", "asyncio", "tomlkit", "websockets"}
    assert not loaded & {"rich", "argcomplete", "termcolor", "hashlib"}
    assert not loaded & {"json", "codex_mcp_ls.toml.splices"}


def test_switching(box):
    box.write(box.config, A + B)
    assert box.cli("disable", "a", "b.c").returncode == 0
    assert box.codex_server("b.c")["enabled"] is False
    assert box.cli("enable", "a").returncode == 0
    assert box.cli("enable", "--only", "b.c").returncode == 0
    assert enabled(box) == {"a": False, "b.c": True}

    before = box.read(box.config)
    refused = box.cli("enable", "a", "b.d")
    assert (refused.returncode, box.read(box.config)) == (1, before)
    assert "b.c" in refused.stderr


def test_turning_on_for_one_project_asks_first(box):
    box.write(box.config, A + 'args = ["x"]\nenv.KEY = "private"\nenabled = false\n' + box.trust)
    asked = box.cli("enable", "a", "--scope", "project")
    assert (asked.returncode, box.project_config.exists()) == (1, False)
    assert "--yes" in asked.stderr
    assert box.cli("enable", "a", "--scope", "project", "--yes").returncode == 0
    assert "private" not in box.read(box.project_config)
    assert box.codex_server("a")["enabled"] is True


def test_check_reports_and_fixes(box):
    box.write(box.config, '# é\nmcp_servers.a = { command = "😀", args = "x" }\n')
    done = box.cli("check", "--json", "--ignore", "command-not-found")
    [found] = json.loads(done.stdout)["findings"]
    assert (done.returncode, found["path"], found["severity"]) == (1, str(box.config), "error")
    assert (found["code"], found["line"], found["column"]) == ("invalid-type", 2, 41)
    assert box.cli("check", "--fix").returncode == 0
    assert box.codex_server("a")["transport"]["args"] == ["x"]


def test_a_fix_that_would_stop_codex_is_not_made(box):
    box.write(box.config, text := "[mcpServers.a]\nenabled = false\n")
    done = box.cli("check", "--fix")
    assert (done.returncode, box.read(box.config)) == (1, text)


def test_named_files_are_checked_as_a_hook_needs(box):
    box.write(box.project_config, "[mcp_servers.a]\nenabled = false\n")
    assert box.cli("check", ".codex/config.toml").returncode == 1
    assert "unknown-key" in box.cli("check", box.write("dotfile.toml", A + "x = 1\n")).stdout
    assert box.cli("check", "missing.toml").returncode == 2


def test_check_waits_for_the_installed_codex_and_leaves_the_home_alone(box):
    box.install_codex()
    box.write(box.config, 'model = "m"\nhistory.persistence = "forever"\n' + A)
    [found] = json.loads(box.cli("check", "--json").stdout)["findings"]
    assert (found["code"], found["line"]) == ("codex-refuses", 2)
    assert [path.name for path in box.home.iterdir()] == ["config.toml"]


@pytest.mark.parametrize(
    ("words", "transport"),
    [
        (
            ["--env", "K=v=w", "--", "npx", "-y", "--url", "a b"],
            {"args": ["-y", "--url", "a b"], "env": {"K": "v=w"}},
        ),
        (["--", 'x"\n[y]', "\\", "--"], {"command": 'x"\n[y]', "args": ["\\", "--"]}),
        (
            ["--url", "http://127.0.0.1:9", "--bearer-token-env-var", "T"],
            {"bearer_token_env_var": "T"},
        ),
    ],
)
def test_add_and_remove(box, words, transport):
    box.write(box.config, before := "# mine\n" + A + "# about history\n[history]\n")
    assert box.cli("add", "new.one", *words).returncode == 0
    assert transport.items() <= box.codex_server("new.one")["transport"].items()
    again = box.cli("add", "new.one", "--", "other")
    assert (again.returncode, "--overwrite" in again.stderr) == (1, True)
    assert box.cli("add", "new.one", "--overwrite", "--", "other").returncode == 0
    assert box.cli("remove", "new.one").returncode == 0
    assert box.read(box.config) == before


@pytest.mark.parametrize("line", ["npx -y docs-mcp", "node -c a=1 server.js", "node s.js -y"])
def test_add_drops_no_option_from_among_a_commands_words(box, line):
    done = box.cli("add", "docs", *line.split())
    assert (done.returncode, contains_values(done.stderr.splitlines()[0], "--")) == (2, True)
    assert not box.config.exists()


def test_a_project_gets_names_and_no_values(box):
    box.write(box.config, box.trust)
    done = box.cli("add", "a", "--scope", "project", "--env", "KEY=private", "--", "sh")
    assert contains_values(done.stdout, "KEY")
    assert box.read(box.project_config) == A + 'env_vars = ["KEY"]\n'


VS_CODE = """{ // comments and trailing commas
  "inputs": [{"id": "api-key", "type": "promptString"}],
  "servers": {
    "My Docs": {"type": "stdio", "command": "npx", "args": ["${workspaceFolder}/d", "${env:A}"],
      "env": {"KEY": "${env:KEY}", "ASKED": "${input:api-key}", "PORT": 80}, "envFile": ".env",
      "timeout": 90000, "disabled": true, "cwd": null,},
    "web": {"type": "http", "url": "http://127.0.0.1:9/a//b", "env": {}, "auth": {"ID": "x"},
      "headers": {"Authorization": "Bearer ${env:T}", "X-Team": "blue"}},
    "a": {"command": "taken"},
    "empty": {"type": "stdio"},
  },
}"""


def test_a_name_in_another_script_gives_way_to_that_of_the_package(box):
    packages = {"地图MCP": "@acme/maps-mcp", "Файлы": "server-files", "文件 2": "server-files@1"}
    servers = {name: {"command": "npx", "args": [package]} for name, package in packages.items()}
    servers["坏"] = 5
    box.write("project/mcp.json", json.dumps({"mcpServers": servers}, ensure_ascii=False))
    assert find_lines(box.cli("import", "mcp.json").stdout, "Файлы:", "files")
    box.cli("remove", "files_2")
    output = box.cli("import", "mcp.json", "文件 2", "--overwrite").stdout
    assert find_lines(output, "文件 2:", "files_2")
    output = box.cli("import", "mcp.json").stdout
    assert not find_lines(output, "Файлы:", "files") + find_lines(output, "文件 2:", "files_2")
    assert "files_3" not in box.read(box.config)
    for name, package in zip(("maps", "files", "files_2"), packages.values(), strict=True):
        assert box.codex_server(name)["transport"]["args"] == [package]


def test_import_translates_and_says_what_it_left(box):
    box.write(box.config, A)
    box.write("project/.vscode/mcp.json", VS_CODE)
    assert os.path.join(".vscode", "mcp.json") in box.cli("import").stdout
    done = box.cli("import", ".vscode/mcp.json", "--scope", "user")
    assert find_lines(done.stdout, "My Docs:", "my_docs")
    assert contains_values(done.stdout, "ASKED", "`envFile`", "`auth`", "\na: ", "\nempty: ")
    assert enabled(box).keys() == {"a", "my_docs", "web"}
    docs, web = box.codex_server("my_docs"), box.codex_server("web")["transport"]
    assert (docs["enabled"], docs["tool_timeout_sec"]) == (False, 90)
    launch = docs["transport"]
    if WINDOWS:
        assert "`args`: " in done.stdout
        assert (launch["command"], launch["env_vars"]) == ("npx", ["KEY", "ASKED"])
    else:
        assert "`sh`" in done.stdout
        assert launch["args"][1].endswith(f'exec npx {box.project}/d "${{A}}"')
        assert launch["env_vars"] == ["KEY", "ASKED", "A"]
    assert launch["env"] == {"PORT": "80"}
    assert (web["url"], web["bearer_token_env_var"]) == ("http://127.0.0.1:9/a//b", "T")
    assert web["http_headers"] == {"X-Team": "blue"}
    assert box.codex_server("a")["transport"]["command"] == "sh"


def test_import_reads_claude_codes_servers_for_this_project(box):
    projects = {str(box.project): {"mcpServers": {"here": {"command": "sh"}}}, "/other": {}}
    file = box.write("user/.claude.json", json.dumps({"projects": projects, "mcpServers": {}}))
    box.write(box.config, box.trust)
    assert box.cli("import", file).returncode == 0
    assert enabled(box) == {"here": True}
    broken = box.cli("import", box.write("bad.json", '{\n"mcpServers": {'))
    assert (broken.returncode, extract_numbers(broken.stderr)) == (1, [2])


def test_demo_needs_no_codex_and_touches_no_config(box):
    box.env["TMPDIR"] = str(box.root)
    done = box.cli("demo")
    home = re.search(r"CODEX_HOME ?= ?'?([^\s']+)", done.stdout)[1]
    assert re.search(r"\[x\] notes.*unknown-key.*\[ \] notes", done.stdout, re.DOTALL)
    assert not list(box.home.iterdir())
    shutil.copy(f"{home}/config.toml", box.config)
    assert box.cli("call", "notes", "search").stdout == "Buy milk\n"
