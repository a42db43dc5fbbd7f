"""Whatever the text, a document agrees with the parser, and its spans hold what they claim."""

import datetime
import itertools
import random
import subprocess
import sys

import pytest
import toml_rs
from hypothesis import given, settings
from hypothesis import strategies as st

from codex_mcp_ls.toml.document import LATE_DOTTED_KEY, MAX_ENTRIES, Document
from codex_mcp_ls.toml.locator import MAX_DEPTH, read_key
from codex_mcp_ls.toml.section import MAX_ERRORS
from tests.support.messages import contains_values
from tests.support.random_cases import seeds
from tests.support.spellings import SPELLINGS, Speller, spell_servers

SAMPLE = '''#:schema x
model = "é😀" # a comment with """
when = 1979-05-27 07:32Z
mcp_servers.dotted.command = 'run'

[mcp_servers."a.b"]
command = """
[mcp_servers.fake]
\\""""
args = [
  "--x", # why
  ["nested"],
  [true],
  { name = 'A' },
]
env = {
  "B\\x41" = \'\'\'it's\'\'\',
  C.D = 1e3,
}

  [[hooks]]
  on = false
["quoted table"]
[ mcp_servers . web . tools ]
x = {}
'''
PIECES = [
    *"[]{}=,.#\"'\\ \t\n\n\r\0é\ufeff\x85",
    *('"""', "'''", "\r\n", "a", "b", "1", "true", "a = ", "b = ", "\n[a]\n", "\n[[b]]\n", '"s"'),
    *("a = [", "b = {", "a.b", "07:32", "1979-05-27", "inf"),
]


