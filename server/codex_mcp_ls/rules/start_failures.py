"""Why a server does not start: what Codex or a probe reported, or else what can be seen."""

import ntpath
import os
from collections.abc import Iterator

from msgspec.structs import replace

from codex_mcp_ls.codex.causes import NO_SUCH_FILE
from codex_mcp_ls.config.launch import child_cwd
from codex_mcp_ls.config.servers import (
    BUILT_IN_NAME,
    NAME_RULE,
    Server,
    is_valid_name,
    valid_name_for,
)
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.credentials import is_variable_name
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.failure_words import failure_in_words
from codex_mcp_ls.rules.findings import Finding, Fix, Link, Offer, Rule, free_name, on_server
from codex_mcp_ls.rules.installed_programs import full_path_fixes
from codex_mcp_ls.rules.launch_environment import (
    blame_variables,
    check_environment,
    is_unset,
    setting_advice,
)
from codex_mcp_ls.rules.other_systems import local_fixes, origin_of, unstartable_script
from codex_mcp_ls.rules.rule_inputs import Host, Reports
from codex_mcp_ls.system.variables import environment_of
from codex_mcp_ls.toml.changes import Set

REQUIRED_SERVER_FAILED = Rule(
    "required-server-failed",
    "error",
    "When a server with `required = true` cannot start, Codex does not start either.",
    "Cures the cause, makes the server optional, or disables it.",
    '[mcp_servers.db]\ncommand = "db-mcp-not-installed"\nrequired = true\n',
)
COMMAND_NOT_FOUND = Rule(
    "command-not-found",
    "warning",
    "The command is not on the `PATH` that the server would get. Codex may have been started "
    "with another `PATH` than your editor; its own report of the server outranks this guess.",
    "Writes the full path, if the command is in a usual install folder. A script that needs its "
    "interpreter from there also gets `env.PATH`. For a command of another system, it drops "
    "`cmd /c` or the folder, or translates the path between Windows and WSL.",
    '[mcp_servers.sheets]\ncommand = "sheets-mcp-not-installed"\n',
)
MISSING_CWD = Rule(
    "missing-cwd",
    "warning",
    "Codex cannot start a server in a folder that does not exist.",
    "Translates the path between Windows and WSL, if that gives a folder.",
    '[mcp_servers.notes]\ncommand = "sh"\ncwd = "/no/such/folder"\n',
)
UNSET_VARIABLE = Rule(
    "unset-variable",
    "warning",
    "The token's variable is unset or empty, both here and in `.env` in the Codex home.",
    "None.",
    '[mcp_servers.tracker]\nurl = "https://mcp.example/mcp"\nbearer_token_env_var = "NOT_SET"\n',
)
INVALID_NAME = Rule(
    "invalid-name",
    "error",
    f"Codex lists a server of any name, but starts it only if the name holds just {NAME_RULE}.",
    "Renames it to a free name, with its sub-tables and in every file.",
    '[mcp_servers."Sales Tools"]\ncommand = "sh"\n',
)
SERVER_FAILED = Rule(
    "server-failed",
    "warning",
    "The running Codex or a probe could not start this exact definition.",
    "Raises the timeout or changes the address where that would help; probes again.",
)
NEEDS_LOGIN = Rule(
    "needs-login", "warning", "The running Codex has no valid login to the server.", "Logs in."
)
REQUIRED_UNVERIFIED = Rule(
    "required-unverified",
    "hint",
    "Codex depends on this server, and nothing has shown yet that it starts.",
    "Probes it.",
    '[mcp_servers.db]\ncommand = "sh"\nrequired = true\n',
)
RULES = (
    REQUIRED_SERVER_FAILED,
    COMMAND_NOT_FOUND,
    MISSING_CWD,
    UNSET_VARIABLE,
    INVALID_NAME,
    SERVER_FAILED,
    NEEDS_LOGIN,
    REQUIRED_UNVERIFIED,
)

# The package to install, for the launchers that READMEs take for granted.
_COMES_WITH = {"npx": "Node.js", "node": "Node.js", "uvx": "uv", "bunx": "Bun", "dnx": ".NET 10"}


def check_starting(server: Server, reports: Reports, host: Host) -> Iterator[Finding]:
    if not server.enabled or server.problems:
        return
    name, probe = server.name, reports.probe
    causes = list(_reported_causes(server, reports, host))
    is_vouched_for = reports.live == "connected" or (probe is not None and probe.ok)
    # Codex's "No such file or directory" does not say which, and comes with no fix.
    is_vague = probe is None and NO_SUCH_FILE in (reports.live_error or "")
    if not is_vouched_for and (not causes or is_vague):
        causes = list(visible_causes(server, host)) or causes
    for cause in causes:
        yield _as_required(server, cause) if server.required else cause
    if server.settings.get("environment_id", "local") == "local":
        yield from check_environment(server, host)
        has_failed = probe is not None and probe.ok is False and not is_vouched_for
        if probe and has_failed and (blamed := blame_variables(server, probe.stderr, host)):
            yield blamed
    if not causes and server.required and not is_vouched_for and not host.is_teammates:
        message = f"Codex will not start unless {plain(name)} does, and that is not yet checked."
        offers = [Offer("Probe now", "probe", {"name": name})]
        yield on_server(REQUIRED_UNVERIFIED, server, "required", message, offers=offers)


