"""The `import` command."""

import os
import sys
from argparse import Namespace

from codex_mcp_ls.cli import completers
from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.intake import INPUT, SET, VARIANT, import_with_review, pairs_of
from codex_mcp_ls.cli.options import DRY_RUN, OVERWRITE, SCOPE, YES
from codex_mcp_ls.cli.output import fail, note, say
from codex_mcp_ls.cli.session import in_application
from codex_mcp_ls.features.import_servers import import_sources
from codex_mcp_ls.features.intake import ImportParams
from codex_mcp_ls.importing.candidates import UnreadableError
from codex_mcp_ls.importing.clients import MAX_FILE_BYTES, decoded
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.system.folders import typed_path
from codex_mcp_ls.system.streams import END_OF_INPUT_KEYS, is_console
from codex_mcp_ls.workspace.services import Services


@command(
    Option(
        "file",
        metavar="FILE",
        nargs="?",
        type=typed_path,
        help="A client's file, or - for text on the standard input",
        complete=completers.files,
    ),
    Option("names", metavar="NAME", nargs="*", help="Only these servers"),
    Option("--name", default="", metavar="NEW", help="Save the one server under this name"),
    SET,
    INPUT,
    VARIANT,
    SCOPE,
    OVERWRITE,
    YES,
    DRY_RUN,
    examples=["import", "import -", "import .mcp.json docs --scope user"],
)
def run(arguments: Namespace) -> int:
    """Add servers from JSON, TOML, an `mcp add` line, a command or a URL. Without FILE, list other
    clients' files."""
    if arguments.file is None:
        return in_application(arguments, _list_sources)
    answers = pairs_of(arguments, INPUT)
    try:
        text = _standard_input() if arguments.file == "-" else None
    except UnreadableError as error:
        return fail(f"Cannot use that text: {error}.")
    params = ImportParams(
        path=os.path.abspath(arguments.file) if text is None else "",
        text=text,
        names=tuple(arguments.names),
        name=arguments.name,
        settings=tuple(arguments.set),
        answers=answers,
        variant=arguments.variant,
        overwrite=arguments.overwrite,
    )
    return import_with_review(arguments, params)


def _standard_input() -> str:
    if is_console(sys.stdin):
        note(f"Paste the text, then press {END_OF_INPUT_KEYS} on a line of its own.")
        # A Windows console refuses a read as large as the limit.
        return decoded(sys.stdin.buffer.read())
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UnreadableError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    return decoded(data)


async def _list_sources(services: Services) -> int:
    sources = await import_sources(services, Params())
    lines = [f"{source.detail}  ({source.label})" for source in sources.data]
    advice = sources.message or "Name one of these files to import it."
    say(*lines, f"{advice} `codex-mcp-ls import -` takes pasted text.")
    return 0
