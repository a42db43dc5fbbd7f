"""Command lines and addresses that Codex takes otherwise than they were meant."""

import os
import re
from collections.abc import Iterator

from codex_mcp_ls.config.keys import SERVER_KEYS
from codex_mcp_ls.config.launch import child_cwd
from codex_mcp_ls.redact.policy import may_hold_secret
from codex_mcp_ls.rules.command_words import is_address, outside_scripts, split_words
from codex_mcp_ls.rules.findings import Finding, Fix, Rule
from codex_mcp_ls.rules.rule_inputs import Host, Subject
from codex_mcp_ls.rules.shell_scripts import expanding, running
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.toml.changes import Change, Move, Remove, Set

COMMAND_LINE = Rule(
    "command-line",
    "warning",
    "`command` is one file name, and each item of `args` is one argument. Codex splits neither.",
    "Splits it.",
    '[mcp_servers.docs]\ncommand = "npx -y docs-mcp"\n',
)
LITERAL_QUOTES = Rule(
    "literal-quotes",
    "warning",
    "Codex runs no shell that would take the quotes off a path, so they become a part of its name. "
    "Windows' Copy as path adds them, and a path with spaces needs none.",
    "Removes them.",
    "[mcp_servers.notes]\ncommand = '\"C:\\Program Files\\Notes\\notes.exe\"'\n",
)
URL_AS_COMMAND = Rule(
    "url-as-command",
    "error",
    "Codex tries to run a `command`, even one that is an address.",
    "Renames the key to `url`.",
    '[mcp_servers.tracker]\ncommand = "https://mcp.example/mcp"\n',
)
INVALID_URL = Rule(
    "invalid-url",
    "warning",
    "Codex loads any `url`, but can connect only to one that starts with `http://` or `https://`.",
    "Adds the scheme.",
    '[mcp_servers.tracker]\nurl = "mcp.example/mcp"\n',
)
LEGACY_SSE = Rule(
    "legacy-sse",
    "info",
    "Codex speaks streamable HTTP only, and an address that ends in `/sse` is usually the older "
    "transport.",
    "Tries `/mcp`, or puts the `mcp-remote` bridge in between.",
    '[mcp_servers.tracker]\nurl = "https://mcp.example/sse"\n',
)
RULES = (COMMAND_LINE, LITERAL_QUOTES, URL_AS_COMMAND, INVALID_URL, LEGACY_SSE)

_SSE = re.compile(r"/sse/?(?=$|[?#])")
SHELL_SYNTAX = re.compile(r"&&|[|;<>`]|\$\(|^\w+=")
_QUOTED = re.compile(r"""(?P<flag>--?[\w-]++=|)(?P<quote>["'])(?P<path>(?:(?!\2).)+)\2""")
_FULL_PATH = re.compile(r"[A-Za-z]:[/\\]|\\\\[\w.$-]++\\|/[\w.-]++/")
_PACKED = re.compile(r"--?[\w-]++ +\S")


def check_launch_lines(subject: Subject) -> Iterator[Finding]:
    command, arguments, url = map(subject.table.get, ("command", "args", "url"))
    yield from _literal_quotes(subject)
    if isinstance(command, str) and is_address(command) and " " not in command:
        yield _url_as_command(subject)
    elif isinstance(command, str) and " " in command.strip() and not _QUOTED.fullmatch(command):
        yield from _command_line(subject, command.strip())
    if isinstance(arguments, list):
        yield from _packed_arguments(subject, arguments)
    if isinstance(url, str) and not is_address(url) and not url.startswith("$"):
        yield _invalid_url(subject, url)
    elif isinstance(url, str) and _SSE.search(url):
        yield _legacy_sse(subject, url)


def command_changes(subject: Subject, words: list[str]) -> list[Change]:
    arguments = [Set(subject.path("args"), words[1:])] if words[1:] else []
    return [Set(subject.path("command"), words[0]), *arguments]


def _literal_quotes(subject: Subject) -> Iterator[Finding]:
    strings = subject.strings("command", "cwd", "args", "env")
    found = {at: quoted for at, value in strings if (quoted := _QUOTED.fullmatch(value))}
    plain_words = set(outside_scripts(subject.command, subject.arguments) if found else ())
    for at, quoted in found.items():
        # Any other value may be JSON or code, which needs its quotes.
        names_a_file = len(at) == 1
        if not (names_a_file or _FULL_PATH.match(quoted["path"])):
            continue
        if at[0] == "args" and at[1] not in plain_words:
            continue
        path = subject.path(*at)
        changes = [Set(path, quoted["flag"] + quoted["path"])]
        caveat = None if names_a_file else f"The quotes round a path in `{at[0]}` were removed."
        fix = Fix("Remove the inner quotes", changes, automatic=names_a_file, caveat=caveat)
        message = "Codex takes the inner quotes as a part of this path. Spaces need none."
        yield LITERAL_QUOTES.at(subject.file, path, message, fix, on_value=True)


