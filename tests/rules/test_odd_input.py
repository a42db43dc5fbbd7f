"""Every feature on seeded configs in which any key has any value. Nothing may raise."""

import contextlib
import json
import os
import random
from types import SimpleNamespace

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from codex_mcp_ls.config.keys import SERVER_KEYS
from codex_mcp_ls.features.intake import ImportParams, arrivals
from codex_mcp_ls.importing.clients import provenance_here
from codex_mcp_ls.importing.reader import read_text
from codex_mcp_ls.lsp import code_actions, language, lenses
from codex_mcp_ls.lsp.diagnostics import diagnostics_of
from codex_mcp_ls.lsp.open_files import FileView, OpenFiles
from codex_mcp_ls.lsp.positions import Counting
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.rules.findings import Finding
from codex_mcp_ls.toml.render import render_pair
from codex_mcp_ls.workspace.recorder import Recorder
from codex_mcp_ls.workspace.workspace import Workspace
from tests.support.plans import all_fixed
from tests.support.random_cases import BOTH, HTTP, ODD, STDIO, TOP_LEVEL

# What a finding's message gains if Codex refuses the config because of it.
REFUSAL_NOTE = Finding("", "error", "", "", refuses=True).message.strip()
CASES = int(os.environ.get("FUZZ_CASES", "300"))
GOOD = BOTH | HTTP | STDIO
FOREIGN = "headers type disabled timeout cmd serverUrl environment autoApprove model MODE"
KEY_SETS = [[*SERVER_KEYS, *FOREIGN.split()], ["command", "args", "env", "env_vars", "tools"]]
TOP = [*TOP_LEVEL, "mcpServers", "mcp", "plugins", "profiles", "mcp_servers", "mcp_servers.a"]
VALUES = [
    *ODD,
    *("${A}", "a b", "a | b", "docker", "a \0", "~/x", "[1", "''", "http://127.0.0.1:9/sse"),
    *(["-e", "${A}"], ["-e", "A"], ["A=1"], ["*"], ["-y x"], [{"name": "a"}], float("nan")),
    *({"A": "${A}"}, {"A": "${B}"}, {"A": ["${B}"]}, {"x": {"enabled": False}}, {"command": "x"}),
]
HEADERS = [
    *["[mcp_servers.a]"] * 12,
    *("[[mcp_servers]]", "[[mcp_servers.a]]", "[mcp_servers]", '[mcp_servers."a.env"]'),
    *("[mcp_servers.a.b]", "[mcp_servers.a.transport]", '[plugins."k@s".mcp_servers.p]'),
]


def entry(pick):
    transports = [{"command": pick.choice(["sh", "docker"])}] * 3 + [{"url": "http://h"}, {}]
    table = dict(pick.choice(transports))
    for key in pick.choices(pick.choice(KEY_SETS), k=pick.randint(0, 4)):
        table[key] = pick.choice(GOOD[key] if key in GOOD and pick.random() < 0.3 else VALUES)
    return table


def config(pick):
    lines = []
    if pick.random() < 0.25:
        value = pick.choice([*VALUES, *[{"a": entry(pick)}] * 9])
        lines.append(render_pair((pick.choice(TOP),), value))
    if pick.random() < 0.05:
        return "\n".join([*lines, json.dumps({"mcpServers": {"a": entry(pick)}})])
    lines += [pick.choice(HEADERS), *(render_pair((k,), v) for k, v in entry(pick).items())]
    text = "\n".join(lines) + "\n"
    return text[: pick.randint(0, len(text))] if pick.random() < 0.15 else text


def use_every_feature(editor, view, pick):
    text = view.layer.document.text
    lenses.code_lenses(view, SimpleNamespace(of=lambda _: {}))
    language.symbols(editor, view)
    for line in range(text.count("\n") + 1):
        at = types.Position(line, 0)
        params = types.CodeActionParams(None, types.Range(at, at), types.CodeActionContext([]))
        code_actions.code_actions(editor, view, params)
    for offset in range(pick.randrange(5), len(text) + 1, 5):
        for feature in (language.completion, language.hovering, language.definition):
            feature(editor, view, offset)
        with contextlib.suppress(JsonRpcException):
            language.rename(editor, view, offset, "new")


@pytest.mark.parametrize("first_seed", range(0, CASES, 100))
def test_errors_are_shown_exactly_when_codex_would_refuse(box, first_seed):
    manifest = '{"name": "k", "mcpServers": {"p": {"command": "sh"}}}'
    box.write("home/plugins/cache/s/k/local/.codex-plugin/plugin.json", manifest)
    others = box.project_config, box.home / "w.config.toml", box.system / "requirements.toml"
    for seed in range(first_seed, first_seed + 100):
        pick = random.Random(seed)
        box.write(box.config, config(pick) + f"\n{box.trust}" * (pick.random() < 0.6))
        for path in others:
            box.write(path, config(pick) if pick.random() < 0.4 else "")
        files = OpenFiles(Counting(), {}, lambda: None)
        client = SimpleNamespace(can=lambda _: True, show=lambda *_, **__: None)
        editor = SimpleNamespace(files=files, secrets_to_store={}, client=client)
        workspace = Workspace(box.context(profile="w"), Options(), files.buffers)

        here = provenance_here(workspace.saved)
        found = read_text(json.dumps({"mcpServers": {"i": entry(pick)}}), here).candidates
        request = ImportParams(scope=pick.choice(["user", "project"]))
        [arrival] = arrivals(workspace, workspace.saved, found, here, request)
        assert (arrival.plan is None) != (arrival.refusal is None), seed

        errors = []
        for path in (box.config, *others):
            file = files.open(path.as_uri(), str(path))
            files.set_text(file, 1, box.read(path))
            layer = workspace.as_shown().files[file.path]
            saver = SimpleNamespace(recorder=Recorder(workspace.context))
            services = SimpleNamespace(workspace=workspace, saver=saver)
            view = FileView(file, services, layer, files.positions(layer))
            errors += (d.message for d in diagnostics_of(files, view) if d.severity == 1)
            use_every_feature(editor, view, pick)
            fixed = workspace.resolver.resolve({layer.real: all_fixed(workspace, file.path)})
            assert fixed.loads or not workspace.saved.loads, seed
        assert any(REFUSAL_NOTE in error for error in errors) != workspace.saved.loads, seed
