"""A planned change to the config files, and what it promises to do to each server.

A plan changes nothing by itself. `checking.check_plan` holds it to its promises, and only what
that returns can be written.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.toml.document import Document, Table
from codex_mcp_ls.toml.locator import KeyPath

if TYPE_CHECKING:
    from codex_mcp_ls.toml.changes import Change

Scope = Literal["auto", "user", "profile", "project"]
# The code and the path of a reason for Codex to refuse its config.
ProblemKey = tuple[str, KeyPath]

# In a plan's summary or question, this stands for the files that really change.
FILES = "\0"
MAX_LISTED = 10


class Edit(Struct, frozen=True):
    """Changes to one TOML file, which need not be one that Codex reads."""

    layer: Layer
    changes: Sequence[Change]


class Rewrite(Struct, frozen=True):
    """A whole new text for one file. None deletes it, and if `takes_folder` its empty folder.

    `data` is the bytes to write, where a plan is about the encoding.
    """

    layer: Layer
    document: Document | None
    takes_folder: bool = False
    data: bytes | None = None


class Switched(Struct, frozen=True):
    """Here the server's switches get these values, and it is started as before.

    With `is_copied`, its entry is also copied to a project file, where values become names.
    """

    values: Mapping[KeyPath, Any]
    is_copied: bool = False


class Defined(Struct, frozen=True):
    """Here the server is started exactly as this entry says."""

    entry: Table


class Renamed(Struct, frozen=True):
    """In every folder and profile, the server keeps its settings under a new name."""

    to: str


class Removed(Struct, frozen=True):
    """The server leaves the edited files, and so do the entries that cannot work without them."""


class Mended(Struct, frozen=True):
    """The server changes as a fix or an undo says."""


Promise = Switched | Defined | Renamed | Removed | Mended


class Plan(Struct, frozen=True):
    """One change as the user asked for it. Servers that `promises` does not name stay the same.

    `edits` are in an order in which Codex loads after each. `notes` follow the `summary` in the
    message, and a `question` needs a yes first. `stores` are variables for Codex's `.env`.

    A `repair` may bring new servers to light, and new problems where Codex did not load before.
    An `undo` puts old text back, so it may take comments away, and bring back the problems that it
    `tolerates`: those that the change had mended. `undoes` is the change's number in the history.
    A `recoding` keeps each text and changes its bytes, so it can do nothing to a server.
    """

    summary: str
    edits: Sequence[Edit | Rewrite] = ()
    promises: Mapping[str, Promise] = {}
    notes: Sequence[str] = ()
    question: str | None = None
    stores: Mapping[str, str] = {}
    kind: Literal["request", "repair", "undo", "recoding"] = "request"
    undoes: int | None = None
    tolerates: Collection[ProblemKey] = ()

    @property
    def interrupts(self) -> bool:
        """Whether it is meant to take effect at once, and so needs `force` during a turn."""
        return any(isinstance(p, Switched | Removed) for p in self.promises.values())


def scoped_layer(snapshot: Snapshot, scope: Scope) -> Layer:
    """The file that a scope names. Without a choice, that is the user's."""
    if scope == "project":
        return _project_layer(snapshot)
    if scope != "profile":
        return snapshot.user
    profile = next((layer for layer in snapshot.layers if layer.kind == "profile"), None)
    if profile is None:
        raise Refusal("noProfile", "No profile is in use.")
    return profile


def read_only_message(snapshot: Snapshot, layer: Layer) -> str:
    link = f", which links to {snapshot.short(layer.real)}," if layer.real != layer.path else ""
    return f"{snapshot.short(layer.path)}{link} {layer.protection or 'is read-only'}."


def listed(names: Sequence[str]) -> str:
    if len(names) > MAX_LISTED:
        names = [*names[:MAX_LISTED], f"{len(names) - MAX_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _project_layer(snapshot: Snapshot) -> Layer:
    """The file of the nearest folder that has a `.codex`, or else the root's."""
    if not snapshot.projects:
        raise Refusal("noProject", "This folder holds the Codex home, so it has no project file.")
    nearest = (
        x for x in snapshot.projects[::-1] if x.values or os.path.isdir(os.path.dirname(x.path))
    )
    layer = next(nearest, snapshot.projects[0])
    if not layer.active:
        folder = snapshot.short(layer.folder)
        raise Refusal("untrusted", f"Codex would ignore that file: {folder} is not trusted.")
    return layer
