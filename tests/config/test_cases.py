"""The resolver against results recorded from Codex 0.177.4."""

import json
import re
from pathlib import Path

import pytest

from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.system import WINDOWS
from tests.support.cases import as_codex_lists_it, lay_out, with_slashes

CASES = sorted(Path(__file__).with_name("cases").glob("*.json"))


def for_windows(text, root):
    """A recording from Linux, with its trust keys spelt as Codex for Windows needs them."""
    if "etc/managed_config.toml" in text:
        pytest.skip("Codex for Windows reads no managed_config.toml")
    if '"trust-other-case"' in text:
        pytest.skip("Codex for Windows ignores the case of a path")

    # On Windows, a path without a drive is not absolute.
    text = text.replace('http_headers_helper = \\"/', 'http_headers_helper = \\"C:/')

    def respelt(key):
        return key[1] + (str(root) + key[2]).replace("\\", "/").replace("/", "\\" * 4)

    return re.sub(r'(projects[.={ ]*\\"){root}([^\\]*)', respelt, text)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_agrees_with_the_recording(path, tmp_path):
    root, text = tmp_path.resolve(), path.read_text(encoding="utf-8")
    text = for_windows(text, root) if WINDOWS else text
    case = json.loads(text.replace("{root}", root.as_posix()))
    expect = case["expect"]
    snapshot = Resolver(lay_out(case, root)).resolve()

    assert snapshot.loads == expect["loads"], snapshot.problems
    if not expect["loads"]:
        return
    listed = {name: as_codex_lists_it(snapshot, s) for name, s in snapshot.servers.items()}
    assert with_slashes(listed) == with_slashes(expect["servers"])
    if "project_layers" in expect:
        projects = [layer for layer in reversed(snapshot.projects) if layer.data is not None]
        layers = [{"file": p.path, "active": p.active} for p in projects]
        assert with_slashes(layers) == expect["project_layers"]
        for server in snapshot.servers.values():
            decider = snapshot.decider((*server.key, "enabled"))
            origin = decider and (
                "sessionFlags" if decider.kind == "flags" else with_slashes(decider.path)
            )
            assert origin == expect["enabled_origins"].get(".".join((*server.key, "enabled")))
