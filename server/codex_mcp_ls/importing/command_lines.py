"""Reads a client's `mcp add` line, a server's own command line, or a URL with its options."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from codex_mcp_ls.importing.candidates import (
    Candidate,
    Provenance,
    Reading,
    Remark,
    SourceScope,
    UnreadableError,
)
from codex_mcp_ls.importing.client_documents import read_document
from codex_mcp_ls.importing.client_keys import CLAUDE_CODE, GEMINI
from codex_mcp_ls.importing.json_text import parse_json
from codex_mcp_ls.importing.shell_words import ShellLine, shell_lines
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.redact.masking import key_label, masked_target
from codex_mcp_ls.toml.changes import Set, changed_values
from codex_mcp_ls.toml.document import Table
from codex_mcp_ls.toml.locator import KeyPath

_CLIENTS = {"claude": CLAUDE_CODE, "gemini": GEMINI}
_SHORT = {"-e": "--env", "-H": "--header", "-s": "--scope", "-t": "--transport", "-c": "--config"}
_SETTINGS: dict[str, KeyPath] = {
    "--url": ("url",),
    "--transport": ("type",),
    "--type": ("type",),
    "--timeout": ("timeout",),
    "--description": ("description",),
    "--bearer-token-env-var": ("bearer_token_env_var",),
    "--oauth-resource": ("oauth_resource",),
    "--oauth-client-id": ("oauth", "client_id"),
    "--oauth-client-secret": ("oauth", "client_secret"),
    "--client-id": ("oauth", "client_id"),
    "--callback-port": ("oauth", "callback_port"),
}
_LISTS = {"--include-tools": "includeTools", "--exclude-tools": "excludeTools"}
_WITHOUT_A_FORM = ("--config", "--enable", "--disable", "--oauth-client-registration")
_SWITCHES = ("--trust", "--client-secret", "--global")
_OPTIONS = {*_SETTINGS, *_LISTS, *_WITHOUT_A_FORM, *_SWITCHES, *_SHORT.values()}
_SCOPES: dict[str, SourceScope] = {"user": "user", "project": "project", "local": "project"}

_VARIABLE = re.compile(r"[A-Za-z_]\w*+=")
_HEADER = re.compile(r"[\w-]++ *+:(?!//)")
_ADDRESS = re.compile(r"(?i)<?(https?://\S+?)>?")
_WEB_PAGE = re.compile(r"(?i)https?://(www\.)?(github|gitlab)\.com/(?!api/)")
_NO_SCHEME = re.compile(r"(?i)[a-z][\w+.-]++://|(localhost|[\d.]++):\d|[\w-]+(\.[\w-]+)+/(mcp|sse)")
_SENTENCE = re.compile(r"[A-Z][a-z]+,?( [A-Za-z]+,?){3}")
_NOT_A_SERVER = re.compile(
    r"(npm|pnpm|yarn|bun|pip3?|pipx|uv( tool| pip)?|brew|cargo|go|apt|winget) (i|install|add)\b"
    r"|git clone|docker (pull|build)|npx (-y )?\S+ install\b|(claude|codex|gemini) mcp (?!serve\b)"
)


def read_command_lines(text: str, provenance: Provenance) -> Reading:
    """Beside an `mcp add` line, other commands are steps of a setup, and are only mentioned."""
    lines = list(shell_lines(text, provenance.cwd))
    adding = [line for line in lines if _adding_at(line.words)]
    if not adding:
        return _read_launch(lines, provenance)
    candidates = [found for line in adding for found in read_line(line, provenance).candidates]
    others = dict.fromkeys(_label(line) for line in lines if not _adding_at(line.words))
    remark = Remark("lost", f"Its other commands were not run: {', '.join(list(others)[:10])}.")
    return Reading(tuple(candidates), (remark,) if others else ())


def read_line(line: ShellLine, provenance: Provenance) -> Reading:
    if line.flaw:
        raise UnreadableError(line.flaw)
    if not (start := _adding_at(line.words)):
        return _read_launch([line], provenance)
    verb, words = line.words[start - 1], line.words[start:]
    programs = (os.path.splitext(os.path.basename(word))[0] for word in line.words[:start])
    client = next((_CLIENTS[name] for name in programs if name in _CLIENTS), "")
    provenance = replace(provenance, client=client)
    if verb == "--add-mcp":
        return read_document(_json_argument(words[:1]), provenance)
    options = _Options(words, command_after=2 if verb == "add" else None)
    if not options.plain:
        raise UnreadableError(f"`mcp {verb}` lacks the server's name")
    name, *rest = options.plain
    entry = _json_argument(rest) if verb == "add-json" else _launch(rest)
    if options.is_remote and entry.get("args") == []:
        entry = {"url": entry["command"]}
    reading = read_document({"mcpServers": {name: entry | options.entry}}, provenance)
    return Reading(tuple(map(options.applied_to, reading.candidates)))


def _adding_at(words: Sequence[str]) -> int:
    """Where the arguments of a client's command for adding a server start, or else 0."""
    for index, word in enumerate(words[:8]):
        if word == "--add-mcp" or (
            index > 1 and words[index - 1] == "mcp" and word in ("add", "add-json")
        ):
            return index + 1
    return 0


