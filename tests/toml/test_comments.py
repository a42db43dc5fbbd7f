"""No change loses a comment or moves it far, and an entry that goes takes only its own."""

import contextlib
import random
import re

import pytest

from codex_mcp_ls.toml.changes import (
    Append,
    Move,
    Quote,
    Remove,
    Set,
    apply_changes,
    changed_values,
    lost_comments,
)
from codex_mcp_ls.toml.document import Document, lookup
from codex_mcp_ls.toml.locator import indent_at
from codex_mcp_ls.toml.splices import EditError
from tests.support.random_cases import seeds
from tests.support.spellings import Speller

A = ("t", "a")
SERVER = {"n": 3, "l": ["p", "q", "r"], "e": {"x": "1", "y": ["2"]}, "h": {"x": "3", "z": {"w": 4}}}
VALUES = {"top": 1, "t": dict.fromkeys("abc", SERVER), "u": {"a": {"n": 5}, "d": SERVER}}
NEW_VALUES = [7, "s", [], ["q"], ["o", "p", "s", "r", "t"], ["r", "p"], {"k": ["v"]}]


def paths_in(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value) if type(value) is list else 0)
    for key in keys:
        yield (*path, key)
        yield from paths_in(value[key], (*path, key))


def random_change(rng, values):
    paths = list(paths_in(values))
    path = rng.choice(paths)
    old, keys = lookup(values, path), [p for p in paths if isinstance(p[-1], str)]
    tables = [(), *(p for p in keys if isinstance(lookup(values, p), dict))]
    fresh = (*rng.choice(tables), *rng.choice([["new"], ["new", "deep"]]))
    if any(isinstance(lookup(values, fresh[:n]), str | int | list) for n in range(len(fresh))):
        fresh = fresh[:-1]
    changes = [Remove(path), Set(path, rng.choice(NEW_VALUES)), Set(fresh, 1)]
    if isinstance(old, list):
        changes += [Append(path, "z"), Set(path, rng.choice(NEW_VALUES[2:6]))]
    if type(old) is int:
        changes.append(Quote(path))
    if isinstance(path[-1], str):
        changes += [Move(path, to) for to in (fresh, rng.choice(keys), (*path[:-1], "other"))]
    return rng.choice(changes)


def without_empty_tables(value):
    if not isinstance(value, dict):
        return value
    return {k: kept for k, v in value.items() if (kept := without_empty_tables(v)) != {}}


def comments(document):
    return sorted(re.findall(r"#<\d+>[^\r\n]*", document.text))


def test_no_change_loses_a_comment_in_any_spelling():
    for seed in seeds(500):
        rng = random.Random(seed)
        old = Document(Speller(rng).document(VALUES))
        changes, expected = [], old.values
        for _ in range(rng.choice([1, 1, 2, 6])):
            with contextlib.suppress(EditError):
                change = random_change(rng, without_empty_tables(expected) or VALUES)
                expected = changed_values(expected, change)
                changes.append(change)
        try:
            new = apply_changes(old, changes)
        except EditError as error:
            pytest.fail(f"{seed}: {error}: {changes}")
        assert without_empty_tables(new.values) == without_empty_tables(expected), seed
        assert (comments(new), new.errors) == (comments(old), []), (seed, changes)
        assert lost_comments(old, new) == [], seed


def test_an_entry_that_goes_takes_its_own_comments_and_no_others():
    for seed in seeds(300):
        speller = Speller(rng := random.Random(seed))
        old, path = Document(speller.document(VALUES)), ("t", rng.choice("abc"))
        new = apply_changes(old, [Remove(path, drops_comments=True)])
        lost = lost_comments(old, new)
        assert sorted(lost + comments(new)) == comments(old), seed
        assert all(speller.owners[c[: c.index(">") + 1]][:2] == path for c in lost), seed
        for entry in old.entries(path):
            end = old.table_end(entry.start) if entry.kind == "header" else entry.end
            if not entry.inline or indent_at(old.text, entry.start) is not None:
                end = re.compile(r"[ \t]*,?[ \t]*(#.*)?").match(old.text, end).end()
            assert not any(
                c in new.text for c in re.findall(r"#<\d+>", old.text[entry.start : end])
            )


