"""Importing servers from another client's file, or from any text that describes them."""

import os

import anyio

from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.features.intake import ImportParams, read_source, save_servers
from codex_mcp_ls.features.request import request
from codex_mcp_ls.importing.clients import is_unreadable, provenance_here, server_names, usual_files
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Choice, Choices, Outcome
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.workspace.services import Services


@request("import", ImportParams, Outcome, writes=True)
async def import_servers(services: Services, params: ImportParams) -> Outcome:
    """Adds the servers of a file or a text."""
    reading, provenance = await read_source(services.workspace, params)
    return await save_servers(services, reading, provenance, params, params.names)


@request("importSources", Params, Choices)
async def import_sources(services: Services, _: Params) -> Choices:
    """Files to pass to `import`."""
    return await anyio.to_thread.run_sync(_usual_sources, services.workspace.saved)


def _usual_sources(snapshot: Snapshot) -> Choices:
    here, choices = provenance_here(snapshot), {}
    for path, client, root in usual_files(snapshot.context, here):
        if (real := os.path.realpath(path)) in choices:
            continue
        names = plain(", ".join(server_names(path, here)))[:80]
        if names or is_unreadable(path):
            label = f"{client}{' (project)' if root else ''}: {names or 'cannot be read'}"
            choices[real] = Choice(label, snapshot.short(path), {"path": path})
    message = "" if choices else "No other client's servers are in the usual places."
    return Choices(list(choices.values()), message)
