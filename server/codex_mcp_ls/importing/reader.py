"""The one reader of any text that describes servers. It runs nothing and contacts nothing."""

import re
from typing import Any

from msgspec.structs import replace

from codex_mcp_ls.importing.candidates import (
    Candidate,
    Provenance,
    Reading,
    Remark,
    UnreadableError,
)
from codex_mcp_ls.importing.client_documents import read_document
from codex_mcp_ls.importing.command_lines import read_command_lines
from codex_mcp_ls.importing.json_text import json_end, looks_like_json, parse_json
from codex_mcp_ls.importing.registry.listings import listings_in
from codex_mcp_ls.importing.registry.ways import read_listings
from codex_mcp_ls.importing.yaml_text import looks_like_yaml, parse_yaml
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Document

MAX_SERVERS = 20_000
MAX_UNNAMED_SERVERS = 100
MAX_COMMAND_CHARACTERS = 100_000

_FENCE = re.compile(r"(?m)^[ \t]*+(?:```|~~~)[^`\n]*+$")
_WRAPPED = re.compile(r"(?s)(?:```(?:(?:json[c5]?|toml|ya?ml|bash|sh|shell)\s)?|`)([^`].*?)`++")
_TOML = re.compile(
    r"""(?:\s++|#.*+)*+(?:\[\[?[\w"' -]++[.\]]"""
    r"""|[\w."-]++(?:[ \t]++=|=[ \t]*+["'\[{].*+(?<=["'\]}\r])(?:\n|\Z)))"""
)


def read_text(text: str, provenance: Provenance) -> Reading:
    """Raises UnreadableError unless it finds a server. Of Markdown, the code blocks are read."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise UnreadableError("it is empty")
    if "\0" in text or re.search("[\ud800-\udfff]", text):
        raise UnreadableError("it is not text")
    if not _FENCE.search(text):
        wrapped = _WRAPPED.fullmatch(text.strip()) if len(text) < MAX_COMMAND_CHARACTERS else None
        return _read_unfenced(wrapped[1] if wrapped else text, provenance)
    parts = _FENCE.split(text)
    # A selection may have taken only the closing fence along.
    blocks = [part for part in parts[1::2] if part.strip()] or parts[:1]
    readings, errors = [], []
    for block in blocks:
        try:
            readings.append(_read_block(block.removeprefix("\n"), provenance))
        except UnreadableError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    return readings[0] if len(blocks) == 1 else _combined(readings, len(blocks))


def read_parsed(parsed: Any, provenance: Provenance) -> Reading:
    """The servers in a JSON, TOML or YAML document."""
    if listings := listings_in(parsed):
        return read_listings(listings, provenance.answers)
    return read_document(parsed, provenance)


def _read_unfenced(text: str, provenance: Provenance) -> Reading:
    """Text that is copied from a web page has the words around its JSON, and no fence."""
    try:
        return _read_block(text, provenance)
    except UnreadableError:
        brace = re.search(r"(?m)^\{", text)
        if not brace or looks_like_json(text) or _TOML.match(text):
            raise
    start = brace.start()
    lines_above = "\n" * text.count("\n", 0, start)
    return _read_block(lines_above + text[start : json_end(text, start)], provenance)


def _read_block(text: str, provenance: Provenance) -> Reading:
    if (is_json := looks_like_json(text)) or looks_like_yaml(text):
        parsed, has_repeats = parse_json(text) if is_json else parse_yaml(text)
        reading = read_parsed(parsed, provenance)
        if has_repeats:
            remark = Remark("lost", "A key is given twice, and only its last value was read.")
            reading = replace(reading, remarks=(*reading.remarks, remark))
    elif _TOML.match(text):
        reading = read_parsed(_parse_toml(text), provenance)
    elif len(text) > MAX_COMMAND_CHARACTERS:
        limit = f"{MAX_COMMAND_CHARACTERS:,} characters"
        raise UnreadableError(f"it is not JSON, TOML or YAML, and commands are limited to {limit}")
    else:
        reading = read_command_lines(text, provenance)
    if not reading.candidates:
        raise UnreadableError("it has no entry with a `command` or `url`")
    if len(reading.candidates) > MAX_SERVERS:
        raise UnreadableError(f"it has more servers than the limit of {MAX_SERVERS:,}")
    if sum(candidate.is_name_guessed for candidate in reading.candidates) > MAX_UNNAMED_SERVERS:
        raise UnreadableError(f"more than {MAX_UNNAMED_SERVERS} of its servers have no name")
    return reading


def _parse_toml(text: str) -> Any:
    document = Document(text)
    for error in sorted(document.errors, key=lambda error: error.offset):
        line = document.line_and_column(error.offset)[0]
        raise UnreadableError(f"line {line} is not valid TOML: {plain(error.reason)}")
    return document.values


def _combined(readings: list[Reading], count: int) -> Reading:
    """A README gives one server for client after client, among blocks that are no server."""
    named = [r for r in readings if not all(c.is_name_guessed for c in r.candidates)]
    used: list[Reading] = []
    candidates: list[Candidate] = []
    seen: set[str] = set()
    for reading in named or readings[:1]:
        if new := [candidate for candidate in reading.candidates if candidate.name not in seen]:
            used.append(reading)
            candidates += new
            seen.update(candidate.name for candidate in new)
    remarks = [remark for reading in used for remark in reading.remarks]
    if len(used) < count:
        text = f"{len(used)} of its {count} code blocks gave a new server; the rest were not used."
        remarks.append(Remark("guess", text))
    return Reading(tuple(candidates), tuple(remarks))
