"""Describes a server by digests, so that what Codex loaded can be stored without its secrets."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from codex_mcp_ls.config.servers import Server


class Mark(NamedTuple):
    """Enough of one version of a server to tell whether another version is the same."""

    enabled: bool
    definition: str
    switches: str


# Codex has some version of the server, or none, and nobody saw which.
UNKNOWN = Mark(True, "", "")

Marker = Callable[[Server], Mark]


def marker(key: bytes) -> Marker:
    """Without the key, a guess at a secret cannot be tested against the digests."""
    from hashlib import blake2b  # It loads OpenSSL, which a plain listing can do without.

    def digest(value: object) -> str:
        data = msgspec.json.encode(value, order="sorted")
        return blake2b(data, key=key, digest_size=8).hexdigest()

    return lambda server: Mark(server.enabled, digest(server.definition), digest(server.switches))
