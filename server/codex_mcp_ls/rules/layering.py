"""What one file's entry means beside the other files."""

import os
from collections.abc import Iterator
from functools import partial

from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import Edit
from codex_mcp_ls.edits.toggles import plan_toggle, repeated_transport
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Finding, Fix, Link, Offer, Rule, removal
from codex_mcp_ls.rules.rule_inputs import Host, Subject
from codex_mcp_ls.toml.changes import Set

OVERRIDE_LOCKED = Rule(
    "override-locked",
    "warning",
    "A higher file or `requirements.toml` decides whether this server is on, so changing "
    "`enabled` here does nothing. It is a hint while the two agree.",
    "Changes the deciding line, where that file is writable.",
)
PARTIAL_ENTRY = Rule(
    "partial-entry",
    "warning",
    "The entry loads only because another file gives its `command` or `url`. Without that file, "
    "in another folder or for a teammate, it stops all of Codex.",
    "Repeats the `command` or `url`.",
)
UNTRUSTED_PROJECT = Rule(
    "untrusted-project",
    "warning",
    "Codex ignores a project's file until you trust the project. Errors in such a file are "
    "shown as warnings in an editor; `check` reports them as errors.",
    "Shows the commands that trust would allow, then asks.",
)
UNREAD_FILE = Rule(
    "unread-file",
    "warning",
    "Codex never reads an `mcp.json` or `config.json` beside its config.",
    "Imports its servers.",
)
RULES = (OVERRIDE_LOCKED, PARTIAL_ENTRY, UNTRUSTED_PROJECT, UNREAD_FILE)

# The kinds of file that are present wherever a file of this kind is.
_ALWAYS_BESIDE = {
    "user": ("system", "managed"),
    "profile": ("system", "user", "managed"),
    "project": ("project",),
}


def check_entry_layers(subject: Subject) -> Iterator[Finding]:
    server, source = subject.server, subject.source
    if server.blocked or len(server.sources) > 1:
        yield from _override_locked(subject)
    if server.plugin_id or source.has_transport or source.kind not in OURS or not server.transport:
        return
    position = server.sources.index(source)
    supports = [
        other
        for index, other in enumerate(server.sources)
        if other.has_transport
        and other.kind in _ALWAYS_BESIDE[source.kind]
        and (other.kind != "project" or index < position)
    ]
    if not supports:
        yield _partial_entry(subject)


def check_trust(snapshot: Snapshot, layer: Layer) -> Iterator[Finding]:
    has_content = layer.document.text.strip() or layer.unreadable
    if not layer.active and has_content and not layer.fails_to_open:
        folder = snapshot.short(layer.trust_key or layer.folder)
        message = f"Codex ignores this whole file, because the project {folder} is not trusted."
        offer = Offer("Review and trust this project…", "trust")
        yield UNTRUSTED_PROJECT.at(layer.path, (), message, offers=[offer])


def check_siblings(snapshot: Snapshot, layer: Layer, host: Host) -> Iterator[Finding]:
    """Finds servers in a JSON file beside the config, where people expect Codex to read them."""
    if layer.kind not in ("user", "project"):
        return
    for name in ("mcp.json", ".mcp.json", "config.json"):
        path = os.path.join(os.path.dirname(layer.path), name)
        missing = [n for n in host.disk.look(_servers_in, path) if n not in snapshot.servers]
        if missing:
            listed = plain(", ".join(missing[:5]))
            message = f"Codex never reads {name} beside this file, so it does not have {listed}."
            offer = Offer(f"Import {name}", "import", {"path": path, "scope": layer.kind})
            yield UNREAD_FILE.at(layer.path, (), message, offers=[offer])


def _override_locked(subject: Subject) -> Iterator[Finding]:
    server, host = subject.server, subject.host
    decider, here = server.decider("enabled"), subject.table.get("enabled")
    if here is None:
        # An entry without a switch of its own goes by the one below it.
        below = server.sources[: server.sources.index(subject.source)]
        here = next((s.table["enabled"] for s in reversed(below) if "enabled" in s.table), True)
    if rule := server.blocked_by:
        file, path = rule.file, rule.path
    elif decider and server.sources.index(decider) > server.sources.index(subject.source):
        file, path = decider.path, subject.path("enabled")
    else:
        return
    verb = "blocks it" if server.blocked else f"turns it {'on' if server.enabled else 'off'}"
    message = f"This entry does not decide whether {plain(server.name)} runs: "
    message += f"{host.short(file)} {verb}."
    yield OVERRIDE_LOCKED.at(
        subject.file,
        subject.path("enabled") if "enabled" in subject.table else subject.path(),
        message,
        severity="hint" if here == server.enabled else "warning",
        links=[Link("Decided here", file, path)],
        deferred=partial(_change_there, server),
    )


def _change_there(server: Server, snapshot: Snapshot) -> Iterator[Fix]:
    try:
        plan = plan_toggle(snapshot, {server.name: not server.enabled})
    except Refusal:
        return
    if plan.edits and not plan.question and isinstance(edit := plan.edits[0], Edit):
        layer = edit.layer
        verb = "Disable" if server.enabled else "Enable"
        shared = " (shared with the project)" if layer.kind == "project" else ""
        title = f"{verb} {plain(server.name)} in {snapshot.short(layer.path)}{shared}"
        yield Fix(title, edit.changes, file=layer.path)


def _partial_entry(subject: Subject) -> Finding:
    server, origin = subject.server, subject.server.origin
    victims = "anyone who lacks that entry" if subject.source.kind == "project" else "other folders"
    return PARTIAL_ENTRY.at(
        subject.file,
        subject.path(),
        f"This entry loads only because {subject.host.short(origin.path)} defines "
        f"{plain(server.name)}. For {victims}, Codex will refuse the whole config.",
        removal(subject.path(), subject.table, "Remove this entry"),
        links=[Link("Defined here", origin.path, subject.path())],
        deferred=partial(_repeating, subject),
    )


def _repeating(subject: Subject, snapshot: Snapshot) -> Iterator[Fix]:
    # Repeating only the command of a server that is on would run it without its arguments.
    if subject.table.get("enabled") is not False and "args" in subject.server.settings:
        return
    try:
        transport = repeated_transport(subject.server, snapshot.files[subject.file])
    except Refusal:
        return
    for key, value in transport.items():
        yield Fix(f"Repeat `{key}` here", [Set(subject.path(key), value)])


def _servers_in(json_file: str) -> list[str]:
    """There rarely is such a file, so the reader is loaded only for one."""
    if not os.path.exists(json_file):
        return []
    from codex_mcp_ls.importing.clients import server_names

    return server_names(json_file)
