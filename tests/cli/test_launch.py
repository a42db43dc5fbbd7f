"""`launch`, held to the requests that the real Codex makes of the model."""

import json
import signal
import sys

import pytest

from codex_mcp_ls.codex.set_launch import _NO_DAEMON
from tests.features.test_tools import PLUGIN, install_plugin
from tests.support.daemon import RunningCodex
from tests.support.in_process import refused, tree
from tests.support.live import started_cli
from tests.support.mcp_stdio import stdio_entry
from tests.support.messages import contains_values

SETS = "home/mcp-sets.toml"


def test_the_model_gets_the_set_and_no_file_changes(box, log):
    def entry(name, extra=""):
        # Codex waits for a required server before its first request.
        return stdio_entry(name, log, extra=f"required = true\n{extra}")

    codex, off = RunningCodex(box), "enabled = false"
    own = entry("docs") + entry("my.notes", off) + entry("@org/x.y") + PLUGIN
    box.write(box.config, codex.base_config + own)
    box.write("home/work.config.toml", entry("mail") + entry("chat", off))
    box.write("project/app/.codex/config.toml", entry("db") + entry("queue", off))
    install_plugin(box, codex, log)
    shipped = box.home / "plugins/cache/shop/kit/local/.mcp.json"
    kit = json.loads(shipped.read_text())["kit"] | {"required": True}
    box.write(shipped, json.dumps({"kit": kit, "kit.b": kit}))
    box.write(
        SETS, '[sets]\na = ["my.notes", "chat", "queue", "kit", "gone"]\nb = ["docs", "kit.b"]\n'
    )
    box.install_codex()

    def configs():
        return {path: data for path, data in tree(box).items() if path.endswith(".toml")}

    def offered(*words):
        done = box.cli(*words, "hi")
        assert done.returncode == 0, done.stderr
        assert done.stderr.count(_NO_DAEMON) == 1
        assert (contains_values(done.stderr, "gone")) == ("a" in words)
        return {name.split("__")[1] for name in codex.tools_in_last_request()}

    before = configs()
    with codex.provider:
        servers = offered("-p", "work", "launch", "a", "--", "exec", "-C", "app")
        assert servers == {"my_notes", "chat", "queue", "kit"}
        # The user's own table comes after the sub-command, and must not replace ours.
        flag = '-cmcp_servers={"mail"={enabled=true}}'
        servers = offered("-C", "app", "launch", "b", "--", "exec", "--profile=work", flag)
        assert servers == {"docs", "kit_b", "mail"}
    assert configs() == before


@pytest.fixture
def stand_in(box):
    """A `codex` that prints how it was started, and exits with 7 or waits."""
    box.write(box.config, '[mcp_servers.a]\ncommand = "a"\n[mcp_servers.b]\ncommand = "b"\n')
    box.write(SETS, '[sets]\nweb = ["a"]\n')
    script = '#!/bin/sh\nprintf "%s\\n" $$ "$@"\ncase "$*" in *wait) exec sleep 60;; esac\nexit 7\n'
    box.write(box.bin / "codex", script).chmod(0o755)


def test_arguments_and_the_exit_code_pass_through_and_locks_are_named(box, stand_in):
    box.write(box.system / "managed_config.toml", "[mcp_servers.b]\nenabled = true\n")
    before, words = tree(box), ["exec", "--help", "two words", "--", "--remote"]
    done = box.cli("launch", "web", "--", *words)
    assert (done.returncode, done.stdout.splitlines()[3:], tree(box)) == (7, words, before)
    assert contains_values(done.stderr, "b")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot replace a process.")
@pytest.mark.parametrize("number", ["SIGTERM", "SIGPIPE"])
def test_codex_takes_our_place_and_gets_the_signals(box, stand_in, number):
    with started_cli(box, "launch", "web", "--", "wait") as process:
        assert int(process.stdout.readline()) == process.pid
        process.send_signal(signal.Signals[number])
        assert process.wait(30) == -signal.Signals[number]


def test_what_cannot_work_is_refused(box):
    box.write(SETS, "[sets]\nweb = []\n")
    assert contains_values(refused(box, "launch", "wen", reason="unknownSet"), "wen")
    assert "--remote" in refused(box, "launch", "web", "--", "--remote=unix://", reason="invalid")
    assert "--codex" in refused(box, "--codex", box.bin / "none", "launch", "web")
