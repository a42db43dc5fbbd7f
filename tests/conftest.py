"""Keeps every test away from the developer's own Codex and caches."""

import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

pytest_plugins = [
    "tests.support.sandbox",
    "tests.support.fixtures",
    "tests.support.histories",
    "tests.support.skips",
]


@pytest.fixture(autouse=True)
def scratch_environment(box, monkeypatch, request):
    from tests.support.sandbox import makes_links  # Not before pytest has loaded it as a plugin.

    for name in ("CODEX_HOME", "CODEX_MCP_LS_SYSTEM_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, box.env[name])
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", box.env["XDG_CACHE_HOME"])
    if not makes_links():
        if "tmp_path" in request.fixturenames:
            request.getfixturevalue("tmp_path")  # pytest tries to link to it, and may fail.
        monkeypatch.setattr(os, "symlink", lambda *_, **__: pytest.skip("it needs symbolic links"))
