"""The resolver against results recorded from codex.exe 0.183.0."""

import json

import pytest

from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.system import WINDOWS
from tests.support.cases import as_codex_lists_it
from tests.support.windows_cases import CASES, laid_out, portable


@pytest.mark.skipif(not WINDOWS, reason="it is about Windows; .ci/windows runs it")
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_agrees_with_the_recording(path):
    case = json.loads(path.read_bytes())
    with laid_out(case) as (context, _, root):
        snapshot = Resolver(context).resolve()
    ours = {"loads": snapshot.loads}
    if snapshot.loads:
        rows = {name: as_codex_lists_it(snapshot, s) for name, s in snapshot.servers.items()}
        ours["servers"] = portable(rows, root)
    assert ours == case["expect"]
