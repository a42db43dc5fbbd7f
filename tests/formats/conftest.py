"""Excludes this directory on Windows, since the samples contain POSIX paths."""

import pytest

from codex_mcp_ls.system import WINDOWS

collect_ignore_glob = ["*"] if WINDOWS else []

# Pytest shows the operands of a failed assertion only in the modules that it rewrites.
pytest.register_assert_rewrite(*(f"tests.formats.{x}_cases" for x in ("command", "lsp", "request")))
