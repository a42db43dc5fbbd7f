"""Variables and `~`, which Codex never expands."""

import re
import shlex
from collections.abc import Callable, Iterator
from functools import cache

from codex_mcp_ls.config.launch import child_cwd
from codex_mcp_ls.redact.masking import key_label, variable_label
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.command_words import CMD, is_bridge, outside_scripts
from codex_mcp_ls.rules.findings import Finding, Fix, Rule
from codex_mcp_ls.rules.forwarding import forwarding_caveat
from codex_mcp_ls.rules.references import (
    FOREIGN_REFERENCE,
    REFERENCE,
    TILDE,
    header_changes,
    known_folders,
    name_in,
    sole_reference,
)
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.rules.shell_scripts import expanding, running
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.toml.changes import Change, Remove, Set
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath

UNEXPANDED_VARIABLE = Rule(
    "unexpanded-variable",
    "warning",
    "Codex runs no shell and expands nothing: `${VAR}`, `$VAR`, `${env:VAR}` and `~` reach the "
    "server as written. Scripts for `sh -c` and arguments of `mcp-remote` are left alone.",
    "Forwards the variable by name, writes out the path, or starts the server through `sh`.",
    '[mcp_servers.notes]\ncommand = "notes-mcp"\nenv = { NOTES_TOKEN = "${NOTES_TOKEN}" }\n',
)
RULES = (UNEXPANDED_VARIABLE,)


def check_unexpanded(subject: Subject) -> Iterator[Finding]:
    strings = subject.strings("command", "cwd", "url", "env", "http_headers", "oauth", "args")
    if suspects := [(at, value) for at, value in strings if _may_refer(value)]:
        literal = set(_literal_arguments(subject.command, subject.arguments))
        through_shell = cache(lambda: _through_shell(subject))
        for at, value in suspects:
            if at[0] != "args" or at[1] in literal:
                helps = at[0] != "env" or _is_shell_name(str(at[1]))
                yield from _unexpanded(subject, at, value, through_shell if helps else lambda: None)


def _may_refer(value: str) -> bool:
    return "$" in value or "~" in value or "%" in value or "{" in value


def _is_shell_name(name: str) -> bool:
    """Whether a script can set a variable of this name."""
    return name.isascii() and name.isidentifier()


def _literal_arguments(command: str, arguments: list[str]) -> Iterator[int]:
    """The indexes of the arguments that may hold a reference which nothing will expand."""
    bridges, is_cmd = is_bridge(command, arguments), CMD.fullmatch(command)
    for index in outside_scripts(command, arguments) if any(map(_may_refer, arguments)) else ():
        word = arguments[index]
        if not (bridges and re.search(r"\$\{\w+\}", word)) and not (is_cmd and "%" in word):
            yield index


def _unexpanded(
    subject: Subject, at: KeyPath, value: str, through_shell: Callable[[], Fix | None]
) -> Iterator[Finding]:
    if FOREIGN_REFERENCE.search(value):
        message = (
            "Only the client that this was written for can fill it in; Codex takes it as text."
        )
        yield UNEXPANDED_VARIABLE.at(subject.file, subject.path(*at), message, on_value=True)
        return
    reference = REFERENCE.search(value)
    is_own_name = at[0] == "env" and value == f"${at[1]}"
    has_tilde = at[0] not in ("url", "http_headers") and TILDE.search(value)
    if not (reference or is_own_name or has_tilde):
        return
    what = "variables" if reference or is_own_name else "`~`"
    verb = "sent" if at[0] in ("url", "http_headers") else "passed"
    message = f"Codex does not expand {what}, so this is {verb} exactly as written."
    if has_tilde and at == ("cwd",):
        message += f" It means {plain(child_cwd({'cwd': value}, subject.host.context.cwd))}."
    written_out = _write_out_paths(subject, subject.path(*at), value, bool(has_tilde))
    fixes: list[Fix | None] = [written_out]
    if at[0] == "http_headers":
        fixes = [_header_from_variable(subject, at, value) or written_out]
    elif at[0] == "env" and (meant := at[1] if is_own_name else sole_reference(value)):
        if meant == at[1] and not value.startswith("${input:"):
            fixes = [_forward_variable(subject, at, is_same_name=True)]
        elif not written_out:
            fixes = [through_shell(), _forward_variable(subject, at, is_same_name=False)]
    elif reference and not written_out and at[0] == "args":
        fixes = [_forward_argument(subject, int(at[1]), reference), through_shell()]
    elif reference and not written_out and at[0] == "env":
        fixes = [through_shell()]
    yield UNEXPANDED_VARIABLE.at(subject.file, subject.path(*at), message, *fixes, on_value=True)


