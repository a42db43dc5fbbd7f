"""What Linux can show of the branches for macOS, with that system's own calls stood in for."""

import base64
import json
import os
import plistlib
import re
import sys

import pytest

from codex_mcp_ls.codex.binary import bundled
from codex_mcp_ls.codex.binary.installation import find_codex
from codex_mcp_ls.codex.set_launch import launch_with_set
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.system import files, folders
from tests.support.in_process import command, refused, succeeds

fcntl = pytest.importorskip("fcntl", reason="it stands in for macOS on Unix")
GET_PATH, FULL_SYNC = 50, 51


@pytest.fixture
def macos(monkeypatch):
    """Call it with what `fcntl` should do."""

    def become(call):
        for module in (files, folders, bundled):
            monkeypatch.setattr(module, "sys", type(sys)("sys"))
            module.sys.platform = "darwin"
        monkeypatch.setattr(fcntl, "F_GETPATH", GET_PATH, raising=False)
        monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL_SYNC, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", call)

    return become


def unsupported(*_):
    raise OSError


def test_a_folder_typed_in_another_case_keeps_its_trust(box, macos):
    box.write(box.config, box.trust)
    box.write(box.project_config, '[mcp_servers.a]\ncommand = "sh"\n')
    (typed := box.root / "PROJECT").mkdir(exist_ok=True)
    macos(lambda _, __, buffer: bytes(box.project).ljust(len(buffer), b"\0"))
    assert list(Resolver(box.context(typed)).resolve().servers) == ["a"]


def test_a_set_is_launched_with_the_trust_of_a_folder_typed_in_another_case(box, macos):
    box.write(box.config, box.trust)
    box.write(box.project_config, '[mcp_servers.a]\ncommand = "sh"\n')
    box.write("home/mcp-sets.toml", "[sets]\nnone = []\n")
    (typed := box.root / "PROJECT").mkdir(exist_ok=True)
    context = box.context(box.bin)
    macos(lambda _, __, buffer: bytes(box.project).ljust(len(buffer), b"\0"))
    launch = launch_with_set(context, "none", ["--cd", str(typed)])
    assert "mcp_servers={ a = { enabled = false } }" in launch.arguments


def test_a_volume_without_a_full_flush_gets_the_plain_one(macos, monkeypatch):
    calls = []
    monkeypatch.setattr(os, "fsync", calls.append)
    macos(lambda _, request: calls.append(request))
    files.make_durable(7)
    macos(unsupported)
    files.make_durable(7)
    assert calls == [FULL_SYNC, 7]


def test_codex_is_found_with_the_docks_short_path(box, macos, monkeypatch):
    program = box.write("homebrew/bin/codex", "")
    program.chmod(0o755)
    monkeypatch.setattr(bundled, "HOMEBREW_FOLDERS", [str(program.parent)])
    macos(unsupported)
    assert find_codex(box.context(), None) == str(program)


CONFIG, REQUIREMENTS = "config_toml_base64", "requirements_toml_base64"
SERVERS = '[mcp_servers.a]\ncommand = "sh"\n[mcp_servers.b]\ncommand = "sh"\n'
A_OFF = "[mcp_servers.a]\nenabled = false\n"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def allowing(name, program="sh"):
    return f'[mcp_servers.{name}.identity]\ncommand = "{program}"\n'


@pytest.fixture
def push(box, macos, monkeypatch):
    """Call it with the managed preferences of the whole Mac, or of the `owner`."""
    macos(unsupported)
    monkeypatch.setattr(folders, "MANAGED_PREFERENCES", str(box.root / "managed"))
    box.env["USER"] = "someone"
    box.write(box.config, SERVERS)

    def write(settings, owner="", form=plistlib.FMT_BINARY):
        file = box.write(box.root / "managed" / owner / "com.openai.codex.plist", "")
        file.write_bytes(plistlib.dumps(settings, fmt=form))
        return file

    return write


def rows(box):
    return {row["name"]: row for row in json.loads(succeeds(box, "status", "--json"))["data"]}


