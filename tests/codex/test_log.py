"""What the real Codex logs about servers, and logs that we cannot read."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from codex_mcp_ls.codex.log_database import LogUnavailable, log_file, records_after
from codex_mcp_ls.codex.startup_failures import startup_failures
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.workspace.workspace import Workspace
from tests.support.codex_log import failed, started, write_log


def failures(box):
    workspace = Workspace(box.context(), Options())
    return startup_failures(workspace.saved, workspace.secrets_of)


def test_a_failure_counts_until_the_server_starts_or_a_day_has_passed(box):
    entries = "".join(f'{name} = {{command = "x", env.K = "hush-hush-1"}}\n' for name in "abc")
    box.write(box.config, f'[mcp_servers]\n{entries}off = {{command = "x", enabled = false}}')
    write_log(box, failed("c", "long ago"), at=time.time() - 90_000)
    write_log(
        box, failed("a", "no hush-hush-1"), failed("b", "x"), started("b"), failed("off", "x")
    )
    assert {n: (f.cause, f.is_outdated) for n, f in failures(box).items()} == {
        "a": ("no <K>", False)
    }
    time.sleep(0.02)
    box.config.touch()
    assert failures(box)["a"].is_outdated


def test_reading_leaves_no_file_behind(box):
    file = write_log(box, failed("a", "x"))
    assert len(records_after(str(file))[0]) == 1
    assert os.listdir(box.home) == [file.name]


@pytest.mark.parametrize("kind", ["absent", "other columns", "no database", "superseded"])
def test_it_does_without_a_log_that_it_does_not_know(box, kind):
    box.write(box.config, 'mcp_servers.a.command = "x"')
    file = box.home / "logs_2.sqlite"
    if kind == "other columns":
        with closing(sqlite3.connect(file)) as database:
            database.execute("CREATE TABLE logs (id, words)")
    elif kind == "no database":
        file.write_text("text" * 100)
    elif kind == "superseded":
        write_log(box, failed("a", "x")).with_name("logs_3.sqlite").touch()
    with pytest.raises(LogUnavailable):
        records_after(str(file))
    assert failures(box) == {}


@pytest.mark.parametrize("setting", ["", 'sqlite_home = "chosen"\n'])
def test_the_log_is_where_codex_puts_it(box, running, setting):
    box.env["CODEX_SQLITE_HOME"] = str(box.root / "databases")
    codex = running()
    box.write(box.config, setting + box.read(box.config))
    with codex:
        assert os.path.isfile(log_file(Workspace(box.context(), Options()).saved))
