"""What the program says with no command and no terminal: the help, and where things stand."""

from argparse import Namespace

from codex_mcp_ls.cli.advice import command_line
from codex_mcp_ls.cli.context import context_of, options_of
from codex_mcp_ls.cli.help_text import page
from codex_mcp_ls.cli.output import paint, say
from codex_mcp_ls.cli.status_text import hints
from codex_mcp_ls.rows.text import count
from codex_mcp_ls.workspace.workspace import Workspace


def welcome(arguments: Namespace) -> int:
    say(page(()))
    if arguments.remote:
        return 0
    board = Workspace(context_of(arguments), options_of(arguments)).board
    heading, rows = board.heading, board.rows.values()
    lines = [heading.message]
    if rows and heading.loads:
        servers, on = count(len(rows), "server"), sum(row.enabled for row in rows)
        lines = [f"{on} of {servers} on. {command_line(arguments, 'status')} lists them."]
    lines += hints(heading, rows, arguments)
    say("", paint("Here:", "heading"), *(f"  {line}" for line in lines))
    return 0
