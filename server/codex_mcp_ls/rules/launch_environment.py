"""Compares what the shell has, what Codex forwards and what its daemon was started with.

Values are compared here, but a message only ever holds the names of variables.
"""

import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from codex_mcp_ls.config.launch import (
    INHERITED,
    child_cwd,
    child_environment,
    named_variables,
)
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.redact.credentials import is_secret_name, is_variable_name
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Finding, Fix, Rule, on_server
from codex_mcp_ls.rules.forwarding import UNFORWARDED_VARIABLE
from codex_mcp_ls.rules.rule_inputs import Host
from codex_mcp_ls.system.folders import is_relative_path
from codex_mcp_ls.system.variables import folded_name
from codex_mcp_ls.toml.changes import Append, Remove, Set

STALE_DAEMON = Rule(
    "stale-daemon",
    "warning",
    "Codex's daemon outlives every chat, and keeps the variables, the `PATH` and the `.env` that "
    "it was started with. Only names are shown.",
    "None.",
)
RELATIVE_CWD = Rule(
    "relative-cwd",
    "info",
    "A relative `cwd` starts in the folder where Codex's daemon was first started, which need not "
    "be this project. It is a warning while a daemon from another folder runs.",
    'Removes `cwd = "."`, since without one a server starts in the chat\'s folder; or writes out '
    "the path.",
    '[mcp_servers.notes]\ncommand = "sh"\ncwd = "."\n',
)
MISSING_VARIABLE = Rule(
    "missing-variable",
    "warning",
    "The entry or the server asks for a variable that is set neither here nor in `.env` in the "
    "Codex home. Codex starts the server without it, and says nothing. It is only a note if the "
    "name does not sound like that of a credential.",
    "None.",
    '[mcp_servers.errors]\ncommand = "sh"\nenv_vars = ["ERRORS_AUTH_TOKEN"]\n',
)
RULES = (STALE_DAEMON, RELATIVE_CWD, MISSING_VARIABLE)

_RESTART = "Run `codex app-server daemon restart` where {} set; this ends running chats."
_NAME = re.compile(r"(?<![\w./-])[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++(?![\w/-])")
_LACK = re.compile(
    r"(?i)not set|unset|missing|requir|undefined|not defined|not found|empty|must|KeyError|"
    r"\bset\b|provide|\bno\b|need"
)
_PROXIES = "HTTPS_PROXY HTTP_PROXY ALL_PROXY NO_PROXY https_proxy http_proxy all_proxy no_proxy"
# Programs often fail for want of one of these without naming it.
_SYMPTOMS = {
    r"(?i)\bdisplay\b|X server": "DISPLAY WAYLAND_DISPLAY XAUTHORITY",
    r"(?i)docker daemon|docker\.sock|podman\.sock": "DOCKER_HOST DOCKER_CONTEXT XDG_RUNTIME_DIR",
    r"publickey|authentication agent": "SSH_AUTH_SOCK",
    r"(?i)d-?bus|keyring": "DBUS_SESSION_BUS_ADDRESS",
    r"No module named": "PYTHONPATH",
    r"shared librar": "LD_LIBRARY_PATH",
    r"(?i)ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH|dns error|name resolution|is unreachable": (
        _PROXIES
    ),
}
MAX_GUESSES = 6
# What Codex itself reads in order to reach an HTTP server.
_ROUTING = (*_PROXIES.split(), "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE")


def check_environment(server: Server, host: Host) -> Iterator[Finding]:
    """What can be seen without starting the server. None of it need keep it from starting."""
    if not host.is_teammates and (names := _local_names(server)):
        yield from _missing(server, names, host)
        yield from _stale_variables(server, names, host)
    if "command" in server.settings:
        yield from _stale_path(server, host)
        yield from _relative_cwd(server, host)


