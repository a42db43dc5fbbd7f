"""The one command that loads pygls."""

import gc
from argparse import Namespace

from codex_mcp_ls.cli.command import command, flag
from codex_mcp_ls.cli.context import context_of, options_of
from codex_mcp_ls.lsp.server import serve_stdio


@command(flag("--stdio", help="Has no effect; some editors pass it"), examples=["serve"])
def run(arguments: Namespace) -> int:
    """Run the language server on the standard input and output. An editor starts this."""
    # lsprotocol has made many lasting objects, which the collector need never look at again.
    gc.freeze()
    return serve_stdio(context_of(arguments), options_of(arguments), arguments.cd != ".")
