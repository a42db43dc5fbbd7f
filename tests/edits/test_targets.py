"""Which file a change edits, what it writes there, and when it is refused."""

import stat

import pytest

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.edits.entries import plan_remove, plan_rename
from codex_mcp_ls.edits.toggles import OVERRIDE_NOTE, plan_toggle
from codex_mcp_ls.edits.tool_switches import plan_tool
from tests.support.in_process import with_slashes
from tests.support.plans import checked, write
from tests.support.sandbox import quoted, trusting, unix_only
from tests.wording import phrases

A = '[mcp_servers.a]\ncommand = "npx"\nargs = ["pkg"]\n'
ON, OFF = "enabled = true\n", "enabled = false\n"
STUB = "[mcp_servers.a]\n"
OVERRIDE = f'[mcp_servers.a] # {OVERRIDE_NOTE}\ncommand = "npx"\n{OFF}'
USER, PROJECT, DEEP = (
    "home/config.toml",
    "project/.codex/config.toml",
    "project/sub/.codex/config.toml",
)
SYSTEM, MANAGED, REQUIREMENTS = (
    "etc/config.toml",
    "etc/managed_config.toml",
    "etc/requirements.toml",
)
PROFILE = "home/work.config.toml"
PLUGIN = {
    "home/plugins/cache/shop/kit/local/.codex-plugin/plugin.json": "{}",
    "home/plugins/cache/shop/kit/local/.mcp.json": '{"a": {"command": "run"}}',
}
KIT = '[plugins."kit@shop"]\n'
POLICY = '\n[plugins."kit@shop".mcp_servers.a]\n'


class Files:
    """Trust comes from a flag, so that the user file holds only what a test gives it."""

    def __init__(self, box, texts, flags=(), trust="trusted"):
        self.box = box
        for path, text in texts.items():
            box.write(path, text)
        (box.project / "sub").mkdir(exist_ok=True)
        flags = [f'projects={{{quoted(box.project)} = {{trust_level = "{trust}"}}}}', *flags]
        self.resolver = Resolver(box.context(box.project / "sub", profile="work", overrides=flags))

    def texts(self):
        paths = (path.relative_to(self.box.root) for path in self.box.root.rglob("*.toml"))
        return {path.as_posix(): self.box.read(path) for path in paths}

    def change(self, planner):
        """Gives the files that changed."""
        before, snapshot = self.texts(), self.resolver.resolve()
        self.plan = checked(planner(snapshot, snapshot.servers["a"]), self.resolver, snapshot)
        write(self.plan)
        return {path: text for path, text in self.texts().items() if text != before.get(path)}

    def toggle(self, enabled, scope="auto"):
        return self.change(lambda snapshot, _: plan_toggle(snapshot, {"a": enabled}, scope))

    def refusal(self, enabled, scope="auto"):
        with pytest.raises(Refusal) as caught:
            self.toggle(enabled, scope)
        return caught.value


@pytest.mark.parametrize(
    ("texts", "scope", "changed"),
    [
        ({USER: A + ON, PROJECT: A}, "auto", {USER: A + OFF}),
        ({USER: A + ON, PROJECT: STUB + ON}, "auto", {PROJECT: STUB + OFF}),
        ({USER: A, PROFILE: STUB + ON}, "auto", {PROFILE: STUB + OFF}),
        ({USER: A, PROJECT: A, DEEP: A}, "auto", {DEEP: A + OFF}),
        ({USER: A, PROJECT: STUB + 'cwd = "/"\n'}, "auto", {USER: A + OFF}),
        ({SYSTEM: A + ON}, "auto", {USER: OVERRIDE}),
        ({MANAGED: A}, "auto", {USER: OVERRIDE}),
        ({PROJECT: A}, "user", {USER: OVERRIDE}),
        ({USER: A + ON}, "project", {PROJECT: OVERRIDE}),
        ({USER: A + OFF}, "auto", {}),
        (PLUGIN | {USER: KIT}, "auto", {USER: KIT + POLICY + OFF}),
        (PLUGIN | {SYSTEM: KIT}, "auto", {USER: POLICY.lstrip() + OFF}),
        (PLUGIN | {USER: KIT}, "project", {PROJECT: POLICY.lstrip() + OFF}),
        (PLUGIN | {PROJECT: KIT}, "auto", {PROJECT: KIT + POLICY + OFF}),
    ],
)
def test_the_file_that_disabling_edits(box, texts, scope, changed):
    assert Files(box, texts).toggle(False, scope) == changed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (A + "enabled=true # why\n", A + "enabled=false # why\n"),
        (A + "\n# env\n[mcp_servers.a.env]\n", A + OFF + "\n# env\n[mcp_servers.a.env]\n"),
        ("mcp_servers.a.url = 'u'", "mcp_servers.a.url = 'u'\nmcp_servers.a.enabled = false"),
        ("mcp_servers.a = { url = 'u' }", "mcp_servers.a = { url = 'u', enabled = false }"),
        (
            "mcp_servers.a = {\n  url = 'u' # c\n}",
            "mcp_servers.a = {\n  url = 'u', # c\n  enabled = false\n}",
        ),
    ],
)
def test_where_the_switch_goes(box, before, after):
    assert Files(box, {USER: before}).toggle(False) == {USER: after}


@pytest.mark.parametrize(
    "text",
    ["", "# shared\n", 'model = "m"', '[mcp_servers.b]\r\nurl = "u"\r\n', "mcp_servers = {}\n"],
)
def test_enabling_removes_the_override_byte_for_byte(box, text):
    files = Files(box, {USER: A, PROJECT: text})
    assert list(files.toggle(False, "project")) == [PROJECT]
    assert phrases.SHARED in files.plan.message
    assert files.toggle(True) == {PROJECT: text}


