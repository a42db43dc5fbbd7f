"""No write is lost, and a file is always wholly old or wholly new."""

import contextlib
import errno
import os
import signal
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.edits import locks
from codex_mcp_ls.edits.entries import plan_rename
from codex_mcp_ls.system import WINDOWS
from tests.support.in_process import refused
from tests.support.messages import contains_values
from tests.support.pipe import framed, serving
from tests.support.plans import checked, write
from tests.support.sandbox import COMMAND, trusting, unix_only

OLD = '[mcp_servers.a]\ncommand = "run"\nenv = { TOKEN = "secret" }\n'
NEW = OLD + "enabled = false\n"
# Runs the command line, and dies at the given call to the system in the course of the save.
KILLED = """
import os, sys
from codex_mcp_ls.cli.main import main

left = int(sys.argv.pop(1))

def count(frame, event, _):
    global left
    if event == "c_return" and frame.f_code.co_filename.endswith("writer.py"):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), 9)

import threading
threading.setprofile(count)
sys.exit(main())
"""


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


def renaming(box):
    resolver = Resolver(box.context())
    snapshot = resolver.resolve()
    return checked(plan_rename(snapshot, snapshot.servers["a"], "b"), resolver, snapshot)


def test_editors_and_command_lines_all_succeed_at_once(box):
    names = [f"s{index}" for index in range(34)]
    box.write(box.config, "".join(f'[mcp_servers.{name}]\ncommand = "run"\n' for name in names))

    def from_editor(pipe, own):
        for name in own:
            params = {"name": name, "enabled": False}
            pipe.write(framed({"id": name, "method": "codexMcp/setEnabled", "params": params}))
        return [pipe.answer()["result"]["outcome"] for _ in own]

    with contextlib.ExitStack() as stack, ThreadPoolExecutor(7) as pool:
        pipes = [stack.enter_context(serving(box)) for _ in range(3)]
        for pipe in pipes:
            pipe.initialize()
        commands = [pool.submit(box.cli, "disable", name) for name in names[:4]]
        editors = [pool.submit(from_editor, pipes[i], names[4 + i :: 3]) for i in range(3)]
        assert [job.result() for job in editors] == [["saved"] * 10] * 3
        assert [job.result().stderr for job in commands] == [""] * 4
    assert box.read(box.config).count("enabled = false") == len(names)
    assert files_in(box.home) == ["config.toml"]


def test_a_save_that_waited_for_the_lock_builds_on_the_other_writers_text(box):
    box.write(box.config, OLD)
    other = '[mcp_servers.b]\ncommand = "run"\n'
    with serving(box) as pipe:
        pipe.initialize()
        with locks.folder_lock(str(box.home)):
            params = {"name": "a", "enabled": False}
            pipe.write(framed({"id": 1, "method": "codexMcp/setEnabled", "params": params}))
            while pipe.status()["data"][0]["state"] != "saving":
                pass
            box.write(box.config, other + OLD)
            while len(pipe.status()["data"]) < 2:
                pass
        assert pipe.answer()["result"]["outcome"] == "saved"
    assert box.read(box.config) == other + NEW


