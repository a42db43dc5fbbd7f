"""A diagnosis as lines of text: first what is wrong and what to do, and the evidence last."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codex_mcp_ls.features.triage.report import Checkup, Diagnosis, Need, Trouble
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import MAX_COLUMN, count, some

# Errors are always shown.
MAX_LESSER_TROUBLES = 8

_MARKS = {"error": "FAIL", "warning": "warn", "note": "note", "unknown": "?"}
_INDENT = " " * 5
_NEEDS = {"variable": "Variables", "login": "Logins", "program": "Programs"}


class ReportLine(NamedTuple):
    """`lead` is the part to colour, by its `role`: a level, a verdict, "heading" or "cure"."""

    lead: str = ""
    rest: str = ""
    role: str = ""


def headline_of(troubles: Sequence[Trouble], servers: Sequence[Checkup]) -> str:
    errors, warnings = (sum(t.level == level for t in troubles) for level in ("error", "warning"))
    found = [count(n, noun) for n, noun in ((errors, "problem"), (warnings, "warning")) if n]
    headline = f"{' and '.join(found) or 'No problem'} found."
    enabled = [server for server in servers if server.verdict != "off"]
    if len(enabled) > 1:
        headline += (
            f" Of {len(enabled)} enabled servers, {sum(s.verdict == 'ok' for s in enabled)} passed."
        )
    unknown = [server.name for server in servers if server.verdict == "unknown"]
    return headline + (f" Not verified: {some(unknown)}." if unknown else "")


def lines_of(diagnosis: Diagnosis) -> list[ReportLine]:
    sections = [
        [ReportLine(diagnosis.headline, role="heading"), *_troubles(diagnosis.troubles)],
        _titled("Still needed", _needs(diagnosis.needs)),
        _titled("Servers", _servers(diagnosis.servers)),
        *_evidence(diagnosis),
        [ReportLine("", f"{key + ':':8}{value}") for key, value in diagnosis.setting.items()],
    ]
    return [line for section in sections if section for line in (ReportLine(), *section)][1:]


def _titled(title: str, lines: Iterator[ReportLine]) -> list[ReportLine]:
    body = list(lines)
    return [ReportLine(title, role="heading"), *body] if body else []


def _troubles(troubles: Sequence[Trouble]) -> Iterator[ReportLine]:
    limit = sum(trouble.level == "error" for trouble in troubles) + MAX_LESSER_TROUBLES
    for trouble in troubles[:limit]:
        whose = f"{trouble.server}: " if trouble.server else ""
        yield ReportLine(_MARKS[trouble.level], f" {whose}{trouble.cause}", trouble.level)
        place = f" ({trouble.place})" if trouble.place else ""
        if advice := (trouble.cure + place).lstrip():
            yield ReportLine(f"{_INDENT}->", f" {advice}", "cure")
    if troubles[limit:]:
        more = f"And {len(troubles) - limit:,} more, which the command lists with `--json`."
        yield ReportLine("", _INDENT + more)


def _needs(needs: Sequence[Need]) -> Iterator[ReportLine]:
    def label(need: Need) -> str:
        if need.kind == "login":
            return plain(need.name) + " (perhaps)" * (not need.certain)
        return f"{need.name} (for {some(need.servers)})"

    for kind, title in _NEEDS.items():
        if labels := [label(need) for need in needs if need.kind == kind]:
            yield ReportLine("", f"  {title + ':':11}{', '.join(labels)}")


def _servers(servers: Sequence[Checkup]) -> Iterator[ReportLine]:
    width = min(max((len(server.name) for server in servers), default=0), MAX_COLUMN)
    for server in servers:
        mark = "fail" if server.verdict == "error" else _MARKS.get(server.verdict, server.verdict)
        rest = f" {plain(server.name):{width}}  {server.summary}"
        yield ReportLine(f"  {mark:4}", rest, server.verdict)


def _evidence(diagnosis: Diagnosis) -> Iterator[list[ReportLine]]:
    """How each server with evidence against it is started, and what it said."""
    evidence: dict[str | None, list[str]] = {}
    for trouble in diagnosis.troubles:
        evidence.setdefault(trouble.server, []).extend(trouble.evidence)
    sections = [("The config's other faults", evidence.get(None, []))]
    for server in diagnosis.servers:
        title = plain(server.name)
        if evidence.get(title) or len(diagnosis.servers) == 1:
            sections.append((title, [*server.details, *evidence.get(title, ())]))
    for title, lines in sections:
        yield _titled(title, (ReportLine("", f"  {line}") for line in lines))
