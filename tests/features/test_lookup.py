"""A request is found by its method, and the common ones load no other feature."""

import sys

import pytest

from codex_mcp_ls.features.catalog import REQUESTS
from codex_mcp_ls.features.lookup import request_named
from codex_mcp_ls.protocol.methods import PREFIX


def test_every_request_is_found():
    assert {name: request_named(PREFIX + name) for name in REQUESTS} == REQUESTS


@pytest.mark.parametrize("name", ["", "request", "hover", "set_enabled", "SetEnabled", "é", "a.b"])
def test_another_name_finds_none(name):
    assert request_named(PREFIX + name) is None


def test_the_server_lists_and_switches_without_the_other_features(box):
    code = (
        "import sys, codex_mcp_ls.lsp.server as server\n"
        "assert all(map(server.request_named, ('codexMcp/status', 'codexMcp/setEnabled')))\n"
        "print('codex_mcp_ls.features.catalog' in sys.modules)"
    )
    assert box.run(sys.executable, "-c", code).stdout.strip() == "False"
