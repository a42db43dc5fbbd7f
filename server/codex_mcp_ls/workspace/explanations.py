"""The findings that explain why a server fails, where a probe can only say how it did."""

from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.probe.result import ProbeResult
from codex_mcp_ls.protocol.results import ProbeReport
from codex_mcp_ls.rules import backslashes, containers, launch_lines, unexpanded
from codex_mcp_ls.rules.findings import Finding
from codex_mcp_ls.rules.forwarding import UNFORWARDED_VARIABLE
from codex_mcp_ls.rules.launch_environment import MISSING_VARIABLE, RELATIVE_CWD, STALE_DAEMON
from codex_mcp_ls.workspace.workspace import Workspace

# These make a server fare otherwise in the running daemon than in a Codex started here.
_OF_THE_DAEMON = (STALE_DAEMON.code, RELATIVE_CWD.code)
_FAMILIES = containers, launch_lines, backslashes, unexpanded
_OF_THE_ENTRY = {
    MISSING_VARIABLE.code,
    UNFORWARDED_VARIABLE.code,
    *(rule.code for family in _FAMILIES for rule in family.RULES),
}


def explains(finding: Finding, failure: ProbeResult | ProbeReport | None) -> bool:
    """Whether it may be why a probe failed or, with no failure, why the daemon's start would."""
    if finding.severity not in ("error", "warning"):
        return False
    if failure is None:
        return finding.code in _OF_THE_DAEMON
    if finding.code not in _OF_THE_ENTRY and finding.code not in _OF_THE_DAEMON:
        return False
    if failure.step == "launch":
        return finding.path[2:] in (("command",), ("cwd",), ("url",), ("bearer_token_env_var",))
    if finding.needs:
        is_named = any(name in failure.stderr for name in finding.needs)
        return is_named or failure.http_status in (401, 403)
    return True


def explanation(workspace: Workspace, server: Server, probe: ProbeResult) -> str | None:
    """Those findings in words, to go with a probe's result."""
    failure = probe if probe.ok is False else None
    findings = workspace.checker.of_server(workspace.saved, server)
    return " ".join(dict.fromkeys(f.message for f in findings if explains(f, failure))) or None
