"""What `doctor` has found, as values. `layout` turns them into text."""

from collections.abc import Callable
from typing import Literal

from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.protocol.results import Report
from codex_mcp_ls.protocol.wire import Wire
from codex_mcp_ls.rules.findings import Finding

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")

# Spells one of our commands from its words, with the options that choose the same config.
CommandLine = Callable[..., str]


class Trouble(Wire):
    """One thing that is wrong, and what to do. An `error` keeps a server or tools from the model.
    `code` is a rule's, or one of codex-missing, codex-stalls, codex-unsupported, code-mode-host,
    unreachable, invalid-config, missing-profile, unknown-server, thread-server, no-servers,
    disabled, not-applied, no-tools and logged-failure. `server` is a row's `title`, `place` is a
    file and line, and `evidence` holds lines such as stderr."""

    level: Level
    code: str
    cause: str
    cure: str = ""
    server: str | None = None
    place: str | None = None
    evidence: tuple[str, ...] = ()


class Checkup(Wire):
    """One server in a line. `details` say how it is started."""

    name: str
    verdict: Literal["ok", "error", "warning", "unknown", "off"]
    summary: str
    details: tuple[str, ...]


class Need(Wire):
    """Something that the user has yet to set, log in to or install, for these `servers`. It is not
    `certain` if only contacting a server of an untrusted project could tell."""

    kind: Literal["variable", "login", "program"]
    name: str
    servers: tuple[str, ...]
    certain: bool = True


class Diagnosis(Report):
    """`text` holds all the rest. `troubles` are worst first, and it is `ok` if none is an error.
    `setting` names the Codex, home, folder and daemon that were used."""

    headline: str
    troubles: list[Trouble]
    needs: list[Need]
    servers: list[Checkup]
    setting: dict[str, str]


def trouble_of(finding: Finding, snapshot: Snapshot) -> Trouble:
    """A rule's finding. One that names no cure has its first quick fix in place of that."""
    fixes = finding.with_remedies(snapshot).fixes if not finding.cure else ()
    cure = finding.cure or (f"{fixes[0].title}." if fixes else "")
    level: Level = "warning" if finding.severity in ("error", "warning") else "note"
    place = snapshot.place(finding.file, finding.path)
    return Trouble(level, finding.code, finding.cause, cure, place=place)
