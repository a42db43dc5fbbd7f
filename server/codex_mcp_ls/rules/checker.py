"""Runs every rule on one file, caches what it can, and puts each finding in its place."""

import re
from collections.abc import Callable, Collection, Iterator

from msgspec.structs import replace

from codex_mcp_ls.config.audience import Audience, audience_of
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.resolver import fingerprint
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.rules.credentials import LITERAL_SECRET, check_stray_secrets
from codex_mcp_ls.rules.entry_checks import check_entry
from codex_mcp_ls.rules.findings import Finding, Link
from codex_mcp_ls.rules.layering import (
    PARTIAL_ENTRY,
    check_entry_layers,
    check_siblings,
    check_trust,
)
from codex_mcp_ls.rules.misplaced import check_name_quotes
from codex_mcp_ls.rules.plugin_tables import check_plugin_tables
from codex_mcp_ls.rules.refusals import (
    INVALID_TYPE,
    INVALID_VALUE,
    NO_TRANSPORT,
    blame_plugin,
    check_file_refusals,
)
from codex_mcp_ls.rules.roles import as_role, check_roles
from codex_mcp_ls.rules.rule_inputs import Conditions, Host, Reports, Subject
from codex_mcp_ls.rules.start_failures import COMMAND_NOT_FOUND, MISSING_CWD, check_starting
from codex_mcp_ls.rules.tool_exposure import check_exposure
from codex_mcp_ls.rules.tool_lists import check_tool_lists
from codex_mcp_ls.rules.unknown_keys import FileSettings, check_file_keys, check_foreign_tables
from codex_mcp_ls.toml.document import Document, Table, lookup
from codex_mcp_ls.toml.locator import Span, line_end, line_start, skip_gap

NO_REPORTS = Reports()

_DIRECTIVE = "codex-mcp-ls: ignore"
_SILENCER = re.compile(rf"#\s*{_DIRECTIVE}(-file)?\b[ =\[]*([\w, -]*)")
_GUESSES = (COMMAND_NOT_FOUND.code, MISSING_CWD.code)
_GAPS = (NO_TRANSPORT.code, PARTIAL_ENTRY.code)
_BAD_VALUES = (INVALID_TYPE.code, INVALID_VALUE.code)


class ServerFindings:
    """The cached findings on each server, under one set of conditions."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self.known: dict[Server, list[Finding]] = {}


class Checker:
    """Gives the findings in a file, and does again only the work for what has changed.

    Two things are cached, and the rules behind each see nothing but its key: the findings on a
    server (`Subject`), and those on the rest of a file (`FileSettings`). Rules that need the whole
    snapshot run every time.
    """

    def __init__(
        self,
        host: Host,
        reports_on: Callable[[Server], Reports] | None = None,
        audience_in: Callable[[Snapshot], Audience] = audience_of,
    ) -> None:
        self.host, self._audience_in = host, audience_in
        self._reports_on = reports_on or (lambda _: NO_REPORTS)
        # One cache is for the files that Codex reads, and one for those that it ignores.
        self._by_server: dict[bool, ServerFindings] = {}
        self._by_file: dict[str, tuple[object, list[Finding]]] = {}

    def forget(self, names: Collection[str]) -> None:
        """Call when what is reported on these servers has changed."""
        for cache in self._by_server.values():
            cache.known = {s: found for s, found in cache.known.items() if s.name not in names}

    def check(
        self, snapshot: Snapshot, layer: Layer, ignored: Collection[str] = ()
    ) -> list[Finding]:
        """The findings in an active layer. Use `locate` for their spans."""
        findings = self._check(snapshot, layer, self._cache(snapshot))
        return unsilenced(findings, layer.document, ignored)

    def check_ignored(
        self, snapshot: Snapshot, if_trusted: Snapshot, file: str, ignored: Collection[str] = ()
    ) -> list[Finding]:
        """For an untrusted project's file, whose errors stop nothing yet."""
        # Codex opens such a file all the same, so one that cannot be opened stops it even now.
        unopened = {problem.file for problem in snapshot.problems if not problem.is_our_limit}
        untrusted = frozenset(x.path for x in snapshot.projects if not x.active) - unopened
        layer, cache = if_trusted.files[file], self._cache(if_trusted, untrusted)
        banner = check_trust(snapshot, snapshot.files[file])
        findings = [*banner, *self._check(if_trusted, layer, cache)]
        return unsilenced(findings, layer.document, ignored)

    def of_server(self, snapshot: Snapshot, server: Server) -> list[Finding]:
        """The findings on one server, in every file."""
        return self._of_server(snapshot, server, self._cache(snapshot))

    def _cache(self, snapshot: Snapshot, untrusted: frozenset[str] = frozenset()) -> ServerFindings:
        conditions = Conditions(snapshot.installed, untrusted, self._audience_in(snapshot))
        cache = self._by_server.get(bool(untrusted))
        if cache is None or cache.conditions != conditions:
            cache = self._by_server[bool(untrusted)] = ServerFindings(conditions)
        if len(cache.known) > 3 * len(snapshot.servers) + 100:
            cache.known = {s: cache.known[s] for s in snapshot.servers.values() if s in cache.known}
        return cache

    def _check(self, snapshot: Snapshot, layer: Layer, cache: ServerFindings) -> list[Finding]:
        findings: list[Finding] = []
        if layer.document.errors:
            # This loads the readers of every other client's text, which a sound file never needs.
            from codex_mcp_ls.rules.syntax import check_syntax

            findings += check_syntax(snapshot, layer, self.host)
        if snapshot.problems:
            findings += check_file_refusals(snapshot, layer)
        if layer.kind == "requirements":
            return findings
        findings += check_foreign_tables(snapshot, layer)
        findings += check_stray_secrets(layer)
        findings += self._file_keys(snapshot, layer)
        findings += check_siblings(snapshot, layer, self.host)
        findings += check_plugin_tables(snapshot, layer, self.host)
        findings += check_roles(snapshot, layer, self.host)
        findings = _softened(findings, cache.conditions)
        findings += self._server_findings(snapshot, layer, cache)
        if layer.path == snapshot.context.stand_in:
            return as_role(snapshot, layer, self.host, findings)
        return findings

    def _server_findings(
        self, snapshot: Snapshot, layer: Layer, cache: ServerFindings
    ) -> Iterator[Finding]:
        # An entry with a line that does not parse is incomplete, so what it lacks means nothing.
        half_typed = {
            error.path[:2] for other in snapshot.active for error in other.document.errors
        }
        known, file = cache.known, layer.path
        for server in snapshot.servers.values():
            found = known.get(server)
            for finding in self._of_server(snapshot, server, cache) if found is None else found:
                if finding.file == file and not (
                    finding.code in _GAPS and server.key in half_typed
                ):
                    yield finding

    def _of_server(
        self, snapshot: Snapshot, server: Server, cache: ServerFindings
    ) -> list[Finding]:
        if (findings := cache.known.get(server)) is not None:
            return findings
        conditions = cache.conditions
        subjects = [Subject(server, source, self.host, conditions) for source in server.sources]
        findings = list(_check_server(subjects, self._reports_on(server)))
        if server.transport:
            cache.known[server] = _softened(findings, conditions)
            return cache.known[server]
        # What such an entry was meant to be depends on the other entries, so it is not cached.
        misquoted = {s.file: f for s in subjects if (f := check_name_quotes(s, snapshot))}
        findings = [
            blame_plugin(found, snapshot, self.host) if found.code == NO_TRANSPORT.code else found
            for found in findings
            if found.file not in misquoted
        ]
        return _softened([*misquoted.values(), *findings], conditions)

    def _file_keys(self, snapshot: Snapshot, layer: Layer) -> list[Finding]:
        written = layer.values if layer.kind == "flags" else layer.document.values
        values: Table = {name: {} if name == SERVERS else value for name, value in written.items()}
        key = layer.kind, fingerprint(values), snapshot.installed
        known, findings = self._by_file.get(layer.path, (None, []))
        if known != key:
            settings = FileSettings(layer.kind, layer.path, values, snapshot.installed)
            findings = list(check_file_keys(settings))
            self._by_file[layer.path] = key, findings
        return findings


