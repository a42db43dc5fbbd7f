"""The `history` command."""

from argparse import Namespace

from codex_mcp_ls.cli.command import Option, command, flag
from codex_mcp_ls.cli.options import JSON
from codex_mcp_ls.cli.output import fail, print_json, say
from codex_mcp_ls.cli.parsing import UsageError
from codex_mcp_ls.cli.session import in_application
from codex_mcp_ls.features.history import HistoryParams, history
from codex_mcp_ls.workspace.services import Services


@command(
    Option("id", metavar="ID", nargs="?", type=int, help="Show this change as a diff"),
    JSON,
    flag("--clear", help="Forget them all"),
    flag("--dry-run", help="With --clear, only say how many would be forgotten"),
    examples=["history", "history 12", "history --clear --dry-run"],
)
def run(arguments: Namespace) -> int:
    """List the changes that can be undone, newest first."""
    if arguments.clear and arguments.id is not None:
        raise UsageError("--clear forgets every change, so it takes no ID.", arguments.command_path)
    params = HistoryParams(clear=arguments.clear, dry_run=arguments.dry_run, id=arguments.id)

    async def work(services: Services) -> int:
        changes = await history(services, params)
        if arguments.id is not None and not changes.data:
            return fail(changes.message)
        if arguments.json:
            print_json(changes)
        else:
            say(changes.as_text())
        return 0

    return in_application(arguments, work)
