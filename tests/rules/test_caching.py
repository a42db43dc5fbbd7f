"""After any edits, a workspace that has lived through them says what a fresh one says."""

import os
import random
import sys

import pytest

from codex_mcp_ls.config.context import make_context
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.buffers import Buffer
from codex_mcp_ls.workspace.workspace import Workspace

SEEDS = int(os.environ.get("FUZZ_CASES", "12"))
STEPS = 40
# Several of these are the names that fixes would pick, so that those come to clash.
NAMES = ["a", "aa", "a-project", "a-user", '"A b"', "a_b", '"a.env"', "p"]
TRANSPORTS = [*['command = "sh"'] * 3, 'command = "late"', *['url = "http://127.0.0.1:9"'] * 2, ""]
LINES = [
    *("enabled = false", "enabled = true", "enabled = 1", "required = true", "disabled = false"),
    *('model = "m"', 'env.K = "${K}"', 'env_vars = ["L"]', 'args = ["~/x"]', "timeout = 5"),
    *('bearer_token_env_var = "TOKEN"', 'enabled_tools = ["x*"]', 'disabled_tools = ["x*"]'),
    *('env.API_KEY = "k9Fq2mZx7Lw4Rt8Vb3Nc6Hd1"', 'cwd = "/', 'env.PATH = "/bin"'),
]
TOP_LINES = ['model = "n"', 'modle = "o"', 'notify = ["x"]', 'mcp_srvers.a.command = "sh"']
TOP_LINES += ['mcpServers.aa.command = "sh"', '_mcp_servers.a.command = "sh"', 'plugins."k@s" = {}']
REQUIREMENTS = ["", "", "[mcp_servers]\n", '[mcp_servers.a]\nidentity.command = "sh"\n']


def state_of(workspace):
    """The rows, and every file's findings with all their remedies, as text."""
    state = [repr(row) for row in workspace.board.rows.values()]
    for file, layer in workspace.as_shown().files.items():
        snapshot = workspace.as_shown(trust_all=not layer.active)
        state += (repr(finding.with_remedies(snapshot)) for finding in workspace.findings(file))
    return state


class Draft:
    """A file's text in parts. One changes at a time, so that the others stay in the caches."""

    def __init__(self, pick):
        self.pick, self.top, self.entries, self.tail = pick, [], {}, ""
        for _ in range(3):
            self.change()

    def change(self):
        pick, name = self.pick, self.pick.choice(NAMES)
        if pick.random() < 0.25:
            self.top = pick.sample(TOP_LINES, pick.randint(0, 2))
        elif name in self.entries and pick.random() < 0.5:
            del self.entries[name]
        else:
            self.entries[name] = [pick.choice(TRANSPORTS), *pick.sample(LINES, pick.randint(0, 2))]

    @property
    def text(self):
        tables = ([f"[mcp_servers.{name}]", *lines] for name, lines in self.entries.items())
        return "\n".join([*self.top, *(line for table in tables for line in table), self.tail])


def live_through(box, seed):
    """Yields the one long-lived workspace after each random event."""
    pick, buffers = random.Random(seed), {}
    files = [box.config, box.project_config, box.home / "w.config.toml", box.system / "config.toml"]
    drafts = {file: Draft(pick) for file in files}
    for file, draft in drafts.items():
        box.write(file, draft.text)
    manifest = '{"name": "k", "mcpServers": {"p": {"command": "sh"}}}'
    surroundings = {
        "bin/late": "#!/bin/sh\n",
        "user/.local/bin/late": "#!/bin/sh\n",
        "home/.env": "TOKEN=x\n",
        "home/mcp.json": '{"mcpServers": {"aa": {"command": "sh"}}}',
        "home/plugins/cache/s/k/local/.codex-plugin/plugin.json": manifest,
    }
    workspace = Workspace(box.context(profile="w"), Options(), buffers)
    for _ in range(STEPS):
        file = pick.choice(files + files[:2] * 2)
        event = pick.choice(["type"] * 4 + ["save", "rewrite", "trust", "require", "install"])
        if event == "trust":
            file = box.config
            drafts[file].tail = "" if drafts[file].tail else box.trust
        elif event in ("type", "rewrite"):
            drafts[file].change()
        if event == "type":
            document = Document(drafts[file].text)
            buffers.setdefault(str(file), Buffer(document)).update(document)
        elif event == "require":
            box.write("etc/requirements.toml", pick.choice(REQUIREMENTS))
        elif event == "install":
            path = box.root / (name := pick.choice(list(surroundings)))
            path.unlink() if path.exists() else box.write(path, surroundings[name]).chmod(0o755)
        else:
            box.write(file, drafts[file].text)
            if pick.random() < 0.5:
                buffers.pop(str(file), None)
        workspace.read_disk()
        workspace.look_at_host()
        yield workspace


@pytest.mark.parametrize("seed", range(SEEDS))
def test_caches_change_no_answer(box, seed):
    for step, workspace in enumerate(live_through(box, seed)):
        fresh = Workspace(workspace.context, Options(), workspace.buffers)
        assert state_of(workspace) == state_of(fresh), step


def test_nor_does_anything_else_that_a_process_keeps(box):
    for workspace in live_through(box, seed=1):
        state_of(workspace)
    for file in list(workspace.buffers):
        box.write(file, workspace.buffers.pop(file).document.text)
    workspace.read_disk()
    fresh = box.run(sys.executable, __file__)
    assert len(state := state_of(workspace)) > 10
    assert fresh.stdout.splitlines() == state, fresh.stderr


def test_a_keystroke_in_an_untrusted_file_checks_only_what_it_changed(box):
    text = "".join(f"[mcp_servers.s{i}]\ncommand = 'sh'\nenabled = 1\n" for i in range(3))
    file, buffer = str(box.write(box.project_config, text)), Buffer(Document(text))
    workspace = Workspace(box.context(), Options(), {file: buffer})
    before = workspace.findings(file)[1:]
    buffer.update(Document(text + "required = true\n"))
    after = workspace.findings(file)[1:]
    assert [old is new for old, new in zip(before, after, strict=True)] == [True, True, False]


if __name__ == "__main__":
    print("\n".join(state_of(Workspace(make_context(profile="w"), Options()))))
