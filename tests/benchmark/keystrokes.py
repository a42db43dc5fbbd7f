"""From a keystroke to its diagnostics, beside the TOML language servers."""

import json
import time
from contextlib import ExitStack

from tests.benchmark import inputs
from tests.benchmark.peers import LanguageServer
from tests.benchmark.timing import FLOOR, SETTLE, medians, ours, typist
from tests.support.daemon import OFFLINE_CONFIG
from tests.support.sandbox import Sandbox


def keystrokes(box, tools):
    schema = tools.schema or box.write("schema.json", json.dumps(inputs.schema()))
    box.write("tombi.toml", 'toml-version = "v1.1.0"\n[schema]\ncatalog = { paths = [] }\n')
    commands = {"Tombi": (tools.tombi, "lsp", "--offline"), "Taplo": (tools.taplo, "lsp", "stdio")}
    for size, count, text in inputs.configs(tools.inputs, with_typo=True):
        text = f"#:schema {schema.as_uri()}\n{text}"
        box.write(box.config, text)
        # Taplo knows only TOML 1.0, where an inline table may not span lines.
        names = ["Tombi"] if "= {\n" in text else list(commands)
        with ExitStack() as stack:
            mine, floor = ours(box), LanguageServer(box, *FLOOR)
            peers = [LanguageServer(box, *commands[name]) for name in names]
            servers = [stack.enter_context(server) for server in (mine, floor, *peers)]
            _open_in(servers, text)
            typists = [typist(server, checks=server is not floor) for server in servers]
            figure, least, *theirs = medians(*typists, runs=15 if count > 200 else 31)
        best, name = min(zip(theirs, names, strict=True))
        goal = 1.75 if count == 20 else 0.5
        yield f"Keystroke (floor {least:.2f} ms), {size}", figure, name, best, goal


def untrusted_keystrokes(box, _):
    text, twin = inputs.short_config(200, "headers", with_typo=True), Sandbox(box.root / "twin")
    twin.env["PATH"] = box.env["PATH"]
    for sandbox, trust in ((box, ""), (twin, twin.trust)):
        sandbox.write(sandbox.config, OFFLINE_CONFIG + trust)
        sandbox.write(sandbox.project_config, text.removeprefix(OFFLINE_CONFIG))
    with ours(box) as untrusted, ours(twin) as trusted:
        untrusted.uri, trusted.uri = box.project_config.as_uri(), twin.project_config.as_uri()
        _open_in([untrusted, trusted], box.read(box.project_config))
        mine, theirs = medians(typist(untrusted), typist(trusted))
    yield "Keystroke in an untrusted project, 200", mine, "a trusted one", theirs, 2


def _open_in(servers, text):
    time.sleep(SETTLE)
    for server in servers:
        server.open(text)
        server.diagnostics()
    time.sleep(SETTLE)
