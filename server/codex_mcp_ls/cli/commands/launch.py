"""The `launch` command."""

import os
from argparse import Namespace

from codex_mcp_ls.cli.command import command
from codex_mcp_ls.cli.context import context_of
from codex_mcp_ls.cli.options import SET
from codex_mcp_ls.cli.output import fail, note
from codex_mcp_ls.codex.binary.installation import find_codex, native_binary
from codex_mcp_ls.codex.set_launch import launch_with_set
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.set_lookup import NOT_REMOTE
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.system.programs import become


@command(
    SET,
    after_dashes="ARGS",
    examples=["launch web", "launch web -- exec 'Check the links in README.md'"],
)
def run(arguments: Namespace) -> int:
    """Run `codex ARGS` with a set's servers on and the rest off. No file changes, so each
    terminal can have its own set."""
    if arguments.remote:
        raise Refusal("remote", NOT_REMOTE)
    context = context_of(arguments)
    launch = launch_with_set(context, arguments.set, arguments.after_dashes)
    if (binary := find_codex(context, arguments.codex or None)) is None:
        return fail("Codex was not found. Put it on the PATH, or name it with --codex PATH.")
    for line in launch.notes:
        note(line)
    os.chdir(context.cwd)
    # npm's batch file would make every Ctrl-C end in a question of its own.
    return become(native_binary(binary) if WINDOWS else binary, launch.arguments)
