"""Runs the rules that need only one server's entry, and drops findings that repeat a cause."""

from msgspec.structs import replace

from codex_mcp_ls.rules.backslashes import check_mangled_paths
from codex_mcp_ls.rules.containers import check_container
from codex_mcp_ls.rules.credentials import check_credentials
from codex_mcp_ls.rules.findings import Finding
from codex_mcp_ls.rules.forwarding import check_forwarding
from codex_mcp_ls.rules.launch_lines import check_launch_lines
from codex_mcp_ls.rules.misplaced import check_placement, check_wrapper
from codex_mcp_ls.rules.other_systems import (
    check_cmd_wrapper,
    check_foreign_paths,
    check_helper_program,
)
from codex_mcp_ls.rules.refusals import NO_TRANSPORT, check_entry_refusals
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.rules.unexpanded import check_unexpanded
from codex_mcp_ls.rules.unknown_keys import check_entry_keys
from codex_mcp_ls.toml.changes import Move


def check_entry(subject: Subject) -> list[Finding]:
    if wrapped := check_wrapper(subject):
        return [wrapped]
    findings = [
        *check_entry_keys(subject),
        *check_placement(subject),
        *check_launch_lines(subject),
        *check_container(subject),
        *check_mangled_paths(subject),
        *check_foreign_paths(subject),
        *check_cmd_wrapper(subject),
        *check_helper_program(subject),
        *check_forwarding(subject),
        *check_unexpanded(subject),
        *check_credentials(subject),
    ]
    # A rule that names the cause says more than Codex's complaint about the same key.
    explained = {finding.path for finding in findings if finding.refuses}
    supplying = [
        fix
        for finding in findings
        for fix in finding.fixes
        if any(isinstance(c, Move) and c.to[2:] in (("command",), ("url",)) for c in fix.changes)
    ]
    for refusal in check_entry_refusals(subject):
        if refusal.code == NO_TRANSPORT.code and supplying:
            findings.append(replace(refusal, fixes=supplying, deferred=None))
        elif refusal.path not in explained:
            findings.append(refusal)
    return findings