PLACES = {
    "a list keeps the lines of its other items": (
        '[t.a]\nl = [\n  # first\n  "p", # one\n  "q r", # two\n  # "x",\n  \'s\', # three\n]\n',
        Set((*A, "l"), ["o", "p", "q", "r", "s"]),
        '[t.a]\nl = [\n  "o",\n  # first\n  "p", # one\n  "q", # two\n  "r",\n  # "x",\n'
        "  's', # three\n]\n",
    ),
    "an item leaves its comment": (
        '[t.a]\nl = [\n  "p", # one\n  "q", # two\n  "r",\n]\n',
        Set((*A, "l"), ["p", "r"]),
        '[t.a]\nl = [\n  "p", # one\n  # two\n  "r",\n]\n',
    ),
    "a list becomes a string": (
        '[t.a]\n  l = [\n  "p", # one\n] # end\n',
        Set((*A, "l"), "p"),
        '[t.a]\n  # one\n  l = "p" # end\n',
    ),
    "a key moves to another table": (
        "[t.a]\nx = 1\n[t.a.b]\nz = 3\n# how\ny = [ # in\n  2] # why\n",
        Move((*A, "b", "y"), (*A, "y")),
        "[t.a]\nx = 1\n# how\ny = [ # in\n  2] # why\n[t.a.b]\nz = 3\n",
    ),
    "a table is merged into another": (
        "[t.a.new]\nx = 1\n\n[t.a.old] # head\ny = 2 # why\n# how\nz = 3\n",
        Move((*A, "old"), (*A, "new")),
        "[t.a.new] # head\nx = 1\ny = 2 # why\n# how\nz = 3\n",
    ),
    "a removed table leaves its comments": (
        "[t.a]\nx = 1\n\n[t.a.e] # head\ny = 2 # why\n",
        Remove((*A, "e")),
        "[t.a]\nx = 1\n\n# head\n# why\n",
    ),
    "an entry takes the comments after its last key": (
        "[t.b]\n\n# a\n[t.a]\nx = 1\n# y = [\n#   '2',\n# ]\n# note\n\n# c\n[t.c]\n",
        Remove(A, drops_comments=True),
        "[t.b]\n\n# c\n[t.c]\n",
    ),
    "but not those that lead the next": (
        "[t.b]\n[t.a]\nx = 1\n# y = 2\n# about c\n[t.c]\n",
        Remove(A, drops_comments=True),
        "[t.b]\n# about c\n[t.c]\n",
    ),
    "nor a parked entry": (
        "[t.b]\n[t.a]\nx = 1\n# parked\n# [t.c]\n# x = 1\n",
        Remove(A, drops_comments=True),
        "[t.b]\n# parked\n# [t.c]\n# x = 1\n",
    ),
    "a dotted entry takes its own": (
        "t.b.x = 1\n\n# a\nt.a.x = 1\n# why\nt.a.y = 1\n# t.a.z = 1\n\n# t.c.x = 1\n",
        Remove(A, drops_comments=True),
        "t.b.x = 1\n\n# t.c.x = 1\n",
    ),
    "a group keeps its title": (
        "[t]\n\n# both\na = { x = 1 } # a\n# b = { x = 1 }\nc = { x = 1 }\n",
        Remove(A, drops_comments=True),
        "[t]\n\n# both\n# b = { x = 1 }\nc = { x = 1 }\n",
    ),
    "a new table goes below the comments of the last": (
        "[t.b]\nx = 1\n# note\n\n[u]\n",
        Set(A, {"x": 1}, as_header=True),
        "[t.b]\nx = 1\n# note\n\n[t.a]\nx = 1\n\n[u]\n",
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("case", PLACES)
def test_where_comments_end_up(case, newline):
    old, change, new = PLACES[case]
    result = apply_changes(Document(old.replace("\n", newline)), [change])
    assert result.text == new.replace("\n", newline)
