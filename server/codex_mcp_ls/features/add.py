"""Adding a server from its command, its URL, or whatever its vendor gives."""

from msgspec.structs import replace

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.features.intake import ImportParams, IntakeParams, read_source, save_servers
from codex_mcp_ls.features.request import request
from codex_mcp_ls.importing.candidates import Candidate, Reading
from codex_mcp_ls.importing.clients import provenance_here
from codex_mcp_ls.importing.names import suggested_name
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.rules.command_words import is_address
from codex_mcp_ls.toml.document import Table, merge
from codex_mcp_ls.workspace.services import Services


class AddParams(IntakeParams, kw_only=True):
    """Give `command` (the program and its arguments), `url`, or `line`: any text that `import`
    takes. A `command` or `url` is saved exactly as it is."""

    command: tuple[str, ...] = ()
    url: str | None = None
    line: str | None = None
    env: dict[str, str] = {}
    bearer_token_env_var: str | None = None


@request("add", AddParams, Outcome, writes=True)
async def add(services: Services, params: AddParams) -> Outcome:
    """Adds a server."""
    workspace, extras = services.workspace, _extras(params)
    if sum(map(bool, (params.command, params.url, (params.line or "").strip()))) != 1:
        raise Refusal("invalid", "Give either a command or a URL.")
    if params.command or params.url:
        entry = _launch(params) | extras
        candidate = Candidate(suggested_name(entry), entry, is_name_guessed=True, is_literal=True)
        return await save_servers(
            services, Reading((candidate,)), provenance_here(workspace.saved), params
        )
    source = ImportParams(text=params.line, answers=params.answers)
    reading, provenance = await read_source(workspace, source)
    candidates = (
        c if c.flaw else replace(c, table=merge(c.table, extras)) for c in reading.candidates
    )
    return await save_servers(
        services, replace(reading, candidates=tuple(candidates)), provenance, params
    )


def _launch(params: AddParams) -> Table:
    url, words = params.url, list(params.command)
    if words and is_address(words[0]):
        if words[1:]:
            raise Refusal("invalid", "That is an address, not a command, so it takes no arguments.")
        url = words[0]
    if url and (not is_address(url) or len(url.split()) > 1):
        raise Refusal("invalid", "A URL must start with http:// or https://, and hold no blank.")
    if url:
        return {"url": url.strip()}
    if not words[0].strip():
        raise Refusal("invalid", "The command is empty.")
    return {"command": words[0]} | ({"args": words[1:]} if words[1:] else {})


def _extras(params: AddParams) -> Table:
    token = params.bearer_token_env_var
    if token and not is_variable_name(token):
        raise Refusal("invalid", "Give the name of the token's variable, not the token.")
    extras = {"env": dict(params.env), "bearer_token_env_var": token}
    return {key: value for key, value in extras.items() if value}
