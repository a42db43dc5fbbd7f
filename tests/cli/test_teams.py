"""A fresh clone, which nobody has trusted, and a repository with several packages."""

import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.in_process import command, succeeds
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values, extract_numbers
from tests.support.sandbox import unix_only

A = '[mcp_servers.a]\ncommand = "sh"\n'
BROKEN = A + 'args = "x"\n'
REPOSITORY = Path(__file__).parents[2]


def found(box, *words, **options):
    done = command(box, "check", "--json", *words, **options)
    findings = json.loads(done.stdout)["findings"]
    folders = (os.path.relpath(Path(f["path"]).parents[1], box.project) for f in findings)
    return done.returncode, [(at, f["code"]) for at, f in zip(folders, findings, strict=True)]


def test_all_judges_every_package_and_starts_nothing(box):
    box.install_codex()
    box.write(box.config, '[mcp_servers.mine]\ncommand = "sh"\nnot_the_teams_fault = 1\n')
    box.write(box.project_config, A + stdio_entry("logged", box.root / "log"))
    packages = {
        "builds-on-root": "[mcp_servers.a]\nenabled = false\n",
        "builds-on-mine": "[mcp_servers.mine]\nenabled = false\n",
        "clashes": '[mcp_servers.a]\nurl = "http://127.0.0.1:9"\n',
        "only-codex-knows": 'history.persistence = "forever"\n',
        "submodule": BROKEN,
        "node_modules/x": BROKEN,
    }
    for folder, text in packages.items():
        box.write(f"project/{folder}/.codex/config.toml", text)
    box.write("project/submodule/.git/HEAD", "")
    code, findings = found(box, "--all")
    assert (code, spawned(box.root / "log")) == (1, [])
    assert [f for f in findings if f[1] != "partial-entry"] == [
        ("builds-on-mine", "no-transport"),
        ("clashes", "transport-clash"),
        ("only-codex-knows", "codex-refuses"),
        ("submodule", "invalid-type"),
    ]
    # The real Codex, for a teammate who has nothing but trust in the clone.
    box.write(box.config, box.trust)
    for folder in [*packages][:4]:
        assert box.codex_loads(cwd=box.project / folder) == (folder == "builds-on-root")


def test_an_error_above_is_reported_once(box):
    box.write(box.project_config, BROKEN)
    assert "--all" not in command(box, "check").stdout
    for package in "xy":
        box.write(f"project/packages/{package}/.codex/config.toml", "")
    assert "check --all`" in command(box, "check").stdout
    assert found(box, "--all") == (1, [(".", "invalid-type")])
    assert found(box, "--all", cwd=box.project / "packages") == (1, [(".", "invalid-type")])
    assert found(box, "--all", "--fix") == (0, [])


def test_all_says_when_there_was_nothing_to_check(box):
    box.env["CODEX_HOME"] = str(box.write("project/.codex/config.toml", BROKEN).parent)
    assert ".codex/config.toml" in succeeds(box, "check", "--all")


def test_all_fails_if_it_could_not_look_everywhere(box, monkeypatch):
    monkeypatch.setattr("codex_mcp_ls.cli.commands.check.MAX_FOLDERS", 1)
    box.write("project/a/b/c/.codex/config.toml", BROKEN)
    done = command(box, "check", "--all")
    assert (done.returncode, contains_values(done.stderr, 1, "-C DIR")) == (1, True)


@pytest.mark.parametrize("which", ["--all", "{}"])
def test_strict_fails_on_a_warning_of_the_file(box, which):
    which = which.format(box.write(box.project_config, A))
    assert found(box, which, "--strict")[0] == 0
    box.write(box.project_config, A + "colour = 1\n")
    assert (found(box, which)[0], found(box, which, "--strict")[0]) == (0, 1)
    assert found(box, which, "--strict", "--ignore", "unknown-key")[0] == 0


@unix_only("a file name with a line break")
def test_an_annotation_keeps_odd_text_in_its_place(box):
    file = box.write("project/p/a,b::c%0A\n/.codex/config.toml", A + '"%0A\\n::error::x" = 1\n')
    printed = succeeds(box, "check", "--all", "--format", "github", cwd=file.parents[2])
    annotation, summary = printed.splitlines()
    place = "file=p/a%2Cb%3A%3Ac%250A%0A/.codex/config.toml,line=3,col=1,title=unknown-key"
    assert annotation.startswith(f"::warning {place}::")
    assert "`%250A" in annotation
    assert (summary.startswith("::"), extract_numbers(summary)) == (False, [1, 1])


