"""The `status` command. By default it needs no connection and no event loop."""

import os
from argparse import Namespace

from codex_mcp_ls.cli.command import command, flag
from codex_mcp_ls.cli.context import context_of, options_of
from codex_mcp_ls.cli.options import JSON, OPTIONAL_NAME
from codex_mcp_ls.cli.output import note, paint, print_json, say
from codex_mcp_ls.cli.status_text import hints, untrusted_servers
from codex_mcp_ls.edits.last_seen import LastSeen
from codex_mcp_ls.edits.state_folder import history_folder
from codex_mcp_ls.protocol.results import Status
from codex_mcp_ls.protocol.status import Row
from codex_mcp_ls.rows.board import Attachment
from codex_mcp_ls.rows.table import ranking, switch_targets, table
from codex_mcp_ls.rows.text import count
from codex_mcp_ls.workspace.details import all_details
from codex_mcp_ls.workspace.workspace import Workspace


@command(
    OPTIONAL_NAME,
    JSON,
    flag("--live", help="Ask the running Codex for each state"),
    flag("--tools", help="List tools too, and rank them by size; may start servers"),
    flag("--verbose", help="List details, resources and prompts too; may start servers"),
    examples=["status", "status docs --tools"],
)
def run(arguments: Namespace) -> int:
    """List the servers that Codex would load here. By default this only reads the files."""
    if arguments.live or arguments.tools or arguments.verbose or arguments.remote:
        return _status_from_application(arguments)
    workspace = Workspace(context_of(arguments), options_of(arguments))
    LastSeen(history_folder(workspace.context)).look(workspace.saved)
    if os.path.lexists(workspace.context.daemon_socket):
        workspace.attach(
            Attachment(note="This is what is saved. Add --live to ask the running Codex.")
        )
    if arguments.name is None and not arguments.json:
        # A whole page has a version, whose digest would load OpenSSL.
        return _print_rows(workspace, [*workspace.board.rows.values()], arguments)
    return _print(workspace, workspace.status(arguments.name), arguments)


def _status_from_application(arguments: Namespace) -> int:
    # Loading asyncio would double the time of a plain listing.
    from codex_mcp_ls.cli.progress import progress
    from codex_mcp_ls.cli.session import in_application
    from codex_mcp_ls.features.status import StatusParams, status
    from codex_mcp_ls.workspace.services import Services

    params = StatusParams(name=arguments.name)
    if arguments.verbose or arguments.tools:
        params.detail = "full" if arguments.verbose else "toolsAndAuthOnly"

    async def work(services: Services) -> int:
        workspace = services.workspace
        with progress("Asking for each server's tools" if params.detail else "Asking Codex"):
            if arguments.live:
                await services.follower.glance(arguments.name)
            page = await status(services, params)
        code = _print(workspace, page, arguments)
        if unnamed := services.follower.unnamed_servers:
            note(f"The thread also has {count(unnamed, 'server')} that Codex has not named yet.")
        return code

    return in_application(arguments, work)


def _print(workspace: Workspace, page: Status, arguments: Namespace) -> int:
    if arguments.json:
        print_json(page)
        return 0
    return _print_rows(workspace, page.data, arguments)


def _print_rows(workspace: Workspace, rows: list[Row], arguments: Namespace) -> int:
    heading = workspace.board.heading
    is_detailed = arguments.name is not None or arguments.verbose
    blocks = [all_details(workspace, rows) if is_detailed else table(rows, paint)]
    if arguments.name is None:
        blocks += [*untrusted_servers(workspace)], ranking(rows, paint)
    targets = () if is_detailed else switch_targets(rows, workspace.saved.short)
    message = heading.message if heading.loads else paint(heading.message, "bad")
    in_use = [f"The set {heading.current_set} is in use."] if heading.current_set else []
    blocks.append([*targets, *in_use, message, *hints(heading, rows, arguments)])
    say("\n\n".join("\n".join(block) for block in blocks if block))
    return 0
