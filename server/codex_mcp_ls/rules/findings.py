"""Rules, the findings that they give, and the remedies that come with a finding."""

import difflib
from collections.abc import Callable, Container, Iterable, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.redact.policy import may_hold_secret
from codex_mcp_ls.toml.changes import Change, Remove
from codex_mcp_ls.toml.locator import KeyPath, Span

Severity = Literal["error", "warning", "info", "hint"]


class Fix(Struct, frozen=True):
    """An edit that mends a finding, in the finding's file unless `file` names another.

    An `automatic` fix has only one possible meaning, so fix-all applies it unasked. Any other fix
    names its guess in its title. An import makes the automatic fixes and those with a `caveat`,
    which is what it must then tell the user.

    `stores` is a variable and a secret that the fix takes out of the file, and that must be put
    into Codex's `.env`.

    `affects` names the servers that the fix changes on purpose, if they exist already, apart from
    the one that its finding is about.
    """

    title: str
    changes: Sequence[Change]
    automatic: bool = False
    caveat: str | None = None
    file: str | None = None
    stores: tuple[str, str] | None = None
    affects: tuple[str, ...] = ()


class Offer(Struct, frozen=True):
    """A remedy that is not an edit: a `codexMcp/` request, without that prefix."""

    title: str
    request: str
    params: dict[str, Any] = {}


class Link(Struct, frozen=True):
    """Another place that bears on a finding."""

    message: str
    file: str
    path: KeyPath = ()
    span: Span | None = None


Remedies = Callable[[Snapshot], Iterable[Fix | Offer | None]]


class Finding(Struct, frozen=True):
    """One thing that is wrong. It lies at `span` if given, else on the key or value at `path`.

    `refuses` is set if Codex refuses the whole config because of it, and `awaits_trust` if that
    will happen only once the project is trusted. `message` adds this to `cause`, and then the
    `cure`, which says what to do. `needs` names the variables that the user has yet to set.

    `deferred` gives the remedies that depend on other servers or files. They are worked out by
    `with_remedies` when someone asks, so they are never stale and cost a keystroke nothing. None
    of them is automatic.
    """

    code: str
    severity: Severity
    cause: str
    file: str
    path: KeyPath = ()
    on_value: bool = False
    span: Span | None = None
    fixes: Sequence[Fix] = ()
    offers: Sequence[Offer] = ()
    links: Sequence[Link] = ()
    refuses: bool = False
    awaits_trust: bool = False
    deferred: Remedies | None = None
    cure: str = ""
    needs: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        when = "Once the project is trusted, " if self.awaits_trust else ""
        effect = f" {when}Codex will refuse the whole config." if self.refuses else ""
        return f"{self.cause}{effect} {self.cure}" if self.cure else self.cause + effect

    @property
    def has_automatic_fix(self) -> bool:
        return any(fix.automatic for fix in self.fixes)

    def with_remedies(self, snapshot: Snapshot) -> Finding:
        """The finding with all of its fixes and offers, given the snapshot that was checked."""
        if self.deferred is None:
            return self
        more = list(self.deferred(snapshot))
        fixes = (*(fix for fix in more if isinstance(fix, Fix)), *self.fixes)
        offers = (*(offer for offer in more if isinstance(offer, Offer)), *self.offers)
        return replace(self, fixes=fixes, offers=offers, deferred=None)

    def servers_changed_by(self, fix: Fix) -> frozenset[str]:
        """The names of all the existing servers that one of this finding's fixes may change."""
        return frozenset((*servers_at(self.path), *fix.affects))


class Rule(Struct, frozen=True):
    """A kind of mistake, with the words for its entry in the manual.

    `example` is a user file that raises the rule, unless it takes more than one file to.
    """

    code: str
    severity: Severity
    reason: str
    fix: str
    example: str = ""

    def at(
        self,
        file: str,
        path: KeyPath,
        message: str,
        *fixes: Fix | None,
        severity: Severity | None = None,
        **details: Any,
    ) -> Finding:
        """A finding of this rule. Fixes that are None are dropped; `details` are its fields."""
        kept = tuple(fix for fix in fixes if fix)
        level = severity or self.severity
        return Finding(self.code, level, message, file, path, fixes=kept, **details)


def on_server(
    rule: Rule, server: Server, key: str | None, message: str, *fixes: Fix | None, **details: Any
) -> Finding:
    """A finding on the key in the file that decides it, or else on the entry."""
    source = (key and server.decider(key)) or server.origin
    if source.kind == "plugin":
        source, key = server.sources[-1], None
    path = (*server.key, key) if key else server.key
    return rule.at(
        source.path, path, message, *fixes, on_value=key not in (None, "required"), **details
    )


def servers_at(*paths: KeyPath) -> tuple[str, ...]:
    """The names of the servers in whose entries these paths lie."""
    inner = (path[2:] if path[:1] == ("plugins",) else path for path in paths)
    return tuple({str(path[1]): None for path in inner if len(path) > 1 and path[0] == SERVERS})


def free_name(wanted: str, taken: Container[str]) -> str:
    """The wanted name, with a number after it if it is taken."""
    candidates = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
    return next(name for name in candidates if name not in taken)


@lru_cache(maxsize=256)
def nearest(word: str, choices: tuple[str, ...], cutoff: float = 0.7) -> str | None:
    """The choice that the word is most likely a slip for, if any is close."""
    by_spelling = {squashed(choice): choice for choice in choices}
    matches = difflib.get_close_matches(squashed(word[:100]), by_spelling, 1, cutoff)
    return by_spelling[matches[0]] if matches else None


def squashed(word: str) -> str:
    """The same for `startupTimeoutSec`, `startup-timeout-sec` and `startup_timeout_sec`."""
    return word.lower().replace("_", "").replace("-", "")


def removal(path: KeyPath, value: Any, title: str = "", automatic: bool = False) -> Fix | None:
    """The fix that removes a key. None if its value may be the only copy of a secret."""
    if may_hold_secret(value, path[-1:]):
        return None
    return Fix(title or f"Remove `{key_label(path[-1])}`", [Remove(path)], automatic)