def test_an_untrusted_project_does_not_pass_in_silence(box):
    box.write(box.project_config, BROKEN)
    assert found(box) == (1, [(".", "untrusted-project"), (".", "invalid-type")])
    for text in (BROKEN, "[mcp_servers"):
        box.write(box.project_config, text)
        assert command(box, "probe", "--yes").returncode == 1

    box.write(box.project_config, stdio_entry("team", log := box.root / "log"))
    done = command(box, "probe")
    assert (done.returncode, spawned(log)) == (1, [])
    assert re.search(r"(?s)\bteam\b.* trust`.*--yes", done.stdout)
    box.write(box.config, stdio_entry("mine", log))
    assert re.search(r"(?s)\bteam\b.* trust`", succeeds(box, "probe"))
    assert spawned(log, "team") == []
    assert extract_numbers(succeeds(box, "probe", "--yes").splitlines()[-1]) == [2, 2]


def test_the_scope_project_is_the_nearest_codex_folder(box):
    box.write(box.config, box.trust)
    box.write(box.project_config, A)
    api = box.write("project/api/.codex/config.toml", "").parents[1]
    (api / "src").mkdir()
    succeeds(box, "add", "b", "--scope", "project", "--", "sh", cwd=api / "src")
    succeeds(box, "disable", "a", "--scope", "project", cwd=api)
    assert box.read(box.project_config) == A
    assert [box.codex_server(name, cwd=api)["enabled"] for name in "ab"] == [False, True]


@unix_only("`git`")
def test_the_hook_under_pre_commit(box):
    def commit(folder):
        for words in (["init"], ["add", "-A"], ["commit", "-m", "All"]):
            author = "-c", "user.name=Test", "-c", "user.email=test@example.com"
            box.run("git", *author, *words, cwd=folder, check=True)
        return box.run("git", "rev-parse", "HEAD", cwd=folder).stdout.strip()

    ours = box.root / "ours"
    shutil.copytree(REPOSITORY / "server", ours / "server", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, ours)
    hooks = [{"id": "codex-mcp-check", "args": ["--strict"]}]
    config = {"repos": [{"repo": str(ours), "rev": commit(ours), "hooks": hooks}]}
    box.write("project/.pre-commit-config.yaml", json.dumps(config))
    box.write(box.project_config, A)
    box.write("project/other.toml", BROKEN)
    package = box.write("project/api/.codex/config.toml", BROKEN)
    shutil.rmtree(box.project / ".git")
    commit(box.project)
    # pre-commit installs the package itself. Its dependencies come from here, not from an index.
    box.env |= {
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
        "PIP_IGNORE_INSTALLED": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one inverted.
        "PIP_NO_COMPILE": "0",
        "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
    }

    done = box.run(sys.executable, "-m", "pre_commit", "run", "--all-files")
    assert done.returncode == 1
    assert re.search(r"api/\.codex/config\.toml:3:8: error", done.stdout), done.stdout
    package.write_text(A)
    done = box.run(sys.executable, "-m", "pre_commit", "run", "--all-files")
    assert (done.returncode, "Passed" in done.stdout) == (0, True)


def test_all_does_not_judge_this_machine(box):
    text = '[mcp_servers.a]\ncommand = "not-installed"\nenv_vars = ["UNSET"]\nrequired = true\n'
    text += '[mcp_servers.b]\nurl = "https://mcp.example/mcp"\nbearer_token_env_var = "UNSET"\n'
    text += '[mcp_servers.c]\ncommand = "./not/built/yet"\n'
    box.write(box.project_config, text)
    assert found(box)[0] == 1
    assert found(box, "--all", "--strict") == (0, [])
    box.write("project/scripts/serve", "")
    box.write(box.project_config, '[mcp_servers.a]\ncommand = "./scripts/srve"\n')
    assert found(box, "--all", "--strict") == (1, [(".", "command-not-found")])


def test_all_judges_the_shared_sets(box):
    box.write(box.config, '[mcp_servers.mine]\ncommand = "sh"\n')
    box.write(box.project_config, A)
    box.write("project/.codex/mcp-sets.toml", '[sets]\nfine = ["a"]\nweb = ["mine"]\n')
    box.write("project/api/.codex/mcp-sets.toml", "[sets")
    expected = [(".", "unknown-set-server"), ("api", "invalid-sets")]
    assert found(box, "--all")[1] == found(box, "--all", "--fix")[1] == expected
    assert found(box, "--all", "--ignore", "unknown-set-server")[1] == expected[1:]


def test_fix_says_what_it_fixed(box):
    box.write(box.config, BROKEN + 'enabled = "false"\n' + box.trust)
    box.write(box.project_config, BROKEN.replace(".a]", ".b]"))
    said = command(box, "check", "--fix").stderr
    steps = re.findall(r"(?m)^  (\S+): .+ \[(.+)\]$", said)
    assert sorted(steps) == [(key, "invalid-type") for key in ("a.args", "a.enabled", "b.args")]
