"""The other spellings in which a server may print a secret that it was given."""

import base64
import binascii
import contextlib
import json
import re
from urllib.parse import quote, quote_plus, unquote, unquote_plus


def decoded_forms(secret: str) -> set[str]:
    """The secret, what it decodes to, and the parts of it that a server may use alone."""
    forms = {secret, secret.strip(), unquote(secret), unquote_plus(secret)}
    forms.update(secret.splitlines(), re.split(r"[;&]\s*[\w ]{1,40}=", secret)[:1])
    if "\\" in secret:
        with contextlib.suppress(ValueError):
            forms.add(json.loads(f'"{secret}"'))
    with contextlib.suppress(binascii.Error, ValueError):
        # Basic authentication is `user:password` in base64.
        pair = base64.b64decode(secret, validate=True).decode()
        if pair.isprintable():
            forms.update((pair, pair.partition(":")[2]))
    return forms - {""}


def escaped_forms(secret: str) -> set[str]:
    """The secret as it is written in JSON, in a string's repr and in a URL."""
    if secret.isascii() and secret.replace("_", "").replace("-", "").isalnum():
        return {secret}
    in_json = json.dumps(secret)[1:-1]
    forms = {secret, in_json, json.dumps(secret, ensure_ascii=False)[1:-1], repr(secret)[1:-1]}
    # JSON inside JSON, and the extra escapes of PHP and of Go.
    forms.update((json.dumps(in_json)[1:-1], in_json.replace("/", "\\/")))
    forms.add(re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", in_json))
    data = _as_bytes(secret)
    for encoded in (quote_plus(data), *(quote(data, safe) for safe in ("", "/", "!*'()"))):
        forms.update((encoded, re.sub("%..", lambda found: found[0].lower(), encoded)))
    return forms


def base64_forms(secret: str) -> set[str]:
    """The secret in base64, alone or inside a longer text, such as a Basic header's."""
    data = _as_bytes(secret)
    forms = {base64.b64encode(data).decode()}
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        # The characters at each end depend on the neighbouring bytes too.
        forms.add(encoded[(0, 2, 3)[offset] : (offset + len(data)) * 4 // 3])
    return forms | {form.replace("+", "-").replace("/", "_") for form in forms}


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")
