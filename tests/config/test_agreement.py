"""The resolver against the real Codex on random configs. FUZZ_CASES sets how many."""

import shutil

import pytest

from codex_mcp_ls.config.resolver import Resolver
from tests.support.cases import assert_codex_agrees, is_recent_codex, lay_out, with_root
from tests.support.random_cases import random_case, seeds


@pytest.mark.parametrize("seed", seeds(100))
def test_agrees_with_codex(seed, tmp_path):
    root = tmp_path.resolve()
    case = with_root(random_case(seed, is_recent_codex()), root)
    snapshot = Resolver(lay_out(case, root)).resolve()
    assert_codex_agrees(snapshot, detailed=list(snapshot.servers)[:1])


def outcome(snapshot):
    servers = [
        (s.name, s.key, s.sources, s.settings, s.enabled, s.blocked)
        for s in snapshot.servers.values()
    ]
    return servers, snapshot.problems, [(x.path, x.active, x.values) for x in snapshot.layers]


@pytest.mark.parametrize("seed", seeds(25))
def test_a_reused_resolver_equals_a_fresh_one(seed, tmp_path):
    root = tmp_path.resolve()
    resolver = Resolver(lay_out(with_root(random_case(seed, administered=True), root), root))
    before = resolver.resolve()
    shutil.rmtree(root / "home/plugins", ignore_errors=True)
    for other in (seed + 1, seed + 2, seed):
        for name, text in with_root(random_case(other, administered=True), root)["files"].items():
            if ".git" in name:
                continue
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
            fresh = Resolver(resolver.context).resolve()
            assert outcome(fresh) == outcome(before) or not before.disk.still_hold(), name
            before = resolver.resolve()
            assert outcome(before) == outcome(fresh), name
