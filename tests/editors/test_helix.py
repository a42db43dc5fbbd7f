"""The manual's lines for Helix, in a real Helix."""

import contextlib
import os

from tests.editors.terminal import Terminal, documented, find_program, install_server


def test_a_diagnostic_is_shown_and_its_fix_applied(box):
    helix = find_program("hx", "helix", "HELIX_BIN")
    install_server(box)
    box.install("notes")
    box.env |= {name: os.environ[name] for name in ["HELIX_RUNTIME"] if name in os.environ}
    box.write("user/.config/helix/languages.toml", documented("toml", "language-server"))
    before = '[mcp_servers.notes]\ncommand = "notes"\nenabeld = false\n'
    box.write(box.config, before)

    with contextlib.closing(Terminal(box, [helix, f"{box.config}:3:1"], columns=140)) as editor:
        editor.see("(unknown-key)")
        editor.press("Space", "a")
        editor.see("Disable notes")
        editor.press("Enter")
        editor.see("enabled = false")
        editor.enter(":w")
        editor.see("written")  # Helix moves the file aside while it saves.
    assert box.read(box.config) == before.replace("enabeld", "enabled")
    assert box.codex_server("notes")["enabled"] is False
