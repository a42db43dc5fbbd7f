"""Another client's JSON or YAML, or a command line from a README, pasted into a config file."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.importing.candidates import Candidate, Provenance, Reading, UnreadableError
from codex_mcp_ls.importing.client_documents import as_toml
from codex_mcp_ls.importing.clients import provenance_here
from codex_mcp_ls.importing.command_lines import read_line
from codex_mcp_ls.importing.json_text import JSON_START, comment_lines, json_end, parse_json
from codex_mcp_ls.importing.reader import read_parsed
from codex_mcp_ls.importing.shell_words import PROMPT, ShellLine, shell_lines
from codex_mcp_ls.importing.translation import translate, validly_named
from codex_mcp_ls.importing.yaml_text import YAML_SERVERS, parse_yaml, yaml_comments
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.redact.policy import may_hold_secret
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Finding, Fix, Rule, free_name
from codex_mcp_ls.rules.imported_entries import mender
from codex_mcp_ls.rules.rule_inputs import Host
from codex_mcp_ls.toml.changes import Change, Set
from codex_mcp_ls.toml.document import Table, lookup
from codex_mcp_ls.toml.locator import KeyPath, Statement, line_end
from codex_mcp_ls.toml.splices import leaving_comments

PASTED_JSON = Rule(
    "pasted-json",
    "error",
    "Most READMEs give JSON for other clients. Codex reads TOML.",
    "Converts it, with keys, units and variables translated, and its comments kept. What has no "
    "form in Codex stays, with a finding of its own.",
    '{ "mcpServers": { "notes": { "command": "notes-mcp" } } }\n',
)
PASTED_YAML = Rule(
    "pasted-yaml",
    "error",
    "Continue, Goose and LibreChat keep their servers in YAML. Codex reads TOML.",
    "Converts it, as it does JSON.",
    "mcpServers:\n  notes:\n    command: notes-mcp\n",
)
PASTED_COMMAND = Rule(
    "pasted-command",
    "error",
    "An `mcp add` line, a server's command or a URL is for a terminal. Codex reads TOML.",
    "Converts it to an entry.",
    "claude mcp add notes -- npx -y notes-mcp\n",
)
RULES = (PASTED_JSON, PASTED_YAML, PASTED_COMMAND)

MAX_NOTES_IN_TITLE = 3
MAX_COMMAND_CHARACTERS = 20_000

PasteForm = Literal["JSON", "YAML", "command"]

_RULES = {"JSON": PASTED_JSON, "YAML": PASTED_YAML, "command": PASTED_COMMAND}
_COMMAND_START = re.compile(
    rf"(?:{PROMPT})?(?:[\w.-]++ (?:mcp add(?:-json)?|--add-mcp) |https?://"
    r"|(?:npx|bunx|uvx|uv|pipx|docker|podman|node|deno|python3?) ++[^\s=.])"
)


class Paste(Struct, frozen=True):
    """Where pasted text lies, and the table that it landed in. `line` is set for a command."""

    form: PasteForm
    start: int
    end: int
    table: KeyPath
    line: ShellLine | None = None


def paste_at(text: str, statement: Statement, cwd: str) -> Paste | None:
    """The pasted text that a broken statement is the start of, if it is."""
    start = statement.start
    if JSON_START.match(text, start):
        return Paste("JSON", start, json_end(text, start), statement.table)
    if servers := YAML_SERVERS.match(text, start):
        return Paste("YAML", start, servers.end(), statement.table)
    if not _COMMAND_START.match(text, start):
        return None
    try:
        line = next(shell_lines(text[start : start + MAX_COMMAND_CHARACTERS], cwd))
    except UnreadableError:
        return None
    end = line_end(text, start + line.end)
    is_whole_line = text[start + line.end : end].strip() == line.comment.strip()
    if not is_whole_line or line.end >= MAX_COMMAND_CHARACTERS:
        line = line._replace(flaw="it is more than one command")
    return Paste("command", start, end, statement.table, line)


def check_paste(snapshot: Snapshot, layer: Layer, paste: Paste, host: Host) -> Finding:
    text, fix = layer.document.text, None
    message = f"This is {'a command line' if paste.line else paste.form}, and Codex reads TOML."
    try:
        fix = _conversion(snapshot, layer, paste, host)
    except ValueError as error:
        message += f" It cannot be converted: {error}."
    # After a paste the cursor is on its last line, or on the empty one below.
    below = re.compile(r"\r?\n(?=\r?\n|\Z)").match(text, paste.end)
    span = paste.start, below.end() if below else paste.end
    return _RULES[paste.form].at(layer.path, (), message, fix, span=span, refuses=True)


def _conversion(snapshot: Snapshot, layer: Layer, paste: Paste, host: Host) -> Fix:
    """Raises ValueError if a server, a secret or one of two equal keys would be lost."""
    document, provenance = layer.document, provenance_here(snapshot)
    if paste.line:
        reading, parsed = read_line(paste.line, provenance), None
        comments = [paste.line.comment.lstrip("#/ ")] if paste.line.comment else []
    else:
        pasted = document.text[paste.start : paste.end]
        # With the lines above it, an error has the line number that the user sees.
        in_place = "\n" * document.text.count("\n", 0, paste.start) + pasted
        is_json = paste.form == "JSON"
        parsed, has_repeats = parse_json(in_place) if is_json else parse_yaml(in_place)
        if has_repeats:
            raise ValueError("a key is given twice")
        reading = read_parsed(parsed, provenance)
        comments = list(comment_lines(pasted) if is_json else yaml_comments(pasted))
    printable = ("".join(c if c.isprintable() else " " for c in line) for line in comments)
    erasing = leaving_comments(document, paste.start, paste.end, [f"# {c}" for c in printable])
    title = f"Convert the {paste.form} to TOML"
    if not reading.candidates:
        keys = _as_keys(layer, paste.table, as_toml(parsed))
        return Fix(title, [erasing, *keys], affects=(str(paste.table[1]),))
    entries, remarks = _entries(snapshot, layer, paste, reading, provenance, host)
    shown = remarks[:MAX_NOTES_IN_TITLE] + ["…"] * (len(remarks) > MAX_NOTES_IN_TITLE)
    title += f" ({' '.join(shown).rstrip('.')})" if shown else ""
    changes = [change for name, entry in entries.items() for change in _writing(layer, name, entry)]
    affected = tuple(name for name in entries if name in snapshot.servers)
    return Fix(title, [erasing, *changes], automatic=not remarks, affects=affected)


def _entries(
    snapshot: Snapshot,
    layer: Layer,
    paste: Paste,
    reading: Reading,
    provenance: Provenance,
    host: Host,
) -> tuple[dict[str, Table], list[str]]:
    if may_hold_secret(reading.rest):
        raise ValueError("a value outside its servers may be a secret, and would be lost")
    mend = mender(host, snapshot.installed, keeps_all=True)
    remarks = [f"`{key_label(key)}` is left out." for key in reading.rest]
    entries: dict[str, Table] = {}
    firsts = {candidate.name: candidate for candidate in reversed(reading.candidates)}
    for written in reversed(firsts.values()):
        candidate = validly_named(translate(written, provenance, mend, keeps_all=True))
        if candidate.flaw:
            raise ValueError(f"for {plain(written.name)}, {candidate.flaw}")
        if lookup(layer.values, (SERVERS, candidate.name)) == candidate.table:
            remarks.append(f"{candidate.name} is here already.")
            continue
        candidate = _placed(candidate, snapshot, layer, paste, entries)
        entries[candidate.name] = candidate.table
        remarks += (f"{candidate.name}: {remark.text}" for remark in candidate.remarks)
        missing = candidate.unanswered(provenance.answers)
        remarks += (f"{candidate.name} still needs {plain(need.id)}." for need in missing)
    return entries, remarks


def _placed(
    candidate: Candidate, snapshot: Snapshot, layer: Layer, paste: Paste, used: dict[str, Table]
) -> Candidate:
    """Gives it a name that is free in this file. One without a name fills the header above it."""
    own = lookup(layer.values, (SERVERS,))
    here = {*used, *(own if isinstance(own, dict) else ())}
    above = _entry_above(layer, paste.table)
    is_awaited = above is not None and above.keys().isdisjoint({"command", "url", *candidate.table})
    if candidate.is_name_guessed and is_awaited and paste.table[1] not in used:
        return replace(candidate, name=str(paste.table[1]))
    if candidate.is_name_guessed or candidate.name in here:
        name = free_name(candidate.name, here | snapshot.servers.keys())
        why = "It had no name." if candidate.is_name_guessed else f"{candidate.name} is taken."
        return replace(candidate, name=name).noting("guess", why)
    if candidate.name in snapshot.servers:
        return candidate.noting("guess", "It is merged with the entry in another file.")
    return candidate


def _entry_above(layer: Layer, table: KeyPath) -> Table | None:
    entry = lookup(layer.values, table) if len(table) == 2 and table[0] == SERVERS else None
    return entry if isinstance(entry, dict) else None


def _writing(layer: Layer, name: str, entry: Table) -> Iterator[Change]:
    if lookup(layer.values, (SERVERS, name)) is None:
        yield Set((SERVERS, name), entry, as_header=True)
    else:
        yield from (Set((SERVERS, name, key), value) for key, value in entry.items())


def _as_keys(layer: Layer, table: KeyPath, parsed: Table) -> list[Change]:
    """Members that are no server, such as `"args": [...]`, belong to the entry around them."""
    present = lookup(layer.values, table) if table[:1] == (SERVERS,) and table[1:] else None
    if not isinstance(present, dict) or not parsed:
        raise ValueError("it has no entry with a `command` or `url`")
    for key in parsed.keys() & present.keys():
        raise ValueError(f"`{key_label(key)}` is set here already")
    return [Set((*table, key), value) for key, value in parsed.items()]
