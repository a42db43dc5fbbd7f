import pytest

from tests.probe.awkward_http import serving


@pytest.fixture
def web():
    with serving() as server:
        yield server


@pytest.fixture
def log(box):
    return box.root / "server.log"
