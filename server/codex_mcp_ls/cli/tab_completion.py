"""Answers a shell that asks what may come next on a command line."""

import argparse
import os
from collections.abc import Callable, Iterable, Mapping

import argcomplete

from codex_mcp_ls.cli import commands
from codex_mcp_ls.cli.command import Command, Completer, Option
from codex_mcp_ls.cli.options import GLOBAL, VERSION
from codex_mcp_ls.cli.parsing import Parser

_NO_DEFAULT = {"default": argparse.SUPPRESS}


def complete() -> None:
    """This ends the process."""
    typed = os.environ.get("COMP_LINE", "").split()
    summaries = commands.SUMMARIES | {a: commands.SUMMARIES[n] for a, n in commands.ALIASES.items()}
    named = {name: command for name in typed if (command := commands.load(name))}
    parser = Parser()
    _add_options(parser, (*GLOBAL, VERSION))
    _add_commands(parser, summaries, named)
    argcomplete.autocomplete(
        parser, always_complete_options=False, default_completer=argcomplete.SuppressCompleter()
    )


def _add_commands(
    parser: Parser, summaries: Mapping[str, str], loaded: Mapping[str, Command]
) -> None:
    choices = parser.add_subparsers()
    for name, summary in summaries.items():
        child = choices.add_parser(name, help=summary.replace("%", "%%"))
        if command := loaded.get(name):
            # A default here would overwrite an option that was typed before the command.
            inherited = (
                Option(*o.names, help=o.help, complete=o.complete, **o.settings | _NO_DEFAULT)
                for o in GLOBAL
            )
            if subcommands := command.subcommands:
                _add_commands(
                    child, {n: c.description for n, c in subcommands.items()}, subcommands
                )
            _add_options(child, (*command.options, *inherited))


def _add_options(parser: Parser, options: Iterable[Option]) -> None:
    for option in options:
        action = parser.add(option)
        if option.complete:
            action.completer = _adapted(option.complete)  # type: ignore[attr-defined]


def _adapted(completer: Completer) -> Callable[..., list[str]]:
    def offers(prefix: str, parsed_args: argparse.Namespace, **_: object) -> list[str]:
        try:
            # A shell would show a control character raw, or split the name at it.
            return [value for value in completer(parsed_args, prefix) if value.isprintable()]
        except OSError:
            return []

    return offers
