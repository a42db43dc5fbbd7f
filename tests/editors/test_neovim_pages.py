"""Journeys through the panel of a real Neovim: open rows, sets, usage, and adding servers."""

import json
import os
import signal
import sys
import tomllib

import pytest

from tests.editors.expected import EARLY_EXIT_CAUSE
from tests.editors.neovim import BETA_OFF, TWO, options, starter
from tests.support import mcp_stdio
from tests.support.codex_log import failed, write_log
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.registry import SAMPLES, MockRegistry, entry, package


@pytest.fixture
def start(box):
    with starter(box) as start:
        yield start


def servers(box):
    return tomllib.loads(box.read(box.config))["mcp_servers"]


def test_a_row_opens_to_its_known_tools_and_starts_nothing(box, start, log):
    box.write(box.config, box.trust + stdio_entry("notes", log))
    box.write(
        box.project_config, '[mcp_servers.a]\ncommand = "tool"\n[mcp_servers.b]\ncommand = "tool"\n'
    )
    nvim = start()
    nvim.open_menu("Yours", "Shared with the project", "[x] b On")
    screen = nvim.screen()
    places = [screen.index(text) for text in ("Yours", "] notes", "Shared with", "] a ", "] b ")]
    assert places == sorted(places) and screen.count("Shared with") == 1

    nvim.press("l")
    nvim.see("▾ [x] notes On", "No tools are known yet")
    assert spawned(log) == []
    nvim.press("p")
    nvim.see("[x] echo approval", "[x] erase", "2 of 2", "tokens")
    nvim.press("j", "a")
    nvim.choose("prompt")
    nvim.see("[x] echo approval: prompt")
    nvim.press("j", "Space")
    nvim.see("[ ] erase", "disabled_tools", "1 of 2")
    assert box.codex_server("notes")["disabled_tools"] == ["erase"]
    nvim.press("u")
    nvim.see("[x] erase approval")
    assert box.cli("tool", "notes", "echo", "off").returncode == 0
    nvim.see("[ ] echo", "disabled_tools")

    nvim.press("h", "Space")
    nvim.see("▸ [ ] notes Off")
    # The model lacks it now, but its box is still the lists' word.
    nvim.press("Tab")
    nvim.see("[x] erase", "[ ] echo", "0 of 2")
    assert len(spawned(log)) == 1


def test_a_failure_in_a_real_codex_reads_as_its_cause(start, log, running):
    with running(stdio_entry("wrecked", log, "crash")) as codex:
        codex.turn(codex.start_thread())
        nvim = start()
        nvim.open_menu("[x] wrecked Failed", EARLY_EXIT_CAUSE)
        assert not nvim.shows("handshaking")


def test_a_server_restarts_in_a_real_codex(box, start, log, running):
    with running(stdio_entry("notes", log)) as codex:
        codex.turn(thread := codex.start_thread())
        before = box.read(box.config)
        nvim = start()
        nvim.open_menu("[x] notes Connected")
        language_server, earlier = nvim.server_pid(), len(spawned(log, "notes"))
        nvim.press("i")
        nvim.see("Defined in:")
        nvim.press("R")
        nvim.wait_for_notice("notes")
        nvim.see("[x] notes Connected")
        assert len(spawned(log, "notes")) == earlier + 2  # With the mark, then without.
        nvim.command("CodexMcp restart notes")
        nvim.until(lambda: len(spawned(log, "notes")) == earlier + 4)
        nvim.wait_for_notice("notes")
        nvim.see("[x] notes Connected")
        assert (box.read(box.config), nvim.server_pid()) == (before, language_server)
        assert "notes" in codex.offered(thread)


def test_details_end_with_the_log(box, start):
    write_log(box, failed("alpha", "the disk is on fire"))
    nvim = start(lines=50)
    nvim.command("CodexMcp details alpha")
    nvim.see("Codex's log:", "the disk is on fire")
    nvim.press("L")
    nvim.see_no("Defined in:")
    nvim.see("the disk is on fire")


def test_sets_are_saved_used_edited_and_removed(box, start):
    nvim = start()
    nvim.open_menu("[x] beta On")
    nvim.command("CodexMcp save-set both")
    nvim.see("Set: both")
    nvim.press("j", "Space")
    nvim.see_no("Set: both")
    nvim.press("s", "+")
    nvim.enter("just one")
    nvim.see("* just one")
    nvim.take("both")
    nvim.see("Set: both", "[x] beta On")
    assert box.read(box.config) == TWO
    assert nvim.lua("vim.fn.getcompletion('CodexMcp use j', 'cmdline')") == ["just\\ one"]
    nvim.command(r"CodexMcp use just\ one")
    nvim.see("Set: just one", "[ ] beta Off")
    assert box.read(box.config) == BETA_OFF

    nvim.press("s")
    nvim.see("* just one")
    nvim.press("D")
    nvim.until(lambda: "just one" not in box.read(box.home / "mcp-sets.toml"))
    nvim.see_no("* just one")
    nvim.press("e")
    nvim.see("[sets]")
    nvim.press("G", "o", 'more = ["nobody", "alp')
    nvim.until(lambda: nvim.lua("vim.bo.omnifunc"))
    nvim.press("C-x", "C-o")
    nvim.see('"nobody", "alpha')
    nvim.press("Escape")
    nvim.command('s/alpha.*/alpha"]/')
    messages = "vim.tbl_map(function(d) return d.message end, vim.diagnostic.get(0))"
    nvim.until(lambda: "nobody" in "".join(nvim.lua(messages)))


