"""The menu as a user meets it, in a real tmux."""

import json
import os
import re
import signal
import sys

import pytest

from codex_mcp_ls.cli.commands import SUMMARIES
from tests.menu.driving import (
    OFF,
    ON,
    entries,
    get_action_title,
    get_group_title,
    get_status,
    opened,
    saved,
    switched_on,
)
from tests.support.in_process import command, succeeds
from tests.support.live import alive
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import find_lines
from tests.wording import phrases


def test_switching_with_no_gap_between_keys(box):
    box.write(box.config, entries("a", "b", "c", "d"))
    with opened(box) as menu:
        menu.see(f"> [x] a {ON}", "4/4", get_group_title(box, box.config), "Space", "Esc")
        assert menu.colours()
        menu.press("Space", "Down", "Enter", "Enter", "Down", "Space", "Space", "Space")
        menu.see(f"[ ] a {OFF} [x] b {ON} > [ ] c {OFF} [x] d {ON}", "2/4")
        menu.until(lambda: switched_on(box) == {"b", "d"})

        box.write(box.config, entries("0", "1") + box.read(box.config))
        menu.see(f"[x] 0 {ON} [x] 1 {ON}", f"> [ ] c {OFF}")

        menu.press("/", "D", "Enter", "Space")
        menu.see(f"> [ ] d {OFF}", "/D 1")
        menu.see_no("[x] b")
        menu.press("u", "Escape")
        menu.see(f"[ ] c {OFF} > [x] d {ON}")

        menu.tmux("set-buffer", " u q")
        menu.tmux("paste-buffer", "-p")
        menu.press("Home", "Space", "Down", "Space", "Escape")
        menu.see_end(0)
    assert switched_on(box) == {"b", "d"}


def test_tools_details_actions_and_sets(box, log):
    box.write(box.config, stdio_entry("notes", log) + entries("other"))
    no_sets_message = json.loads(succeeds(box, "sets", "--json"))["message"]
    usage, only, remove = (
        get_action_title(box, "notes", key) for key in ("usage", "only", "remove")
    )
    assert no_sets_message
    with opened(box, "menu") as menu:
        menu.press("d")
        menu.see(f"notes: {ON}", "mcp_stdio.py")
        assert spawned(log) == []
        menu.press("Left", "t")
        menu.see("> [x] echo", "[x] erase", "Echo from notes")
        menu.press("Down", "Space", "Up", "a", "Down", "Enter")
        menu.see("> [x] echo", "[ ] erase")
        menu.until(lambda: find_lines(menu.screen(), "> [x] echo", "prompt"))
        assert saved(box)["notes"]["disabled_tools"] == ["erase"]

        menu.press("Left", "s")
        menu.see(no_sets_message)
        menu.press("n", *"all", "Space", *"ox", "BSpace", "n", "Enter")
        menu.see("> [x] all on notes", "other")
        menu.press("Left", "a")
        menu.press("/")
        menu.enter(usage)
        menu.press("Enter")
        menu.see(f"notes: {usage}")
        menu.until(lambda: find_lines(menu.screen(), "notes:", 0))
        menu.press("Left", "Escape")
        menu.see(only)
        menu.press("/")
        menu.enter(only)
        menu.press("Enter")
        menu.see("> [x] notes", "[ ] other")
        menu.press("s", "Enter")
        menu.see("all on", "> [x] notes", "[x] other")

        menu.press("a", "/")
        menu.enter(remove)
        menu.press("Enter")
        menu.see(phrases.MENU_CONFIRM_KEY)
        menu.press("Enter", "Space", "n")
        menu.see(phrases.MENU_DECLINED)
        menu.press("s", "x")
        menu.see(no_sets_message)
    assert switched_on(box) == {"notes", "other"}


def test_a_narrow_window_without_colour(box):
    names = [
        "日本語のサーバーのとても長い名前です",
        "<b>&\\u001b[31mred\\u001b]0;title\\u0007",
        "locked",
    ]
    box.write(box.config, entries(*names, *(f"s{n:04}" for n in range(2000))))
    box.write(box.system / "managed_config.toml", "[mcp_servers.locked]\nenabled = false\n")
    before = box.read(box.config)
    box.env["NO_COLOR"] = "1"
    with opened(box, columns=40, lines=20) as menu:
        menu.see(f"> [x] <b>&red {ON}", f"( ) locked {OFF}", "2,003", phrases.MENU_UNDO_KEY)
        assert not menu.colours()
        assert menu.tmux("display", "-p", "#{pane_title}").strip() != "title"
        menu.press("Down", "Space")
        menu.see(f"> ( ) locked {OFF}", "managed_config.toml")
        menu.press("End")
        menu.see(f"[x] s1999 {ON} > [x] 日本語のサーバー… {ON}")
        menu.tmux("resize-window", "-x", 8, "-y", 4)
        menu.until(lambda: re.match(r".{7}…\n", menu.screen()))
        menu.tmux("resize-window", "-x", 120, "-y", 40)
        menu.see(f"> [x] {names[0]} {ON}", "[x] s1975")
        menu.press("C-c")
        menu.see_end(130)
        assert "Error" not in menu.screen()
    assert box.read(box.config) == before


def test_no_servers_a_broken_config_and_an_untrusted_project(box):
    with opened(box) as menu:
        menu.see("config.toml", "codex-mcp-ls add")
        menu.press("Space", "Down", "t", "d", "a", "End", "/")
        # The keys must have been taken before there is a server for them to act on.
        menu.see(phrases.MENU_FILTER_KEY)
        menu.press("Enter")
        box.write(box.config, entries("a") + "args = [\n")
        status = get_status(box)
        assert not status.loads
        menu.see(status.summary, status.message[:30], "codex-mcp-ls check")
        box.write(box.config, entries("a"))
        box.write(box.project_config, entries("shared"))
        (trust,) = (step for step in get_status(box).next_steps if step.id == "trust")
        menu.see("1/1", trust.title)
        menu.press("End", "Enter")
        menu.see("shared", phrases.MENU_CONFIRM_KEY)
        menu.press("y")
        menu.see(f"> [x] shared {ON}")
        menu.see(get_group_title(box, box.project_config), f"config.toml, {phrases.SHARED}")
        menu.press("d")
        menu.see(f"shared: {ON}")
        box.project_config.unlink()
        menu.see(f"> [x] a {ON}", "1/1")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_gives_the_terminal_back_and_stops_a_probe(box, log, number):
    box.write(box.config, stdio_entry("stuck", log, "hang"))
    with opened(box) as menu:
        menu.press("t")
        menu.see(phrases.MENU_LOADING_TOOLS)
        menu.until(lambda: spawned(log))
        os.kill(int(box.read("pid")), number)
        menu.see_end(128 + number)
        menu.until(lambda: not alive(log))


def test_without_a_terminal(box):
    done = command(box, "menu")
    assert done.returncode == 1 and " status`" in done.stderr
    assert succeeds(box).startswith(succeeds(box, "help"))


def test_no_other_command_loads_the_library(box):
    script = (
        "import sys\nfrom codex_mcp_ls.cli import commands, main, welcome\n"
        "from codex_mcp_ls.features import catalog\n"
        f"assert all(map(commands.load, {[*SUMMARIES]}))\n"
        "print('prompt_toolkit' in sys.modules)\n"
        "import codex_mcp_ls.menu.screen\nprint('prompt_toolkit' in sys.modules)"
    )
    assert box.run(sys.executable, "-c", script).stdout.split() == ["False", "True"]
