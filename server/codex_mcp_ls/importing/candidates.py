"""What the reader finds in a text: servers that could be added, and what to tell or ask first."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.toml.document import Table

SourceScope = Literal["user", "project"]
RemarkKind = Literal["obstacle", "warning", "lost", "guess", "info"]


class Remark(Struct, frozen=True):
    """Something that the user must be told. An `obstacle` keeps the server from starting, and a
    `warning` may. `lost` is a part that has no form in Codex, and `guess` a choice that was made
    for the user."""

    kind: RemarkKind
    text: str


class NeededValue(Struct, frozen=True):
    """A value that the text leaves to the user, to be sent in `answers` under its `id`. Hide a
    `secret` one as it is typed. The server is not added without a `required` one."""

    id: str
    label: str
    secret: bool = False
    required: bool = False
    default: str | None = None
    choices: tuple[str, ...] = ()


class Candidate(Struct, frozen=True):
    """One server in a text. `table` is in the source's words until it has been translated.

    `scope` is None if the text does not say whose the server is. Candidates of one name are ways
    of running one server: each has a `variant`, and the best comes first. A table that
    `is_literal` is in Codex's terms already, and nothing in it is respelt or expanded. `stores`
    are variables for Codex's `.env`. `flaw` says why the server cannot be added at all, as the end
    of a sentence. `program` is what really runs, if `sh` has been put in front of it.

    One from a `server.json` has a `credit`, which names it and its publisher. If it
    `needs_consent`, the user is asked first. `objection` is like a flaw, but lies in an answer.
    """

    name: str
    table: Any
    scope: SourceScope | None = None
    is_name_guessed: bool = False
    variant: str = ""
    is_literal: bool = False
    remarks: tuple[Remark, ...] = ()
    needs: tuple[NeededValue, ...] = ()
    stores: Mapping[str, str] = {}
    flaw: str | None = None
    program: str | None = None
    credit: str = ""
    needs_consent: bool = False
    objection: str | None = None

    def secret_answers(self, answers: Mapping[str, str]) -> list[str]:
        """The values that the user gave for this server's secret needs."""
        return [answers[need.id] for need in self.needs if need.secret and answers.get(need.id)]

    def unanswered(self, answers: Mapping[str, str]) -> list[NeededValue]:
        """The needs without which the server cannot be added."""
        required = (need for need in self.needs if need.required and need.default is None)
        return [need for need in required if not answers.get(need.id)]

    def noting(self, kind: RemarkKind, text: str) -> Candidate:
        remark = Remark(kind, text)
        return self if remark in self.remarks else replace(self, remarks=(*self.remarks, remark))


class Parsed(NamedTuple):
    """The value of a JSON or YAML text. With `has_repeats`, a key came twice, and the last won."""

    value: Any
    has_repeats: bool


class Reading(Struct, frozen=True):
    """All that one text holds. `remarks` are about the text as a whole.

    `rest` is what stands beside the servers.
    """

    candidates: tuple[Candidate, ...]
    remarks: tuple[Remark, ...] = ()
    rest: Table = {}


class Provenance(Struct, frozen=True):
    """Where a text comes from, which decides what some of its words mean.

    `cwd` is the user's folder, and `root` the project that `${workspaceFolder}` stands for.
    Relative paths count from `start`. `client` and `scope` are known for a file in one of the
    usual places. `switched_off` are the names that the client's other files turn off. `answers`
    are the user's values, by `NeededValue.id`.
    """

    cwd: str
    root: str
    start: str
    user_dir: str
    client: str = ""
    scope: SourceScope | None = None
    switched_off: frozenset[str] = frozenset()
    answers: Mapping[str, str] = {}


class UnreadableError(ValueError):
    """The text gives no server. The message ends a sentence, and quotes no value."""