def comparable(value):
    """The parser drops the CRs of a multi-line string, and we keep them as Codex does."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return value.replace("\r\n", "\n") if isinstance(value, str) else repr(value)


def values_at(value, path):
    """One for each table of a `[[list]]` on the way."""
    if not path:
        return [value]
    if isinstance(value, list) and isinstance(path[0], str):
        return [found for item in value for found in values_at(item, path)]
    keys = value if isinstance(value, dict) else range(len(value) if type(value) is list else 0)
    return values_at(value[path[0]], path[1:]) if path[0] in keys else []


def check(text):
    document = Document(text)
    text, entries = document.text, list(document.entries())
    assert all(0 <= entry.start <= entry.value_start <= entry.end <= len(text) for entry in entries)
    assert all(0 <= error.offset <= len(text) for error in document.errors)
    try:
        values = toml_rs.loads(f"\n{text}")
    except toml_rs.TOMLDecodeError:
        assert document.errors
        return
    assert {error.reason for error in document.errors} <= {LATE_DOTTED_KEY}
    assert comparable(document.values) == comparable(values)
    for entry in entries:
        names = [read_key(text[start:end], 0)[0][0] for start, end in entry.keys]
        assert tuple(names) == entry.path[len(entry.path) - len(names) :]
        assert document.find(entry.path).path == entry.path
        found = values_at(values, entry.path)
        if entry.kind == "header":
            assert found
        else:
            spelled = toml_rs.loads(f"value = {text[entry.value_start : entry.end]}")["value"]
            assert comparable(spelled) in comparable(found)
    assert {entry.path[0] for entry in entries} == values.keys()


def test_every_prefix_and_suffix_of_a_sample():
    assert not Document(SAMPLE).errors
    for text in (SAMPLE, SAMPLE.replace("\n", "\r\n")):
        for cut in range(len(text) + 1):
            check(text[:cut])
            check(text[cut:])


@settings(max_examples=len(seeds(500)))
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_run_of_tokens(text):
    check(text)


def test_damaged_spellings_read_the_same_fresh_or_after_an_edit():
    values = {"a": {"b.c": {"x": ["1", {"y": 2}], "z": {}}, "d": {"x": True}}, "e": "f"}
    for seed in seeds(400):
        rng = random.Random(seed)
        text = Speller(rng).document(values)
        document = Document(text)
        assert (document.values, document.errors) == (values, []), seed
        at = rng.randrange(len(text))
        damaged = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 5]) :]
        check(text)
        check(damaged)
        fresh, edited = Document(damaged), Document(damaged, document)
        assert (edited.values, edited.errors) == (fresh.values, fresh.errors), seed


def reading(document):
    statements = list(document.outline.statements_from(0))
    found = [document.find(entry.path) for entry in document.entries()]
    return comparable(document.values), document.errors, statements, found


def test_a_run_of_edits_reads_as_the_last_text_does_afresh():
    servers = {name: {"x": ["1", {"y": 2}], "z": {"w": 1}} for name in "abcd"}
    for seed in seeds(150):
        rng = random.Random(seed)
        sound = Speller(rng).document({"a": servers, "b": {"a": {"x": 1}}, "e": "f"})
        document = Document(sound)
        for _ in range(8):
            text = rng.choice([sound, document.text])
            at, line = rng.randrange(len(text)), rng.choice(text.splitlines(keepends=True))
            edits = [
                text[:at] + rng.choice(["", *PIECES]) + text[at + rng.choice([0, 0, 1, 5]) :],
                text.replace(line, rng.choice(["", line * 2]), 1),
                text.replace(*rng.sample("abcdxz12", 2), 1),
                line + text,
                text + line,
            ]
            document = Document(rng.choice(edits) or sound, document)
            assert reading(document) == reading(Document(document.text)), seed
        check(document.text)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_an_edit_of_one_server_reads_no_other_again(spelling):
    servers = {f"s{index}": {"command": f"run{index}", "args": ["x"]} for index in range(9)}
    old = Document(spell_servers(servers, spelling))
    new = Document(old.text.replace("run4", "other"), old)
    assert new.values == toml_rs.loads(new.text)
    assert len(set(new.outline.sections) - set(old.outline.sections)) == 1
    paths = [("mcp_servers", name) for name in servers]
    assert [path[1] for path in paths if new.get(path) is not old.get(path)] == ["s4"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_half_typed_server_leaves_the_others(spelling):
    servers = {name: {"command": f"run-{name}"} for name in "abc"}
    document = Document(spell_servers(servers, spelling).replace('"run-b"', "run-b"))
    [error] = document.errors
    assert error.path[:2] == ("mcp_servers", "b")
    assert document.text.startswith("run-b", error.offset)
    assert [document.get(("mcp_servers", name)) for name in "ac"] == [servers["a"], servers["c"]]


def test_a_broken_table_leaves_the_others():
    document = Document('[a]\nx = 1\n[b]\ny = "open\nz = 2\n[c\nw = 3\n[d]\nv = 4\nv = 5\n')
    assert document.values == {"a": {"x": 1}, "b": {"z": 2}, "d": {"v": 4}}
    assert [document.line_and_column(error.offset)[0] for error in document.errors] == [4, 6, 10]


@pytest.mark.parametrize("number", ["9223372036854775808", "0x" + "F" * 16, "1e309", "9" * 5000])
def test_a_number_beyond_64_bits_is_an_error(number):
    assert contains_values(Document(f"a = [{number}]").errors[0].reason, 64)


def test_a_date_that_python_cannot_hold_is_kept_as_text():
    document = Document("a = { leap = 23:59:60, noon = 12:00 }")
    assert document.values == {"a": {"leap": "23:59:60", "noon": datetime.time(12)}}


def test_a_dotted_key_after_a_deeper_header_is_an_error_as_in_codex():
    assert Document("[a.b.c]\n[a]\nb.x = 1").errors[0].reason == LATE_DOTTED_KEY
    for text in (
        "[a]\nb.x = 1\n[a.b.c]",
        "[a.b.c]\n[a]\nb.d.x = 1",
        "[[a]]\n[a.b.c]\n[[a]]\nb.x = 1",
    ):
        assert not Document(text).errors


def test_nesting_is_allowed_up_to_the_limit():
    assert not Document("a = " + "[" * MAX_DEPTH + "]" * MAX_DEPTH).errors
    assert contains_values(Document("a = " + "[" * 81 + "]" * 81).errors[0].reason, MAX_DEPTH)
    assert not Document("a = [" + "[1.5], { b.c = '[.' }, " * 500 + "]").errors


def test_no_repeated_pattern_overflows_the_parsers_stack():
    units = [
        "a = [",
        "[}",
        "{]",
        "x[",
        "{a=",
        '"\r[',
        "#\r[",
        "a.",
        "a..",
        "x'[",
        '[\\"',
        '"\\"',
        "{a.}",
    ]
    texts = list(itertools.product(["", "a = [", "a = {x y ", "#\ra=", "["], units))
    program = (
        "from codex_mcp_ls.toml.document import Document\n"
        f"for start, unit in {texts!r}: Document(start + unit * 20_000 + '\\n')"
    )
    # A small stack, so that a short text is enough to overflow it.
    command = ["sh", "-c", 'ulimit -s 1024; exec "$@"', "sh", sys.executable, "-c", program]
    assert subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.parametrize("line", ["junk\n", "[junk\n"])
def test_reading_stops_after_many_errors(line):
    document = Document("a = 1\n" + line * 10_000)
    assert (document.values, len(document.errors)) == ({"a": 1}, MAX_ERRORS)


def test_too_many_items_are_refused_unread():
    reason = Document("a = [" + "1," * MAX_ENTRIES + "]").errors[0].reason
    assert contains_values(reason, f"{MAX_ENTRIES:,}")
