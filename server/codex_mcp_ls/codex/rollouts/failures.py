"""The kinds of failed call. An error's text may quote anything, so only its kind is kept."""

import re
from typing import Literal

FailureKind = Literal["toolError", "protocol", "timeout", "closed", "notApproved", "other"]

_SIGNS: dict[str, FailureKind] = {
    "Mcp error:": "protocol",
    "timed out awaiting": "timeout",
    "Transport closed": "closed",
    "requires approval": "notApproved",
    "user rejected": "notApproved",
    "user cancelled": "notApproved",
}


def kind_of(error: str) -> FailureKind:
    # Codex's words come before the server's, so the first sign decides.
    sign = re.search("|".join(_SIGNS), error)
    return _SIGNS[sign[0]] if sign else "other"
