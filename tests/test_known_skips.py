"""The plugin that fails unlisted skips, in a pytest process of its own."""

import sys

import pytest

from tests.tools.make_docs import ROOT

LISTED_REASON = "it is about Windows; .ci/windows runs it"
SKIPS = {
    "call": "def test_a(): pytest.skip({reason!r})",
    "mark": "@pytest.mark.skip(reason={reason!r})\ndef test_a(): pass",
    "module": "pytest.skip({reason!r}, allow_module_level=True)",
    "xfail": "@pytest.mark.xfail(reason={reason!r})\ndef test_a(): assert False",
}


def run_pytest(box, test_file, source):
    box.write(box.project / test_file, f"import pytest\n{source}\n")
    box.env |= {"KNOWN_SKIPS": "linux", "PYTHONPATH": str(ROOT)}
    box.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    return box.run(sys.executable, "-m", "pytest", "-p", "tests.support.skips", "--rootdir=.")


@pytest.mark.parametrize("source", SKIPS.values(), ids=SKIPS)
def test_a_skip_for_an_unlisted_reason_fails(box, source):
    done = run_pytest(box, "tests/system/test_windows.py", source.format(reason="a new reason"))
    assert done.returncode in (1, 2) and "[linux]: a new reason" in done.stdout, done.stdout


@pytest.mark.parametrize(("name", "exit_code"), [("test_windows", 0), ("test_other", 1)])
def test_a_listed_reason_passes_only_in_its_files(box, name, exit_code):
    done = run_pytest(box, f"tests/system/{name}.py", SKIPS["call"].format(reason=LISTED_REASON))
    assert done.returncode == exit_code, done.stdout
