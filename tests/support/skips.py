"""A pytest plugin that fails each skip which `tests/known_skips.toml` does not list.

It is active if `KNOWN_SKIPS` is set. That variable names the tables that apply, such as "linux".
"""

import functools
import os
import tomllib
from pathlib import Path

import pytest

KNOWN_SKIPS_FILE = Path(__file__).parents[1] / "known_skips.toml"


@functools.cache
def _load_known_skips(table_names):
    """Return the pairs of test file and reason in the space-separated `table_names`."""
    tables = tomllib.loads(KNOWN_SKIPS_FILE.read_text("utf-8"))
    return {
        (f"tests/{test_file}", reason)
        for table_name in table_names.split()
        for reason, test_files in tables[table_name].items()
        for test_file in test_files
    }


def _fail_unknown_skip(report):
    table_names = os.environ.get("KNOWN_SKIPS")
    if report.skipped and table_names is not None:
        reason = getattr(report, "wasxfail", None)
        reason = report.longrepr[2].removeprefix("Skipped: ") if reason is None else reason
        test_file = report.nodeid.partition("::")[0]
        if (test_file, reason) not in _load_known_skips(table_names):
            report.outcome = "failed"
            report.longrepr = f"{test_file}: not a known skip of [{table_names}]: {reason}"
            vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_unknown_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_unknown_skip((yield))