@pytest.mark.parametrize("form", [plistlib.FMT_BINARY, plistlib.FMT_XML])
def test_a_managed_preference_beats_every_file_and_locks_the_row(box, push, form):
    box.write("etc/managed_config.toml", A_OFF.replace("false", "true"))
    text = A_OFF + '[mcp_servers.c]\ncommand = "sh"\n'
    push({CONFIG: f" {encoded(text)}\n"}, form=form)
    a, b, c = rows(box).values()
    assert (a["enabled"], a["lock"]["reason"], b["enabled"]) == (False, "managed", True)
    assert c["origin"] == {"layer": "managed", "path": f"com.openai.codex:{CONFIG}"}
    assert f"com.openai.codex:{CONFIG}:2" in refused(box, "enable", "a", reason="managed")
    assert f"com.openai.codex:{CONFIG}" in refused(box, "remove", "c", reason="readOnly")
    findings = json.loads(command(box, "check", "--json").stdout)["findings"]
    assert {f["code"] for f in findings if f"com.openai.codex:{CONFIG}" in f["message"]} == {
        "override-locked"
    }
    succeeds(box, "disable", "c")
    assert not rows(box)["c"]["enabled"]


def test_pushed_requirements_are_merged_over_the_file(box, push):
    box.write(box.config, SERVERS + '[mcp_servers.c]\ncommand = "sh"\n')
    box.write("etc/requirements.toml", allowing("a") + allowing("b") + allowing("c", "other"))
    push({REQUIREMENTS: encoded(allowing("b", "other"))})
    assert [row["enabled"] for row in rows(box).values()] == [True, False, False]
    assert f"com.openai.codex:{REQUIREMENTS}:1" in refused(
        box, "enable", "b", reason="requirements"
    )
    assert "requirements.toml:5" in refused(box, "enable", "c", reason="requirements")


def test_a_users_own_preference_wins_key_by_key(box, push):
    push({CONFIG: encoded(A_OFF), REQUIREMENTS: encoded(allowing("a"))})
    push({CONFIG: ""}, owner="someone")
    assert [row["enabled"] for row in rows(box).values()] == [True, False]


@pytest.mark.parametrize("key", [CONFIG, REQUIREMENTS])
@pytest.mark.parametrize(
    ("value", "words"),
    [
        (b"data", "unreadable-file"),
        ("YSA9\nIDE=", "base64"),
        ("YQ", "base64"),
        ("/w==", "UTF-8"),
        (encoded("a ="), "syntax-error"),
        (encoded("mcp_servers = 1"), "invalid-type"),
    ],
)
def test_a_preference_that_codex_refuses_is_named(box, push, key, value, words):
    push({key: value})
    done = command(box, "check")
    assert (done.returncode, words in done.stdout) == (1, True)
    assert re.search(rf"(?m)^com.openai.codex:{key}:1:\d+: error", done.stdout)


def test_a_push_and_its_removal_are_noticed(box, push):
    resolver = Resolver(box.context())
    before = resolver.resolve()
    file = push({REQUIREMENTS: encoded(allowing("a"))})
    after = resolver.resolve()
    assert not before.disk.still_hold() and after.disk.still_hold()
    assert after.servers["b"].blocked and after.version != before.version
    file.write_text("<plist><dict>")
    assert not after.disk.still_hold() and resolver.resolve().servers["b"].enabled


def test_a_preference_names_files_from_the_codex_home(box, push):
    push({CONFIG: encoded('model_instructions_file = "notes.md"')})
    assert not Resolver(box.context()).resolve().loads
    box.write("home/notes.md", "Be brief.")
    assert Resolver(box.context()).resolve().loads


def test_only_a_mac_has_managed_preferences(box, push):
    push({CONFIG: encoded(A_OFF)})
    folders.sys.platform = "linux"
    assert rows(box)["a"]["enabled"]


def test_doctor_names_managed_preferences(box, push):
    box.write(box.config, "")
    assert "codex.plist" not in command(box, "doctor", "--json").stdout
    file = push({CONFIG: ""}, owner="someone")
    assert str(file) in command(box, "doctor", "--json").stdout
