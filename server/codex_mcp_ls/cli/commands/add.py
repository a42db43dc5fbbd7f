"""The `add` command."""

import os
import re
from argparse import Namespace

from codex_mcp_ls.cli import completers
from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.intake import INPUT, SET, VARIANT, import_with_review, pairs_of
from codex_mcp_ls.cli.options import DRY_RUN, OVERWRITE, REGISTRY, SCOPE, YES
from codex_mcp_ls.cli.output import fail
from codex_mcp_ls.cli.registry import add_from_registry
from codex_mcp_ls.features.add import AddParams, add
from codex_mcp_ls.features.intake import ImportParams

_ENV = Option(
    "--env", action="append", default=[], metavar="KEY=VALUE", help="Set a variable for the command"
)


@command(
    Option("name", metavar="NAME", help="A name for the server"),
    Option(
        "words", metavar="COMMAND", nargs="*", help="What starts it; put -- first if it has options"
    ),
    _ENV,
    Option("--url", metavar="URL", help="The address of an HTTP server"),
    Option(
        "--bearer-token-env-var",
        metavar="VAR",
        help="The variable that holds its token",
        complete=completers.variables,
    ),
    Option(
        "--from",
        dest="registry_name",
        metavar="REGISTRY-NAME",
        help="Take it from the MCP Registry; @VERSION may follow",
    ),
    REGISTRY,
    VARIANT,
    INPUT,
    SET,
    SCOPE,
    OVERWRITE,
    YES,
    DRY_RUN,
    after_dashes="COMMAND",
    examples=[
        "add docs -- npx -y @upstash/context7-mcp",
        "add browser --from io.github.microsoft/playwright-mcp",
        "add notes --set startup_timeout_sec=60 --set env.MODE=ro -- uvx notes-mcp",
        "add tracker --url https://example.com/mcp --bearer-token-env-var TRACKER_TOKEN",
    ],
)
def run(arguments: Namespace) -> int:
    """Add a server that Codex starts with a command, or reaches at a URL."""
    if _took_the_commands_option(arguments):
        return fail("The command has options, so put -- before it.", 2)
    env, answers = pairs_of(arguments, _ENV), pairs_of(arguments, INPUT)
    words = (*arguments.words, *arguments.after_dashes)
    token = arguments.bearer_token_env_var
    settings = [f"bearer_token_env_var={token}"] * bool(token) + arguments.set
    if arguments.registry_name is not None:
        if words or arguments.url:
            return fail("With --from, give no command and no --url.", 2)
        return add_from_registry(arguments, answers, env, settings)
    text = _pasted_text(arguments)
    if arguments.registry or (text is None and (answers or arguments.variant)):
        return fail("--registry, --variant and --input go with --from.", 2)
    if text is not None:
        # The text may have stood in the name's place, and advice must not repeat it as a name.
        arguments.name = arguments.name if words else ""
        source = ImportParams(
            text=text,
            name=arguments.name,
            settings=(*(f"env.{pair}" for pair in arguments.env), *settings),
            answers=answers,
            variant=arguments.variant,
            overwrite=arguments.overwrite,
        )
        return import_with_review(arguments, source)
    params = AddParams(
        name=arguments.name,
        command=words,
        url=arguments.url,
        env=env,
        settings=tuple(arguments.set),
        bearer_token_env_var=token,
        overwrite=arguments.overwrite,
    )
    return change(arguments, add, params)


def _pasted_text(arguments: Namespace) -> str | None:
    """One argument that holds a whole line, JSON or a URL, and is not the path of a program."""
    words = arguments.words or [arguments.name]
    if arguments.url or arguments.after_dashes or len(words) > 1:
        return None
    is_text = re.search(r"[\s{]|://", words[0]) and not os.path.isfile(words[0])
    return str(words[0]) if is_text else None


def _took_the_commands_option(arguments: Namespace) -> bool:
    """Without `--`, an option among the command's words or a short one after them is not ours."""
    if not arguments.words:
        return False
    _, command, after = "\0".join(arguments.rest).rpartition("\0".join(arguments.words))
    return not command or re.search(r"\0-\w", after) is not None
