"""Mistakes of Windows and WSL: the other system's paths, `cmd /c`, and scripts as commands."""

import ntpath
import os
import re
from collections.abc import Iterator

from codex_mcp_ls.config.launch import unstartable_helper
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.command_words import CMD, ENGINE, GATEWAY, cmd_line_start, without_cmd
from codex_mcp_ls.rules.findings import Finding, Fix, Rule, on_server
from codex_mcp_ls.rules.launch_lines import command_changes
from codex_mcp_ls.rules.rule_inputs import Host, Subject
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.toml.changes import Change, Set
from codex_mcp_ls.toml.locator import KeyPath

FOREIGN_PATH = Rule(
    "foreign-path",
    "warning",
    "Windows, WSL and Git Bash name the same file differently, and Codex translates nothing. "
    "This is raised for an argument or a variable whose file exists here under its other name.",
    "Writes this system's name for the file, which the other will not understand.",
)
SCRIPT_AS_COMMAND = Rule(
    "script-as-command",
    "warning",
    "On Windows, Codex starts only programs and batch files. It does not open a `.ps1`, `.py` or "
    "`.js` file with its interpreter, as PowerShell does. A header helper that is given "
    "variables must be an `.exe` file.",
    "Uses the `.cmd` file beside the script, or else starts the script's interpreter.",
)
CMD_WRAPPER = Rule(
    "cmd-wrapper",
    "warning",
    "Without `/c`, which Git Bash turns into `C:/` as you type it, `cmd` starts no server. With "
    "it, `cmd` cuts an address at its `&`. Codex needs no such wrapper: it finds `npx.cmd` for "
    "`npx` by itself.",
    "Writes `/c`, or on Windows starts the program without `cmd`.",
    '[mcp_servers.docs]\ncommand = "cmd.exe"\nargs = ["C:/", "npx", "-y", "docs-mcp"]\n',
)
RULES = (FOREIGN_PATH, SCRIPT_AS_COMMAND, CMD_WRAPPER)

# Where WSL shows Windows' drives.
WSL_DRIVES = "/mnt"

_PROGRAM = r"(?i)\.(exe|com|cmd|bat)$"
_ON_A_DRIVE = r"(?s)([A-Za-z]):[/\\](.*)"
_IN_WSL = r"(?is)\\\\wsl(?:\$|\.localhost)\\[^\\]+(\\.*)"
_INTERPRETERS = {
    ".ps1": ["powershell", "-NoProfile", "-File"],
    ".py": ["python"],
    **{suffix: ["node"] for suffix in (".js", ".mjs", ".cjs")},
}


def check_foreign_paths(subject: Subject) -> Iterator[Finding]:
    for at, value in subject.strings("args", "env"):
        if not (WINDOWS or "\\" in value or ":/" in value):
            continue
        flag = re.match(r"(--?[\w-]+=)?", value)
        prefix = flag[0] if flag else ""
        local = _local_name(value.removeprefix(prefix), subject.host)
        if local and _runs_here(subject.server):
            path = subject.path(*at)
            fix = _respelling(path, local, prefix)
            yield FOREIGN_PATH.at(
                subject.file, path, origin_of(value[len(prefix) :]), fix, on_value=True
            )


def check_cmd_wrapper(subject: Subject) -> Iterator[Finding]:
    command, arguments = subject.command, subject.arguments
    # Elsewhere, `cmd` is missing or is another program.
    if not (arguments and CMD.fullmatch(command) and (WINDOWS or re.search(_PROGRAM, command))):
        return
    if (start := cmd_line_start(arguments)) is None:
        is_misspelt = re.fullmatch(r"(?i)c:[/\\]?|(-|//|\\)c", arguments[0]) is not None
        change = Set(subject.path("args"), ["/c", *arguments[is_misspelt:]])
        fix = Fix("Start `args` with `/c`", [change], caveat="`cmd` was given the `/c` it lacked.")
        message = "Without `/c`, `cmd` does not run these arguments, so the server never starts."
        yield CMD_WRAPPER.at(subject.file, subject.path("args", 0), message, fix, on_value=True)
        return
    if "".join(arguments[start : start + 1]).startswith("-"):
        message = "`cmd` takes this option for a program. One such as `npx` must come before it."
        yield CMD_WRAPPER.at(subject.file, subject.path("args", start), message, on_value=True)
    for index, word in enumerate(arguments):
        # Codex puts quotes round an argument only if it holds a blank.
        if "://" in word and " " not in word and re.search(r"(?<![&^])&\w", word):
            message = "`cmd` cuts this address at the `&`, and runs the rest as a command."
            path, unwrapping = subject.path("args", index), _unwrapping(subject)
            yield CMD_WRAPPER.at(subject.file, path, message, unwrapping, on_value=True)
            return


