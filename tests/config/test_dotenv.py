"""Our reading of `.env` is held to the real Codex's, and so is what we write there."""

import json
import os
import random
import re

import pytest

from codex_mcp_ls.config.dotenv import assignment
from codex_mcp_ls.config.launch import codex_environment
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.env_file import with_variables
from tests.support.received import received, recorder_entry

KNOWN = r"""A=$BASE/x
B='p${BASE}q'
C=ab$cd
D=two words
E="x$BASE"
F=C:\Users\me
I=${NOPE:-d}
CODEX_OWN=own
J=${CODEX_OWN}
SET=from-the-file
export K = "one
two" # three
G=it's fine
LOST=1
"""
PIECES = [*"ab1_'\"\\$ \t#={}é\xa0\r", "\n", "\r\n", "  ", " #", "\\n", "$BASE", "${BASE}", "${A}"]
# Codex drops a line that is not UTF-8 together with any quote that is still open.
FRESH_START = "\n\udcff\n"
STATEMENTS = int(os.environ.get("DOTENV_STATEMENTS", 1500))


def random_text(chance, length):
    return "".join(chance.choices(PIECES, k=chance.randrange(length)))


def variables_by_both(box, running, text):
    """What the real Codex passes on from this file, and what we expect it to."""
    box.env |= {"BASE": "base", "SET": "from-outside"}
    (box.home / ".env").write_bytes(text.encode(errors="surrogateescape"))
    names = sorted(set(re.findall(r"[A-Z][A-Z0-9_.]*", text)))
    with running(recorder_entry(box, "a") + f"env_vars = {json.dumps(names)}\n") as codex:
        theirs = received(codex, "a")
    ours = codex_environment(box.context())
    return [{name: found[name] for name in names if name in found} for found in (theirs, ours)]


def test_random_statements_and_all_that_we_write(box, running):
    chance, statements = random.Random(1), [KNOWN]
    values = {f"W{number}": random_text(chance, 12) for number in range(STATEMENTS // 5)}
    for number in range(STATEMENTS):
        start = chance.choice(["", "", "", "export ", " ", "export\t", "# ", "1", "\xa0"])
        sign, quote = (
            chance.choice(["=", "=", "=", " = ", "= ", ":"]),
            chance.choice(["", "'", '"']),
        )
        value = f"{quote}{random_text(chance, 6)}{quote}{random_text(chance, 3)}"
        statements.append(f"{start}V{number}{sign}{value}\nNEXT{number}=${{V{number}}}")
    statements.append("\n".join(assignment(name, value) for name, value in values.items()))
    theirs, ours = variables_by_both(box, running, FRESH_START.join(statements))
    assert ours == theirs
    assert values.items() <= theirs.items()
    assert STATEMENTS / 10 < sum(name[0] == "V" for name in theirs) < STATEMENTS * 0.9
    assert (theirs["A"], theirs["SET"], "LOST" in theirs) == ("base/x", "from-the-file", False)


@pytest.mark.parametrize("text", ["\ufeffA=1\nB=2\nC=3 ", "A=1\nB='2\nC=3\n", "A=1\r\nB=2\\"])
def test_the_start_and_the_end_of_the_file(box, running, text):
    theirs, ours = variables_by_both(box, running, text)
    assert ours == theirs
    assert len(theirs) == 1


@pytest.mark.parametrize(
    ("text", "added"),
    [("", "K='v'\n"), ("A=1", "\nK='v'\n"), ("A=1\r\n", "K='v'\r\n"), ("K=v\n", "")],
)
def test_a_variable_is_added_at_the_end(box, text, added):
    assert with_variables(box.context(), text, {"K": "v"}) == text + added


REFUSED_STORES = [
    ("A=1\nGREETING=it's fine\nB=2\n", {"K": "v"}, "invalidConfig", ".env:2"),
    ("A=1 ", {"K": "v"}, "invalidConfig", ".env:1"),
    ("K=other\n", {"K": "v"}, "conflict", ".env"),
    ("", {"LANG": "v"}, "conflict", "LANG"),
    ("", {"codex_key": "v"}, "invalid", "codex_key"),
    ("", {"K": "a\0b"}, "invalid", "NUL"),
]


@pytest.mark.parametrize(("text", "stores", "reason", "value"), REFUSED_STORES)
def test_what_codex_would_not_pass_is_refused(box, text, stores, reason, value):
    with pytest.raises(Refusal) as caught:
        with_variables(box.context(), text, stores)
    assert (caught.value.reason, value in caught.value.message) == (reason, True)
