"""The menu shows an unexpected exception and stays usable."""

import pytest

from tests.menu.driving import entries, opened, switched_on
from tests.support.faults import InjectedFault


@pytest.mark.parametrize(
    ("target", "keys", "operation"),
    [
        ("features.describe.all_details", ["d"], "codexMcp/describe"),
        ("workspace.saver.Saver._save", ["Space"], "codexMcp/setEnabled"),
        ("menu.pages.ServersPage.press", ["t"], "TypeError"),
        ("menu.drawing._body", ["Down", "Up"], "`draw`"),
    ],
)
def test_the_menu_survives_a_fault(box, target, keys, operation):
    box.write(box.config, entries("a", "b"))
    fault = InjectedFault(box, target)
    with opened(box, columns=200) as menu:
        menu.see("> [x] a")
        with fault.activate():
            menu.press(*keys)
            menu.see(operation, "TypeError: injected fault", "errors.log")
        menu.press("End", "Space")
        menu.see("[x] a", "> [ ] b")
        menu.press("Escape")
        menu.see_end(0)
    assert switched_on(box) == {"a"}


def test_requests_work_after_the_first_connection_attempt_has_failed(box):
    box.write(box.config, entries("a"))
    fault = InjectedFault(box, "workspace.codex_link.CodexLink.first_try")
    with fault.activate(), opened(box, columns=200) as menu:
        menu.see("TypeError: injected fault")
        fault.deactivate()
        menu.press("Space")
        menu.until(lambda: switched_on(box) == set())
