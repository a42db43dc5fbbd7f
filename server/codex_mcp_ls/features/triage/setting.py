"""What all servers depend on: the installed Codex, its daemon, the config and trust."""

import os
from collections.abc import Iterator

from codex_mcp_ls.codex.binary.installation import answers, missing_code_mode_host, native_binary
from codex_mcp_ls.codex.versions import UPGRADE_ADVICE, get_unsupported_reason
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import PREFERENCES
from codex_mcp_ls.features.triage.report import CommandLine, Level, Trouble
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import count, some
from codex_mcp_ls.rules.layering import UNTRUSTED_PROJECT
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.workspace.codex_link import UNREACHABLE
from codex_mcp_ls.workspace.follower import Follower
from codex_mcp_ls.workspace.workspace import Workspace

MAX_PROBLEMS = 10
UNSUPPORTED_CODE = "codex-unsupported"

_STALLS = "That is Codex's own trouble, not a slow MCP server."


def setting_of(follower: Follower, binary: str | None, version: str | None) -> dict[str, str]:
    workspace, guest, setting = follower.workspace, follower.link.guest, {}
    context = workspace.context
    if not workspace.is_remote:
        setting = {
            "Codex": f"{plain(binary)}, version {version or 'unknown'}" if binary else "not found",
            "Home": plain(context.home),
            "Folder": plain(context.cwd),
            "PATH": f"{plain(context.environ.get('PATH', ''))} ({workspace.whose_environment})",
        }
        layers = workspace.saved.files.values()
        if pushed := {plain(x.real): None for x in layers if x.path in PREFERENCES.values()}:
            setting["Admin"] = f"managed preferences in {' and '.join(pushed)}, above every file"
    address = plain(guest.endpoint.socket_path or "") or masked_target({"url": guest.endpoint.url})
    if not guest.connection:
        state = "unsupported" if guest.is_unsupported else "no answer" if guest.problem else "none"
        return setting | {"Daemon": f"{state} at {address}"}
    setting["Daemon"] = f"{plain(guest.connection.version_text)} at {address}"
    # A Codex with a profile or flags runs outside the daemon, which is then not looked at.
    if not (workspace.is_remote or context.profile or context.overrides):
        daemon = workspace.host.daemon
        setting["Daemon"] += (
            f", started in {plain(daemon.cwd)}"
            if daemon
            else "; its folder and variables cannot be seen from here"
        )
    return setting | {"Thread": workspace.attachment.note}


def connection_troubles(follower: Follower) -> Iterator[Trouble]:
    problem = follower.link.problem
    if follower.link.guest.is_unsupported:
        level: Level = "error" if follower.workspace.is_remote else "warning"
        cause = problem.removesuffix(f" {UPGRADE_ADVICE}")
        yield Trouble(level, UNSUPPORTED_CODE, cause, UPGRADE_ADVICE)
    elif follower.workspace.is_remote and not follower.connection:
        cure = "Check its address and token, and that it runs."
        yield Trouble("error", "unreachable", f"{UNREACHABLE} {problem}".strip(), cure)
    elif problem:
        cure = "Run `codex app-server daemon restart`; this ends running chats."
        yield Trouble("error", "codex-stalls", f"{problem} {_STALLS}", cure)


def installation_trouble(
    workspace: Workspace, binary: str | None, version: str | None
) -> Trouble | None:
    """This blocks. A known version may be from the cache, so it does not show that Codex runs."""
    short = workspace.saved.short
    if binary is None:
        wanted = plain(workspace.options.codex_path or "codex")
        cause = f"`{wanted}` was not found, so Codex's own verdict on the config is missing."
        return Trouble("note", "codex-missing", cause, "Install it, or give its path.")
    if version is None or not answers(binary):
        cause = f"{short(binary)} stalls or fails before it answers. {_STALLS}"
        return Trouble("error", "codex-stalls", cause, "Reinstall Codex.")
    if reason := get_unsupported_reason(version):
        return Trouble("warning", UNSUPPORTED_CODE, reason, UPGRADE_ADVICE)
    if missing_code_mode_host(binary):
        cause = (
            f"codex-code-mode-host is missing beside {short(native_binary(binary))} and from "
            "`codex-resources`, so the model gets no tools although every server connects."
        )
        return Trouble("error", "code-mode-host", cause, "Reinstall Codex.")
    return None


def missing_profile(workspace: Workspace) -> Iterator[Trouble]:
    file = workspace.context.profile_file
    if file and not workspace.is_remote and not os.path.exists(file):
        cause = f"{workspace.saved.short(file)} is missing, and Codex goes on without that profile."
        yield Trouble("warning", "missing-profile", cause, "Check how its name is spelt.")


def refused_config(workspace: Workspace, command: CommandLine) -> Trouble:
    saved = workspace.saved
    first, *rest = map(saved.describe, saved.problems[:MAX_PROBLEMS])
    more = f" It has {count(len(saved.problems) - 1, 'more fault')}." if rest else ""
    cause = f"The config does not load, so no server starts. {first}{more}"
    cure = f"Mend that; {command('check')} explains each fault."
    layer = saved.files.get(saved.file_of(saved.problems[0]))
    if layer and layer.active and not workspace.is_remote:
        refusals = [found for found in workspace.checker.check(saved, layer) if found.refuses]
        if any(fix.automatic for found in refusals[:1] for fix in found.fixes):
            cure = f"Run {command('check', '--fix')}."
        elif refusals and refusals[0].cure:
            cure = refusals[0].cure
    return Trouble("error", "invalid-config", cause, cure, evidence=tuple(rest))


def untrusted_projects(
    workspace: Workspace, name: str | None, command: CommandLine
) -> Iterator[Trouble]:
    """An error if it keeps a server that was asked about from starting."""
    saved = workspace.saved
    for layer in saved.projects:
        if layer.active or not layer.document.text.strip():
            continue
        entries = lookup(layer.values, (SERVERS,))
        names = [n for n in entries if name in (None, n)] if isinstance(entries, dict) else []
        if name and not names:
            continue
        level: Level = "error" if any(n not in saved.servers for n in names) else "warning"
        cause = f"{saved.short(layer.path)} is ignored: the project is not trusted."
        cause += f" What it says of {some(names)} was not tried." if names else ""
        trusted = workspace.if_trusted()
        faults = [trusted.describe(p) for p in trusted.problems if trusted.file_of(p) == layer.path]
        cause += f" Once trusted, it would stop Codex. {faults[0]}" if faults else ""
        cure = f"Run {command('trust')}, which first shows what it would run."
        yield Trouble(level, UNTRUSTED_PROJECT.code, cause, cure)
