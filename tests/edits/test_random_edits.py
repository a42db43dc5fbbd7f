"""Random changes to randomly spelled files. FUZZ_CASES sets how many sequences."""

import json
import random
import re

import pytest

from codex_mcp_ls.config.context import make_context
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.config.tools import approval_mode, hidden_by
from codex_mcp_ls.edits.entries import plan_add, plan_remove, plan_rename
from codex_mcp_ls.edits.toggles import plan_toggle
from codex_mcp_ls.edits.tool_switches import plan_tool
from tests.support.cases import assert_codex_agrees, is_recent_codex
from tests.support.plans import checked, write
from tests.support.random_cases import MODES, URLS, seeds
from tests.support.spellings import Speller

NAMES = ["a", "b", "second.server", "@scope/c", "7"]
NEW_NAMES = ["fresh", "new.name", "x:y"]
PLUGIN = "home/plugins/cache/shop/kit/local"
SCOPES = ["auto", "user", "project"]
# Codex is asked about one sequence in this many.
CODEX_SAMPLE = 10


def random_entry(rng, is_http=False):
    entry = {"url": URLS[0]} if is_http else {"command": "npx", "args": ["-y", "it's"]}
    extras = {
        "http_headers" if is_http else "env": {"A": "1", "B": "2"},
        "enabled": rng.random() < 0.5,
        "disabled_tools": rng.sample(["x", "y", "z"], rng.randint(0, 3)),
        "enabled_tools": rng.sample(["x", "y"], rng.randint(0, 2)),
        "tools": rng.choice([{}, {"x": {}}, {"x": {"approval_mode": "prompt"}}]),
        "tool_timeout_sec": 5,
    }
    return entry | {key: value for key, value in extras.items() if rng.random() < 0.35}


