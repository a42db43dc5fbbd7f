"""Adding a server from the MCP Registry at the command line."""

from argparse import Namespace

from msgspec.structs import replace

from codex_mcp_ls.cli.advice import command_line
from codex_mcp_ls.cli.changes import change_in, with_common_options
from codex_mcp_ls.cli.intake import with_answers
from codex_mcp_ls.cli.output import fail, note
from codex_mcp_ls.cli.prompts import can_ask
from codex_mcp_ls.cli.session import in_application, perform
from codex_mcp_ls.features.import_servers import import_servers
from codex_mcp_ls.features.intake import ImportParams
from codex_mcp_ls.features.preview import preview
from codex_mcp_ls.features.registry_entry import RegistryEntryParams, registry_entry
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.workspace.services import Services


def add_from_registry(
    arguments: Namespace, answers: dict[str, str], env: dict[str, str], settings: list[str]
) -> int:
    name, _, version = arguments.registry_name.partition("@")

    async def work(services: Services) -> int:
        wanted = RegistryEntryParams(registry_name=name, version=version)
        entry = await perform(registry_entry, services, wanted)
        if not entry.server:
            search = registry_command(arguments, "search", name.rpartition("/")[2] or "WORD")
            return fail(entry.message + f"\n{search} finds names." * (entry.error == "notListed"))
        if entry.server.refusal:
            return fail(f"{entry.server.label} cannot be added. {entry.server.refusal}")
        note(f"{entry.server.label}, published by {entry.server.publisher}")
        note(*(f"  {way.variant}: {way.launch or way.refusal}" for way in entry.ways))
        params = ImportParams(
            text=entry.text,
            name=arguments.name,
            variant=arguments.variant,
            answers=env | answers,
            overwrite=arguments.overwrite,
        )
        # A variable that the entry knows is an answer, so that a secret one goes to `.env`.
        previewed = (await preview(services, params)).data
        known = {each.id for server in previewed for each in server.inputs}
        if previewed and not previewed[0].refusal and (unknown := answers.keys() - known):
            return fail(f"Its {previewed[0].variant} variant has no input {plain(min(unknown))}.")
        extra = [f"env.{key}={value}" for key, value in env.items() if key not in known]
        params = with_common_options(replace(params, settings=(*extra, *settings)), arguments)
        if can_ask() and not params.confirmed:
            params = await with_answers(services, params)
        return await change_in(services, arguments, import_servers, params)

    return in_application(arguments, work)


def registry_command(arguments: Namespace, *words: str) -> str:
    """A command to paste that asks the same registry."""
    address = masked_target({"url": arguments.registry})
    return command_line(arguments, *words, *(("--registry", address) if address else ()))