def blame_variables(server: Server, stderr: str, host: Host) -> Finding | None:
    """For a server that has failed: the variables that its last words show it to lack."""
    if "command" not in server.settings or not stderr:
        return None
    given, here = child_environment(server.settings, host.environment), host.environment
    lines = [line for line in stderr.splitlines() if _LACK.search(line)]
    asked = [name for line in lines for name in _NAME.findall(line) if name not in given]
    named = [name for name in asked if here.get(name)]
    unset = [name for name in asked if is_secret_name(name)]
    guessed = (name for name in _guesses(server, stderr, host) if name not in given)
    names = list(dict.fromkeys(named or unset or guessed))[:MAX_GUESSES]
    if not names or named_variables(server.settings).issuperset(names):
        return None
    listed, it = _listed(names), _it(names)
    if unset and not named:
        message = f"It asks for {listed}, which {host.whose} lacks."
        cure = f"{setting_advice(names, host)} Then add {it} to `env_vars`."
        return replace(_forwarding(MISSING_VARIABLE, server, names, message, cure), needs=(*names,))
    message = f"{listed} {_is(names)} set in {host.whose}, but Codex does not pass {it} on"
    message += "." if named else ", which may be why."
    return _forwarding(UNFORWARDED_VARIABLE, server, names, message, f"Add {it} to `env_vars`.")


def daemon_difference(server: Server, host: Host) -> str | None:
    """For a server that has failed with the daemon's variables: those in which ours differ."""
    here, there = host.environment, host.launch_environment
    names, command = _local_names(server), server.settings.get("command")
    if command is None:
        names += _ROUTING
    elif (
        len({host.find(command, each.get("PATH"), host.context.cwd) for each in (here, there)}) > 1
    ):
        names.append("PATH")
    differing = [name for name in dict.fromkeys(names) if here.get(name) != there.get(name)]
    if not differing:
        return None
    return (
        f"It was tried with the variables of Codex's daemon, which differs from {host.whose} in "
        f"{_listed(differing)}. If that is why, run `codex app-server daemon restart`."
    )


def takes_from_dotenv(server: Server, host: Host) -> bool:
    return not host.dotenv_names.isdisjoint(_local_names(server))


def is_unset(name: str, host: Host) -> bool:
    """Whether neither a new Codex nor the running daemon would have a value for it."""
    if host.environment.get(name):
        return False
    return not (host.daemon and host.daemon.environment.get(name))


def setting_advice(names: list[str], host: Host) -> str:
    """How to give Codex these unset variables."""
    dotenv = host.short(host.context.dotenv_file)
    then = " (then restart its daemon)" if host.daemon else ""
    if unread := [name for name in names if name in host.unread_names]:
        line = min(host.unread_names[name] for name in unread)
        return (
            f"Codex cannot read {_listed(unread)} in {dotenv}, from line {line}. Write one "
            f"NAME='value' to a line, and close every quote{then}."
        )
    return f"Set {_it(names)} in {dotenv} or where Codex starts{then}."


def _guesses(server: Server, stderr: str, host: Host) -> Iterator[str]:
    for symptom, names in _SYMPTOMS.items():
        if re.search(symptom, stderr):
            yield from filter(host.environment.get, map(folded_name, names.split()))
    if re.search(r"(?i)token|key|credential|auth|secret|password|\b401\b", stderr):
        words = set(re.findall(r"[A-Z0-9]{2,}", server.name.upper())) - {"MCP", "SERVER"}
        for name in sorted(host.environment):
            if name.partition("_")[0] in words and is_secret_name(name):
                yield name


def _forwarding(rule: Rule, server: Server, names: list[str], message: str, cure: str) -> Finding:
    # A new list in another file would replace the one that is in effect.
    key = "env_vars" if "env_vars" in server.settings else "command"
    changes = [Append((*server.key, "env_vars"), name) for name in names]
    fix = Fix(f"Add {_listed(names)} to `env_vars`", changes)
    if server.plugin_id:
        cure = f"Only the plugin's author can add {_it(names)} to its `env_vars`."
    fixes = () if server.plugin_id else (fix,)
    return on_server(rule, server, key, message, *fixes, cure=cure)


def _local_names(server: Server) -> list[str]:
    """The variables of this machine that the entry asks for."""
    entries = server.settings.get("env_vars", ())
    remote = {e["name"] for e in entries if isinstance(e, dict) and e.get("source") == "remote"}
    return sorted(filter(is_variable_name, named_variables(server.settings) - remote))


def _key_of(server: Server, name: str) -> str:
    """The setting that asks for a variable."""
    settings = server.settings
    if name == settings.get("bearer_token_env_var"):
        return "bearer_token_env_var"
    if name in settings.get("env_http_headers", {}).values():
        return "env_http_headers"
    return "env_vars" if "command" in settings else "http_headers_helper_env_vars"


