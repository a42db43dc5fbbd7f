"""Which model a workspace's tools go to, by the installed Codex's catalogue."""

from collections.abc import Callable

from codex_mcp_ls.config.audience import Audience, CatalogueModel, audience_of
from codex_mcp_ls.config.snapshot import Snapshot


class Audiences:
    """Gives the audience of a snapshot cheaply enough for each keystroke."""

    def __init__(self, find_codex: Callable[[], str | None]) -> None:
        self._find_codex = find_codex
        self._catalogues: dict[str, tuple[CatalogueModel, ...]] = {}
        self._learnt_from: str | None = None

    def of(self, snapshot: Snapshot) -> Audience:
        """This starts nothing. Until `learn` has run once, the model's name may have to do."""
        own = str(snapshot.value(("model_catalog_json",)))
        if own not in self._catalogues:
            from codex_mcp_ls.codex.binary.models import known_catalogue

            self._catalogues = {own: known_catalogue(snapshot, self._find_codex())}
        return audience_of(snapshot, self._catalogues[own])

    async def learn(self) -> None:
        """Ask the installed Codex for its catalogue, which is then cached for that Codex."""
        if (binary := self._find_codex()) and binary != self._learnt_from:
            import anyio

            from codex_mcp_ls.codex.binary.models import learn_catalogue

            await anyio.to_thread.run_sync(learn_catalogue, binary)
            self._learnt_from, self._catalogues = binary, {}
