"""Freezes the enum values of fields that are declared as `str`, such as reasons and action ids.

No type lists these values, so they are read from the source. A known value, the anchor, identifies
the parameter that receives the others, whatever the function and its module are named.
"""

import ast
from collections import defaultdict
from pathlib import Path

import codex_mcp_ls
from codex_mcp_ls.rules.catalog import RULES
from tests.formats.snapshots import assert_matches_listing

ANCHORS = {
    "action id": ("onlyUsed", "runTool"),
    "doctor code": ("codex-missing",),
    "layer": ("project_sets",),
    "probe cause": ("header-helper", "rejected"),
    "probe step": ("handshake",),
    "refusal or lock reason": ("turnActive", "confirmationRequired", "wouldBreak", "rateLimited"),
    "tool cause": ("failing",),
}


def parse_product_source():
    for path in Path(codex_mcp_ls.__file__).parent.rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_bytes()))


def get_string_literals(expression):
    match expression:
        case ast.Constant(value=str(value)):
            return {value}
        case ast.IfExp():
            return get_string_literals(expression.body) | get_string_literals(expression.orelse)
        case ast.Tuple():
            return set().union(*map(get_string_literals, expression.elts))
    return set()


def group_string_literals(nodes):
    """Return the literals of each `Literal[...]`, and those passed to each parameter."""
    decorators = {item for node in nodes for item in getattr(node, "decorator_list", ())}
    groups = defaultdict(set)
    for node in nodes:
        match node:
            case ast.Subscript(value=ast.Name(id="Literal")):
                groups[node] = get_string_literals(node.slice)
            case ast.Call() if node not in decorators:
                keywords = [(keyword.arg, keyword.value) for keyword in node.keywords]
                for parameter, argument in (*enumerate(node.args), *keywords):
                    if literals := get_string_literals(argument):
                        groups[ast.unparse(node.func), parameter] |= literals
    return list(groups.values())


def test_string_enums_match_the_saved_values():
    groups = group_string_literals(list(parse_product_source()))
    sections = {"rule code": set(RULES)}
    for name, anchors in ANCHORS.items():
        for anchor in anchors:
            anchored_groups = [group for group in groups if anchor in group]
            assert anchored_groups, f"No call or Literal contains the {name} {anchor!r}."
            sections.setdefault(name, set()).update(*anchored_groups)
    assert_matches_listing("wire-values.txt", sections)
