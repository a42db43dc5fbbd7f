"""Applies the rules' fixes to an entry that is being imported, and so is in no file yet."""

import contextlib
from collections.abc import Collection, Iterable, Iterator

from codex_mcp_ls.config.installed import Installed
from codex_mcp_ls.config.servers import Source, build_server
from codex_mcp_ls.importing.candidates import Remark, RemarkKind
from codex_mcp_ls.importing.translation import Mend, MendedEntry
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.rules.command_words import without_cmd
from codex_mcp_ls.rules.entry_checks import check_entry
from codex_mcp_ls.rules.findings import Finding, Fix
from codex_mcp_ls.rules.launch_environment import check_environment
from codex_mcp_ls.rules.launch_lines import COMMAND_LINE, INVALID_URL, LEGACY_SSE
from codex_mcp_ls.rules.references import (
    REFERENCE,
    default_changes,
    is_sure_reference,
    sole_reference,
)
from codex_mcp_ls.rules.rule_inputs import Conditions, Host, Subject
from codex_mcp_ls.rules.start_failures import visible_causes
from codex_mcp_ls.rules.tool_lists import LISTS, tool_list_fixes
from codex_mcp_ls.rules.unexpanded import UNEXPANDED_VARIABLE
from codex_mcp_ls.rules.unknown_keys import UNKNOWN_KEY
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.toml.changes import Remove, Set
from codex_mcp_ls.toml.document import Table, lookup
from codex_mcp_ls.toml.splices import EditError

MAX_FIXES_PER_ENTRY = 200

_THROUGH_SHELL = "It starts through `sh`, since Codex itself expands and renames no variable."
_DEFAULT = "Codex expands nothing in `{}`, so the variable's default was written there."
_FATAL_AT = {COMMAND_LINE.code: ("command",), INVALID_URL.code: ("url",)}
_FATAL_AT |= {UNEXPANDED_VARIABLE.code: ("url",), LEGACY_SSE.code: ("url",)}


def mender(host: Host, installed: Installed, keeps_all: bool = False) -> Mend:
    """What `translate` needs. With `keeps_all`, it makes no fix that only hides a loss."""

    def mend(name: str, table: Table) -> MendedEntry:
        subject = lone_subject(name, table, host, installed)
        guesses, program = [], None
        for _ in range(MAX_FIXES_PER_ENTRY):
            findings = check_entry(subject)
            if (step := _next_step(subject, findings, keeps_all)) is None:
                break
            finding, fix, after = step
            if fix.caveat == _THROUGH_SHELL:
                if program is not None:
                    break  # A second shell cures nothing, and each one multiplies the quotes.
                program = subject.table["command"]
            if fix.caveat:
                guesses.append(Remark(_kind_of(subject, finding, fix), fix.caveat))
            subject = after
        if any(finding.code == LEGACY_SSE.code for finding in findings):
            # The finding on the address will say the same.
            guesses = [guess for guess in guesses if guess.kind != "obstacle"]
        unknown = {f.path[2:]: f.cause for f in findings if f.code == UNKNOWN_KEY.code}
        return MendedEntry(subject.table, guesses, unknown, program)

    return mend


def lone_subject(name: str, table: Table, host: Host, installed: Installed) -> Subject:
    """The entry as if it stood alone in a user file."""
    source = Source("user", "", table)
    return Subject(build_server(name, [source]), source, host, Conditions(installed))


def faults_in(subject: Subject) -> list[Remark]:
    """The findings on an entry's values, for a user who does not see the file."""
    return [
        Remark(
            "obstacle" if _FATAL_AT.get(finding.code) == finding.path[2:] else "warning",
            f"`{key_label(finding.path[2])}`: {finding.message}",
        )
        for finding in check_entry(subject)
        if finding.code != UNKNOWN_KEY.code and len(finding.path) > 2
    ]


