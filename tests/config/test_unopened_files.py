"""A project's file that cannot be opened, held to what the real Codex does about it."""

import json

import pytest

from codex_mcp_ls.config.resolver import Resolver
from tests.support.in_process import command
from tests.support.sandbox import makes_links

CONTENTS = {
    "latin-1": b"# caf\xe9\n",
    "utf-16": "a = 1\n".encode("utf-16"),
    "appended utf-16": b"a = 1\n" + "b = 2\n".encode("utf-16-le"),
}


@pytest.mark.parametrize("fault", ["file loop", "folder loop", "folder", *CONTENTS])
def test_check_says_either_that_codex_ignores_the_file_or_that_it_stops(box, fault):
    file = box.project_config
    if "loop" in fault and not makes_links():
        pytest.skip("it needs symbolic links")
    if fault == "folder loop":
        file.parent.symlink_to(".codex")
    else:
        file.parent.mkdir()
    if fault == "file loop":
        file.symlink_to(file.name)
    elif fault == "folder":
        file.mkdir()
    elif fault in CONTENTS:
        file.write_bytes(CONTENTS[fault])
    loads = box.codex_loads()
    assert Resolver(box.context()).resolve().loads == loads
    codes = [f["code"] for f in json.loads(command(box, "check", "--json").stdout)["findings"]]
    if loads:
        assert codes[:1] == ([] if fault == "folder loop" else ["untrusted-project"])
    else:
        assert codes == ["unreadable-file"]
