"""The menu beside the real Codex."""

import json

from codex_mcp_ls.rows.actions import switch_verb
from codex_mcp_ls.rows.row import TURN_ACTIVE
from codex_mcp_ls.workspace.codex_link import UNREACHABLE
from tests.menu.driving import CONNECTED, OFF, entries, opened, switched_on
from tests.support.in_process import succeeds
from tests.support.mcp_stdio import stdio_entry
from tests.support.provider import call, say
from tests.support.sandbox import CODEX
from tests.wording import phrases


def test_a_set_changes_the_next_request_of_the_codex_in_the_other_pane(box, running, log):
    def git(*words):
        done = box.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def offered_after(prompt, answer):
        codex.provider.queue(say(answer))
        menu.tmux("select-pane", "-R")
        menu.see("mock-model")
        # After a burst of plain keys, Codex would take the Enter for part of a paste.
        menu.tmux("set-buffer", prompt)
        menu.tmux("paste-buffer", "-p")
        menu.see(f"› {prompt}")
        menu.press("Enter")
        menu.see(answer)
        menu.tmux("select-pane", "-L")
        menu.see(phrases.FOLLOWING_THREAD)
        menu.see_no(phrases.IN_TURN)
        return {name.split("__")[1] for name in codex.tools_in_last_request()} - {"codex_tui"}

    box.write(box.project_config, stdio_entry("team", log))
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Share a server")
    servers = stdio_entry("docs", log) + stdio_entry("tracker", log, extra="enabled = false")
    with running(servers) as codex, opened(box, columns=200, lines=30) as menu:
        succeeds(box, "sets", "save", "bugs", "tracker")
        menu.tmux("split-window", "-d", "-h", "-c", box.project, CODEX, "--sandbox", "read-only")
        menu.see(f"[x] docs {CONNECTED}", f"[ ] tracker {OFF}", f"[x] team {CONNECTED}")
        assert offered_after("first", "Answer one") == {"docs", "team"}

        menu.press("s", "Enter")
        menu.see("bugs", f"> [ ] docs {OFF}", f"[x] tracker {CONNECTED}", f"[x] team {CONNECTED}")
        codex.provider.queue(call("echo", {"text": "hi"}, "mcp__tracker"))
        assert offered_after("second", "Answer two") == {"tracker", "team"}
        assert git("status", "--porcelain") == ""

        def calls():
            report = json.loads(succeeds(box, "usage", "--json"))
            return {server["name"]: server["calls"] for server in report["data"]}

        assert calls() == {"docs": 0, "tracker": 1, "team": 0}


def test_a_remote_codex(box, running, log):
    box.env["TOKEN"] = "a-token-for-this-test"
    with running(stdio_entry("a", log), token=box.env["TOKEN"]) as codex:
        thread = codex.start_thread()
        with opened(box, "--remote", codex.url, "--remote-auth-token-env", "TOKEN") as menu:
            menu.see(f"> [x] a {CONNECTED}")
            menu.press("Space")
            menu.see(f"> [ ] a {OFF}")
            assert codex.offered(thread) == set()
            codex.kill()
            menu.see(UNREACHABLE)
            menu.press("Escape")
            menu.see_end(0)


def test_a_turn_is_asked_about_in_place(box, running, log):
    with running(stdio_entry("a", log) + entries("b", extra="enabled = false\n")) as codex:
        thread = codex.start_thread()
        with codex.held_turn(thread), opened(box) as menu:
            # This key is there before the menu has heard from Codex.
            menu.press("Space")
            menu.see(f"{switch_verb(True)} a:", TURN_ACTIVE[:40], phrases.MENU_CONFIRM_KEY)
            menu.press("n")
            menu.see("> (x) a", phrases.MENU_DECLINED)
            assert switched_on(box) == {"a"}

            # Closing waits for the answer, and for Codex to be told.
            menu.press("Space", "q")
            menu.see(phrases.MENU_CONFIRM_KEY)
            menu.press("y")
            menu.see_end(0)
        assert switched_on(box) == set()
        assert codex.offered(thread) == set()