def visible_causes(server: Server, host: Host) -> Iterator[Finding]:
    """What keeps the server from starting, as far as can be seen without running it."""
    settings = server.settings
    if server.name == BUILT_IN_NAME or not is_valid_name(server.name):
        yield _invalid_name(server)
    if settings.get("environment_id", "local") != "local":
        return
    if host.is_teammates and not _starts_from_the_project(server, host):
        return
    variable = settings.get("bearer_token_env_var")
    if variable and is_variable_name(variable) and is_unset(variable, host):
        message = f"{variable} is not set in {host.whose}; Codex's may differ. "
        message += "Without it the server cannot start."
        cure = setting_advice([variable], host)
        yield on_server(
            UNSET_VARIABLE, server, "bearer_token_env_var", message, cure=cure, needs=(variable,)
        )
    if "command" not in settings:
        return
    cwd = child_cwd(settings, host.context.cwd)
    if "cwd" in settings and not host.disk.look(os.path.isdir, cwd):
        message = f"The folder {plain(cwd)} does not exist, so the server cannot start."
        fixes = local_fixes(server, "cwd", None, host)
        yield on_server(
            MISSING_CWD, server, "cwd", message, *fixes, cure=origin_of(settings["cwd"])
        )
        return
    command, own_path = settings["command"], environment_of(settings.get("env", {})).get("PATH")
    search_path = host.environment.get("PATH") if own_path is None else own_path
    if program := host.find(command, search_path, cwd):
        yield from unstartable_script(server, program, host)
    else:
        yield _command_not_found(server, search_path, own_path is not None, host)


def _command_not_found(
    server: Server, search_path: str | None, has_own_path: bool, host: Host
) -> Finding:
    command = server.settings["command"]
    if ntpath.dirname(command):  # This knows the separators of every system.
        where, cure = "is not an executable file", ""
    elif has_own_path:
        where = "is not on the PATH that this entry's `env` sets"
        cure = "That replaces the whole PATH, so add the command's folder to it."
    else:
        where = f"is not on the PATH of {host.whose}; Codex's may differ"
        cure = f"Install {_COMES_WITH.get(command, 'it')}, or write the command's full path."
    return on_server(
        COMMAND_NOT_FOUND,
        server,
        "command",
        f"The command `{masked_target({'command': command})}` {where}.",
        *local_fixes(server, "command", search_path, host),
        cure=origin_of(command) or cure,
        deferred=lambda _: full_path_fixes(server, search_path, host),
    )


def _starts_from_the_project(server: Server, host: Host) -> bool:
    """Whether its program is in a folder of the clone. A build's folder may not be there yet."""
    folder, cwd = (
        os.path.dirname(server.settings.get("command", "")),
        server.settings.get("cwd", ""),
    )
    if not folder or os.path.isabs(os.path.join(cwd, folder)):
        return False
    return bool(host.disk.look(os.path.isdir, os.path.join(host.context.cwd, cwd, folder)))


def _invalid_name(server: Server) -> Finding:
    valid = valid_name_for(server.name)
    message = f"Codex will not start a server whose name holds more than {NAME_RULE}"
    if server.name == BUILT_IN_NAME:
        valid, message = "apps", "Codex keeps this name for itself and never starts the entry."

    def renaming(snapshot: Snapshot) -> Iterator[Offer]:
        # The request follows the name into other folders' files, which an edit here cannot.
        name = free_name(valid, snapshot.servers)
        yield Offer(f"Rename to {name}", "rename", {"name": server.name, "newName": name})

    return on_server(
        INVALID_NAME, server, None, message, deferred=None if server.plugin_id else renaming
    )


def _reported_causes(server: Server, reports: Reports, host: Host) -> Iterator[Finding]:
    params, probe = {"name": server.name}, reports.probe
    again = [Offer("Probe again" if probe else "Probe for the cause", "probe", params)]
    if reports.live == "authenticationRequired":
        message = f"Codex is not logged in to {plain(server.name)}, so it has none of its tools."
        yield on_server(
            NEEDS_LOGIN, server, None, message, offers=[Offer("Log in", "login", params)]
        )
    elif probe and probe.ok is False and reports.live != "connected":
        fix, key = None, "command" if "command" in server.settings else "url"
        if probe.fix and not server.plugin_id:
            setting, value = probe.fix
            title = f"Set `{setting}` to {masked_target({'url': value}) or value}"
            fix = Fix(title, [Set((*server.key, setting), value)])
            key = setting if setting in server.settings else key
        yield on_server(
            SERVER_FAILED,
            server,
            key,
            f"Probe failed. {probe.message}",
            fix,
            offers=again,
            cure=probe.cure or "",
        )
    elif reports.live == "failed":
        why = failure_in_words(server, reports.live_error or "it stopped running", host)
        message = f"Codex could not start it: {plain(why).removesuffix('.')}"
        if probe and probe.ok:
            message += ". It does start from here, so Codex's environment may differ."
        yield on_server(SERVER_FAILED, server, None, message, offers=again)


def _as_required(server: Server, cause: Finding) -> Finding:
    message = f"Codex will not start, because {plain(server.name)} is required. {cause.message}"

    def curing(snapshot: Snapshot) -> Iterator[Fix | Offer]:
        cure = cause.with_remedies(snapshot)
        yield from (replace(fix, file=cause.file) for fix in cure.fixes)
        yield from cure.offers or [Offer("Probe now", "probe", {"name": server.name})]

    optional = Fix("Make it optional", [Set((*server.key, "required"), False)])
    return on_server(
        REQUIRED_SERVER_FAILED,
        server,
        "required",
        message,
        None if server.plugin_id else optional,
        deferred=curing,
        links=[Link("The cause", cause.file, cause.path)],
    )