def check_helper_program(subject: Subject) -> Iterator[Finding]:
    is_own = "http_headers_helper" in subject.table and not subject.server.problems
    if is_own and (reason := unstartable_helper(subject.server.settings)):
        path = subject.path("http_headers_helper")
        yield SCRIPT_AS_COMMAND.at(subject.file, path, f"This helper {reason}", on_value=True)


def origin_of(path: str) -> str:
    """A sentence for a path or a command that belongs to another system, and else nothing."""
    if WINDOWS:
        return "This is a path of Linux or macOS." if re.match(r"/[^/]", path) else ""
    is_windows = re.match(_ON_A_DRIVE, path) or re.search(r"(?i)^cmd$|^\\\\|\.(exe|cmd|bat)$", path)
    return "This was written for Windows." if is_windows else ""


def local_fixes(server: Server, key: str, search_path: str | None, host: Host) -> Iterator[Fix]:
    """For a `command` or a `cwd` that does not exist here. One that suits both comes first."""
    value, arguments = server.settings[key], server.settings.get("args", [])
    if server.plugin_id or not origin_of(value):
        return
    if key == "command":
        program, *words = without_cmd(value, arguments) or [value, *arguments]
        name = re.sub(_PROGRAM, "", ntpath.basename(program))
        is_writable = words == arguments or _has_own_args(server)
        if is_writable and host.find(name, search_path, host.context.cwd):
            changes: list[Change] = [Set((*server.key, key), name)]
            changes += [] if words == arguments else [Set((*server.key, "args"), words)]
            yield Fix(f"Use `{plain(name)}`, which each system finds on its PATH", changes)
    if local := _local_name(value, host):
        yield _respelling((*server.key, key), local)


def unstartable_script(server: Server, program: str, host: Host) -> Iterator[Finding]:
    """`program` is the file that Codex finds for the server's command."""
    if not WINDOWS or re.search(_PROGRAM, program):
        return
    (stem, suffix), command = os.path.splitext(program), server.settings["command"]
    fix, at = None, (*server.key, "command")
    if host.disk.look(os.path.isfile, f"{stem}.cmd") and command.lower().endswith(suffix.lower()):
        fix = Fix("Use the `.cmd` file beside it", [Set(at, f"{command[: -len(suffix)]}.cmd")])
    elif suffix.lower() in _INTERPRETERS and _has_own_args(server):
        interpreter, *flags = _INTERPRETERS[suffix.lower()]
        script = command if os.path.dirname(command) else program
        arguments = [*flags, script, *server.settings.get("args", [])]
        changes = [Set(at, interpreter), Set((*server.key, "args"), arguments)]
        fix = Fix(f"Start it with `{interpreter}`", changes)
    message = f"Windows cannot start a `{plain(suffix)}` file, and Codex uses no shell."
    yield on_server(
        SCRIPT_AS_COMMAND, server, "command", message, None if server.plugin_id else fix
    )


def _unwrapping(subject: Subject) -> Fix | None:
    """In WSL, the program behind `cmd.exe` would be another one, so there is no such fix."""
    words = without_cmd(subject.command, subject.arguments)
    if not (WINDOWS and words and words[1:] and subject.owns("command")):
        return None
    caveat = "`cmd /c` was left out, since it would cut an address at its `&`."
    return Fix("Start it without `cmd /c`", command_changes(subject, words), caveat=caveat)


def _local_name(path: str, host: Host) -> str | None:
    """This system's name for a path of the other, if there is such a file."""
    if WINDOWS:
        found = re.fullmatch(rf"(?s)(?:{WSL_DRIVES}|/cygdrive)?/([a-z])/(.*)", path)
        local = found and f"{found[1].upper()}:\\" + found[2].replace("/", "\\")
    elif found := re.fullmatch(_IN_WSL, path):
        local = found[1].replace("\\", "/")
    else:
        found = re.fullmatch(_ON_A_DRIVE, path)
        local = found and f"{WSL_DRIVES}/{found[1].lower()}/" + found[2].replace("\\", "/")
    return local if local and host.disk.look(os.path.exists, local) else None


def _respelling(at: KeyPath, local: str, prefix: str = "") -> Fix:
    title = f"Write the path for {'Windows' if WINDOWS else 'WSL'} only"
    return Fix(title, [Set(at, prefix + local)])


def _runs_here(server: Server) -> bool:
    """False for a program that takes another system's paths, such as `node.exe` in WSL."""
    command = str(server.settings.get("command", ""))
    is_windows_program = not WINDOWS and (re.search(_PROGRAM, command) or origin_of(command))
    words = [command, *map(str, server.settings.get("args", [])[:2])]
    leaves = any(GATEWAY.fullmatch(word) or ENGINE.fullmatch(word) for word in words)
    return not (is_windows_program or leaves)


def _has_own_args(server: Server) -> bool:
    """Whether rewriting `args` beside the command would neither copy nor lose another file's."""
    return server.decider("args") in (None, server.decider("command"))
