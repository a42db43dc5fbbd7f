"""The `search` command."""

from argparse import Namespace

from codex_mcp_ls.cli.command import Option, command
from codex_mcp_ls.cli.options import JSON, REGISTRY
from codex_mcp_ls.cli.output import fail, note, paint, print_json, say
from codex_mcp_ls.cli.registry import registry_command
from codex_mcp_ls.cli.session import in_application, perform
from codex_mcp_ls.features.registry_search import (
    MAX_RESULTS,
    RegistrySearchParams,
    RegistryServer,
    search_registry,
)
from codex_mcp_ls.workspace.services import Services


@command(
    Option("words", metavar="WORD", nargs="+", help="A part of the server's name"),
    Option("-n", "--limit", type=int, default=30, metavar="COUNT", help="How many to ask for"),
    REGISTRY,
    JSON,
    examples=["search playwright", "search notes --registry https://mcp.example.com"],
)
def run(arguments: Namespace) -> int:
    """Find servers in the MCP Registry."""
    if not 1 <= arguments.limit <= MAX_RESULTS:
        return fail(f"--limit takes a number from 1 to {MAX_RESULTS:,}.", 2)
    params = RegistrySearchParams(query=" ".join(arguments.words), limit=arguments.limit)

    async def work(services: Services) -> int:
        results = await perform(search_registry, services, params)
        if arguments.json:
            print_json(results)
            return int(results.failed)
        for server in results.data:
            say(*_lines(server))
        if results.failed:
            return fail(results.message)
        if results.message:
            note(results.message)
        if results.next_cursor:
            note("There may be more. Use a longer word, or a higher --limit.")
        if any(server.variants for server in results.data):
            adding = registry_command(arguments, "add", "NAME", "--from", "REGISTRY-NAME")
            note(f"To add one, run {adding}.")
        return 0

    return in_application(arguments, work)


def _lines(server: RegistryServer) -> list[str]:
    facts = filter(None, (server.version, f"by {server.publisher}", ", ".join(server.variants)))
    warnings = (paint(text, "warning") for text in (server.deprecation, server.refusal) if text)
    return [
        f"{paint(server.registry_name, 'name')}  {paint('  '.join(facts), 'faint')}",
        *(f"  {line}" for line in (server.description, *warnings) if line),
    ]
