"""Turns a remote of a `server.json` into a URL, with its secret headers read from variables."""

import re

from codex_mcp_ls.config.launch import variable_name
from codex_mcp_ls.importing.registry.inputs import InputForm, NoFormError, tables_at
from codex_mcp_ls.importing.registry.listings import Listing, keyword_at, prose, text_at
from codex_mcp_ls.toml.document import Table

_BEARER = r"(?i)^(?:bearer +)+"


def remote_type(remote: Table) -> str:
    kind = keyword_at(remote, "type") or keyword_at(remote, "transportType")
    return "remote" if kind in ("streamable-http", "streamable", "http") else kind


def remote_table(listing: Listing, remote: Table, form: InputForm) -> Table:
    """Raises NoFormError."""
    if (kind := remote_type(remote)) == "sse":
        raise NoFormError("it uses the old SSE transport, which Codex does not speak")
    if kind != "remote":
        raise NoFormError(f"Codex does not speak its transport, `{prose(kind)}`")
    table: Table = {"url": _url(remote, form)}
    for spec in tables_at(remote, "headers"):
        header = text_at(spec, "name")
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", header):
            raise NoFormError(f"`{prose(header)}` is not the name of a header")
        template, is_login = text_at(spec, "value"), header.lower() == "authorization"
        is_bearer = is_login and (not template or bool(re.match(_BEARER, template)))
        # With the whole name in it, no entry can ask for a variable that holds another's token.
        variable = variable_name("mcp", listing.name, "token" if is_login else header)
        if (filled := form.fill(spec, header, variable)) is None:
            continue
        if not filled.is_secret:
            table.setdefault("http_headers", {})[header] = filled.text
            continue
        token = re.sub(_BEARER, "", filled.text or "")
        if is_bearer and " " not in token:
            table["bearer_token_env_var"] = variable
            filled = filled._replace(text=token or None)
        else:
            table.setdefault("env_http_headers", {})[header] = variable
            if filled.text is None and template:
                form.note("info", f"{variable} must hold the whole header, `{prose(template)}`.")
        form.keep_secret(variable, filled)
    return table


def _url(remote: Table, form: InputForm) -> str:
    template = text_at(remote, "url")
    spec = {"value": template, "variables": remote.get("variables"), "isRequired": True}
    filled = form.fill(spec, "") if template else None
    url = (filled and filled.text) or ""
    awaits_answer = any(not (form.answers.get(n.id) or n.default) for n in form.needs.values())
    if not awaits_answer and not re.fullmatch(r"https?://[^\s{}/\\@]+(?:/[^\s{}]*)?", url):
        raise NoFormError(f"`{prose(url)}` is not a whole http or https address")
    return url