def obstacles(subject: Subject, program: str | None, stored: Collection[str]) -> list[Remark]:
    """What this machine lacks for the entry, as far as can be seen without starting it.

    `program` is as in `Candidate`. The variables in `stored` are about to be set.
    """
    server, host = subject.server, subject.host
    launched = server
    if program and not REFERENCE.search(program):
        table = server.settings | {"command": program}
        launched = build_server(server.name, [Source("user", "", table)])
    found: dict[RemarkKind, Iterable[Finding]] = {
        "obstacle": visible_causes(launched, host),
        "warning": check_environment(server, host),
    }
    return [
        Remark(kind, finding.message)
        for kind, findings in found.items()
        for finding in findings
        if not (finding.needs and set(finding.needs) <= set(stored))
    ]


def _next_step(
    subject: Subject, findings: list[Finding], keeps_all: bool
) -> tuple[Finding | None, Fix, Subject] | None:
    for finding, fix in _fixes(subject, findings, keeps_all):
        with contextlib.suppress(EditError):
            return finding, fix, subject.after(fix.changes)
    return None


def _fixes(
    subject: Subject, findings: list[Finding], keeps_all: bool
) -> Iterator[tuple[Finding | None, Fix]]:
    """The fixes to make, best first. `sh` comes last, for what nothing else could keep."""
    last_resorts = []
    for finding in findings:
        at, fixes = finding.path[2:], [f for f in finding.fixes if f.automatic or f.caveat]
        if finding.code == UNEXPANDED_VARIABLE.code:
            value = str(lookup(subject.table, at))
            is_prompt = "${input:" in value
            if changes := default_changes(subject, at, value):
                yield finding, Fix("", changes, caveat=_DEFAULT.format(at[0]))
            shell = next((f for f in finding.fixes if _starts_shell(subject, f)), None)
            # Forwarding a variable under the wrong name silences the finding and mends nothing.
            renames = at[0] == "env" and (is_prompt or sole_reference(value) != at[1])
            if (keeps_all and is_prompt) or (renames and (keeps_all or (shell and not is_prompt))):
                fixes = [fix for fix in fixes if not _removes(fix)]
            # In the middle of a value, `$NAME` may be a part of a password.
            is_meant = is_prompt or is_sure_reference(value) or sole_reference(value)
            if shell and is_meant and not (keeps_all and is_prompt):
                last_resorts.append((finding, Fix("", shell.changes, caveat=_THROUGH_SHELL)))
        elif finding.code == UNKNOWN_KEY.code and keeps_all:
            fixes = [fix for fix in fixes if not _is_loss(fix)]
        yield from ((finding, fix) for fix in fixes)
    # Another client may use Codex's own names for the lists, and still take a wildcard in them.
    for key in LISTS:
        if isinstance(tools := subject.table.get(key), list) and "*" in tools:
            offered = tool_list_fixes(subject, key, key, tools)
            yield from ((None, fix) for fix in offered if fix.automatic or fix.caveat)
    if unwrapping := _without_cmd(subject):
        yield None, unwrapping
    yield from last_resorts


def _without_cmd(subject: Subject) -> Fix | None:
    """A README's entry for Windows starts its program through `cmd /c`."""
    if WINDOWS or not (words := without_cmd(subject.command, subject.arguments)):
        return None
    # WSL does have `cmd.exe`, and there it starts a server on the Windows side.
    host = subject.host
    if host.find(subject.command, host.environment.get("PATH"), host.context.cwd):
        return None
    changes = [Set(subject.path("command"), words[0]), Set(subject.path("args"), words[1:])]
    return Fix("", changes, caveat="`cmd /c` was left out, since only Windows has it.")


def _starts_shell(subject: Subject, fix: Fix) -> bool:
    return Set(subject.path("command"), "sh") in fix.changes


def _removes(fix: Fix) -> bool:
    return any(isinstance(change, Remove) for change in fix.changes)


def _is_loss(fix: Fix) -> bool:
    return bool(fix.caveat) and all(isinstance(change, Remove) for change in fix.changes)


def _kind_of(subject: Subject, finding: Finding | None, fix: Fix) -> RemarkKind:
    if not _is_loss(fix):
        return "guess"
    is_sse = finding and str(lookup(subject.table, finding.path[2:])).lower() == "sse"
    return "obstacle" if is_sse else "lost"
