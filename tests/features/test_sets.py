"""Saving, listing and using sets, and what follows into their files."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from codex_mcp_ls.config.resolver import Resolver
from tests.support.daemon import FakeCodex
from tests.support.in_process import command, refused, succeeds, tree
from tests.support.messages import contains_values
from tests.wording import phrases

MINE, SHARED = "home/mcp-sets.toml", "project/.codex/mcp-sets.toml"
SAMPLE = Path(__file__).with_name("sets-format-1.toml")


def entry(name, extra=""):
    return f'[mcp_servers."{name}"]\ncommand = "run-{name}"\nargs = ["x"]\n{extra}\n'


@pytest.fixture(autouse=True)
def servers(box):
    off = entry("tracker", "enabled = false")
    box.write(box.config, box.trust + entry("docs") + entry("my.browser") + off)


def on(box):
    return {s.name for s in Resolver(box.context()).resolve().servers.values() if s.enabled}


def listing(box):
    return {row["name"]: row for row in json.loads(succeeds(box, "sets", "--json"))["data"]}


def current(box):
    return json.loads(succeeds(box, "status", "--json"))["currentSet"]


def sets_of(box, file=MINE):
    return tomllib.loads(box.read(file).removeprefix("\ufeff"))["sets"]


def test_a_set_is_saved_used_and_removed_and_each_step_is_one_undo(box):
    start = tree(box)
    assert current(box) is None
    assert "+web = " in succeeds(box, "sets", "save", "web", "--dry-run")
    assert tree(box) == start
    succeeds(box, "sets", "save", "web")
    succeeds(box, "sets", "save", "bug hunt", "tracker")
    assert tomllib.loads(box.read(MINE)) == {
        "version": 1,
        "sets": {"web": ["docs", "my.browser"], "bug hunt": ["tracker"]},
    }
    first_line, second_line = succeeds(box, "sets").splitlines()
    assert first_line == "  bug hunt  tracker"
    assert second_line.startswith("* web       docs") and second_line.endswith("my.browser")
    saved = tree(box)
    succeeds(box, "use", "bug hunt")
    assert (on(box), current(box)) == ({"tracker"}, "bug hunt")
    in_use = tree(box)
    succeeds(box, "use", "bug hunt")
    assert tree(box) == in_use
    succeeds(box, "sets", "remove", "bug hunt")
    assert (list(listing(box)), current(box)) == (["web"], None)
    for _ in range(2):
        succeeds(box, "undo")
    assert tree(box) == saved
    for _ in range(2):
        succeeds(box, "undo")
    assert tree(box) == start


def test_the_saved_sample_opens_and_keeps_its_comments(box):
    shutil.copy(SAMPLE, box.root / MINE)
    rows = listing(box)
    assert {name: (row["servers"], row["missing"]) for name, row in rows.items()} == {
        "web": (["docs", "my.browser"], []),
        "bug hunt": (["tracker", "gone"], ["gone"]),
        "none": ([], []),
    }
    assert contains_values(succeeds(box, "use", "bug hunt"), "gone")
    assert on(box) == {"tracker"}
    succeeds(box, "sets", "save", "web", "docs", "tracker")
    succeeds(box, "sets", "remove", "bug hunt")
    assert sets_of(box) == {"web": ["docs", "tracker"], "none": []}
    comments = [line[line.index("#") :] for line in SAMPLE.read_text().split("\n") if "#" in line]
    assert [comment for comment in comments if comment not in box.read(MINE)] == []


def test_use_is_personal_unless_told_otherwise(box):
    box.write(box.project_config, entry("db") + "[mcp_servers.docs]\nenabled = true\n")
    box.write(box.system / "managed_config.toml", entry("audit", "enabled = true"))
    succeeds(box, "sets", "save", "bugs", "tracker")
    shared = box.read(box.project_config)
    said = succeeds(box, "use", "bugs")
    assert contains_values(said, "db", "docs", "audit")
    assert box.read(box.project_config) == shared
    assert (on(box), current(box)) == ({"tracker", "db", "docs", "audit"}, "bugs")
    succeeds(box, "sets", "save", "exact")
    assert [name for name, row in listing(box).items() if row["current"]] == ["exact"]
    own = box.read(box.config)
    succeeds(box, "use", "bugs", "--scope", "project")
    assert (on(box), box.read(box.config)) == ({"tracker", "audit"}, own)


def test_a_projects_sets_count_once_it_is_trusted_and_after_ones_own(box):
    assert phrases.SHARED in succeeds(box, "sets", "save", "a", "--scope", "project")
    succeeds(box, "sets", "save", "b", "docs", "--scope", "project")
    succeeds(box, "sets", "save", "a", "tracker")
    assert (box.root / SHARED).stat().st_mode & 0o044
    assert [(r["scope"], r["servers"]) for r in listing(box).values()] == [
        ("user", ["tracker"]),
        ("project", ["docs"]),
    ]
    assert "--yes" in refused(box, "sets", "remove", "b", reason="confirmationRequired")
    box.write(box.config, box.read(box.config).replace(box.trust, ""))
    assert list(listing(box)) == ["a"]
    assert ".codex/mcp-sets.toml" in refused(box, "use", "b", reason="untrusted")
    succeeds(box, "rename", "docs", "manual")
    assert sets_of(box, SHARED)["b"] == ["docs"]


@pytest.mark.parametrize(
    "text",
    [
        '[sets]\nweb = [\n  "docs", # why\n  "tracker",\n]\nother = ["docs"]\n',
        "\ufeffsets.web = ['docs', 'tracker'] # why\r\nsets.other = ['docs']\r\n",
        'sets = { web = ["docs", "tracker"], other = ["docs", "docs"] } # why',
    ],
)
def test_rename_and_remove_follow_in_the_same_change(box, text):
    for file in (MINE, SHARED):
        box.write(file, text)
    start = tree(box)
    succeeds(box, "rename", "docs", "manual")
    assert sets_of(box)["web"] == sets_of(box, SHARED)["web"] == ["manual", "tracker"]
    succeeds(box, "remove", "manual")
    assert sets_of(box) == sets_of(box, SHARED) == {"web": ["tracker"], "other": []}
    succeeds(box, "sets", "save", "new", "tracker")
    assert "# why" in box.read(MINE) and sets_of(box)["new"] == ["tracker"]
    for _ in range(3):
        succeeds(box, "undo")
    assert tree(box) == start


def test_undoing_a_rename_reaches_sets_that_were_saved_since(box):
    succeeds(box, "sets", "save", "old", "docs")
    succeeds(box, "rename", "docs", "manual")
    succeeds(box, "sets", "save", "new", "manual")
    succeeds(box, "undo", "2")
    assert sets_of(box) == {"old": ["docs"], "new": ["docs"]}


def test_a_server_that_is_still_defined_stays_in_its_sets(box):
    box.write(box.project_config, entry("docs"))
    succeeds(box, "sets", "save", "web", "docs")
    succeeds(box, "remove", "docs", "--scope", "project")
    assert sets_of(box) == {"web": ["docs"]}


UNREADABLE_SET_FILES = [
    (b'version = 2\n[sets]\nweb = ["docs"]\n', 2),
    (b'version = true\n[sets]\nweb = ["docs"]\n', "`version`"),
    (b'[sets]\nweb = ["docs"\n', "unclosed array"),
    (b'sets = ["docs"]\n', "`[sets]`"),
    ('[sets]\nweb = ["docs"]\n'.encode("utf-16"), "UTF-8"),
]


@pytest.mark.parametrize(("data", "cause"), UNREADABLE_SET_FILES)
def test_a_file_that_cannot_be_read_says_why_and_stops_nothing_else(box, data, cause):
    (box.root / MINE).write_bytes(data)
    assert contains_values(command(box, "sets").stderr, cause)
    assert contains_values(refused(box, "use", "web", reason="unknownSet"), cause)
    assert contains_values(refused(box, "sets", "save", "web", reason="invalidSets"), cause)
    assert contains_values(succeeds(box, "rename", "docs", "manual"), cause)
    succeeds(box, "disable", "manual")
    assert (current(box), (box.root / MINE).read_bytes()) == (None, data)


def test_a_projects_link_to_an_outside_file_is_never_written(box):
    outside = box.write("user/other.toml", '[sets]\nweb = ["docs"]\n')
    (box.project / ".codex").mkdir()
    (box.root / SHARED).symlink_to(outside)
    assert "other.toml" in refused(
        box, "sets", "save", "x", "--scope", "project", reason="readOnly"
    )
    assert SHARED in succeeds(box, "rename", "docs", "manual")
    assert outside.read_text() == '[sets]\nweb = ["docs"]\n'


def test_mistakes_are_refused(box):
    assert "docs" in refused(box, "sets", "save", "web", "docz", reason="unknownServer")
    refused(box, "sets", "save", " ", reason="invalid")
    succeeds(box, "sets", "save", "web")
    assert "web" in refused(box, "use", "wen", reason="unknownSet")
    box.write(box.config, box.read(box.config) + "oops\n")
    assert "home/config.toml" in refused(box, "use", "web", reason="invalidConfig")


def test_use_has_codex_reload_once_and_saving_a_set_not_at_all(box):
    with FakeCodex(box) as fake:
        succeeds(box, "sets", "save", "bugs", "tracker")
        for _ in range(2):
            succeeds(box, "use", "bugs")
            assert len(fake.calls("config/mcpServer/reload")) == 1


@pytest.mark.parametrize("text", ["", "# Mine.", "version = 1", "# Mine.\r\n[sets]\r\n"])
def test_a_set_is_saved_into_a_file_that_was_begun_by_hand(box, text):
    box.write(MINE, text)
    succeeds(box, "sets", "save", 'a.b "c"', "docs")
    assert tomllib.loads(box.read(MINE)) == {"version": 1, "sets": {'a.b "c"': ["docs"]}}
    assert box.read(MINE).count("# Mine.") == text.count("#")


def test_undoing_the_first_set_keeps_a_later_one(box):
    succeeds(box, "sets", "save", "first")
    succeeds(box, "sets", "save", "second")
    succeeds(box, "undo", "1")
    assert list(listing(box)) == ["second"]


@pytest.mark.parametrize("file", ["project/.codex/config.toml", "etc/managed_config.toml"])
def test_a_set_matches_after_use_although_a_member_was_left_off(box, file):
    box.write(file, entry("db", "enabled = true"))
    assert contains_values(
        succeeds(box, "sets", "save", "web").rpartition("mcp-sets.toml")[2], "db"
    )
    box.write(file, entry("db", "enabled = false"))
    succeeds(box, "disable", "docs")
    assert current(box) is None
    assert contains_values(succeeds(box, "use", "web"), "db")
    assert (current(box), on(box)) == ("web", {"docs", "my.browser"})
    assert listing(box)["web"]["detail"].count("db") == 2  # As a member, and as an exception.