class _Options:
    """Sorts the words after `mcp add` into the client's options and the plain words.

    An option that no client has belongs to the server, once `command_after` plain words have been
    seen. So do all words after `--`.
    """

    def __init__(self, words: Sequence[str], command_after: int | None) -> None:
        self.entry: Table = {}
        self.plain: list[str] = []
        self.scope: str | None = None
        self.remarks: list[Remark] = []
        self._left = list(reversed(words))
        while self._left and (word := self._left.pop()) != "--":
            flag, equals, value = word.partition("=")
            flag = _SHORT.get(flag, flag)
            has_command = command_after is not None and len(self.plain) >= command_after
            in_command = has_command and not self._ends_with_an_address()
            if flag in _OPTIONS and not (in_command and self._is_the_servers(flag, value)):
                self._take(flag, value if equals else None)
            elif word.startswith("-") and not in_command:
                raise UnreadableError(f"its option `{key_label(flag)}` is not known")
            else:
                self.plain.append(word)
        self.plain += reversed(self._left)

    @property
    def is_remote(self) -> bool:
        return self.entry.get("type", "stdio") not in ("stdio", "local")

    def applied_to(self, candidate: Candidate) -> Candidate:
        remarks = (*candidate.remarks, *self.remarks)
        return replace(candidate, scope=_SCOPES.get(self.scope or ""), remarks=remarks)

    def _ends_with_an_address(self) -> bool:
        """A README may give a placeholder for it."""
        last = self.plain[-1]
        is_first = len(self.plain) == 2
        return is_first and bool(self.is_remote or _ADDRESS.fullmatch(last) or last[:1] == "<")

    def _is_the_servers(self, flag: str, value: str) -> bool:
        """With no `--`, a client takes its own options from among the server's arguments."""
        value = value or "".join(self._left[-1:])
        if flag == "--env":
            return not _VARIABLE.match(value) or self.plain[1] in ("docker", "podman")
        return not (flag == "--scope" and value in _SCOPES)

    def _take(self, flag: str, value: str | None) -> None:
        if flag == "--global":
            self.scope = "user"
        elif flag in _SWITCHES:
            self._lose(flag)
        elif value is None and not self._left:
            raise UnreadableError(f"`{flag}` lacks its value")
        else:
            self._set(flag, self._left.pop() if value is None else value)

    def _set(self, flag: str, value: str) -> None:
        if flag == "--env":
            self._pairs("env", value, _VARIABLE, "`--env` takes NAME=VALUE")
        elif flag == "--header":
            self._pairs("headers", value, _HEADER, '`--header` takes "Name: value"')
        elif flag == "--scope":
            if value not in _SCOPES:
                raise UnreadableError("`--scope` takes user, project or local")
            self.scope = value
        elif flag in _LISTS:
            self.entry.setdefault(_LISTS[flag], []).extend(value.replace(",", " ").split())
        elif flag in _SETTINGS:
            is_number = flag in ("--timeout", "--callback-port") and re.fullmatch(
                r"\d{1,12}", value
            )
            change = Set(_SETTINGS[flag], int(value) if is_number else value)
            self.entry = changed_values(self.entry, change)
        else:
            self._lose(flag)

    def _pairs(self, key: str, first: str, start: re.Pattern[str], advice: str) -> None:
        """Claude Code takes several after one option."""
        pairs = [first]
        while self._left and start.match(self._left[-1]):
            pairs.append(self._left.pop())
        for pair in pairs:
            if name := start.match(pair) or _VARIABLE.match(pair):
                value = pair[name.end() :]
                table = self.entry.setdefault(key, {})
                table[name[0][:-1].strip()] = value if key == "env" else value.strip()
            elif key == "env" and pair.isupper() and is_variable_name(pair):
                self.entry.setdefault("env_vars", []).append(pair)
            else:
                raise UnreadableError(advice)

    def _lose(self, flag: str) -> None:
        self.remarks.append(Remark("lost", f"`{flag}` was left out."))


