"""Every command and every offered action, on messy configs, with the real Codex as the judge.

FUZZ_CASES sets the number of configs. Each gives about 70 applied actions; `-s` prints how many.
"""

import asyncio
import json
import random
import re

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from codex_mcp_ls.toml.document import BOM, Document
from tests.edits.messy_world import FILES, NAMES, PLACES, URL, MessyWorld
from tests.support.actions import get_inserted_text, get_request
from tests.support.in_process import command, with_slashes
from tests.support.lsp import editing
from tests.support.random_cases import seeds
from tests.wording import phrases

CHANGING = ("setEnabled", "setTool", "rename", "remove", "import", "trust")
ALL_NAMES = [*NAMES, "curly"]
LAUNCH = ("command", "args", "url")


def get_server_names(text):
    servers = Document((text or "").removeprefix(BOM)).values.get("mcp_servers")
    return set(servers) if isinstance(servers, dict) else set()


class Judge:
    """Compares the world after one action with how it began, to which an undo must return it."""

    def __init__(self, world):
        self.world, self.texts, self.views = world, world.texts(), world.views()
        self.applied = 0

    def changed_files(self):
        now = self.world.texts()
        return [file for file in FILES if now.get(file) != self.texts.get(file)]

    def has_lost_entry(self):
        """Return whether a server's whole entry is gone from one of the files."""
        return any(get_server_names(old) - get_server_names(new) for _, old, new in self.diff())

    def diff(self):
        now = self.world.texts()
        return [(file, self.texts.get(file), now.get(file)) for file in self.changed_files()]

    def check(self, action, names, may_drop=False):
        """`names` may change, or any server if None. Gives the places that load, then and now."""
        self.applied += 1
        views = self.world.views()
        both = {place: (old, views[place]) for place, old in self.views.items() if old is not None}
        for place, (old, new) in both.items():
            assert new is not None, f"{action} broke Codex in {place}: {self.diff()}"
            changed = {name for name in {*old, *new} if old.get(name) != new.get(name)}
            assert names is None or changed <= set(names), f"{action} changed {changed} in {place}"
            for name in changed & old.keys() & new.keys():
                is_bare = old[name].get("args") and not new[name].get("args")
                is_same = old[name].get("command") == new[name].get("command")
                assert not (is_bare and is_same and new[name]["enabled"]), (action, place, name)
        for path in self.world.lost_comments(self.texts, self.world.texts()):
            assert may_drop and (len(path) < 2 or path[1] in names), f"{action} lost one at {path}"
        return both

    def check_message(self, action, message):
        shared = [file for file in self.changed_files() if "/.codex/" in file]
        assert all(file in with_slashes(message) for file in shared), (action, message)
        assert not shared or phrases.SHARED in message, (action, message)

    def check_renamed(self, action, old_name, new_name):
        for place, (old, new) in self.check(action, [old_name, new_name]).items():
            if old_name in new:
                assert new[old_name] == old[old_name], (action, place)
            elif old_name in old:
                assert new_name not in old, (action, place)
                assert new[new_name] == old[old_name], (action, place)
            assert new_name not in old or new[new_name] == old[new_name], (action, place)

    def check_undone(self, action):
        assert self.world.texts() == self.texts, (
            f"the undo of {action} was not exact: {self.diff()}"
        )


def commands_for(rng, name, source):
    def scope():
        return ["--scope", rng.choice(["auto", "auto", "user", "profile", "project"])]

    yield from (
        ["enable", name, "--yes", *scope()],
        ["enable", name, "--only", "--yes", *scope()],
        ["disable", name, *scope()],
        ["tool", name, "drop", rng.choice(["on", "off"]), "--yes", *scope()],
        ["tool", name, "read", rng.choice(["on", "off", "prompt"]), "--yes", *scope()],
        ["rename", name, rng.choice(["fresh", *NAMES[:3]])],
        ["remove", name, *scope()],
        ["add", name, "--overwrite", *scope(), *rng.choice([["--url", URL], ["--", "sh", "new"]])],
        ["import", source, name, "--overwrite", "--yes", *scope()],
    )


def try_command(box, judge, place, words):
    folder, profile = place
    action = [*(["-p", profile] if profile else []), *words]
    done = command(box, *action, cwd=box.root / folder)
    verb, name, action = (
        words[0],
        [*words, None][2 if words[0] == "import" else 1],
        (folder, action),
    )
    if verb == "import" and name == "Sales Tools":
        name = "sales_tools"  # An import gives it a name that Codex takes.
    assert "Traceback" not in done.stderr
    if not judge.changed_files():
        return
    assert done.returncode == 0 or verb == "check", (action, done.stderr)
    judge.check_message(action, done.stdout + done.stderr)
    if verb == "rename":
        judge.check_renamed(action, name, words[2])
    else:
        names = ALL_NAMES if verb in ("check", "trust") or "--only" in words else [name]
        may_drop = verb in ("remove", "add", "import", "enable")
        _, new = judge.check(action, names, may_drop).get(place, (None, None))
        if new is not None:
            check_result(words, name, new)
    undone = command(box, "undo", cwd=box.root / judge.world.rng.choice(PLACES)[0])
    assert undone.returncode == 0, (action, undone.stderr)
    judge.check_undone(action)


