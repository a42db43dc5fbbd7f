"""Our own rules, and our verdict with Codex's help, against the real Codex and a mock model."""

import asyncio
import json
import os
import re
from random import Random

import pytest

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.config.audience import Audience
from codex_mcp_ls.config.exposure import exposure_of
from codex_mcp_ls.config.servers import Source, build_server
from codex_mcp_ls.probe import run, visit
from codex_mcp_ls.probe.judge import Judge
from tests.probe.entries import target
from tests.probe.random_servers import random_script
from tests.probe.scripts import DONE, ScriptedWeb, on_stdio, reference, write_config
from tests.support.sandbox import CODEX, RULES_VERSION, codex_version

SERVERS = 200
SEED = int(os.environ.get("AGREEMENT_SEED", "1"))
# Codex answers a burst of more requests with "overloaded".
AT_ONCE = 100
UNLISTED_MODEL = Audience(writes_code=False, searches=False)


@pytest.fixture
def own_visits(monkeypatch):
    """The evidence of each of our own visits, so that one start serves both comparisons."""
    seen = {}

    def noting(kind):
        async def noted(its_target, *arguments, **options):
            evidence = seen[kind, its_target.name] = await real(its_target, *arguments, **options)
            return evidence

        real = getattr(visit, kind)
        monkeypatch.setattr(visit, kind, noted)

    noting("probe")
    noting("call")
    return seen


async def for_each(names, work):
    results = {}
    for start in range(0, len(names), AT_ONCE):
        some = names[start : start + AT_ONCE]
        results |= zip(some, await asyncio.gather(*map(work, some)), strict=True)
    return results


def names_for_the_model(name, entry, result):
    if not result.ok:
        return None
    server = build_server(name, [Source("user", "", entry)])
    return {t.model_name for t in exposure_of(server, result.inventory, UNLISTED_MODEL).offered}


def differs_by_version(script):
    """Whether `script` has a reply that Codex 0.173 treats differently from our own rules."""
    patterns = (
        r'"encrypted": true',
        r'"protocolVersion": "(?!20\d\d-)',
        r'"ttlMs": (-1|1\.5)',
        r'"tools/call": {"result": {}}',
    )
    return codex_version() < RULES_VERSION and re.search("|".join(patterns), json.dumps(script))


async def as_codex_has_it(box, entries, called):
    """The names that the model gets, or None for a server that fails; and which calls succeed."""
    write_config(box, entries, 'model = "unlisted"')
    async with reference(box) as thread:

        async def succeeds(name):
            try:
                reply = await servers.call_tool(
                    thread.codex, thread.thread_id, name, "good", {}, 60
                )
            except CodexError:
                return False
            return not reply.get("isError")

        connected = await for_each(list(entries), lambda name: thread.connected([name]))
        (request,) = await thread.turn()
        sent = {t.get("name"): {f["name"] for f in t.get("tools", ())} for t in request["tools"]}
        tools = {n: sent.get(f"mcp__{n}", set()) if connected[n] else None for n in entries}
        return tools, await for_each([name for name in called if connected[name]], succeeds)


async def test_no_disagreement(box, own_visits):
    random, judge = Random(SEED), Judge(CODEX)
    scripts = {f"s{number}": random_script(random, number % 4 == 0) for number in range(SERVERS)}
    called = [name for name, script in scripts.items() if script["tools/call"] != {"result": DONE}]
    with ScriptedWeb() as web:
        entries = {
            name: on_stdio(box, name, script) if number % 4 else web.entry(name, script)
            for number, (name, script) in enumerate(scripts.items())
        }
        tools, calls = await as_codex_has_it(box, entries, called)
        targets = {name: target(box, entry, name) for name, entry in entries.items()}
        probes = await for_each(list(entries), lambda name: run.probe(targets[name], judge=judge))
        own_probes = {name: own_visits["probe", name].verdict() for name in entries}
        runs = await for_each(list(calls), lambda n: run.call(targets[n], "good", {}, judge))
        over_http = [name for name in calls if "url" in entries[name]]
        await for_each(over_http, lambda name: run.call(targets[name], "good", {}))
        own_runs = {name: own_visits["call", name].outcome_of_call() for name in calls}

    disagreements = [
        f"{who} {name}: {result.message} {ours} != {tools[name]}\n{json.dumps(scripts[name])}"
        for who, results in (("own", own_probes), ("judged", probes))
        for name, result in results.items()
        if (ours := names_for_the_model(name, entries[name], result)) != tools[name]
        if who == "judged" or not differs_by_version(scripts[name])
    ] + [
        f"{who} {name}: {result.text}\n{scripts[name]['tools/call']}"
        for who, results in (("own call", own_runs), ("judged call", runs))
        for name, result in results.items()
        if result.ok != calls[name]
        if who == "judged call" or not differs_by_version(scripts[name])
    ]
    assert not disagreements, "\n".join(disagreements)

    working = [result for result in probes.values() if result.ok]
    assert all(result.judged_by for result in working)
    assert 0.6 * SERVERS < len(working) < 0.9 * SERVERS
    assert sum(any(t.schema_fault for t in r.inventory.tools) for r in working) > 30
    assert 10 < sum(calls.values()) < len(calls) - 10
