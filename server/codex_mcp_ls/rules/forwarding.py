"""Variables that a server's own command line relies on, and that never reach it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codex_mcp_ls.config.launch import INHERITED, forwarded_names
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.redact.masking import variable_label
from codex_mcp_ls.rules.command_words import (
    CMD,
    ENGINE,
    POWERSHELL,
    WSL,
    is_bridge,
    outside_scripts,
    without_cmd,
)
from codex_mcp_ls.rules.findings import Finding, Fix, Rule
from codex_mcp_ls.rules.references import REFERENCE
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.system.variables import folded_name
from codex_mcp_ls.toml.changes import Set

UNFORWARDED_VARIABLE = Rule(
    "unforwarded-variable",
    "warning",
    "A server gets only a few of Codex's variables, so `docker -e NAME`, `mcp-remote` and, on "
    "Windows, a script for `cmd` or PowerShell find nothing unless `env_vars` lists the name. "
    "After a failed probe it also names the variables that are set here and that the server's "
    "stderr asks for.",
    "Adds the name to `env_vars`.",
    '[mcp_servers.notes]\ncommand = "docker"\nargs = ["run", "-i", "-e", "NOTES_TOKEN", "notes"]\n',
)
UNSHARED_VARIABLE = Rule(
    "unshared-variable",
    "warning",
    "Between Windows and WSL, only the variables that `WSLENV` names are passed. So `env` and "
    "`env_vars` do not reach a server behind `wsl.exe`, or a Windows program that Codex starts "
    "from WSL.",
    "Names them in `env.WSLENV`.",
    '[mcp_servers.notes]\ncommand = "wsl.exe"\nargs = ["notes-mcp"]\nenv = { MODE = "read" }\n',
)
RULES = (UNFORWARDED_VARIABLE, UNSHARED_VARIABLE)

# cmd.exe works these out by itself.
_COMPUTED = ("DATE", "TIME", "RANDOM", "ERRORLEVEL")


class _VariableUse(NamedTuple):
    """A variable that `reader` will look for, because of the argument at `argument`."""

    name: str
    argument: int
    reader: str


def check_forwarding(subject: Subject) -> Iterator[Finding]:
    if uses := list(_uses(subject.command, subject.arguments)):
        yield from _unforwarded(subject, uses)
    if _crosses_wsl(subject):
        yield from _unshared(subject)


def forwarding_caveat(label: str) -> str:
    return f"{label} is forwarded with `env_vars`, so it must be set where Codex runs."


def _uses(command: str, arguments: list[str]) -> Iterator[_VariableUse]:
    program, *_ = without_cmd(command, arguments) or [command]
    if ENGINE.fullmatch(program):
        yield from _container_uses(arguments)
    elif is_bridge(command, arguments):
        for index in outside_scripts(command, arguments):
            names = re.findall(r"\$\{(\w+)\}", arguments[index])
            yield from (_VariableUse(name, index, "`mcp-remote`") for name in names)
    # From WSL, these shells start with all of the Windows user's variables.
    if WINDOWS and (CMD.fullmatch(command) or POWERSHELL.fullmatch(command)):
        yield from _script_uses(command, arguments)


def _container_uses(arguments: list[str]) -> Iterator[_VariableUse]:
    for index, word in enumerate(arguments):
        follows_flag = index > 0 and re.fullmatch(r"-[dit]*e|--env", arguments[index - 1])
        name = word if follows_flag else word.removeprefix("--env=")
        # After the image, `-e main` is the contained program's own option.
        is_variable = name.isidentifier() and (name.isupper() or "_" in name)
        if is_variable and (follows_flag or name != word):
            yield _VariableUse(name, index, "the container")


def _script_uses(command: str, arguments: list[str]) -> Iterator[_VariableUse]:
    """The variables that a script for cmd.exe or PowerShell reads, and does not set itself."""
    assigned = re.findall(r'(?i)(?:\bset "?|\$env:)(\w++) *=', " ".join(arguments))
    known = {*_COMPUTED, *map(str.upper, assigned)}
    for index, word in enumerate(arguments):
        if CMD.fullmatch(command):
            names = [found["windows"] for found in REFERENCE.finditer(word) if found["windows"]]
        else:
            names = re.findall(r"(?i)\$\{?env:(\w++)(?!\()", word)
        unknown = (name for name in dict.fromkeys(names) if name.upper() not in known)
        yield from (_VariableUse(name, index, "the script") for name in unknown)


def _unforwarded(subject: Subject, uses: list[_VariableUse]) -> Iterator[Finding]:
    settings = subject.server.settings
    given = {*map(folded_name, (*INHERITED, *forwarded_names(settings), *settings.get("env", ())))}
    for name, index, reader in uses:
        if folded_name(name) not in given:
            label = variable_label(name)
            message = f"Codex does not pass {label} on, so {reader} gets no value for it."
            changes = subject.append("env_vars", name)
            fix = Fix(f"Add {label} to `env_vars`", changes, caveat=forwarding_caveat(label))
            path = subject.path("args", index)
            yield UNFORWARDED_VARIABLE.at(
                subject.file, path, message, fix, on_value=True, cure="Add it to `env_vars`."
            )


def _crosses_wsl(subject: Subject) -> bool:
    """Whether the server runs on the other side of WSL from Codex."""
    if WSL.fullmatch(subject.command):
        return True
    is_in_wsl = not WINDOWS and "WSL_DISTRO_NAME" in subject.host.context.environ
    return is_in_wsl and subject.command.lower().endswith(".exe")


def _unshared(subject: Subject) -> Iterator[Finding]:
    settings, source = subject.server.settings, subject.source
    variables, forwarded = settings.get("env", {}), forwarded_names(settings)
    # One finding is enough, in the last file that gives the server a variable.
    givers = [each for each in subject.server.sources if each.table.keys() & {"env", "env_vars"}]
    if givers[-1:] != [source] or "WSLENV" in forwarded:
        return
    shared = [item for item in variables.get("WSLENV", "").split(":") if item]
    # The basic variables and WSL's own are meant for the launcher.
    settled = {name.partition("/")[0].upper() for name in (*shared, *INHERITED)}
    names = [
        name
        for name in dict.fromkeys((*variables, *forwarded))
        if is_variable_name(name) and name.upper() not in settled and not name.startswith("WSL")
    ]
    if names:
        listed = ", ".join(names)
        message = f"The server does not get {listed}: only what WSLENV names passes through WSL."
        change = Set(subject.path("env", "WSLENV"), ":".join([*shared, *names]))
        caveat = f"WSLENV names {listed}, since no other variable passes between Windows and WSL."
        fix = Fix(f"Name {listed} in `env.WSLENV`", [change], caveat=caveat)
        path = subject.path("env" if "env" in subject.table else "env_vars")
        yield UNSHARED_VARIABLE.at(subject.file, path, message, fix)
