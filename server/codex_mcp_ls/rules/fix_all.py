"""Applies every fix that needs no choice, as far as the result is acceptable."""

import contextlib
from collections.abc import Callable, Container
from typing import NamedTuple

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.rules.findings import Finding, Fix
from codex_mcp_ls.toml.changes import Append, Move, apply_changes
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.toml.locator import KeyPath
from codex_mcp_ls.toml.splices import EditError, Splice

Check = Callable[[Document], list[Finding]]
# What tells a finding from others, and stays the same while the text around it is fixed.
_Identity = tuple[str, KeyPath, str]

# One fix often uncovers the next: a renamed table shows its keys.
MAX_ROUNDS = 25
MAX_TRIES = 100


class Fixed(NamedTuple):
    """A text after some fixes, the servers that those might change, and a line on each."""

    document: Document
    names: frozenset[str] = frozenset()
    steps: tuple[str, ...] = ()


def fix_all(document: Document, check: Check, accepts: Callable[[Fixed], bool]) -> Fixed:
    """If the whole is not accepted, halves are tried, until the fixes that do harm stand alone."""
    fixed = Fixed(document)
    whole = _converge(fixed, check)
    if whole.document is document or accepts(whole):
        return whole
    tried: set[_Identity] = set()
    groups: list[list[_Identity]] = []
    for _ in range(MAX_TRIES):
        findings = _fixable(check(fixed.document))
        if not groups:
            groups = [list({_identity(f): None for f in findings if _identity(f) not in tried})]
        if not (group := groups.pop()):
            break
        tried.update(group)
        attempt = _converge(fixed, _only(set(group), check))
        if accepts(attempt) or accepts(attempt := with_fatal_fixes(attempt, check)):
            fixed = attempt
        elif len(group) > 1:
            groups += group[len(group) // 2 :], group[: len(group) // 2]
    return fixed


def with_fatal_fixes(fixed: Fixed, check: Check) -> Fixed:
    """A fix may uncover a mistake that stops Codex, and is then only good together with its fix."""
    return _converge(fixed, lambda text: [finding for finding in check(text) if finding.refuses])


def _identity(finding: Finding) -> _Identity:
    return finding.code, finding.path, finding.cause


def _only(wanted: Container[_Identity], check: Check) -> Check:
    return lambda text: [finding for finding in check(text) if _identity(finding) in wanted]


def _fixable(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.has_automatic_fix]


def _converge(fixed: Fixed, check: Check) -> Fixed:
    for _ in range(MAX_ROUNDS):
        pairs = [(f, fix) for f in check(fixed.document) for fix in f.fixes if fix.automatic]
        document, applied = _apply_round(fixed.document, [fix for _, fix in pairs])
        if document.text == fixed.document.text:
            break
        names = fixed.names.union(*(f.servers_changed_by(fix) for f, fix in pairs))
        made = set(map(id, applied))
        steps = (_step(finding, fix) for finding, fix in pairs if id(fix) in made)
        fixed = Fixed(document, names, (*fixed.steps, *steps))
    return fixed


def _step(finding: Finding, fix: Fix) -> str:
    keys = finding.path[1:] if finding.path[:1] == (SERVERS,) else finding.path
    place = ".".join(key_label(key) for key in keys if isinstance(key, str))
    return f"{place}{': ' * bool(place)}{fix.title} [{finding.code}]"


def _apply_round(document: Document, fixes: list[Fix]) -> tuple[Document, list[Fix]]:
    # Offsets hold only for the text that was checked, so such a fix has a round to itself.
    by_offset = [fix for fix in fixes if any(isinstance(c, Splice) for c in fix.changes)]
    batches = [[fix] for fix in by_offset] or [_independent(fixes)]
    for batch in (*batches, *([fix] for fix in fixes)):
        with contextlib.suppress(EditError):
            return apply_changes(document, [c for fix in batch for c in fix.changes]), batch
    return document, []


def _independent(fixes: list[Fix]) -> list[Fix]:
    """The fixes that touch different keys. The others wait for the next round."""
    chosen: list[Fix] = []
    replaced: set[KeyPath] = set()
    # Several fixes may add to one list, or work in one table, as long as none replaces it.
    used: set[KeyPath] = set()
    for fix in fixes:
        paths = [c.path for c in fix.changes if not isinstance(c, Splice | Append)]
        paths += [change.to for change in fix.changes if isinstance(change, Move)]
        reached = [*paths, *(change.path for change in fix.changes if isinstance(change, Append))]
        uses = {path[: length + 1] for path in reached for length in range(len(path))}
        if replaced.isdisjoint(uses) and used.isdisjoint(paths):
            chosen.append(fix)
            replaced.update(paths)
            used.update(uses)
    return chosen
