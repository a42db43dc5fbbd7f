"""The editor's other requests, which must fit in a frame and grow no faster than the file."""

import itertools
import json
import time

from tests.benchmark import inputs
from tests.benchmark.timing import SETTLE, just, medians, ours

FRAME_MS = 16


def other_requests(box, _):
    figures = {}
    for count in (200, 2000):
        text = inputs.config(count)
        box.write(box.config, text)
        line = text.splitlines().index(f"[mcp_servers.server-{count // 2}]")
        with ours(box) as server:
            server.open(text)
            server.diagnostics()
            time.sleep(SETTLE)
            file = {"textDocument": {"uri": server.uri}}
            name, key = {"line": line, "character": 15}, {"line": line + 1, "character": 1}
            requests = {
                "completion": file | {"position": key},
                "hover": file | {"position": name},
                "codeLens": file,
                "codeAction": file
                | {"range": {"start": key, "end": key}, "context": {"diagnostics": []}},
                "documentSymbol": file,
                "definition": file | {"position": name},
                "rename": file | {"position": name, "newName": "renamed"},
            }
            for method, params in requests.items():
                assert server.call(f"textDocument/{method}", params), method
                [figures[method, count]] = medians(
                    just(server.call, f"textDocument/{method}", params), runs=11
                )
            server.notify("textDocument/didClose", file)
            [figures["import of 5", count]] = medians(_importer(box, server), runs=11)
    for (method, count), figure in figures.items():
        if count == 200:
            yield f"{method}, 200", figure, "a frame", FRAME_MS, 1
            yield f"{method}, 2,000", figures[method, 2000], "10 × ours at 200", 10 * figure, 1.2


def _importer(box, server):
    names = (f"new-{index}" for index in itertools.count())

    def prepare():
        entry = {"type": "stdio", "command": "npx", "args": ["-y", "x"], "env": {"KEY": "${KEY}"}}
        path = box.write(
            "mcp.json", json.dumps({"mcpServers": {next(names): entry for _ in range(5)}})
        )

        def timed():
            assert server.call("codexMcp/import", {"path": str(path)})["outcome"] == "saved"

        return timed

    return prepare
