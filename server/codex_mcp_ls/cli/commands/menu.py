"""The `menu` command. Only running it loads the terminal library; its help does not."""

from argparse import Namespace

from codex_mcp_ls.cli.advice import command_line
from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.context import context_of, options_of
from codex_mcp_ls.cli.output import fail, has_screen, note
from codex_mcp_ls.cli.status_text import hints


@command(examples=["menu", "menu -C ../shop"])
def run(arguments: Namespace) -> int:
    """Open a live checkbox list of the servers, to keep beside Codex. Arrows move, Space or Enter
    toggles, and Esc closes. It also has each server's tools and details, sets and undo."""
    if not has_screen():
        listing = command_line(arguments, "status")
        return fail(f"The menu needs a terminal. {listing} lists the servers without one.")
    from codex_mcp_ls.menu.screen import show_menu

    code, last_words = show_menu(
        context_of(arguments),
        options_of(arguments),
        lambda heading, rows: hints(heading, rows, arguments),
    )
    if last_words:
        note(*last_words)
    return code