class World:
    """A user with a project, and a teammate who has the project but not the user's file."""

    def __init__(self, box, rng):
        self.box, self.rng, self.speller = box, rng, Speller(rng)
        self.removed = set()
        user = {"model": "m", "projects": {str(box.project): {"trust_level": "trusted"}}}
        project = rng.choice([{}, {"model": "n"}, {"mcp_servers": {}}])
        for name in rng.sample(NAMES, rng.randint(1, 4)):
            is_http = rng.random() < 0.3
            for values in rng.choice([[user], [user], [project], [user, project]]):
                values.setdefault("mcp_servers", {})[name] = random_entry(rng, is_http)
        if rng.random() < 0.3:
            # In older versions of Codex, any policy turns on a server that ships off.
            shipped = random_entry(rng) | ({} if is_recent_codex() else {"enabled": True})
            box.write(f"{PLUGIN}/.codex-plugin/plugin.json", "{}")
            box.write(f"{PLUGIN}/.mcp.json", json.dumps({"kit": shipped}))
            policy = rng.choice([{}, {"enabled": True}, {"mcp_servers": {"kit": {}}}])
            rng.choice([user, user, project])["plugins"] = {"kit@shop": policy}
        box.write(box.config, self.speller.document(user))
        if project or rng.random() < 0.5:
            box.write(box.project_config, self.speller.document(project))
        teammate = box.env | {"CODEX_HOME": str(box.write("mate/config.toml", box.trust).parent)}
        theirs = make_context(str(box.project), environ=teammate)
        contexts = box.context(), box.context(box.bin), theirs
        self.resolvers = [Resolver(context) for context in contexts]
        self.look()

    def look(self):
        self.here, self.outside, self.teammate = (r.resolve() for r in self.resolvers)

    def texts(self):
        paths = self.box.config, self.box.project_config
        return [self.box.read(path) if path.exists() else "" for path in paths]

    def carry_out(self, plan, names):
        """Checks all that holds for any change of the named servers. Gives each text's versions."""
        before, old_texts = (self.here, self.outside, self.teammate), self.texts()
        write(checked(plan, self.resolvers[0], self.here))
        self.look()
        for old, new in zip(before, (self.here, self.outside, self.teammate), strict=True):
            assert new.loads, new.problems
            assert all_but(names, new) == all_but(names, old)
        for server in self.teammate.servers.values():
            assert not server.enabled or server.settings.keys() & {"url", "args"}, "a bare npx"
        versions = list(zip(old_texts, self.texts(), strict=True))
        for old, new in versions:
            assert self.comments(new, names) == self.comments(old, names), change(old, new)
            assert new.startswith("\ufeff") == old.startswith("\ufeff")
            if "\n" in old and "\n" in new:
                assert set(re.findall("\r?\n", new)) <= set(re.findall("\r?\n", old)), (old, new)
                assert new.endswith("\n") == old.endswith("\n") or len(new) < len(old), (old, new)
        return versions

    def comments(self, text, names):
        found = re.findall(r"(#<\d+>)([^\r\n]*)", text)
        return [c for c in found if not set(self.speller.owners[c[0]]) & {*names, *self.removed}]

    def toggle(self, server):
        names = self.rng.sample(list(self.here.servers), len(self.here.servers))
        names = names if self.rng.random() < 0.2 else [server.name]
        wanted = {name: self.rng.random() < 0.5 for name in names}
        # An inline table has no room for the note that tells an override from a definition.
        if not all(self.here.servers[name].settings.keys() & {"url", "args"} for name in names):
            return
        scope, before, outside = self.rng.choice(SCOPES), self.here, self.outside
        plan = plan_toggle(self.here, wanted, scope)
        versions = self.carry_out(plan, names)
        for name, enabled in wanted.items():
            assert self.here.servers[name].enabled == enabled
            assert self.here.servers[name].switches[1:] == before.servers[name].switches[1:]
            assert (
                plan.question
                or self.here.servers[name].definition == before.servers[name].definition
            )
        if scope == "project":
            assert all_but((), self.outside) == all_but((), outside)
        if len(names) > 1 or plan.question:
            return
        for old, new in versions:
            is_flip = re.sub("true|false", "", old) == re.sub("true|false", "", new)
            assert (
                is_flip or is_within(old, new) or (wanted[server.name] and is_within(new, old))
            ), change(old, new)
        is_override = len(self.here.servers[server.name].sources) > len(server.sources)
        is_override &= len(server.definition) > 1
        if is_override and server.enabled and not server.plugin_id and self.rng.random() < 0.5:
            self.carry_out(plan_toggle(self.here, {server.name: True}, scope), names)
            for (old, _), new in zip(versions, self.texts(), strict=True):
                assert new == old, change(old, new)

    def tool(self, server):
        tool, enabled = self.rng.choice(["x", "y", "a.b"]), self.rng.choice([True, False, None])
        mode = self.rng.choice(MODES) if enabled is None or self.rng.random() < 0.2 else None
        self.carry_out(plan_tool(self.here, server, [tool], enabled, mode), [server.name])
        after = self.here.servers[server.name]
        assert (after.enabled, after.definition) == (server.enabled, server.definition)
        assert enabled in (None, hidden_by(after.settings, tool) is None)
        assert mode in (None, approval_mode(after.settings, tool))
        for other in {"x", "y", "z"} - {tool}:
            assert hidden_by(after.settings, other) == hidden_by(server.settings, other)

    def add(self, _):
        name, entry = self.rng.choice(NEW_NAMES), random_entry(self.rng)
        entry.pop("env", None)
        plan = plan_add(self.here, {name: entry}, self.rng.choice(SCOPES))
        assert all(is_within(old, new) for old, new in self.carry_out(plan, [name]))
        assert self.here.servers[name].settings == entry

    def remove(self, server):
        scope = self.rng.choice(SCOPES)
        versions = self.carry_out(plan_remove(self.here, server, scope), [server.name])
        assert all(is_within(new, old) for old, new in versions)
        self.removed.add(server.name)
        assert scope != "auto" or server.name not in self.here.servers

    def rename(self, server):
        name = self.rng.choice(NEW_NAMES)
        versions = self.carry_out(plan_rename(self.here, server, name), [server.name, name])
        assert server.name not in self.here.servers
        assert self.here.servers[name].settings == server.settings
        for old, new in versions:
            assert re.findall("#.*|\n", old) == re.findall("#.*|\n", new)
        for comment, path in self.speller.owners.items():
            self.speller.owners[comment] = [name if key == server.name else key for key in path]


def all_but(names, snapshot):
    servers = {name: s.settings for name, s in snapshot.servers.items() if name not in names}
    others = {k: v for k, v in snapshot.merged().items() if k not in ("mcp_servers", "plugins")}
    return servers, others


def change(old, new):
    differences = (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    same = max(next(differences, min(len(old), len(new))) - 60, 0)
    return f"{old[same : same + 200]!r} became {new[same : same + 200]!r}"


def is_within(short, long):
    """Whether deleting characters from one gives the other."""
    characters = iter(long)
    return all(character in characters for character in short)


@pytest.mark.parametrize("seed", seeds(200))
def test_only_what_was_asked_changes(seed, box):
    rng = random.Random(seed)
    world = World(box, rng)
    for _ in range(8):
        if not world.here.servers:
            break
        server = rng.choice(list(world.here.servers.values()))
        step = rng.choice(["toggle"] * 4 + ["tool", "tool", "add", "remove", "rename"])
        try:
            getattr(world, step)(server)
        except Refusal as refusal:
            expected = ("overridden", "exists", "plugin", "readOnly", "notDefined")
            assert refusal.reason in expected, (step, server.name, refusal.message, world.texts())
    if seed % CODEX_SAMPLE == 0:
        for snapshot in (world.here, world.outside, world.teammate):
            assert_codex_agrees(snapshot, detailed=[server.name])
