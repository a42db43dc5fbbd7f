"""Settings that name a file, held to the real Codex."""

import pytest

from tests.rules.checking import Checked
from tests.support.sandbox import unix_only

TEXT, CATALOG = "model_instructions_file", "model_catalog_json"


NAMED_FILES = [
    (TEXT, "x", b"Be brief.", True),
    (TEXT, "y", b"", False),
    (TEXT, "", b"", False),
    (TEXT, "x", b" \n", False),
    (TEXT, "x", b"\xff", False),
    ("experimental_compact_prompt_file", "y", b"", False),
    (CATALOG, "y", b"", False),
    (CATALOG, "x", b"text", False),
    (CATALOG, "x", b'{"models": []}', False),
]


@pytest.mark.parametrize(
    ("key", "value", "content", "is_valid"),
    [
        *NAMED_FILES,
        pytest.param(
            TEXT,
            "~/../home/none/../x",
            b"Be brief.",
            True,
            marks=unix_only("a Codex that takes `~` from HOME"),
        ),
    ],
)
def test_agrees_with_codex(box, key, value, content, is_valid):
    (box.home / "x").write_bytes(content)
    checked = Checked(box, f'{key} = "{value}"\n')
    assert checked.workspace.saved.loads == box.codex_loads() == is_valid
    assert [(f.path, f.refuses) for f in checked.findings] == [((key,), True)] * (not is_valid)


def test_codexs_own_catalogue_loads(box):
    box.write("home/x", box.codex("debug", "models", "--bundled").stdout)
    assert Checked(box, f'{CATALOG} = "x"\n').codes == []
    assert box.codex_loads()


def test_only_the_winning_value_counts_and_it_starts_beside_its_file(box):
    box.write(box.project_config, f'{TEXT} = "x"\n')
    box.write("project/x", "Be brief.")
    workspace = Checked(box, f'{TEXT} = "absent"\n{box.trust}').workspace
    assert [p.file for p in workspace.saved.problems] == [str(box.project_config)]
    assert not box.codex_loads()
    box.write("project/.codex/x", "Be brief.")
    workspace.read_disk()
    assert workspace.saved.loads and box.codex_loads()


def test_an_untrusted_file_that_cannot_be_opened_stops_codex_now(box):
    box.project_config.parent.mkdir()
    box.project_config.symlink_to("config.toml")
    (error,) = (f for f in Checked(box, file=box.project_config).findings if f.refuses)
    assert (error.severity, error.awaits_trust, box.codex_loads()) == ("error", False, False)


@pytest.mark.parametrize("key", [TEXT, CATALOG])
def test_a_date_is_taken_for_the_name_of_a_file(box, key):
    assert Checked(box, f"{key} = 2020-01-01\n").codes == ["bad-named-file"]
    assert not box.codex_loads()
