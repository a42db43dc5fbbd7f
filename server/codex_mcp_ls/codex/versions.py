"""The versions of Codex that we support."""

import re

# An older Codex ignores `serverName`, and starts a copy of every server to answer a status query.
MIN_VERSION = (0, 173, 0)
# A build from source reports this version, whatever its age.
_DEVELOPMENT_VERSION = (0, 0, 0)

UPGRADE_ADVICE = "Upgrade it to {}.{} or later, and restart it.".format(*MIN_VERSION)


def get_unsupported_reason(version: str) -> str | None:
    """Return a sentence if `version` is before `MIN_VERSION`. An unknown version is supported."""
    numbers = tuple(map(int, re.findall(r"\d+", version)[:3]))
    if _DEVELOPMENT_VERSION < numbers < MIN_VERSION:
        return f"Codex {version} is not supported."
    return None
