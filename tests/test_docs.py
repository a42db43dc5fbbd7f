"""The docs against the code."""

import re

import pytest

from codex_mcp_ls.cli.commands import SUMMARIES
from tests.tools.make_docs import GENERATED, ROOT, render

DOCS = ROOT / "docs"
PROSE = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("file", GENERATED)
def test_a_generated_file_is_current(file):
    stale = "Run `uv run python -m tests.tools.make_docs`."
    assert (ROOT / file).read_text(encoding="utf-8") == render(file), stale


def test_every_link_leads_to_a_file():
    links = [
        page.parent / target
        for page in PROSE
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_every_command_is_documented():
    page = (DOCS / "command-line.md").read_text(encoding="utf-8")
    assert [name for name in SUMMARIES if f"| `{name}" not in page] == []
