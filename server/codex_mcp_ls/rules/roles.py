"""Agent roles that Codex drops, seen from the config beside them or in the role's own file."""

from collections.abc import Iterator
from functools import lru_cache

from codex_mcp_ls.config.disk import OurLimit, read_file
from codex_mcp_ls.config.layers import Layer, LayerReader
from codex_mcp_ls.config.roles import (
    declared_roles,
    discovered_roles,
    is_in_roles_folder,
    role_problems,
)
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.rules.findings import Finding, Rule
from codex_mcp_ls.rules.rule_inputs import Host
from codex_mcp_ls.toml.document import Document

DROPPED_ROLE = Rule(
    "dropped-role",
    "warning",
    "Codex reads an agent's role file (`agents/NAME.toml`, or a `config_file`) on its own, and "
    "leaves the role out for one fault in it. A server there needs its `command` or `url` even "
    "just to be turned off. In the role's own file this is an error.",
    "None.",
    '[agents.scout]\ndescription = "Looks around"\nconfig_file = "no-such-file.toml"\n',
)
RULES = (DROPPED_ROLE,)


def check_roles(snapshot: Snapshot, layer: Layer, host: Host) -> Iterator[Finding]:
    """The faults of the roles that a config file brings, as findings in that file."""
    if layer.path == snapshot.context.stand_in:
        return
    declared = declared_roles(layer, snapshot.context)
    has_folder = layer.kind in ("system", "user", "project")
    for file in dict.fromkeys([*declared, *(discovered_roles(layer, host.disk) * has_folder)]):
        is_declared = any(file in declared_roles(x, snapshot.context) for x in snapshot.active)
        if fault := _first_fault(host.disk.look(read_file, file), is_declared):
            path = ("agents", declared[file], "config_file") if file in declared else ()
            detail, cure = fault
            message = f"Codex drops the role in {host.short(file)}{detail}."
            yield DROPPED_ROLE.at(layer.path, path, message, on_value=True, cure=cure)


def as_role(snapshot: Snapshot, layer: Layer, host: Host, findings: list[Finding]) -> list[Finding]:
    """The findings of a file that was checked as a user's config, corrected if it is a role."""
    context = snapshot.context
    real_user = LayerReader().read("user", context.home_file, host.disk, {})
    is_declared = any(
        layer.path in declared_roles(x, context) for x in (real_user, *snapshot.active)
    )
    if not is_declared and not is_in_roles_folder(layer.path, context):
        return findings
    if layer.document.errors or layer.unreadable:
        return findings
    faults = [
        DROPPED_ROLE.at(layer.path, p.path, f"{p.message} Codex drops the role.", severity="error")
        for p in role_problems(layer.document, is_declared)
    ]
    return [*faults, *(found for found in findings if len(found.path) > 1 and not found.refuses)]


@lru_cache(maxsize=256)
def _first_fault(data: bytes | str | None, is_declared: bool) -> tuple[str, str] | None:
    """What follows the file's name, such as a line number, and what Codex wants there."""
    if isinstance(data, OurLimit):
        return None
    if not isinstance(data, bytes):
        return f": {data or 'there is no such file'}", "Correct the path or the file."
    document = Document(data.decode(errors="replace"))
    for problem in role_problems(document, is_declared):
        span = document.key_span(problem.path) if problem.path else None
        line = f":{document.line_and_column(span[0])[0]}" if span else ""
        return line, problem.message
    return None
