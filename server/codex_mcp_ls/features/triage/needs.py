"""What a newcomer to a project still lacks: variables, logins and programs."""

from collections.abc import Iterator, Sequence

from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.features.triage.report import Need, Trouble
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rules.findings import Finding, servers_at
from codex_mcp_ls.rules.launch_environment import check_environment
from codex_mcp_ls.rules.start_failures import COMMAND_NOT_FOUND, NEEDS_LOGIN, visible_causes
from codex_mcp_ls.workspace.workspace import Workspace

_CREDENTIALS = {"bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper"}


def needs_of(
    workspace: Workspace, name: str | None, findings: Sequence[Finding], troubles: Sequence[Trouble]
) -> list[Need]:
    """Also those of an untrusted project's servers, as far as they show without starting one."""
    trusted = workspace.if_trusted().servers if not workspace.is_remote else {}
    needs = [
        Need("login", trouble.server, (trouble.server,))
        for trouble in troubles
        if trouble.code == NEEDS_LOGIN.code and trouble.server
    ]
    for server in trusted.values():
        if server.enabled and not server.problems and name in (None, server.name):
            needs += _visible_needs(workspace, server)
    for finding in findings:
        needs += (Need("variable", each, servers_at(finding.path)) for each in finding.needs)
    merged: dict[tuple[str, str], Need] = {}
    for need in needs:
        known = merged.setdefault((need.kind, need.name), need)
        known.servers = tuple(dict.fromkeys(map(plain, (*known.servers, *need.servers))))
    return [merged[key] for key in sorted(merged)]


def _visible_needs(workspace: Workspace, server: Server) -> Iterator[Need]:
    host, settings, names = workspace.host, server.settings, (server.name,)
    for finding in (*visible_causes(server, host), *check_environment(server, host)):
        yield from (Need("variable", variable, names) for variable in finding.needs)
        if finding.code == COMMAND_NOT_FOUND.code:
            yield Need("program", masked_target({"command": settings["command"]}), names)
    is_untried = server.name not in workspace.saved.servers
    if is_untried and "url" in settings and not settings.keys() & _CREDENTIALS:
        yield Need("login", server.name, names, certain=False)
