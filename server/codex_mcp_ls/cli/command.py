"""How a command declares its help, examples and options."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

PROGRAM = "codex-mcp-ls"

# Gets the arguments typed so far, and the start of the word that is being completed.
Completer = Callable[[Namespace, str], Iterable[str]]
Handler = Callable[[Namespace], int]


class Option:
    """An option or a positional argument. `settings` are those of argparse's `add_argument`."""

    def __init__(
        self, *names: str, help: str, complete: Completer | None = None, **settings: Any
    ) -> None:
        self.names, self.help, self.complete, self.settings = names, help, complete, settings

    @property
    def is_positional(self) -> bool:
        return not self.names[0].startswith("-")


def flag(*names: str, help: str) -> Option:
    return Option(*names, help=help, action="store_true")


class Command:
    """What a command's file calls `run`. Calling it runs the handler, which gives the exit code."""

    def __init__(
        self,
        handler: Handler,
        options: Sequence[Option],
        examples: Sequence[str],
        after_dashes: str | None,
        subcommands: Mapping[str, Command],
    ) -> None:
        self.handler, self.options, self.examples = handler, options, examples
        self.after_dashes, self.subcommands = after_dashes, subcommands

    @property
    def description(self) -> str:
        return " ".join((self.handler.__doc__ or "").split())

    def __call__(self, arguments: Namespace) -> int:
        return self.handler(arguments)


def command(
    *options: Option,
    examples: Sequence[str],
    after_dashes: str | None = None,
    subcommands: Mapping[str, Command] = {},
) -> Callable[[Handler], Command]:
    """Make a function a command. Its docstring is the help.

    `examples` are command lines without the program's name; a test parses each one.

    With `after_dashes`, which names them in the help, the words after `--` arrive untouched as
    `arguments.after_dashes`. Without it they are positional arguments that may start with a dash.

    `subcommands` are made with this decorator too, and are chosen by the very next word. The
    function itself runs when none is named, and may call `help_text.show_help(arguments)`.
    """
    return lambda handler: Command(handler, options, examples, after_dashes, subcommands)
