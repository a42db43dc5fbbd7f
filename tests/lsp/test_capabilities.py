"""A client gets what it has announced, and no more."""

import pytest

from codex_mcp_ls.lsp.commands import RUN
from codex_mcp_ls.protocol.methods import DID_CHANGE_STATUS
from tests.support.daemon import wait_until
from tests.support.pipe import framed, serving
from tests.support.sandbox import trusting

ENTRY = '[mcp_servers.notes]\ncommand = "sh"\nenabled = true\n'


def test_a_client_without_capabilities_gets_flat_symbols_and_bare_commands(box):
    box.write(box.config, ENTRY)
    document, top = {"textDocument": {"uri": box.config.as_uri()}}, {"line": 0, "character": 0}
    with serving(box) as pipe:
        pipe.initialize()
        pipe.open(box.config, ENTRY)
        (symbol,) = pipe.request("textDocument/documentSymbol", document)["result"]
        assert symbol.keys() == {"name", "kind", "location"}
        here = {"range": {"start": top, "end": top}, "context": {"diagnostics": []}}
        commands = pipe.request("textDocument/codeAction", document | here)["result"]
        assert all(isinstance(command["command"], str) for command in commands)

        (disable,) = (command for command in commands if command["command"] != RUN)
        pipe.write(framed({"id": 1, "method": "workspace/executeCommand", "params": disable}))
        (asked,) = wait_until(lambda: [m for m in pipe.notifications if "applyEdit" in m["method"]])
        assert "fals" in str(asked["params"]["edit"]["changes"][box.config.as_uri()])
        pipe.write(framed({"id": asked["id"], "result": {"applied": True}}))
        assert "error" not in pipe.answer()


@pytest.mark.parametrize("announces", [True, False])
def test_only_a_client_that_asks_gets_the_rows_of_every_folder(box, announces):
    second = box.write("second/.git/HEAD", "ref: refs/heads/main\n").parents[1]
    box.write(box.config, trust := trusting(second))
    first, other = (folder.as_uri() for folder in (box.project, second))
    with serving(box) as pipe:
        capabilities = {"experimental": {"codexMcp": {"folders": announces}}}
        folders = [{"uri": uri, "name": uri} for uri in (first, other)]
        pipe.request("initialize", {"capabilities": capabilities, "workspaceFolders": folders})
        box.write(second / ".codex/config.toml", ENTRY.replace("notes", "team"))
        box.write(box.config, trust + ENTRY)
        assert len(pipe.request("codexMcp/status", {"cwd": str(second)})["result"]["data"]) == 2
        assert len(pipe.status()["data"]) == 1
        changes = [m["params"] for m in pipe.notifications if m["method"] == DID_CHANGE_STATUS]
    pushed = {(change["folder"], row["name"]) for change in changes for row in change["changed"]}
    every = {(first, "notes"), (other, "notes"), (other, "team")}
    assert pushed == (every if announces else {(None, "notes")})