def test_a_lock_that_is_never_released_is_a_refusal(box, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_SECONDS", 0.01)
    home = str(box.home)
    with locks.folder_lock(home), pytest.raises(Refusal) as caught, locks.folder_lock(home):
        pass
    assert caught.value.reason == "busy"


@pytest.mark.parametrize("change", ["write", "delete", "link"])
def test_another_programs_change_during_the_save_wins(box, monkeypatch, change):
    box.write(box.config, OLD + box.trust)
    box.write(box.project_config, OLD)
    plan, sync = renaming(box), os.fsync

    def interfere(descriptor):
        sync(descriptor)
        box.project_config.unlink(missing_ok=True)
        if change == "write":
            box.write(box.project_config, OLD.replace("run", "fun"))
        elif change == "link":
            box.project_config.symlink_to(box.write("elsewhere.toml", OLD))

    monkeypatch.setattr(os, "fsync", interfere)
    with pytest.raises(Refusal) as caught:
        write(plan)
    assert caught.value.reason == "conflict"
    assert box.read(box.config) == OLD + box.trust
    assert change == "delete" or "mcp_servers.b" not in box.read(box.project_config)
    assert not list(box.root.rglob("*.tmp"))


@unix_only("SIGKILL and Unix's file modes")
def test_a_kill_at_any_moment_leaves_a_whole_file(box):
    seen, modes = set(), set()
    for moment in range(100):
        box.write(box.config, OLD).chmod(0o600)
        done = box.run(sys.executable, "-c", KILLED, moment, "disable", "a")
        seen.add(box.read(box.config))
        modes |= {stat.S_IMODE(path.stat().st_mode) for path in box.home.glob(".*.tmp")}
        if done.returncode != -signal.SIGKILL:
            break
    assert (done.returncode, seen, modes) == (0, {OLD, NEW}, {0o600})
    assert files_in(box.home) == ["config.toml"]


def test_the_next_write_removes_a_leftover_without_following_it(box):
    box.write(box.config, OLD)
    (box.home / ".config.toml.codex-mcp-ls.tmp").symlink_to(box.write("bystander", "mine"))
    assert box.cli("disable", "a").returncode == 0
    assert (files_in(box.home), box.read("bystander")) == (["config.toml"], "mine")


def test_a_full_disk_changes_no_file(box):
    texts = {box.config: OLD + box.trust, box.project_config: NEW + "#" * 20_000}
    for path, text in texts.items():
        box.write(path, text)
    done = box.run("sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *COMMAND, "rename", "a", "b")
    assert (done.returncode, os.strerror(errno.EFBIG) in done.stderr) == (1, True)
    assert {path: box.read(path) for path in texts} == texts
    assert not list(box.root.rglob("*.tmp"))


def test_read_only_is_respected_even_by_root(box):
    box.write(box.config, OLD).chmod(0o444)
    done = box.cli("disable", "a")
    assert (done.returncode, "read-only" in done.stderr, box.read(box.config)) == (1, True, OLD)


def test_a_dangling_link_gets_its_file_but_no_folders(box):
    box.write("etc/config.toml", OLD)
    box.config.symlink_to(box.root / "dotfiles/codex.toml")
    refused(box, "disable", "a", reason="writeFailed")
    (box.root / "dotfiles").mkdir()
    assert box.cli("disable", "a").returncode == 0
    assert box.config.is_symlink()
    assert "enabled = false" in box.read("dotfiles/codex.toml")


def test_a_link_loop_is_left_alone(box):
    box.write("etc/config.toml", OLD)
    box.config.symlink_to(box.config)
    done = box.cli("disable", "a")
    assert (done.returncode, "symbolic links" in done.stderr) == (1, True)
    assert box.config.is_symlink()


def test_another_hard_link_keeps_the_whole_old_text(box):
    (box.root / "backup").hardlink_to(box.write(box.config, OLD))
    assert box.cli("disable", "a").returncode == 0
    assert (box.read(box.config), box.read("backup")) == (NEW, OLD)


def test_a_file_that_is_mounted_by_itself_changes_with_the_others(box):
    if box.run("unshare", "--map-root-user", "--mount", "true").returncode:
        pytest.skip("This needs a mount namespace")
    box.write(box.config, OLD + box.trust)
    box.write(box.project_config, "")
    mounted = box.write("host.toml", "[mcp_servers.a]\nenabled = false\n")
    script = f'mount --bind {mounted} {box.project_config} && exec "$@"'
    done = box.run("unshare", "-rm", "sh", "-c", script, "sh", *COMMAND, "rename", "a", "b")
    assert done.returncode == 0, done.stderr
    assert ["mcp_servers.b" in box.read(path) for path in (box.config, mounted)] == [True, True]
    assert not list(box.root.rglob("*.tmp"))


def test_a_failure_halfway_puts_the_first_file_back(box, monkeypatch):
    box.write(box.config, OLD + box.trust)
    box.write(box.project_config, NEW)
    rename = os.replace

    def fail_for_the_project(source, target):
        if target == str(box.project_config):
            raise OSError(errno.EIO, "Input/output error")
        rename(source, target)

    monkeypatch.setattr(os, "replace", fail_for_the_project)
    assert "Input/output error" in refused(box, "rename", "a", "b", reason="writeFailed")


@pytest.mark.skipif(WINDOWS or os.geteuid() != 0, reason="Only root can act as other users")
@pytest.mark.parametrize(("writer", "folder_mode"), [(0, 0o755), (4321, 0o777), (4321, 0o755)])
def test_the_owner_stays_whoever_writes(box, writer, folder_mode):
    os.chown(box.write(box.config, OLD), 1234, 1234)
    for path, mode in ((box.root, 0o755), (box.home, folder_mode), (box.config, 0o666)):
        path.chmod(mode)
    plan = renaming(box)
    os.seteuid(writer)
    try:
        write(plan)
    finally:
        os.seteuid(0)
    assert (box.config.stat().st_uid, "mcp_servers.b" in box.read(box.config)) == (1234, True)
    assert files_in(box.home) == ["config.toml"]


def test_many_projects_need_few_descriptors(box):
    folders = [box.root / f"p{index}" for index in range(150)]
    for folder in folders:
        box.write(folder / ".codex/config.toml", "[mcp_servers.a]\nenabled = false\n")
    box.write(
        box.config,
        OLD + "".join(map(trusting, folders)),
    )
    done = box.run("sh", "-c", 'ulimit -n 100; exec "$@"', "sh", *COMMAND, "rename", "a", "b")
    assert contains_values(done.stdout, 141), done.stderr
    assert all("mcp_servers.b" in box.read(f / ".codex/config.toml") for f in folders)