def _check_server(subjects: list[Subject], reports: Reports) -> Iterator[Finding]:
    """The findings on the entries that several files have for one server."""
    server, host, installed = subjects[0].server, subjects[0].host, subjects[0].conditions.installed
    findings: list[Finding] = []
    for subject in subjects:
        if subject.source.kind != "plugin":
            findings += check_entry(subject) if not server.plugin_id else ()
            findings += check_entry_layers(subject)
    for finding in findings:
        value = lookup(server.written, finding.path[len(server.key) :])
        if not (finding.code in _BAD_VALUES and installed.accepts(finding.path, value)):
            yield finding
    explained = {finding.path for finding in findings}
    for finding in check_starting(server, reports, host):
        if not (finding.code in _GUESSES and finding.path in explained):
            yield finding
    yield from check_tool_lists(server, reports)
    yield from check_exposure(server, reports, subjects[0].conditions.audience)


def _softened(findings: list[Finding], conditions: Conditions) -> list[Finding]:
    """An error in a file that Codex ignores is a warning until the project is trusted."""
    return [
        replace(finding, severity="warning", awaits_trust=True)
        if finding.severity == "error"
        and finding.file in conditions.untrusted
        and finding.code != LITERAL_SECRET.code  # It is shared whether or not Codex reads it.
        else finding
        for finding in findings
    ]


def locate(document: Document, place: Finding | Link) -> Span:
    """Where to mark it: on its key or value, or else on the nearest table that is written."""
    if place.span:
        return place.span
    path = place.path
    for length in range(len(path), 0, -1):
        if entry := document.find(path[:length]):
            is_value = isinstance(place, Finding) and place.on_value and entry.path == path
            if is_value and entry.kind != "header":
                return entry.value_start, entry.end
            return entry.key_span(length - 1) or (entry.start, entry.end)
    start = skip_gap(document.text, 0)
    start = start if start < len(document.text) else 0
    return start, line_end(document.text, start)


def unsilenced(
    findings: list[Finding], document: Document, ignored: Collection[str]
) -> list[Finding]:
    """The findings whose rule is neither `ignored` nor silenced by a comment."""
    if ignored:
        findings = [finding for finding in findings if finding.code not in ignored]
    if not findings or _DIRECTIVE not in document.text:
        return findings
    # Each comment covers the file, its own line or, if it stands alone, the next line.
    text = document.text
    covered: set[tuple[int | None, str]] = set()
    gap_end = 0
    for comment in _SILENCER.finditer(text):
        start = line_start(text, comment.start())
        if not text[start : comment.start()].strip():
            gap_end = gap_end if gap_end > start else skip_gap(text, start)
            start = line_start(text, gap_end)
        codes = comment[2].replace(",", " ").split() or ["*"]
        covered.update((None if comment[1] else start, code) for code in codes)

    def is_silenced(finding: Finding) -> bool:
        header = document.find(finding.path[:2]) if len(finding.path) > 2 else None
        starts = [locate(document, finding)[0], *([header.start] if header else [])]
        lines = [None, *(line_start(text, start) for start in starts)]
        return any((line, code) in covered for line in lines for code in (finding.code, "*"))

    return [finding for finding in findings if not is_silenced(finding)]
