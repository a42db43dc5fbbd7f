"""The help pages, made from the index and from what each command declares."""

import shutil
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Sequence

from codex_mcp_ls.cli import commands
from codex_mcp_ls.cli.command import PROGRAM, Command, Option
from codex_mcp_ls.cli.options import GLOBAL, VERSION
from codex_mcp_ls.cli.output import paint, say
from codex_mcp_ls.cli.parsing import find

_EXAMPLES = ["status", "add docs -- npx -y @upstash/context7-mcp", "disable docs", "help add"]
_MAX_WIDTH = 100
_MIN_TEXT_WIDTH = 30


def show_help(arguments: Namespace) -> int:
    say(page(arguments.command_path))
    return 0


def page(names: Sequence[str]) -> str:
    """The help of the named command, or else the main one."""
    command, path = find(names)
    blocks = _command_blocks(command, path) if command else _main_blocks()
    return "\n\n".join("\n".join(block) for block in blocks if block)


def usage(path: Sequence[str]) -> str:
    command, _ = find(path)
    if command is None:
        return f"{PROGRAM} [OPTIONS] COMMAND"
    words = [PROGRAM, *path, "[OPTIONS]", *["[COMMAND]"] * bool(command.subcommands)]
    words += (_spelling(option) for option in command.options if option.is_positional)
    words += [f"[-- {command.after_dashes}...]"] if command.after_dashes else []
    return " ".join(words)


def _main_blocks() -> list[list[str]]:
    aliases = {name: f"{name}, {alias}" for alias, name in commands.ALIASES.items()}
    width = max(map(len, [*commands.SUMMARIES, *aliases.values()]))
    return [
        ["Show, check and switch Codex's MCP servers."],
        [f"{paint('Usage:', 'heading')} {usage(())}"],
        *(
            _columns(title, [(aliases.get(n, n).ljust(width), text) for n, text in section.items()])
            for title, section in commands.SECTIONS.items()
        ),
        _options("Options", (*GLOBAL, VERSION)),
        _examples(_EXAMPLES),
    ]


def _command_blocks(command: Command, path: Sequence[str]) -> list[list[str]]:
    return [
        textwrap.wrap(command.description, _width(), break_on_hyphens=False),
        [f"{paint('Usage:', 'heading')} {usage(path)}"],
        _columns("Commands", [(n, sub.description) for n, sub in command.subcommands.items()]),
        _options("Arguments", [o for o in command.options if o.is_positional]),
        _options("Options", [o for o in command.options if not o.is_positional]),
        _examples(command.examples),
        [f"The options that `{PROGRAM} help` lists, such as -C DIR, work here too."],
    ]


def _options(title: str, options: Iterable[Option]) -> list[str]:
    def text(option: Option) -> str:
        choices = option.settings.get("choices")
        return f"{option.help}: {', '.join(choices)}" if choices else option.help

    return _columns(title, [(_spelling(option), text(option)) for option in options])


def _spelling(option: Option) -> str:
    settings = option.settings
    value = settings.get("metavar", option.names[-1].lstrip("-").upper())
    value = {"?": "[{}]", "*": "[{}...]", "+": "{}..."}.get(settings.get("nargs", ""), "{}").format(
        value
    )
    if option.is_positional:
        return value
    names = "    " * option.names[0].startswith("--") + ", ".join(option.names)
    return (
        names if settings.get("action", "store") not in ("store", "append") else f"{names} {value}"
    )


def _examples(examples: Iterable[str]) -> list[str]:
    return [paint("Examples:", "heading"), *(f"  {PROGRAM} {example}" for example in examples)]


def _columns(title: str, rows: Sequence[tuple[str, str]]) -> list[str]:
    if not rows:
        return []
    width = max(len(name) for name, _ in rows)
    lines = [paint(f"{title}:", "heading")]
    for name, text in rows:
        room = max(_width() - width - 4, _MIN_TEXT_WIDTH)
        first, *rest = textwrap.wrap(text, room, break_on_hyphens=False)
        lines.append(f"  {paint(name.ljust(width), 'name')}  {first}")
        lines += (" " * (width + 4) + line for line in rest)
    return lines


def _width() -> int:
    return min(shutil.get_terminal_size().columns, _MAX_WIDTH)