def check_result(words, name, servers):
    verb, entry = words[0], servers.get(name, {})
    if verb in ("enable", "disable"):
        assert entry["enabled"] == (verb == "enable"), words
    elif verb == "remove" and "auto" in words:
        assert not entry, words
    elif verb in ("add", "import"):
        launch = {key: entry[key] for key in (*LAUNCH, "env") if entry.get(key)}
        assert launch == ({"url": URL} if URL in words else {"command": "sh", "args": ["new"]}), (
            words
        )
    elif verb == "tool" and words[3] in ("on", "off") and "type" not in entry:
        is_allowed = words[2] in entry.get("enabled_tools", [words[2]])
        is_on = is_allowed and words[2] not in entry.get("disabled_tools", [])
        assert is_on == (words[3] == "on"), words


async def actions_at(editor, path, line):
    at = {"line": line, "character": 0}
    span, context = {"start": at, "end": at}, {"diagnostics": []}
    found = await editor.at("codeAction", path, range=span, context=context) or []
    return [action for action in found if is_changing(action)]


def is_changing(action):
    return "edit" in action or action["command"]["arguments"][0]["method"].endswith(CHANGING)


async def save_all(box, editor, judge):
    for file in FILES:
        uri, old = (box.root / file).as_uri(), judge.texts.get(file) or ""
        text = editor.texts.get(uri, old).removeprefix(BOM)
        if text != old.removeprefix(BOM):
            # An editor hides the BOM, and puts it back.
            box.write(file, BOM * old.startswith(BOM) + text)
            editor.notify("textDocument/didSave", {"textDocument": {"uri": uri}})


async def undo_in(box, editor, judge, action):
    outcome = await editor.ask("undo")
    assert outcome["outcome"] == "saved", (action, outcome["message"], judge.diff())
    judge.check_undone(action)
    for file, text in judge.texts.items():
        shown, text = editor.texts.get((box.root / file).as_uri()), (text or "").lstrip(BOM)
        if shown not in (None, text):
            await editor.type(box.root / file, text)


async def try_actions(box, editor, judge, file):
    path, seen = box.root / file, set()
    document = Document(judge.texts[file])
    for line, start in enumerate(document.line_starts):
        for index, action in enumerate(await actions_at(editor, path, line)):
            title, (method, params) = action["title"], get_request(action)
            if (key := json.dumps([title, action.get("edit")])) in seen:
                continue
            seen.add(key)
            editor.messages.clear()
            await editor.perform((await actions_at(editor, path, line))[index])
            await save_all(box, editor, judge)
            if not judge.changed_files():
                continue
            # What the findings are about, what the title names, and what a renamed table holds.
            ranges = [d["range"]["start"] for d in action.get("diagnostics", ())]
            offsets = [document.line_starts[at["line"]] + at["character"] for at in ranges]
            keys = {key for at in (start, *offsets) for key in document.path_at(at)}
            names = [n for n in ALL_NAMES if n in keys or n in title]
            names += [*re.findall(r"[\w-]+", title), *document.values.get("mcpServers", ())]
            is_fix_all = action.get("kind") == "source.fixAll"
            is_broad = is_fix_all or method == "trust" or params.get("only")
            is_deletion = "edit" in action and not get_inserted_text(action).strip()
            may_drop = (
                method == "remove"
                or params.get("enabled")
                or (is_deletion and judge.has_lost_entry())
            )
            judge.check((file, title), ALL_NAMES if is_broad else names, may_drop)
            await undo_in(box, editor, judge, (file, title))


async def try_renames(box, editor, judge, file):
    path, document = box.root / file, Document(judge.texts[file].removeprefix(BOM))
    for name in document.values.get("mcp_servers", ()):
        start = document.key_span(("mcp_servers", name))[0]
        line = document.line_and_column(start)[0] - 1
        width = len(document.text[document.line_starts[line] : start].encode("utf-16-le")) // 2
        new_name = judge.world.rng.choice(["fresh", "fresh", *NAMES[:3]])
        try:
            position = {"line": line, "character": width}
            edit = await editor.at("rename", path, position=position, newName=new_name)
        except JsonRpcException as error:
            assert error.code == types.LSPErrorCodes.RequestFailed
            continue
        editor.apply(edit)
        await save_all(box, editor, judge)
        judge.check_renamed((file, "rename", name, new_name), name, new_name)
        await undo_in(box, editor, judge, (file, "rename", name))


@pytest.mark.parametrize("seed", seeds(1))
async def test_no_action_does_harm_and_each_can_be_undone(box, running, seed):
    rng = random.Random(seed)
    # With a token it listens on a port of its own, so our commands do not attach to the judge.
    with running(token="judge") as codex:
        judge = Judge(MessyWorld(box, rng, codex))
        entries = {name: {"command": "sh", "args": ["new"]} for name in NAMES}
        source = box.write("import.json", json.dumps({"mcpServers": entries}))
        commands = [(place, ["check", "--fix"]) for place in PLACES]
        commands += [(("stranger", None), ["trust", "--yes"])]
        for name in NAMES:
            commands += ((rng.choice(PLACES), words) for words in commands_for(rng, name, source))
        for place, words in commands:
            await asyncio.to_thread(try_command, box, judge, place, words)

        box.install_codex()
        async with editing(box) as editor:
            files = [file for file, text in judge.texts.items() if text and file.endswith("toml")]
            for file in files:
                await editor.open(box.root / file)
                await try_actions(box, editor, judge, file)
                await try_renames(box, editor, judge, file)
    assert judge.applied > 10
    print(f"seed {seed}: {judge.applied} applied actions")
