"""What names say about credentials: which ones label a secret, and which are variables."""

import re
from functools import lru_cache

from codex_mcp_ls.redact.shapes import looks_like_token

# Keys whose values are names of variables.
NAMING_KEYS = (
    "env_vars",
    "bearer_token_env_var",
    "env_http_headers",
    "http_headers_helper_env_vars",
)
# Tables whose values are private, by the names of Codex and of other clients.
VALUE_TABLES = ("env", "environment", "http_headers", "headers", "query_params", "set")

_SECRET_WORD = (
    r"token(?!s|iz)|secret|passw(?:or)?d|passphrase|authorization|cookie|bearer"
    r"|(?:api|access|private|license|secret|master|encryption|signing)[-_]?key"
    r"|(?<![a-z])(?:pat|pass|pwd)$"
)
_AMBIGUOUS_WORD = r"credential|(?<![a-z])(?:key|auth|dsn|sig|signature|jwt|pw)$"
_ABOUT_A_SECRET = (
    r"^-*(?:max|min)[-_]|[-_.](?:file|path|dir|url|uri|name|id|type|mode|method|env|var|limit|ttl"
    r"|expiry|timeout|header|endpoint|provider|region|host|count|size|scopes?|store|enabled|stdin)$"
)


def is_secret_name(name: str) -> bool:
    """Whether the name has to do with a secret at all."""
    return re.search(f"{_SECRET_WORD}|{_AMBIGUOUS_WORD}", _spelt_out(name)) is not None


@lru_cache(maxsize=4096)
def names_a_secret(name: str) -> bool:
    """`TOKEN` and `PROJECT_KEY` may, while `TOKEN_FILE` does not."""
    return is_secret_name(name) and not re.search(_ABOUT_A_SECRET, _spelt_out(name))


def surely_names_a_secret(name: str) -> bool:
    """`API_KEY` does, while `PROJECT_KEY` and `secret-manager` have other meanings."""
    return names_a_secret(name) and bool(re.search(f"(?:{_SECRET_WORD})$", _spelt_out(name)))


def has_secret_word(name: str) -> bool:
    """`PASSWORD_PROD` has one, and `CACHE_KEY` does not."""
    return re.search(_SECRET_WORD, _spelt_out(name)) is not None


def is_variable_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and not looks_like_token(text)


def _spelt_out(name: str) -> str:
    """`tokenFile` as `token_file`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z](?!ord))", "_", name).lower()
