"""Puts a candidate into Codex's terms, with a remark on each guess and each loss."""

import os
import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.keys import SERVER
from codex_mcp_ls.config.servers import Source, build_server, is_valid_name, valid_name_for
from codex_mcp_ls.config.shapes import unknown_keys
from codex_mcp_ls.importing.candidates import Candidate, Provenance, Remark
from codex_mcp_ls.importing.names import has_latin_word, suggested_name
from codex_mcp_ls.importing.placeholders import with_editor_variables
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.system.folders import is_relative_path
from codex_mcp_ls.toml.changes import Remove, changed_values
from codex_mcp_ls.toml.document import Table
from codex_mcp_ls.toml.locator import KeyPath


class MendedEntry(Struct, frozen=True):
    """An entry after its fixes, with what they guessed.

    `ignored` explains keys that Codex has no use for. `program` is as in `Candidate`.
    """

    table: Table
    guesses: list[Remark]
    ignored: dict[KeyPath, str]
    program: str | None


# Foreign keys are translated by the fixes that repair a TOML entry. The rules use this package
# for pasted text, so the caller hands those fixes in: see `rules/imported_entries.py`.
Mend = Callable[[str, Table], MendedEntry]


def translate(
    candidate: Candidate, provenance: Provenance, mend: Mend, keeps_all: bool = False
) -> Candidate:
    """The candidate with an entry that Codex loads, or else with a flaw.

    With `keeps_all`, what Codex cannot use stays in the entry, where a finding will mark it.
    """
    if candidate.flaw or candidate.is_literal:
        return candidate
    candidate = with_editor_variables(candidate, provenance)
    while True:
        mended = mend(candidate.name, candidate.table)
        remarks = (*candidate.remarks, *mended.guesses)
        program = candidate.program or mended.program
        candidate = replace(candidate, table=mended.table, remarks=remarks, program=program)
        server = build_server(candidate.name, [Source("user", "", mended.table)])
        if keeps_all or not server.problems:
            break
        problem = server.problems[0]
        if problem.code == "no-transport":
            return replace(candidate, flaw="it has no `command` or `url`")
        if problem.path[2:3] in ((), ("command",), ("url",), ("args",)):
            return replace(candidate, flaw=problem.message.rstrip("."))
        candidate = replace(
            candidate, table=changed_values(mended.table, Remove(problem.path[2:3]))
        ).noting("lost", f"`{problem.path[2]}` was left out. {problem.message}")
    if "" in (mended.table.get("command"), mended.table.get("url")):
        return replace(candidate, flaw="its command or URL is empty")
    for path in () if keeps_all else unknown_keys(SERVER, mended.table):
        reason = mended.ignored.get(path, "Codex has no such key.")
        text = f"`{'.'.join(map(key_label, path))}` was left out. {reason}"
        candidate = candidate.noting("lost", text)
    table = mended.table if keeps_all else server.settings
    # A key that was renamed has moved to the end, and readers look for these two first.
    first = {key: table[key] for key in ("command", "url") if key in table}
    return replace(candidate, table=first | table)


def validly_named(candidate: Candidate, numbered: Callable[[str], str] = str) -> Candidate:
    """Of a name in another script nothing would be left, so it gets a guess that is `numbered`."""
    if is_valid_name(candidate.name):
        return candidate
    if candidate.flaw or has_latin_word(candidate.name):
        name = valid_name_for(candidate.name)
    else:
        name = numbered(suggested_name(candidate.table))
    return replace(candidate, name=name).noting("info", f"Renamed to {name}, as Codex needs.")


def relative_to(table: Table, folder: str) -> bool:
    """Whether the entry names something in the folder by a relative path."""
    if "command" not in table:
        return False
    if "cwd" in table:
        return is_relative_path(table["cwd"])
    words = [table["command"]] * bool(os.path.dirname(table["command"]))
    words += (word.rpartition("=")[2] for word in table.get("args", ()))
    paths = (word for word in words if re.search(r"[/\\.]", word) and is_relative_path(word))
    return any(
        re.match(r"\.\.?[/\\]", path)
        or (path != "." and os.path.exists(os.path.join(folder, path)))
        for path in paths
    )
