"""Reading a command line, and the help."""

import re
import shlex

import pytest

from codex_mcp_ls.cli import commands
from codex_mcp_ls.cli.parsing import find, parse
from tests.support.in_process import command, succeeds
from tests.support.messages import contains_values, extract_numbers


def every_path(paths=tuple([name] for name in commands.SUMMARIES)):
    for path in paths:
        yield path
        yield from every_path([[*path, name] for name in find(path)[0].subcommands])


@pytest.mark.parametrize("path", [*every_path()], ids=" ".join)
def test_every_help_has_an_example_that_parses(box, path):
    page = succeeds(box, "help", *path)
    assert page == succeeds(box, *path, "--help")
    examples = re.findall(r"^  codex-mcp-ls ([^|>\n]*)", page, re.MULTILINE)
    assert examples
    for example in examples:
        assert parse(shlex.split(example))[1].command_path[: len(path)] == path


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("""call notes add -- '{"a":1}'""", {"tool": "add", "arguments": '{"a":1}'}),
        ("call add add --json -- {}", {"name": "add", "json": True, "arguments": "{}"}),
        ("disable add -- -x -- --help", {"names": ["add", "-x", "--", "--help"]}),
        ("-p add enable status --only b", {"profile": "add", "names": ["status", "b"]}),
        ("add a --env K=V sh x", {"words": ["sh", "x"], "after_dashes": []}),
        ("add a -- sh -c x -- -h", {"after_dashes": ["sh", "-c", "x", "--", "-h"], "config": []}),
        ("-c a=1 --cd=d list -c b=2 --js", {"config": ["a=1", "b=2"], "cd": "d", "json": True}),
        ("undo -- 3", {"id": 3}),
        ("refresh --yes --", {"yes": True}),
    ],
)
def test_words_reach_the_argument_that_they_were_meant_for(line, expected):
    assert expected.items() <= vars(parse(shlex.split(line))[1]).items()


USAGE_ERRORS = [
    ("stauts", ["stauts", "status"]),
    ("help dissable", ["disable"]),
    ("secrets mov", ["move"]),
    ("status --jsn", ["--jsn", "--json"]),
    ("check --ignore unkown-key", ["unknown-key"]),
    ("status a -- b", ["b"]),
    ("status a -- -x", ["-x"]),
    ("tool a b -- c", ["SETTING", "'c'"]),
    ("add -- npx -y x", ["required: NAME"]),
    ("x\x1b[31my", ["xy"]),
]


@pytest.mark.parametrize(("line", "values"), USAGE_ERRORS)
def test_a_wrong_command_line_is_explained(box, line, values):
    done = command(box, *line.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert contains_values(done.stderr.splitlines()[0], *values)
    assert "codex-mcp-ls help" in done.stderr


def test_no_command_gives_the_help_and_the_next_step(box):
    assert re.search(r"(?s)\[OPTIONS\].*status, list.*config\.toml.* add NAME", succeeds(box))
    box.write(box.config, '[mcp_servers.a]\ncommand = "sh"\n')
    summary = succeeds(box).splitlines()[-1]
    assert (extract_numbers(summary), " status`" in summary) == ([1, 1], True)
    box.write(box.config, "[mcp_servers.a]\n")
    assert re.search(r"(?s)config\.toml:1.* check`", succeeds(box))


@pytest.mark.parametrize("line", ["add a --env K -- sh", "import - --input =1", "call a b [1]"])
def test_a_value_of_the_wrong_form_is_a_wrong_command_line(box, line):
    assert command(box, *line.split()).returncode == 2
