"""The entry point. It reads the command line, runs the command, and leaves no traceback for a
stream or a folder that is gone."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence

from codex_mcp_ls import __version__
from codex_mcp_ls.cli.command import PROGRAM
from codex_mcp_ls.cli.output import (
    INTERNAL_ERROR_EXIT_CODE,
    fail,
    has_screen,
    note,
    say,
    write_errors,
)
from codex_mcp_ls.cli.parsing import UsageError, parse
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.streams import is_closed_pipe, match_unix_streams
lazy from codex_mcp_ls.cli.context import context_of
lazy from codex_mcp_ls.workspace.internal_errors import ErrorReporter, list_context_inputs

# Start-up makes little garbage, and the default of 700 would search for it dozens of times.
GC_THRESHOLD = 20_000


def main() -> int:
    gc.set_threshold(GC_THRESHOLD)
    if "_ARGCOMPLETE" in os.environ:
        from codex_mcp_ls.cli.tab_completion import complete

        complete()
    _prepare_streams()
    try:
        code = run_words(sys.argv[1:])
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        code = fail(_explain(error))
    say(end="")
    gc.freeze()  # Python would otherwise search every object once more on its way out.
    if not write_errors:
        return code
    if is_closed_pipe(write_errors[0]):
        return 141
    return fail(f"The output could not be written: {write_errors[0].strerror}.", code or 1)


def run_words(words: Sequence[str]) -> int:
    """Run one command line, given without the program's name."""
    try:
        command, arguments = parse(words)
        if arguments.version:
            say(f"{PROGRAM} {__version__}")
            return 0
        if arguments.help:
            from codex_mcp_ls.cli.help_text import show_help

            return show_help(arguments)
        if not os.path.isdir(arguments.cd):
            return fail("-C must name a folder that exists.", 2)
        if command is None and has_screen():
            return run_words(["menu", *words])
        if command is None:
            from codex_mcp_ls.cli.welcome import welcome

            return _run(welcome, arguments)
        return _run(command, arguments)
    except UsageError as error:
        from codex_mcp_ls.cli.help_text import usage

        more = f"For more, run `{' '.join((PROGRAM, 'help', *error.path))}`."
        return fail(f"{error.message}\n\nUsage: {usage(error.path)}\n{more}", 2)


def _run(command: Callable[[Namespace], int], arguments: Namespace) -> int:
    # At the top, this would load the config's rules for `help` too, and before GC_THRESHOLD holds.
    from codex_mcp_ls.config.refusal import Refusal

    try:
        return command(arguments)
    except Refusal as refusal:
        from codex_mcp_ls.cli.advice import with_advice

        return fail(with_advice(refusal.message, refusal.reason, arguments))
    except UsageError, OSError:
        raise
    except Exception as error:
        return fail(_log_internal_error(error, arguments), INTERNAL_ERROR_EXIT_CODE)


def _log_internal_error(error: Exception, arguments: Namespace) -> str:
    reporter = ErrorReporter(lambda: list_context_inputs(context_of(arguments)), note)
    operation = " ".join((PROGRAM, *arguments.command_path))
    return reporter.log_error(operation, error, vars(arguments))


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # This also takes the closed descriptor, which the next config file would else get.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    match_unix_streams()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]


def _explain(error: OSError) -> str:
    try:
        os.getcwd()
    except FileNotFoundError:
        return "The current folder has been deleted. Change to another, or name one with -C DIR."
    return plain(f"The command could not go on: {error}")
