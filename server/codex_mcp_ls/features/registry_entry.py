"""Reading one entry of the MCP Registry, as a text that `preview` and `import` take."""

import json

from msgspec.structs import astuple

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.features.preview import PreviewInput
from codex_mcp_ls.features.registry_search import RegistryServer, summary_of
from codex_mcp_ls.features.request import request
from codex_mcp_ls.importing.candidates import Candidate
from codex_mcp_ls.importing.registry.consent import exact_launch
from codex_mcp_ls.importing.registry.listings import is_registry_name, listing_of, prose
from codex_mcp_ls.importing.registry.ways import local_name, ways_to_run
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Result
from codex_mcp_ls.protocol.wire import Wire
from codex_mcp_ls.workspace.services import Services


class RegistryEntryParams(Params, kw_only=True):
    """Without a `version`, the latest is read."""

    registry_name: str
    version: str = ""


class RegistryWay(Wire):
    """One way to run a server, as `variant` names it. It has either a `launch`, which is the exact
    command or URL before any of its `inputs` is answered, or a `refusal`."""

    variant: str
    launch: str
    inputs: list[PreviewInput]
    refusal: str | None


class RegistryEntry(Result):
    """To add the server, send `text` to `preview` and `import`. The registry is not asked again, so
    what is saved is what was shown. `import` then asks for a confirmation that names the publisher
    and the command. `ways` has the best first. Without a `server`, `message` says why, and `error`
    is invalid, notListed, rateLimited or registryError."""

    server: RegistryServer | None
    ways: list[RegistryWay] = []
    suggested_name: str = ""
    text: str = ""
    message: str = ""
    error: str | None = None

    def has_failed(self) -> bool:
        return self.server is None

    def as_text(self) -> str:
        return self.message

    @classmethod
    def refusing(cls, refusal: Refusal) -> RegistryEntry:
        return cls(None, message=refusal.message, error=refusal.reason)


@request(
    "registryEntry", RegistryEntryParams, RegistryEntry, progress=lambda _: "Reading the entry"
)
async def registry_entry(services: Services, params: RegistryEntryParams) -> RegistryEntry:
    """Asks the registry for one server. It starts and writes nothing."""
    from codex_mcp_ls.workspace.registry_client import Registry

    name, version = params.registry_name, params.version or "latest"
    if not is_registry_name(name):
        message = f"`{prose(name)}` is not a registry's name, such as io.github.owner/server."
        raise Refusal("notListed", message)
    if not version.strip(".") or version != prose(version):
        raise Refusal("invalid", f"`{prose(version)}` is not a version.")
    registry = Registry(services.workspace.options.registry_url)
    if (row := await registry.version(name, version)) is None:
        what = name if version == "latest" else f"version {version} of {name}"
        raise registry.failure(f"has no {what}.", "notListed")
    listing = listing_of(row)
    if not listing or listing.name != name or version not in ("latest", listing.version):
        raise registry.failure(f"answered with something other than {name} {version}.")
    # Only a wrapped entry needs the user's consent, so a registry cannot waive it.
    served = {"server": listing.server, "_meta": row.get("_meta")}
    suggested = local_name(listing)
    ways = [_way(candidate) for candidate in ways_to_run(listing, suggested, {})]
    return RegistryEntry(summary_of(listing), ways, suggested, json.dumps(served))


def _way(candidate: Candidate) -> RegistryWay:
    if candidate.flaw:
        return RegistryWay(candidate.variant, "", [], f"No Codex form: {candidate.flaw}.")
    inputs = [PreviewInput(*astuple(need)) for need in candidate.needs]
    return RegistryWay(candidate.variant, exact_launch(candidate.table), inputs, None)
