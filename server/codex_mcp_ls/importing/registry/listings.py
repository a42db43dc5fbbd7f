"""Finds the entries in a `server.json` or a registry's answer, and what they say of themselves."""

import re
from typing import Any

from msgspec import Struct

from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Table, lookup

MAX_PROSE = 300

_NAME = r"[A-Za-z0-9][A-Za-z0-9.-]{0,199}/[A-Za-z0-9._-]{1,200}"
_OFFICIAL = ("_meta", "io.modelcontextprotocol.registry/official")


class Listing(Struct, frozen=True):
    """One version of one server. Its texts are safe to show, and `server` is as it was written.

    One that `is_served` came from a registry, so the user has not seen it. `status` is `active`,
    `deprecated` or `deleted`.
    """

    name: str
    title: str
    description: str
    version: str
    repository: str
    status: str
    status_message: str
    is_served: bool
    server: Table

    @property
    def publisher(self) -> str:
        """A registry verifies the part of a name before the slash, and nothing else."""
        if not is_registry_name(self.name):
            return "an unknown publisher"
        labels = self.name.partition("/")[0].split(".")
        if labels[:2] == ["io", "github"] and len(labels) == 3:
            return f"github.com/{labels[2]}"
        return ".".join(reversed(labels))

    @property
    def credit(self) -> str:
        source = "published by" if self.is_served else "which names its publisher as"
        return f"{self.name} {self.version}".rstrip() + f", {source} {self.publisher}"

    @property
    def deprecation(self) -> str | None:
        reason = f": {self.status_message.rstrip('.')}" if self.status_message else ""
        return f"It is {self.status}{reason}." if self.status != "active" else None


def is_registry_name(text: str) -> bool:
    return re.fullmatch(_NAME, text) is not None


def listings_in(parsed: Any) -> list[Listing]:
    """Empty for any other kind of document."""
    if not isinstance(parsed, dict | list):
        return []
    lists = (parsed, lookup(parsed, ("servers",)), lookup(parsed, ("data", "servers")))
    rows = next((found for found in lists if isinstance(found, list)), [parsed])
    listings = filter(None, map(listing_of, rows))
    return [listing for listing in listings if _is_server_json(listing)]


def listing_of(row: Any) -> Listing | None:
    """None if it has no name. A registry wraps each entry in `server`, beside its own `_meta`."""
    if not isinstance(row, dict):
        return None
    is_served = isinstance(row.get("server"), dict)
    server = row["server"] if is_served else row
    if not isinstance(server.get("name"), str):
        return None
    official = lookup(row, _OFFICIAL)
    status = (text_at(official, "status") or text_at(server, "status")).lower()
    return Listing(
        name=prose(server["name"]),
        title=prose(text_at(server, "title")),
        description=prose(text_at(server, "description")),
        # With blanks, a version could pass for the words that name the publisher.
        version=prose(text_at(server, "version")).replace(" ", "_"),
        repository=prose(text_at(server.get("repository"), "url")),
        status=status if status in ("deprecated", "deleted") else "active",
        status_message=prose(text_at(official, "statusMessage")),
        is_served=is_served,
        server=server,
    )


def field(table: Any, key: str) -> Any:
    """Files from before September 2025 spell their keys in snake case."""
    if not isinstance(table, dict):
        return None
    return table[key] if key in table else table.get(re.sub("(?=[A-Z])", "_", key).lower())


def text_at(table: Any, key: str) -> str:
    return as_text(field(table, key))


def keyword_at(table: Any, key: str) -> str:
    return text_at(table, key).strip().lower()


def as_text(value: Any) -> str:
    """Publishers write numbers and booleans where the schema wants a string."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else ""


def prose(text: str) -> str:
    """One short line, with nothing hidden in it."""
    words = plain(text[: MAX_PROSE * 4]).split()
    line = "".join(filter(str.isprintable, " ".join(words)))
    return line if len(line) <= MAX_PROSE else f"{line[: MAX_PROSE - 1]}…"


def _is_server_json(listing: Listing) -> bool:
    server = listing.server
    if "command" in server or "url" in server:
        return False
    has_ways = any(isinstance(server.get(key), list) for key in ("packages", "remotes"))
    return has_ways or is_registry_name(listing.name)
