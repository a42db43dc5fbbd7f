"""`mcp-sets.toml` in an editor, and `useSet` beside the real Codex."""

import json
import tomllib

import pytest

from codex_mcp_ls.features.set_completion import complete_in_sets
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.workspace.workspace import Workspace
from tests.support.daemon import eventually
from tests.support.in_process import command
from tests.support.live import follows
from tests.support.lsp import editing
from tests.support.mcp_stdio import stdio_entry
from tests.support.messages import contains_values

CONFIG = '[mcp_servers.docs]\ncommand = "sh"\n[mcp_servers."my.db"]\ncommand = "sh"\n'
MINE = "home/mcp-sets.toml"


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("[sets]\nweb = [|]\n", ['web = ["docs"]', 'web = ["my.db"]']),
        ("[sets]\nweb = ['docs', \"m|]\n", ["web = ['docs', \"my.db\"]"]),
        ('[sets]\nweb = ["d|", "my.db"]\n', ['web = ["docs", "my.db"]']),
        ('sets = { a = ["docs"], b = ["my.db", |] }', ['b = ["my.db", "docs"]']),
        ('[sets]\r\nweb = [\r\n  "docs",\r\n  |\r\n]\r\n', ['  "my.db"\r\n]']),
        ('[sets]\nweb = ["docs"]|\n', []),
        ("[sets]\nweb = [ # |\n]\n", []),
        ("[sets]\nwe|\n", []),
        ("ver|\n[sets]\n", ["version = 1\n"]),
        ("version = 1\n[s|]\n", ["\n[sets]\n"]),
    ],
)
def test_completion(box, text, results):
    box.write(box.config, CONFIG)
    offset, text = text.index("|"), text.replace("|", "")
    box.write(MINE, text)
    workspace = Workspace(box.context(), Options())
    (start, end), suggestions = complete_in_sets(workspace, workspace.saved.set_files[0], offset)
    texts = [text[:start] + suggestion.text + text[end:] for suggestion in suggestions]
    assert [result in text for result, text in zip(results, texts, strict=True)] == [True] * len(
        texts
    )


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('version = 1\n[sets]\nweb = ["docs"]\n', []),
        ('[sets]\nweb = ["docs", "docz"]\n', [("unknown-set-server", 2, 16)]),
        ('[sets]\nweb = ["x"] # codex-mcp-ls: ignore=unknown-set-server\n', []),
        ('[sets]\nweb = "docs"\nb = [1]\n', [("invalid-sets", 2, 1), ("invalid-sets", 3, 6)]),
        ('web = ["docs"]\n', [("invalid-sets", 1, 1)]),
        ("version = 2\n[sets]\nweb = {}\n", [("invalid-sets", 1, 1)]),
        ("[sets]\nweb = [docs]\n", [("invalid-sets", 2, 8)]),
    ],
)
def test_check_finds_mistakes_and_does_not_fail(box, text, found):
    box.write(box.config, CONFIG)
    path = box.write(MINE, text)
    for files in ([], [path]):
        done = command(box, "check", "--json", *files)
        findings = json.loads(done.stdout)["findings"]
        assert (done.returncode, [(f["code"], f["line"], f["column"]) for f in findings]) == (
            0,
            found,
        )


async def test_an_open_file_is_checked_completed_and_edited_in_its_buffer(box):
    box.write(box.config, CONFIG)
    path, shared = box.root / MINE, box.write("other/.codex/mcp-sets.toml", "sets.a = []\n")
    async with editing(box) as editor:
        assert [d["code"] for d in await editor.open(shared)] == ["untrusted-project"]
        (found,) = await editor.open(path, '[sets]\nweb = ["docz"]\n')
        assert editor.text_in(path, found["range"]) == '"docz"' and contains_values(
            found["message"], "docs"
        )
        items = await editor.at("completion", path, '"do|cz"')
        assert [item["label"] for item in items] == ["docs", "my.db"]
        assert not await editor.at("codeLens", path) and not await editor.actions(path, "docz")
        assert await editor.type(path, '[sets]\nweb = ["docs"]\n') == []
        assert (await editor.ask("saveSet", name="all"))["outcome"] == "unsaved"
        assert not path.exists()
        editor.save(path)
        await editor.until_status(lambda status: status["currentSet"] == "all")

        await editor.open(box.config)
        editor.apply(await editor.at("rename", box.config, "d|ocs]", newName="manual"))
        editor.save(box.config)
        editor.save(path)
        sets = {"web": ["manual"], "all": ["manual", "my.db"]}
        assert tomllib.loads(box.read(path))["sets"] == sets
        assert (await editor.ask("undo"))["outcome"] == "saved"
        assert "manual" not in box.read(path) + box.read(box.config)


async def test_using_a_set_changes_the_next_model_request(box, log, running):
    entries = stdio_entry("a", log) + stdio_entry("b", log, extra="enabled = false")
    box.write(MINE, '[sets]\nfirst = ["a"]\nsecond = ["b"]\n')
    with running(entries) as codex:
        thread = codex.start_thread()
        async with editing(box) as editor:
            assert (await follows(editor, thread))["currentSet"] == "first"
            await editor.until_row("a", state="connected")
            assert (await editor.ask("useSet", name="second"))["outcome"] == "saved"
            await eventually(lambda: editor.changes[-1]["currentSet"] == "second")
            await editor.until_row("b", state="connected")
            assert codex.offered(thread) == {"b"}
