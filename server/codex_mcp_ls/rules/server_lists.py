"""Turns `[[mcp_servers]]` and `[[mcp_servers.NAME]]` lists into the tables that Codex wants."""

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.rules.findings import Fix
from codex_mcp_ls.toml.changes import Change, Remove, Set
from codex_mcp_ls.toml.document import Document, Table, lookup
from codex_mcp_ls.toml.locator import KeyPath
from codex_mcp_ls.toml.render import render_key
from codex_mcp_ls.toml.splices import Splice, apply_splices, leaving_comments


def unlisting(document: Document, path: KeyPath) -> Fix | None:
    """The fix for the list at `path`. None unless each of its items has a name of its own."""
    items = document.get(path)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        return None
    if len(path) == 2 and len(items) == 1:
        tables: dict[str, Table] = {str(path[1]): items[0]}
    else:
        tables = {
            name: {key: value for key, value in item.items() if key not in ("name", "id")}
            for item in items
            if isinstance(name := item.get("name", item.get("id")), str)
        }
    is_taken = len(path) == 2 and any(n != path[1] and document.get((SERVERS, n)) for n in tables)
    if len(tables) != len(items) or is_taken:
        return None
    splices = _respell_headers(document, path, list(tables))
    respelled = Document(apply_splices(document.text, splices), document)
    changes: list[Change] = list(splices)
    if (
        not tables
        or respelled.errors
        or any(lookup(respelled.values, (SERVERS, name)) != table for name, table in tables.items())
    ):
        changes = [Remove(path), *(Set((SERVERS, n), t, as_header=True) for n, t in tables.items())]
    title = f"Write each server as `[{SERVERS}.NAME]`"
    has_two_names = path[1:] != tuple(tables) and any({"name", "id"} <= set(i) for i in items)
    title += ", by its `name` and without its `id`" if has_two_names else ""
    return Fix(title, changes, not has_two_names, affects=tuple(tables))


def _respell_headers(document: Document, path: KeyPath, names: list[str]) -> list[Splice]:
    """Editing in place keeps the comments."""
    splices, remaining, name = [], iter(names), ""
    is_named_inside = path[1:] != tuple(names)
    for entry in document.entries(path):
        if entry.kind == "header":
            name = next(remaining, name) if entry.path == path else name
            header = f"[{render_key((SERVERS, name, *entry.path[len(path) :]))}]"
            splices.append(Splice(entry.start, entry.end, header))
        elif is_named_inside and entry.path in ((*path, "name"), (*path, "id")):
            splices.append(leaving_comments(document, entry.start, entry.end))
    return splices