def _json_argument(words: Sequence[str]) -> Table:
    text = " ".join(words)
    # Windows PowerShell needs the quotes escaped even inside single quotes.
    is_escaped = re.match(r'\s*\{\s*\\"', text)
    parsed = parse_json(re.sub(r'\\(["\\])', r"\1", text) if is_escaped else text).value
    if not isinstance(parsed, dict):
        raise UnreadableError("its JSON is not an object")
    return parsed


def _launch(words: Sequence[str]) -> Table:
    """The entry for a command with its arguments, or for an address."""
    if len(words) == 1 and (address := _ADDRESS.fullmatch(words[0])):
        return {"url": address[1]}
    start = 1 if words[:1] == ["env"] and _VARIABLE.match("".join(words[1:2])) else 0
    end = next((i for i in range(start, len(words)) if not _VARIABLE.match(words[i])), len(words))
    if end == len(words):
        return {}
    env = dict(word.split("=", 1) for word in words[start:end])
    return {"command": words[end], "args": list(words[end + 1 :])} | ({"env": env} if env else {})


def _read_launch(lines: list[ShellLine], provenance: Provenance) -> Reading:
    if not lines:
        raise UnreadableError("it holds only comments")
    *steps, line = lines
    if flaw := next((each.flaw for each in lines if each.flaw), None):
        raise UnreadableError(flaw)
    setup = _setup(steps)
    options = _Options(line.words, None) if _ADDRESS.fullmatch(line.words[0]) else None
    if options and len(options.plain) > 1:
        raise UnreadableError("only options such as `--header` may follow a URL")
    entry = _launch(options.plain if options else line.words)
    _check_launch(entry, provenance)
    entry |= setup | {"env": setup.get("env", {}) | entry.get("env", {})}
    reading = read_document(entry | (options.entry if options else {}), provenance)
    return Reading(tuple(map(options.applied_to, reading.candidates))) if options else reading


def _setup(steps: list[ShellLine]) -> Table:
    """What `cd` and `export` before a server's command mean for its entry."""
    setup: Table = {}
    for words in (_as_in_sh(step.words) for step in steps):
        if words[0] == "cd" and len(words) == 2:
            setup["cwd"] = os.path.join(setup.get("cwd", ""), words[1])
        elif words[0] == "export" and all(map(_VARIABLE.match, words[1:])):
            setup.setdefault("env", {}).update(word.split("=", 1) for word in words[1:])
        else:
            raise UnreadableError(
                "it is not JSON, TOML, YAML, an `mcp add` line, a URL or a single command"
            )
    return setup


def _as_in_sh(words: list[str]) -> list[str]:
    """Respell cmd's `cd /d` and `set`, and PowerShell's `$env:NAME = VALUE`."""
    verb = words[0].lower()
    if verb == "cd" and len(words) == 3 and words[1].lower() == "/d":
        return ["cd", words[2]]
    if verb == "set" and len(words) == 2:
        return ["export", words[1]]
    # More words after the `=` would be a command for PowerShell to run.
    if assignment := re.fullmatch(r"\$\{(\w++)\}\0?=\0?([^\0]*+)", "\0".join(words)):
        return ["export", "=".join(assignment.groups())]
    return words


def _check_launch(entry: Table, provenance: Provenance) -> None:
    if _WEB_PAGE.match(entry.get("url", "")):
        raise UnreadableError("that is a web page; copy the server's command or JSON from it")
    if "url" in entry:
        return
    command = entry.get("command", "")
    if not re.search(r"\w|^[~./]+$", command) or re.match(r"[-\[({<]|.*:$", command):
        raise UnreadableError("it does not start with the name of a program")
    if _NO_SCHEME.match(command):
        raise UnreadableError("Codex reaches only a URL that starts with http:// or https://")
    if _NOT_A_SERVER.match(" ".join([command, *entry["args"][:4]])):
        raise UnreadableError("that command sets something up; give the one that starts the server")
    if _SENTENCE.match(" ".join([command, *entry["args"][:3]])):
        raise UnreadableError("that is a sentence; copy the server's command or JSON")
    path = re.sub(r"^~(?=[/\\]|$)", lambda _: provenance.user_dir, command)
    is_path = path != command or re.search(r"[/\\]|^\.+$", command)
    if is_path and os.path.isdir(os.path.join(provenance.cwd, path)):
        raise UnreadableError("that is a folder, and a server is a program or a URL")
    if is_path and not entry["args"] and not os.path.exists(os.path.join(provenance.cwd, path)):
        raise UnreadableError("there is no program at that path")


def _label(line: ShellLine) -> str:
    program = line.words[0].partition("=")[0]
    return f"`{masked_target({'command': program})[:40]}`"