def test_usage_has_bars_and_offers_and_tools_are_kept_in_bulk(box, start, sessions):
    nvim = start(box.config, columns=130, lines=50)
    nvim.see("this week")
    lenses = [line.strip() for line in nvim.screen().splitlines() if "this week" in line]
    assert all("On | Disable | Probe | " in line for line in lenses), lenses
    nvim.command("CodexMcp usage")
    nvim.see("notes █", "▒", "Calls", "unused in", "MCP calls in")
    nvim.take("idle.one")
    nvim.see("Usage of idle.one")
    nvim.take("Disable idle.one")
    nvim.see("off, unused in")
    assert servers(box)["idle.one"]["enabled"] is False
    nvim.press("q", "d")
    nvim.choose("7 days")
    nvim.see("in the last 7 days")
    nvim.close_menu()

    nvim.command("CodexMcp keep-read-only direct")
    nvim.until(lambda: servers(box)["direct"].get("enabled_tools") == ["echo"])
    nvim.command("CodexMcp tools notes")
    nvim.see("[x] erase")
    nvim.press("U")
    nvim.see("[ ] erase", "enabled_tools")
    assert box.codex_server("notes")["enabled_tools"] == ["echo"]
    nvim.close_menu()

    # Neovim 0.11 has no lenses between a reload of the buffer and the next response.
    nvim.until(lambda: nvim.text() == box.read(box.config))
    nvim.until(lambda: nvim.lua("#vim.lsp.codelens.get()"))
    nvim.enter('/"notes"]')
    nvim.command("lua vim.lsp.codelens.run()")
    nvim.pick(r"\d+ calls this week", is_pattern=True)
    nvim.see("Usage of notes", "echo █", "not on offer")


def test_a_readme_is_added_from_a_range_and_a_register(box, start, log):
    def launch(name):
        return {"command": sys.executable, "args": ["-S", mcp_stdio.__file__, name, str(log)]}

    snippet = json.dumps({"mcpServers": {name: launch(name) for name in ("one", "two")}}, indent=1)
    line = "claude mcp add three \\\n  --env MODE=ro \\\n  -- tool --flag"
    nvim = start(box.write("project/README.txt", f"Use this:\n\n{snippet}\n\n{line}\n"))
    nvim.see("Use this:")
    nvim.press("3G", "V", "%")
    nvim.command("CodexMcp add")
    nvim.see("[mcp_servers.one]", "[mcp_servers.two]")
    nvim.press("G", "Space")
    nvim.see("[ ] two")
    assert box.read(box.config) == TWO
    nvim.choose("Save")
    nvim.see("Probe one")
    assert spawned(log) == [] and list(servers(box)) == ["alpha", "beta", "one"]
    nvim.press("y")
    nvim.see("2 tools")

    nvim.press("G", '"ayip')
    nvim.command("CodexMcp paste b")
    nvim.see("There is no text in register b.")
    nvim.command("CodexMcp paste a")
    nvim.choose("Save")
    nvim.choose("Done")
    assert servers(box)["three"] == {"command": "tool", "args": ["--flag"], "env": {"MODE": "ro"}}


def test_the_review_page_says_that_a_request_is_pending(box, start):
    nvim = start()
    nvim.open_menu("[x] alpha On")
    nvim.command("call setreg('a', 'claude mcp add docs -- tool') | CodexMcp paste a")
    nvim.see("[mcp_servers.docs]")
    os.kill(server_pid := nvim.server_pid(), signal.SIGSTOP)
    try:
        nvim.choose("Save")
        nvim.see("Add to Codex (working…)")
    finally:
        os.kill(server_pid, signal.SIGCONT)
    nvim.choose("Done")
    assert "docs" in servers(box)


def test_the_registry_asks_for_inputs_and_consent_and_shows_no_secret(box, start):
    secret = "hunter2-hunter2-hunter2"
    box.install("npx")
    filler = [entry(f"io.github.acme/x{n}", package("x")) for n in range(40)]
    with MockRegistry([*SAMPLES[:2], *filler, *SAMPLES[2:]]) as registry:
        nvim = start(init=options(registry_url=registry.url), lines=44)
        nvim.open_menu("[x] alpha")
        nvim.press("+")
        nvim.choose("Search the registry…")
        assert registry.requests == []
        nvim.enter("acme")
        nvim.see("clock")
        nvim.press("G")
        nvim.see("→ More")
        nvim.press("Enter")
        nvim.see_no("→ More")
        nvim.press("G")
        nvim.see("deprecated", "No Codex form")
        nvim.press("g", "g")
        nvim.take("notes-mcp")
        nvim.see("How to run it", "@acme/notes-mcp@1.2.3", "Not mcpb")
        nvim.press("Enter")
        nvim.see("Where notes are kept")
        nvim.enter("/srv/notes")
        nvim.see("(Enter skips):")
        nvim.press(secret)
        nvim.see("*" * 10)
        nvim.press("Enter")
        nvim.see("(hidden)", "/srv/notes")
        assert not nvim.shows("hunter2")
        nvim.choose("Save")
        nvim.see("Confirm", "acme", "@acme/notes-mcp@1.2.3")
        nvim.choose("Cancel")
        nvim.see("Add to Codex")
        assert box.read(box.config) == TWO and not (box.home / ".env").exists()
        nvim.choose("Save")
        nvim.see("Confirm")
        nvim.press("y")
        nvim.choose("Done")
        nvim.see("[x] notes On")
        assert secret in box.read(box.home / ".env") and secret not in box.read(box.config)
        assert "hunter2" not in nvim.lua("vim.fn.execute('history all')") + nvim.messages()

        registry.script.append((500, {}, {}))
        nvim.command("CodexMcp search clock")
        nvim.see("500")
