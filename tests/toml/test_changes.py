"""Batches of changes, and moves that cannot be made in place."""

import pytest

from codex_mcp_ls.toml import changes
from codex_mcp_ls.toml.changes import Move, Remove, Set, apply_changes
from codex_mcp_ls.toml.document import Document
from tests.support import spellings

NAMES = [f"s{index}" for index in range(256)]
SPELLINGS = {
    "headers": "".join(f"[t.{name}]\nx = 1\n" for name in NAMES),
    "dotted": "".join(f"t.{name}.x = 1\n" for name in NAMES),
    "inline": "t = { " + ", ".join(f"{name} = {{ x = 1 }}" for name in NAMES) + " }\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_replacing_many_tables_takes_few_parses(spelling, monkeypatch):
    parses = []
    monkeypatch.setattr(changes, "Document", lambda *given: parses.append(1) or Document(*given))
    batch = [
        change
        for name in NAMES
        for change in (Remove(("t", name)), Set(("t", name), {"y": 2}, as_header=True))
    ]
    result = apply_changes(Document(SPELLINGS[spelling]), batch)
    assert result.values == {"t": {name: {"y": 2} for name in NAMES}}
    assert len(parses) < len(NAMES) / 4


@pytest.mark.parametrize("spelling", spellings.SPELLINGS)
def test_mending_every_server_reads_the_text_only_a_few_times_over(spelling, monkeypatch):
    servers = {name: {"type": "x", "env": {"A": "1", "B": "2"}, "off": 1} for name in NAMES}
    document, read = Document(spellings.spell_servers(servers, spelling)), []
    monkeypatch.setattr(
        changes, "Document", lambda text, old: read.append(len(text)) or Document(text, old)
    )
    batch = [
        change
        for key in (("mcp_servers", name) for name in NAMES)
        for change in (
            Remove((*key, "type")),
            Move((*key, "env", "A"), (*key, "headers", "A")),
            Move((*key, "off"), (*key, "on")),
            Set((*key, "on"), 2),
        )
    ]
    mended = {"env": {"B": "2"}, "headers": {"A": "1"}, "on": 2}
    assert apply_changes(document, batch).values == {"mcp_servers": dict.fromkeys(NAMES, mended)}
    assert sum(read) < 20 * len(document.text)


def test_a_key_that_moves_to_another_table_takes_its_comment():
    document = Document("[a]\nx = 1\n[a.b]\ny = 2 # why\nz = 3\n")
    result = apply_changes(document, [Move(("a", "b", "y"), ("a", "y"))])
    assert result.text == "[a]\nx = 1\ny = 2 # why\n[a.b]\nz = 3\n"


def test_lost_comments_counts_repeats_and_ignores_strings():
    old = Document('[a] # x\nk = "# no"\n[b] # x\n[[c]] # y\n[[c]] # y\n')
    new = Document("[b] # x\n[[c]] # y\n")
    assert sorted(changes.lost_comments(old, new)) == ["# x", "# y"]
    assert changes.lost_comments(new, old) == []