def test_a_teammate_without_the_server_cannot_turn_the_override_on(box):
    assert Files(box, {PROJECT: OVERRIDE}).refusal(True).reason == "notDefined"


def test_turning_on_for_one_project_copies_the_entry_after_a_question(box):
    files = Files(box, {USER: A + 'env = { TOKEN = "hunter2hunter2" }\n' + OFF})
    assert files.toggle(True, "project") == {PROJECT: A + ON + 'env_vars = ["TOKEN"]\n'}
    assert "npx pkg" in files.plan.question


@pytest.mark.parametrize(
    ("entry", "enabled"),
    [
        ('url = "http://127.0.0.1:9/mcp?token=hunter2hunter2"\n', False),
        ('url = "http://me:hunter2hunter2@127.0.0.1:9/"\n', False),
        ('command = "npx"\nargs = ["--api-key", "hunter2hunter2"]\n' + OFF, True),
    ],
)
def test_no_credential_is_copied_to_a_project(box, entry, enabled):
    refusal = Files(box, {USER: STUB + entry}).refusal(enabled, "project")
    assert (refusal.reason, "hunter2" in refusal.message) == ("secret", False)
    assert not box.project_config.parent.exists()


@pytest.mark.parametrize(
    ("texts", "options", "scope", "reason", "words"),
    [
        ({REQUIREMENTS: "\n[mcp_servers]\n"}, {}, "auto", "requirements", "requirements.toml:2"),
        ({MANAGED: STUB + ON}, {}, "auto", "managed", "managed_config.toml:2"),
        ({}, {"flags": ["mcp_servers.a.enabled=true"]}, "project", "flags", "-c"),
        ({PROJECT: STUB + ON}, {}, "user", "overridden", ".codex/config.toml:2"),
        ({}, {"trust": "untrusted"}, "project", "untrusted", "/project"),
        ({USER: A + "junk\n"}, {}, "auto", "invalidConfig", "config.toml:4"),
    ],
)
def test_a_refusal_says_why_and_where(box, texts, options, scope, reason, words):
    refusal = Files(box, {USER: A} | texts, **options).refusal(False, scope)
    assert (refusal.reason, words in with_slashes(refusal.message)) == (reason, True)


def test_a_read_only_user_file_still_leaves_the_project(box):
    files = Files(box, {USER: A})
    box.config.chmod(0o444)
    assert files.refusal(False).reason == "readOnly"
    assert files.toggle(False, "project") == {PROJECT: OVERRIDE}


def test_a_link_and_a_mode_stay(box):
    files = Files(box, {"dotfiles/codex.toml": A})
    box.config.symlink_to("../dotfiles/codex.toml")
    box.config.chmod(0o640)
    assert files.toggle(False)["dotfiles/codex.toml"] == A + OFF
    assert (box.config.is_symlink(), stat.S_IMODE(box.config.stat().st_mode)) == (True, 0o640)


@pytest.mark.parametrize("name", ["config.toml", "requirements.toml"])
def test_a_link_does_not_make_the_administrators_file_ours(box, name):
    files = Files(box, {USER: A, f"etc/{name}": "# theirs\n"})
    box.project_config.parent.mkdir()
    box.project_config.symlink_to(box.system / name)
    assert files.refusal(False, "project").reason == "readOnly"


@unix_only("Unix's file modes")
def test_a_new_user_file_is_private_and_a_new_project_file_is_not(box):
    files = Files(box, {SYSTEM: A})
    files.toggle(False, "user")
    files.toggle(False, "project")
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (box.config, box.project_config)]
    assert modes == [0o600, 0o644]


def with_another_project(box, entry):
    trust = trusting(box.root / "other")
    return trust, {USER: f"{trust}\n{A}", "other/.codex/config.toml": entry}


def test_removing_takes_the_stubs_that_would_break_codex(box):
    trust, texts = with_another_project(box, STUB + OFF)
    files = Files(box, texts | {"home/play.config.toml": STUB + OFF, PROJECT: STUB + ON})
    changed = files.change(lambda snapshot, server: plan_remove(snapshot, server, "user"))
    assert changed == dict.fromkeys([*texts, "home/play.config.toml", PROJECT], "") | {USER: trust}


def test_removing_keeps_the_comments_of_other_entries(box):
    other = '# about b\n[mcp_servers.b]\nurl = "u"\n'
    files = Files(box, {USER: f"#:schema x\n\n# about a\n{A}\n{other}"})
    assert files.change(plan_remove) == {USER: f"#:schema x\n\n{other}"}


@pytest.mark.parametrize("entry", [STUB + OFF, OVERRIDE])
def test_a_renamed_server_stays_off_in_another_project(box, entry):
    files = Files(box, with_another_project(box, entry)[1])
    changed = files.change(lambda snapshot, server: plan_rename(snapshot, server, "b"))
    assert changed["other/.codex/config.toml"] == entry.replace(".a]", ".b]")


def test_a_tool_switch_does_not_drop_the_only_mention_of_a_plugin(box):
    line = 'plugins."kit@shop".mcp_servers.a.disabled_tools = ["x"]\n'
    files = Files(box, PLUGIN | {USER: line})
    changed = files.change(lambda snapshot, server: plan_tool(snapshot, server, ["x"], True, None))
    assert changed == {USER: line.replace('"x"', "")}
