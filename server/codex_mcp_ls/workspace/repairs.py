"""Turns a quick fix, or all the fixes that need no choice, into a plan."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.checking import Basis, CheckedPlan, check_plan
from codex_mcp_ls.edits.plans import FILES, Edit, Mended, Plan, Rewrite
from codex_mcp_ls.rules.findings import Finding, Fix
from codex_mcp_ls.rules.fix_all import Fixed, fix_all, with_fatal_fixes
from codex_mcp_ls.toml.changes import apply_changes
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.workspace import Workspace

MAX_LISTED_FIXES = 30


def checked_fix(workspace: Workspace, basis: Basis, finding: Finding, fix: Fix) -> CheckedPlan:
    """A fix that would stop Codex is completed with the automatic fixes of what it uncovers."""
    snapshot = basis.snapshot
    layer = snapshot.files.get(fix.file or finding.file)
    if layer is None:
        raise Refusal("readOnly", "That file is not one of Codex's config files.")
    names = finding.servers_changed_by(fix)
    plan = Plan(
        f"Applied “{fix.title}” to {FILES}.",
        [Edit(layer, fix.changes)],
        dict.fromkeys(names, Mended()),
        stores=dict([fix.stores] if fix.stores else []),
        kind="repair",
    )
    try:
        return check_plan(plan, basis)
    except Refusal as refusal:
        if refusal.reason != "wouldBreak":
            raise
    begun = Fixed(apply_changes(layer.document, fix.changes), names)
    return check_plan(
        _extended(plan, layer, with_fatal_fixes(begun, partial(workspace.findings, layer.path))),
        basis,
    )


def plan_fix_all(workspace: Workspace, basis: Basis, files: Sequence[str]) -> Plan:
    """One change for all these files. A fix that the check would refuse is left out."""
    plan = Plan(f"Fixed {FILES}.", kind="repair")
    done: dict[str, Document] = {}
    steps: dict[str, tuple[str, ...]] = {}
    for layer in (basis.snapshot.files[file] for file in files):
        if layer.real not in done:
            check = partial(workspace.findings, layer.path, others=done)
            fixed = fix_all(layer.document, check, partial(_passes, basis, plan, layer))
            if fixed.document is not layer.document:
                plan, done[layer.real] = _extended(plan, layer, fixed), fixed.document
                steps[basis.snapshot.short(layer.path)] = fixed.steps
    if not plan.edits:
        return Plan("No fix could be applied safely.")
    return replace(plan, notes=[f"\n{line}" for line in _account(steps)])


def _account(steps: dict[str, tuple[str, ...]]) -> Iterator[str]:
    """What was fixed. The lines are under their file's name if there are several files."""
    for file, lines in steps.items():
        if len(steps) > 1:
            yield f"{file}:"
        yield from (f"  {line}" for line in lines[:MAX_LISTED_FIXES])
        if len(lines) > MAX_LISTED_FIXES:
            yield f"  and {len(lines) - MAX_LISTED_FIXES} more"


def _extended(plan: Plan, layer: Layer, fixed: Fixed) -> Plan:
    edits = [*plan.edits, Rewrite(layer, fixed.document)]
    return replace(
        plan, edits=edits, promises=dict.fromkeys({*plan.promises, *fixed.names}, Mended())
    )


def _passes(basis: Basis, plan: Plan, layer: Layer, fixed: Fixed) -> bool:
    try:
        return check_plan(_extended(plan, layer, fixed), basis).question is None
    except Refusal:
        return False
