"""Wrong types at every level of a config never end in a traceback while Codex is asked."""

import datetime

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.toml.render import render_pair
from codex_mcp_ls.workspace.installed_codex import ask_installed
from codex_mcp_ls.workspace.workspace import Workspace

TABLES = """mcp_servers mcp_servers projects plugins features profiles agents apps hooks history tui
model_providers permissions marketplaces tools skills model_catalog_json sqlite_home""".split()
KEYS = """a b.c kit@shop name command url args env env_vars tools oauth enabled features mcp_servers
config_file trust_level cwd model state config http_headers x_file""".split()

scalars = st.sampled_from([True, 0, -1, 1.5, "", "x", "\0\n", datetime.date(2020, 1, 1)])
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*KEYS, ""]), inner, max_size=6)
    ),
    max_leaves=14,
)
configs = st.dictionaries(st.sampled_from(TABLES), values, min_size=1, max_size=3)


def judge(box, config):
    box.write(box.config, "".join(f"{render_pair((k,), v)}\n" for k, v in config.items()))
    workspace = Workspace(box.context(), Options())
    workspace.adopt(ask_installed(workspace, workspace.saved))
    for finding in workspace.findings(str(box.config)):
        finding.with_remedies(workspace.saved)
    return workspace


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(configs)
@example({"mcp_servers": [{"name": "a", "command": "x"}]})
@example({"projects": [{"a": 1}, {"a": 1}], "mcp_servers": {"a": [{"command": "x"}]}})
def test_the_verdict_is_codexs(box, config):
    if not (box.bin / "codex").exists():
        box.install_codex()
    assert judge(box, config).saved.loads == box.codex_loads()


def test_a_fault_that_we_explain_is_not_repeated_in_codexs_words(box):
    box.install_codex()
    problems = judge(box, {"mcp_servers": [{"name": "a", "command": "x"}]}).saved.problems
    assert [problem.code for problem in problems] == ["invalid-type"]


@pytest.mark.parametrize(
    "answer",
    [
        "[]",
        '{"error": 1}',
        '{"error": {"data": {"detail": "x", "line": -9}}}',
        '{"error": {"data": {"detail": "unknown configuration field `q`", "line": 99}}}',
        '{"error": {"data": {"detail": "unknown configuration field `q`", "line": 1}}}',
    ],
)
def test_a_codex_that_answers_oddly(box, answer):
    script = f"#!/bin/sh\n[ $1 = --version ] && echo codex 9.9.9 || echo '{answer}'\n"
    box.write(box.bin / "codex", script).chmod(0o755)
    assert list(judge(box, {"mcp_servers": {"a": {"command": "x"}}}).saved.servers) == ["a"]
