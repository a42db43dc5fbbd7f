"""The settings that a Mac's administrator pushes as managed preferences.

Each of Codex's two keys holds a whole TOML text in base64. Only a Mac that has such a file loads
this module.
"""

import base64
import binascii
import plistlib
from functools import lru_cache


@lru_cache(maxsize=2)
def settings_in(plist: bytes) -> dict[str, object]:
    """Empty for a damaged file, from which macOS gives Codex nothing either."""
    try:
        settings = plistlib.loads(plist)
    except Exception:  # Damage raises errors of many types, some of them from the XML parser.
        return {}
    return settings if isinstance(settings, dict) else {}


def decoded(value: object) -> bytes | str:
    """The TOML in a setting, or why Codex refuses the setting."""
    if not isinstance(value, str):
        return "it is not a string"
    encoded = value.strip().encode(errors="replace")
    try:
        data = base64.b64decode(encoded)
    except binascii.Error:
        data = b""
    # Python passes over line breaks and other stray characters, and Codex does not.
    return data if base64.b64encode(data) == encoded else "it is not base64 on one line"
