"""Compares the three versions of a folder's servers: saved, applied and approved."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set

from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.live.marks import UNKNOWN, Mark, Marker


class Versions:
    """`saved` is on the disk, and `applied` is what the running Codex has loaded. The approved
    version is what the user has agreed to have run: saving a command is no request to start it.

    `recalled` has the marks of the loaded servers that `applied` lacks, because we never saw them
    so. Of those in `old_elsewhere`, a thread that we do not follow may have an older version.
    """

    def __init__(self, saved: Mapping[str, Server]) -> None:
        self.saved = self.applied = saved
        self.recalled: dict[str, Mark] = {}
        self.old_elsewhere: Collection[str] = ()
        self._approved: Mapping[str, Server] = {}
        self._mark: Marker = lambda _: UNKNOWN

    def apply_saved(self) -> None:
        self.applied, self.recalled = self.saved, {}

    def recall(self, marks: Mapping[str, Mark], mark: Marker) -> set[str]:
        """Take these as what Codex has loaded. Gives the names that may differ from the saved."""
        applied, self.recalled, self._mark = {}, {}, mark
        for name, loaded in marks.items():
            known = (servers[name] for servers in (self.saved, self.applied) if name in servers)
            if server := next((server for server in known if mark(server) == loaded), None):
                applied[name] = server
            else:
                self.recalled[name] = loaded
        self.applied = applied
        names = {*marks, *self.saved}
        return {n for n in names if applied.get(n) is not self.saved.get(n)}.union(self.recalled)

    def recognise(self, name: str) -> None:
        """If the saved server is the one that was known only by its mark, it is the applied one."""
        saved = self.saved.get(name)
        if saved and name in self.recalled and self.recalled[name] == self._mark(saved):
            del self.recalled[name]
            self.applied = {**self.applied, name: saved}

    def differs(self, name: str) -> bool:
        """Whether Codex differs from the disk. An edit to a server that stays off is none."""
        old, recalled, new = self.applied.get(name), self.recalled.get(name), self.saved.get(name)
        is_on = any(version and version.enabled for version in (old, recalled, new))
        return is_on and (recalled is not None or not is_same(old, new))

    def is_unknown(self, name: str) -> bool:
        """Whether nobody saw which version of the server Codex loaded."""
        return self.recalled.get(name) == UNKNOWN

    def has_applied(self, server: Server) -> bool:
        return _defines(self.applied, server)

    def has_loaded(self, server: Server) -> bool:
        """Whether Codex has this definition, also if we know that only by its mark."""
        if recalled := self.recalled.get(server.name):
            return recalled.definition == self._mark(server).definition
        return self.has_applied(server)

    def replacements(self, unapplied: Set[str]) -> Iterator[tuple[Server, Sequence[Server]]]:
        """Each definition that a reload would start in place of one that may be running, with
        what is known of that. A server that is gone may have been renamed to any new one."""
        loaded = {name: self.recalled.get(name) or self.applied.get(name) for name in unapplied}
        running = {name for name, version in loaded.items() if version and version.enabled}
        gone = running.union(self.old_elsewhere) - self.saved.keys()
        known = gone.difference(self.old_elsewhere) & self.applied.keys()
        gone_versions = [self.applied[name] for name in known]
        for name in sorted({*unapplied, *self.old_elsewhere}):
            if not ((server := self.saved.get(name)) and server.enabled):
                continue
            if name in self.old_elsewhere:
                yield server, ()
            elif name in running and not self.has_loaded(server):
                yield server, [self.applied[name]] if name in self.applied else ()
            elif gone and not loaded[name]:
                yield server, gone_versions

    def has_approved(self, server: Server) -> bool:
        return _defines(self._approved, server)

    def approve_all(self) -> None:
        self._approved = self.saved

    def approve(self, name: str) -> None:
        if name in self.saved:
            self._approved = {**self._approved, name: self.saved[name]}


def is_same(old: Server | None, new: Server | None) -> bool:
    """Whether Codex would make no difference between the two."""
    if old is new or old is None or new is None:
        return old is new
    return old.switches == new.switches and old.definition == new.definition


def _defines(servers: Mapping[str, Server], server: Server) -> bool:
    return server.name in servers and servers[server.name].definition == server.definition