def _header_from_variable(subject: Subject, at: KeyPath, value: str) -> Fix | None:
    if not (changes := header_changes(subject, str(at[1]), value)):
        return None
    name = sole_reference(value.split()[-1])
    caveat = f"The header {key_label(at[1])} is read from the variable {key_label(name)}."
    return Fix(
        "Have Codex read this header from the variable",
        [_remove_pair(subject, at), *changes],
        caveat=_set_it(name) if "${input:" in value else caveat,
    )


def _forward_variable(subject: Subject, at: KeyPath, is_same_name: bool) -> Fix:
    """Replaces a pair in `env`, whose value refers to a variable, by its name in `env_vars`."""
    name = str(at[1])
    changes = [_remove_pair(subject, at), *subject.append("env_vars", name)]
    if not is_same_name:
        title = f"Forward {key_label(name)}, which you must set where Codex runs"
        return Fix(title, changes, caveat=_set_it(name))
    # Another file's list, or its value for the name, would defeat the fix.
    setters = sum(lookup(source.table, at) is not None for source in subject.server.sources)
    is_enough = setters == 1 and not subject.is_overridden("env_vars")
    return Fix(f"Forward {name} with `env_vars`", changes, automatic=is_enough)


def _set_it(name: object) -> str:
    return f"Set {key_label(name)} where Codex runs; it cannot prompt or rename a variable."


def _remove_pair(subject: Subject, at: KeyPath) -> Remove:
    """A table goes with its last pair."""
    is_last = len(subject.table[str(at[0])]) == 1
    return Remove(subject.path(*at[: 1 if is_last else 2]))


def _write_out_paths(subject: Subject, path: KeyPath, value: str, has_tilde: bool) -> Fix | None:
    context, folders = subject.host.context, known_folders(subject.host)
    if any(name_in(reference) not in folders for reference in REFERENCE.finditer(value)):
        return None
    expanded = REFERENCE.sub(lambda reference: folders[name_in(reference)], value)
    expanded = TILDE.sub(lambda _: context.user_dir, expanded) if has_tilde else expanded
    caveat = f"A path in `{path[2]}` was written out in full, so it suits only this machine."
    return Fix("Write out the full path", [Set(path, expanded)], caveat=caveat)


def _forward_argument(subject: Subject, index: int, reference: re.Match[str]) -> Fix | None:
    name, arguments = name_in(reference), subject.table["args"]
    label, before = variable_label(name), arguments[index - 1] if index else ""
    if before in ("-e", "--env") and arguments[index] == f"{name}={reference[0]}":
        changes = [Set(subject.path("args", index), name), *subject.append("env_vars", name)]
        return Fix(f"Pass {label} by name and forward it", changes, caveat=forwarding_caveat(label))
    if not re.fullmatch(rf"(--?[\w-]+=)?{re.escape(reference[0])}", arguments[index]):
        return None
    has_flag = arguments[index] == reference[0] and re.fullmatch(r"--?[\w-]{2,}|-[^y]", before)
    dropped = [Remove(subject.path("args", i)) for i in (index, index - 1)[: 2 if has_flag else 1]]
    title = f"Drop the argument and forward {label}, if the server reads it itself"
    return Fix(title, [*dropped, *subject.append("env_vars", name)])


def _through_shell(subject: Subject) -> Fix | None:
    """Only the references are left for the shell to expand; all other text stays quoted."""
    table = subject.server.settings
    is_own = "command" in subject.table and subject.owns("command") and subject.owns("args")
    own = subject.table.get("env", {})
    if WINDOWS or not is_own or subject.server.problems or not isinstance(own, dict):
        return None
    command, arguments = table["command"], table.get("args", [])
    # A script for another shell, or an argument that its program expands, is passed on as it is.
    literal = set(_literal_arguments(command, arguments))
    moved = {k: v for k, v in own.items() if _is_shell_name(k) and REFERENCE.search(str(v))}
    words = [f"{key}={expanding(subject, value)}" for key, value in moved.items()]
    words += ["exec", expanding(subject, command)]
    words += (
        expanding(subject, w) if i in literal else shlex.quote(w) for i, w in enumerate(arguments)
    )
    expanded = [*moved.values(), command, *(arguments[index] for index in sorted(literal))]
    changes: list[Change] = [Remove(subject.path("env", key)) for key in moved]
    if moved and len(moved) == len(own):
        changes = [Remove(subject.path("env"))]
    changes += running(subject, " ".join(words), expanded)
    return Fix("Start it through `sh`, which expands variables", changes)
