"""Fixtures for tests with the real Codex."""

import pytest

from codex_mcp_ls.codex.app_server.connect import Endpoint, proxy_for
from tests.support.daemon import RunningCodex
from tests.support.mcp_http import HttpFixture
from tests.support.sandbox import CODEX


@pytest.fixture
def endpoint(box):
    return Endpoint(str(box.home), proxy=proxy_for(box.context(), CODEX))


@pytest.fixture
def log(box):
    return box.root / "mcp.log"


@pytest.fixture
def running(box):
    """`with running(servers) as codex` starts the real Codex on this config."""

    def prepare(servers="", **options):
        codex = RunningCodex(box, **options)
        box.write(box.config, codex.base_config + servers)
        return codex

    return prepare


@pytest.fixture
def protected():
    with HttpFixture(auth="oauth") as server:
        yield server