def _url_as_command(subject: Subject) -> Finding:
    table, path, fix = subject.table, subject.path("command"), None
    unused = {key: table[key] for key in ("args", "env", "env_vars", "cwd") if key in table}
    is_alone = len(subject.server.sources) == 1 and "url" not in table
    if is_alone and not may_hold_secret(unused):
        changes: list[Change] = [Move(path, subject.path("url"))]
        changes += (Remove(subject.path(key)) for key in unused)
        lost = " and ".join(f"`{key}`" for key, value in unused.items() if value)
        fix = Fix("Rename to `url`" + (f", and remove {lost}" if lost else ""), changes, not lost)
    message = "This is an address, which Codex would try to run as a program. It belongs in `url`."
    return URL_AS_COMMAND.at(subject.file, path, message, fix, on_value=True)


def _command_line(subject: Subject, command: str) -> Iterator[Finding]:
    cwd = child_cwd(subject.server.settings, subject.host.context.cwd)
    if subject.host.disk.look(os.path.isfile, os.path.join(cwd, command)):
        return
    words, fix = _program_and_arguments(command, cwd, subject.host), None
    if words in ([], [command]):
        return
    if subject.owns("args"):
        arguments = subject.server.settings.get("args", [])
        if not SHELL_SYNTAX.search(command):
            changes = command_changes(subject, [*words, *arguments])
            caveat = "`command` was taken for a whole command line, and split at its spaces."
            fix = Fix("Split into `command` and `args`", changes, caveat=caveat)
        elif not WINDOWS:
            script = " ".join([command, *(expanding(subject, word) for word in arguments)])
            fix = Fix("Run it through `sh`", running(subject, script, [command, *arguments]))
    message = "Codex takes this whole line as one file name, so the server will not start."
    yield COMMAND_LINE.at(subject.file, subject.path("command"), message, fix, on_value=True)


def _program_and_arguments(command: str, cwd: str, host: Host) -> list[str]:
    """`C:\\Program Files\\x.exe` and `/opt/My App/x` are one path, even on another machine."""
    first = command.split()[0]
    starts_a_path = re.search(r"[/\\]", first) and first[0] not in "'\"" and "=" not in first
    if not starts_a_path or host.disk.look(os.path.isfile, os.path.join(cwd, first)):
        return split_words(command)
    end = re.search(r"(?<=\.exe|\.cmd|\.bat) | (?=--?\w|[@/])", command)
    return (
        [command[: end.start()].strip(), *split_words(command[end.end() :])] if end else [command]
    )


def _packed_arguments(subject: Subject, arguments: list[object]) -> Iterator[Finding]:
    for index, word in enumerate(arguments):
        # After an option, it may be that option's value, as in `--jvm-args "-Xmx1g -server"`.
        is_value = index and str(arguments[index - 1]).startswith(("-", "/"))
        if isinstance(word, str) and _PACKED.match(word) and not is_value:
            split = [*arguments[:index], *split_words(word), *arguments[index + 1 :]]
            fix = Fix("Split it into arguments", [Set(subject.path("args"), split)])
            message = "Codex passes this as one argument, spaces and all."
            path = subject.path("args", index)
            yield COMMAND_LINE.at(subject.file, path, message, fix, on_value=True)
            return


def _invalid_url(subject: Subject, url: str) -> Finding:
    path, fix = subject.path("url"), None
    if re.fullmatch(r"[\w.-]+(:\d+)?([/?]\S*)?", url):
        scheme = "http://" if url.startswith(("localhost", "127.")) else "https://"
        fix = Fix(f"Add `{scheme}`", [Set(path, scheme + url)])
    message = "This does not start with `http://` or `https://`, so Codex cannot connect to it."
    return INVALID_URL.at(subject.file, path, message, fix, on_value=True)


def _legacy_sse(subject: Subject, url: str) -> Finding:
    path = subject.path("url")
    guess = Fix("Try `/mcp` instead (a guess)", [Set(path, _SSE.sub("/mcp", url))])
    bridge = None
    if not any(SERVER_KEYS[key].transport for key in subject.server.settings if key != "url"):
        words = ["npx", "-y", "mcp-remote", url, "--transport", "sse-only"]
        changes = [Move(path, subject.path("command")), *command_changes(subject, words)]
        bridge = Fix("Reach it through the `mcp-remote` bridge", changes)
    message = "This looks like a legacy SSE address, which Codex cannot connect to."
    return LEGACY_SSE.at(subject.file, path, message, guess, bridge, on_value=True)
