"""The user's model, and the settings outside a server's entry that decide what it gets."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct

from codex_mcp_ls.config.keys import TOP_LEVEL_KEYS
from codex_mcp_ls.config.snapshot import Snapshot

DEFAULT_GRACE_MS: int = TOP_LEVEL_KEYS["mcp_optional_startup_grace_ms"].default

Form = Literal["deferred_code", "code", "deferred_json", "json"]
"""Tools are TypeScript declarations or JSON. Deferred ones are sent when the model asks."""


class CatalogueModel(Struct, frozen=True):
    """What Codex's catalogue says about one model."""

    slug: str
    tool_mode: str | None = None
    supports_search_tool: bool = False
    priority: int = 0
    visibility: str = "list"


class Audience(Struct, frozen=True):
    """Who gets the tools. `model` is None if it is the default of a Codex that we cannot ask.

    The model `writes_code` to call tools, and `searches` for their details. With `never_asks`, a
    call that needs approval is refused. A first turn waits `grace_ms` for an optional server, and
    0 means until it has started.
    """

    model: str | None = None
    writes_code: bool = True
    searches: bool = True
    never_asks: bool = False
    grace_ms: int = DEFAULT_GRACE_MS

    def form(self, omitted: Collection[str]) -> Form | None:
        """How a server's tools are offered, given its `omit_tools_from`. None if they are not."""
        is_deferred = self.searches and "deferred" not in omitted
        if self.writes_code and "code_mode" not in omitted:
            return "deferred_code" if is_deferred else "code"
        if is_deferred and not self.writes_code:
            return "deferred_json"
        return None if "direct" in omitted else "json"


def audience_of(snapshot: Snapshot, catalogue: Sequence[CatalogueModel] = ()) -> Audience:
    """With an empty catalogue, the model's name decides as it does in the Codex we know."""
    name = snapshot.value(("model",))
    name = name if isinstance(name, str) else None
    model = _find(name, catalogue) if catalogue else _guess(name)
    mode = model.tool_mode
    if mode is None and snapshot.value(("features", "code_mode_only")) is True:
        mode = "code_mode_only"
    grace = snapshot.value(("mcp_optional_startup_grace_ms",))
    return Audience(
        model=name or model.slug or None,
        writes_code=mode == "code_mode_only",
        searches=model.supports_search_tool,
        never_asks=_never_asks(snapshot),
        grace_ms=grace if isinstance(grace, int) else DEFAULT_GRACE_MS,
    )


def _find(name: str | None, catalogue: Sequence[CatalogueModel]) -> CatalogueModel:
    if name is None:
        return min(catalogue, key=lambda model: (model.visibility != "list", model.priority))
    spellings = (name, re.sub(r"^[\w-]+/(?=[^/]*$)", "", name))
    matches = [m for m in catalogue if any(text.startswith(m.slug) for text in spellings)]
    return max(matches, key=lambda model: len(model.slug), default=CatalogueModel(name))


def _guess(name: str | None) -> CatalogueModel:
    bare = (name or "").rpartition("/")[2]
    writes_code = name is None or bool(re.match(r"gpt-(5\.[6-9]|[6-9]|daybreak)", bare))
    searches = writes_code or bare.startswith("gpt-5.5")
    return CatalogueModel("", "code_mode_only" if writes_code else None, searches)


def _never_asks(snapshot: Snapshot) -> bool:
    """With full access Codex approves such calls itself, which a user's own profile may grant."""
    if snapshot.value(("approval_policy",)) != "never":
        return False
    if (profile := snapshot.value(("default_permissions",))) is not None:
        return profile in (":read-only", ":workspace")
    return bool(snapshot.value(("sandbox_mode",)) != "danger-full-access")
