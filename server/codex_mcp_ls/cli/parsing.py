"""Reads a command line: the global options, then the named command's own."""

import argparse
import functools
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NoReturn

from codex_mcp_ls.cli import commands
from codex_mcp_ls.cli.command import Command, Option
from codex_mcp_ls.cli.options import GLOBAL, VERSION
from codex_mcp_ls.redact.text import plain

# With no width given, argparse loads shutil to ask the terminal, for help that it never prints.
_FORMATTER = functools.partial(argparse.HelpFormatter, width=80)


class UsageError(Exception):
    """A command line that cannot be run. `path` names the command whose help would set it right."""

    def __init__(self, message: str, path: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.message, self.path = message, path


class Parser(argparse.ArgumentParser):
    """An argparse parser that prints nothing, and raises where argparse would exit."""

    def __init__(self, path: Sequence[str] = (), **settings: Any) -> None:
        super().__init__(**settings, usage="", add_help=False, formatter_class=_FORMATTER)
        self.path = path

    def add(self, option: Option) -> argparse.Action:
        help_text = option.help.replace("%", "%%")
        return self.add_argument(*option.names, help=help_text, **option.settings)

    def error(self, message: str) -> NoReturn:
        message = plain(message)
        raise UsageError(f"{message[0].upper()}{message[1:]}.", self.path)


def parse(words: Sequence[str]) -> tuple[Command | None, argparse.Namespace]:
    """`arguments.command_path` holds the names of the command and of its sub-command."""
    split = words.index("--") if "--" in words else len(words)
    parser = Parser()
    for option in (*GLOBAL, VERSION):
        parser.add(option)
    parser.add_argument("rest", nargs=argparse.REMAINDER)
    arguments, unknown = parser.parse_known_args(words[:split])
    _refuse_unknown(unknown, (*GLOBAL, VERSION), ())
    command, path = find(arguments.rest)
    arguments.command_path, rest = path, arguments.rest[len(path) :]
    arguments.help |= "-h" in rest or "--help" in rest
    if command is None or arguments.help or arguments.version:
        return command, arguments

    parser, options = Parser(path), (*command.options, *GLOBAL)
    for option in options:
        parser.add(option)
    if command.after_dashes:
        arguments.after_dashes = list(words[split + 1 :])
    else:
        rest += words[split:]
    unknown = parser.parse_known_intermixed_args(rest, arguments)[1]
    # argparse leaves `--` over for a command that has no positional argument.
    unknown = [word for word in unknown if word != "--"]
    _refuse_unknown(unknown, options, path, positionals=words[split + 1 :])
    return command, arguments


def find(words: Sequence[str]) -> tuple[Command | None, list[str]]:
    """The command that the first words name, and those words."""
    if not words:
        return None, []
    if (command := commands.load(words[0])) is None:
        names = [*commands.SUMMARIES, *commands.ALIASES]
        raise UsageError(f"There is no command {plain(words[0])}.{guess(words[0], names)}")
    path = [commands.ALIASES.get(words[0], words[0])]
    for word in words[1:]:
        if word not in command.subcommands:
            takes_words = any(option.is_positional for option in command.options)
            if command.subcommands and not takes_words and not word.startswith("-"):
                hint = guess(word, command.subcommands)
                raise UsageError(f"There is no command {' '.join(path)} {plain(word)}.{hint}", path)
            break
        command = command.subcommands[word]
        path.append(word)
    return command, path


def _refuse_unknown(
    words: Sequence[str],
    options: Iterable[Option],
    path: Sequence[str],
    positionals: Collection[str] = (),
) -> None:
    if not words:
        return
    if words[0] in positionals or not words[0].startswith("-"):
        raise UsageError(f"There is one argument too many: {plain(words[0])}.", path)
    name = words[0].partition("=")[0]
    known = [name for option in options if not option.is_positional for name in option.names]
    raise UsageError(f"There is no option {plain(name)}.{guess(name, known)}", path)


def guess(word: str, names: Collection[str]) -> str:
    import difflib

    nearest = difflib.get_close_matches(word.lower(), names, 1, cutoff=0.7)
    nearest = nearest or [name for name in names if word and name.startswith(word)]
    return f" Did you mean {nearest[0]}?" if nearest else ""
