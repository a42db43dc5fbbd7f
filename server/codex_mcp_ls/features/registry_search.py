"""Searching the MCP Registry for servers by name."""

from typing import Annotated, Any

from msgspec import Meta

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.features.request import request
from codex_mcp_ls.importing.registry.listings import Listing, is_registry_name, listing_of, prose
from codex_mcp_ls.importing.registry.ways import ways_to_run
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Result
from codex_mcp_ls.protocol.wire import Wire
from codex_mcp_ls.workspace.services import Services

MAX_RESULTS = 1000
MAX_PAGES = 10
PAGE_SIZE = 100


class RegistrySearchParams(Params, kw_only=True):
    """A registry looks only in names, for the longest word of `query`. Its other words may be in
    the title or description too. `cursor` is the `nextCursor` of the same query."""

    query: str
    cursor: str = ""
    limit: Annotated[int, Meta(ge=1, le=MAX_RESULTS)] = 30


class RegistryServer(Wire, kw_only=True):
    """A registry's entry. Its texts are a stranger's: show them as plain text. `publisher` is the
    account or domain in its name. `variants` are the ways in which Codex can run it, and without
    any, `refusal` says why. `label` and `detail` are the two lines for a picker."""

    registry_name: str
    title: str
    description: str
    version: str
    publisher: str
    repository: str
    deprecation: str | None
    variants: tuple[str, ...]
    refusal: str | None
    label: str
    detail: str


class RegistryResults(Result):
    """`message` says why `data` is empty or incomplete. `error` is set if the search failed, to
    invalid, rateLimited or registryError."""

    data: list[RegistryServer]
    next_cursor: str | None = None
    message: str = ""
    error: str | None = None

    def has_failed(self) -> bool:
        return self.error is not None

    def as_text(self) -> str:
        return self.message

    @classmethod
    def refusing(cls, refusal: Refusal) -> RegistryResults:
        return cls([], message=refusal.message, error=refusal.reason)


@request("searchRegistry", RegistrySearchParams, RegistryResults, progress=lambda _: "Searching")
async def search_registry(services: Services, params: RegistrySearchParams) -> RegistryResults:
    """Asks the registry for servers. Send it when the user asks, not on each keystroke."""
    # The language server loads every feature as it starts, and an HTTP client is slow to load.
    from codex_mcp_ls.workspace.registry_client import Registry

    words = sorted(prose(params.query).lower().split(), key=len, reverse=True)
    if not words:
        raise Refusal("invalid", "Give a word to search for.")
    registry = Registry(services.workspace.options.registry_url)
    found: dict[str, RegistryServer] = {}
    cursor, cursors, unreadable = params.cursor, {params.cursor}, 0
    notes, error = [], None
    for _ in range(MAX_PAGES):
        size = PAGE_SIZE if words[1:] else min(PAGE_SIZE, params.limit - len(found))
        try:
            rows, cursor = await registry.page(words[0], size, cursor)
        except Refusal as refusal:
            if not found:
                raise
            notes, error = [f"The list is incomplete. {refusal.message}"], refusal.reason
            break
        listings = _readable(rows[:MAX_RESULTS])
        unreadable += len(rows) - len(listings)
        found |= {each.name: summary_of(each) for each in listings if _matches(each, words[1:])}
        if cursor and cursor in cursors:
            cursor, notes = "", ["The registry repeats a page, so the list may be incomplete."]
        cursors.add(cursor)
        if not cursor or len(found) >= params.limit:
            break
    if unreadable:
        notes.append(f"Entries that cannot be read were left out: {unreadable}.")
    if not found:
        where = f"In the first {MAX_PAGES} pages, no" if cursor else "No"
        notes.insert(0, f"{where} name at {registry.host} matches `{prose(params.query)}`.")
    return RegistryResults(list(found.values()), cursor or None, " ".join(notes), error)


def summary_of(listing: Listing) -> RegistryServer:
    ways = ways_to_run(listing, "", {})
    variants = tuple(way.variant for way in ways if not way.flaw)
    flaws = "; ".join(list(dict.fromkeys(way.flaw for way in ways if way.flaw))[:3])
    refusal = None if variants else f"No Codex form: {flaws}."
    mark = f" ({listing.status})" if listing.deprecation else ""
    facts = (f"By {listing.publisher}", ", ".join(variants), refusal or listing.description)
    return RegistryServer(
        registry_name=listing.name,
        title=listing.title,
        description=listing.description,
        version=listing.version,
        publisher=listing.publisher,
        repository=listing.repository,
        deprecation=listing.deprecation,
        variants=variants,
        refusal=refusal,
        label=f"{listing.name} {listing.version}".rstrip() + mark,
        detail=" · ".join(filter(None, facts)),
    )


def _readable(rows: list[Any]) -> list[Listing]:
    return [each for each in map(listing_of, rows) if each and is_registry_name(each.name)]


def _matches(listing: Listing, words: list[str]) -> bool:
    text = f"{listing.name} {listing.title} {listing.description}".lower()
    return listing.status != "deleted" and all(word in text for word in words)
