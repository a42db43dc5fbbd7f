"""What stands between a finished entry from a `server.json` and the config."""

import shlex

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Source, build_server
from codex_mcp_ls.edits.entries import describe_launch
from codex_mcp_ls.edits.plans import FILES
from codex_mcp_ls.importing.candidates import Candidate
from codex_mcp_ls.redact.policy import literal_secrets
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Table, lookup


def exact_launch(table: Table) -> str:
    """Not masked: it holds no secret of the user's, and a publisher could hide behind a mask."""
    words = [table["command"], *table.get("args", ())] if "command" in table else None
    return plain(shlex.join(words) if words else table.get("url", ""))


def consent_question(candidate: Candidate) -> str:
    server = build_server(candidate.name, [Source("user", "", candidate.table)])
    verb = "run" if "command" in candidate.table else "connect to"
    lines = [
        f"Add {plain(candidate.name)} to {FILES}? It is {candidate.credit}.",
        *(each.text for each in candidate.remarks if each.kind in ("obstacle", "warning")),
        f"Codex will {verb}:",
        "  " + describe_launch(server, exact_launch(candidate.table), separator="\n  "),
    ]
    if candidate.stores:
        lines.append(f"Codex's .env will hold {', '.join(candidate.stores)}.")
    return "\n".join(lines)


def check_settings(published: Candidate, changed: Table) -> None:
    """Refuses if the user's own settings would put a secret into the entry."""
    paths = set(literal_secrets(changed))
    secret_ids = {need.id.lower() for need in published.needs if need.secret}
    for key in ("env", "http_headers"):
        paths.update((key, name) for name in changed.get(key, ()) if name.lower() in secret_ids)
    if any(lookup(changed, path[:2]) != lookup(published.table, path[:2]) for path in paths):
        message = "That setting would put a secret into the config. Give it as an input instead."
        raise Refusal("needsInput", message)
