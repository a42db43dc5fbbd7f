"""The `completion` command."""

from argparse import Namespace

import argcomplete

from codex_mcp_ls.cli.command import PROGRAM, Option, command
from codex_mcp_ls.cli.output import say


@command(
    Option(
        "shell", metavar="SHELL", choices=("bash", "zsh", "fish", "powershell"), help="The shell"
    ),
    examples=["completion fish | source", "completion powershell | Out-String | Invoke-Expression"],
)
def run(arguments: Namespace) -> int:
    """Print the script with which a shell completes commands, options, servers and tools.
    For bash or zsh, put eval "$(codex-mcp-ls completion bash)", with the shell's name, in its
    start-up file. For the others, put the example there."""
    say(argcomplete.shellcode([PROGRAM], shell=arguments.shell))
    return 0