def _missing(server: Server, names: list[str], host: Host) -> Iterator[Finding]:
    # Without its token a server cannot start at all, which is another rule's business.
    token = server.settings.get("bearer_token_env_var")
    if unset := [name for name in names if name != token and _lacks(server, name, host)]:
        verb = "connects to" if "url" in server.settings else "starts"
        message = f"{_listed(unset)} {_is(unset)} not set in {host.whose}, "
        message += f"so Codex {verb} the server without {_it(unset)}."
        yield on_server(
            MISSING_VARIABLE,
            server,
            _key_of(server, unset[0]),
            message,
            severity=None if any(map(is_secret_name, unset)) else "info",
            cure=setting_advice(unset, host),
            needs=tuple(unset),
        )


def _lacks(server: Server, name: str, host: Host) -> bool:
    """A script's `${NAME:-default}`, or a literal header of the same name, stands in for it."""
    settings = server.settings
    headers = (
        h for h, variable in settings.get("env_http_headers", {}).items() if variable == name
    )
    has_default = any(f"${{{name}:-" in word for word in settings.get("args", ()))
    has_default = has_default or any(h in settings.get("http_headers", ()) for h in headers)
    return not has_default and is_unset(name, host)


def _stale_variables(server: Server, names: list[str], host: Host) -> Iterator[Finding]:
    if (daemon := host.daemon) is None:
        return
    here, there = host.environment, daemon.environment
    differing = [name for name in names if here.get(name) and here[name] != there.get(name)]
    unsure = [name for name in differing if daemon.has_newer_dotenv and name in host.dotenv_names]
    lacking = [name for name in differing if name not in unsure and not there.get(name)]
    # Those that every server gets, such as TERM, differ between any two terminals.
    changed = [name for name in differing if name not in (*unsure, *lacking, *INHERITED)]
    dotenv = host.short(host.context.dotenv_file)
    for group, words in (
        (lacking, "was started without {}"),
        (changed, "was started with another value for {} than is set here"),
        (unsure, f"started before {dotenv} last changed, so it may lack the value of {{}} there"),
    ):
        if group:
            message = f"Codex's daemon {words.replace('{}', _listed(group))}."
            cure = _RESTART.format("it is" if len(group) == 1 else "they are")
            yield on_server(STALE_DAEMON, server, _key_of(server, group[0]), message, cure=cure)


def _stale_path(server: Server, host: Host) -> Iterator[Finding]:
    settings, cwd = server.settings, host.context.cwd
    command = settings["command"]
    if os.path.dirname(command) or "PATH" in settings.get("env", ()) or not host.daemon:
        return
    if host.daemon.has_newer_dotenv and "PATH" in host.dotenv_names:
        return
    ours, theirs = host.environment.get("PATH"), host.daemon.environment.get("PATH")
    if ours != theirs and host.find(command, ours, cwd) and not host.find(command, theirs, cwd):
        shown = masked_target({"command": command})
        message = f"`{shown}` is on the PATH here, but not on the one that Codex's daemon has."
        yield on_server(STALE_DAEMON, server, "command", message, cure=_RESTART.format("PATH is"))


def _relative_cwd(server: Server, host: Host) -> Iterator[Finding]:
    cwd, here = server.settings.get("cwd"), host.context.cwd
    # A path that wants expanding, or that is another system's, has a different fault.
    if (
        cwd is None
        or server.plugin_id
        or not is_relative_path(cwd)
        or re.match(r"[~$%\"']|\w:", cwd)
    ):
        return
    meant, path = os.path.normpath(child_cwd(server.settings, here)), (*server.key, "cwd")
    if meant == here:
        fix = Fix("Remove `cwd`", [Remove(path)])
        cure = "Remove `cwd`: without it a server starts in the chat's folder."
    else:
        fix, cure = Fix("Write out the full path", [Set(path, meant)]), "Write out the full path."
    is_elsewhere = host.daemon is not None and host.daemon.cwd != here
    if host.daemon and is_elsewhere:
        used = os.path.normpath(child_cwd(server.settings, host.daemon.cwd))
        message = f"Codex's daemon was started in another folder, so `cwd` means {plain(used)}."
    else:
        message = "A relative `cwd` starts where Codex's daemon is first started, maybe not here."
    severity = "warning" if is_elsewhere else None
    yield on_server(RELATIVE_CWD, server, "cwd", message, fix, severity=severity, cure=cure)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _it(names: list[str]) -> str:
    return "it" if len(names) == 1 else "them"


def _is(names: list[str]) -> str:
    return "is" if len(names) == 1 else "are"
