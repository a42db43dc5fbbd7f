"""The `sets` command. Codex does not read the file of sets, so no change here reloads it."""

from argparse import Namespace

from codex_mcp_ls.cli import completers
from codex_mcp_ls.cli.advice import command_line
from codex_mcp_ls.cli.changes import change
from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.options import DRY_RUN, JSON, SET, YES
from codex_mcp_ls.cli.output import note, paint, print_json, say
from codex_mcp_ls.cli.session import in_application
from codex_mcp_ls.features.sets import SaveSetParams, SetParams, remove_set, save_set, sets
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.workspace.services import Services

_SCOPE = Option(
    "--scope", metavar="SCOPE", choices=("user", "project"), help="Whose mcp-sets.toml to edit"
)
_SERVERS = Option(
    "servers",
    metavar="SERVER",
    nargs="*",
    help="Its servers; by default those that are on",
    complete=completers.servers,
)


@command(SET, _SERVERS, _SCOPE, DRY_RUN, examples=["sets save web", "sets save web docs browser"])
def save(arguments: Namespace) -> int:
    """Save a set, in place of one of that name."""
    servers = tuple(arguments.servers) or None
    params = SaveSetParams(name=arguments.set, servers=servers)
    return change(arguments, save_set, params, tells_of_codex=False)


@command(SET, _SCOPE, YES, DRY_RUN, examples=["sets remove web"])
def remove(arguments: Namespace) -> int:
    """Remove a set. Its servers stay as they are."""
    return change(arguments, remove_set, SetParams(name=arguments.set), tells_of_codex=False)


@command(JSON, subcommands={"save": save, "remove": remove}, examples=["sets", "sets save web"])
def run(arguments: Namespace) -> int:
    """List the sets of servers. A star marks the one that matches the servers now on."""

    async def work(services: Services) -> int:
        found = await sets(services, Params())
        if arguments.json:
            print_json(found)
            return 0
        width = max((len(row.title) for row in found.data), default=0)
        for row in found.data:
            mark = paint("*", "good") if row.current else " "
            say(f"{mark} {paint(row.title.ljust(width), 'name')}  {row.detail}")
        if found.message:
            note(found.message)
        if not found.data and found.user_file:
            note(f"{command_line(arguments, 'sets', 'save', 'NAME')} keeps the servers now on.")
        return 0

    return in_application(arguments, work)
