import os
import platform
import shutil
import sys
import time

import pytest

from codex_mcp_ls.codex.binary import scratch_home as scratch
from codex_mcp_ls.codex.binary.installation import (
    find_codex,
    missing_code_mode_host,
    native_binary,
    version_of,
)
from tests.support.sandbox import CODEX, codex_version


def script(box, path, body):
    box.write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return str(box.root / path)


@pytest.mark.parametrize("path", ["", ".", ":tools", "tools"])
def test_a_project_cannot_supply_codex(box, path):
    script(box, "project/codex", "")
    script(box, "project/tools/codex", "")
    box.env["PATH"] = path
    assert find_codex(box.context(), None) is None


def test_the_setting_comes_before_the_path(box):
    box.install_codex()
    own = script(box, "user/own-codex", "")
    assert find_codex(box.context(), None) == str(box.bin / "codex")
    assert find_codex(box.context(), "~/own-codex") == own
    assert find_codex(box.context(), "~/absent") is None


@pytest.mark.parametrize("holder", ["codex-os", "codex/node_modules/@openai/codex-os", "codex"])
def test_sees_through_the_npm_wrapper(box, holder):
    target = f"{platform.machine().replace('arm64', 'aarch64')}-any-{sys.platform}"
    native = script(box, f"node_modules/@openai/{holder}/vendor/{target}/bin/codex", "")
    (box.bin / "codex").symlink_to(script(box, "node_modules/@openai/codex/bin/codex.js", ""))
    assert native_binary(str(box.bin / "codex")) == native


def test_a_version_managers_shim_keeps_its_name(box):
    (box.bin / "codex").symlink_to(script(box, "manager", 'echo "$(basename "$0")-cli 1.2.3"'))
    assert version_of(str(box.bin / "codex")) == "1.2.3"


def test_the_real_version_leaves_the_home_alone(box):
    assert version_of(CODEX).startswith(".".join(map(str, codex_version())))
    assert list(box.home.iterdir()) == []


def test_a_version_is_asked_once_for_each_binary(box):
    for version in ("1.0.0", "1.10.0"):
        codex = script(box, "codex", f"echo >> {box.root}/runs; echo codex-cli {version}")
        assert version_of(codex) == version_of(codex) == version
    assert box.read("runs") == "\n\n"


@pytest.mark.parametrize("body", ["echo other 1.2.3", "exit 1", "exec sleep 60"])
def test_no_version_from_something_else(box, monkeypatch, body):
    monkeypatch.setattr(scratch, "TIMEOUT_SECONDS", 0.2)
    assert version_of(script(box, "codex", body)) is None


def test_code_mode_host(box):
    box.install_codex()
    assert not missing_code_mode_host(str(box.bin / "codex"))
    assert not missing_code_mode_host(script(box, "codex-script", f'exec {CODEX} "$@"'))
    alone = shutil.copy(os.path.realpath(native_binary(CODEX)), box.root / "codex")
    assert missing_code_mode_host(str(alone))
    packaged = str(shutil.move(alone, box.write("package/bin/codex", "")))
    box.write("package/codex-resources/codex-code-mode-host", "")
    os.chmod(packaged, 0o755)
    assert missing_code_mode_host(packaged)
    box.write("package/codex-package.json", "{}")
    assert not missing_code_mode_host(packaged)


def test_the_codex_of_an_extension_is_the_last_resort(box):
    def extension(editor, version, system="linux"):
        folder = f"user/{editor}/extensions/openai.chatgpt-{version}/bin"
        time.sleep(0.02)
        return script(box, f"{folder}/{system}-{platform.machine()}/codex", "")

    extension(".vscode", "26.9.0")
    newest = extension(".cursor", "26.10.0")
    extension(".vscode", "26.11.0", "windows")
    assert find_codex(box.context(), None) == newest
    assert find_codex(box.context(), "my-codex") is None
    box.install_codex()
    assert find_codex(box.context(), None) == str(box.bin / "codex")
