"""Checks that the product still has each fragment in `phrases.py`."""

import ast
from pathlib import Path

import codex_mcp_ls
from tests.support.messages import contains_values
from tests.wording import phrases


def get_string_literals(path):
    """Return the string literals of a module, without its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant))
    return [n.value for n in constants if isinstance(n.value, str) and n not in docstrings]


def test_every_phrase_occurs_in_a_string_of_the_product():
    paths = Path(codex_mcp_ls.__file__).parent.rglob("*.py")
    text = "\n".join(literal for path in paths for literal in get_string_literals(path))
    fragments = {name: value for name, value in vars(phrases).items() if name.isupper()}
    assert [name for name, value in fragments.items() if not contains_values(text, value)] == []
