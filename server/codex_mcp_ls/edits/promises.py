"""Holds a plan to its promises, by comparing each server before and after in one place."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server, Source, build_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.following import is_left_bare
from codex_mcp_ls.edits.plans import Defined, Mended, Promise, Renamed, Switched
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Table, lookup

# The keys of an entry on which the keys of a higher file's entry can depend.
_FOUNDATION = ("command", "url", "auth", "oauth", "http_headers_helper", "environment_id")


class Comparison(Struct, frozen=True):
    """One place before and after a change to the files at the `edited` paths.

    `label` says where that is, and is empty for the user's own place.
    """

    label: str
    before: Snapshot
    after: Snapshot
    edited: Collection[str]

    def changed_names(self) -> list[str]:
        old, new = self.before.servers, self.after.servers
        return sorted(n for n in old.keys() | new.keys() if not _same(old.get(n), new.get(n)))

    def moves_foundations(self) -> bool:
        """Whether a file that we have not seen could load on top of `before`, and not of `after`.

        Such a file may lack a transport, repeat one, or have another under the same name.
        """
        if any(p.code == "syntax-error" and p.file in self.edited for p in self.before.problems):
            return False  # No higher file makes up for one that Codex cannot parse.
        return _foundations(self.before) != _foundations(self.after)

    def refusal(self, reason: str, sentence: str, server: Server | None) -> Refusal:
        """It names the file that is in the way, which is one that the change does not edit."""
        sources = server.sources if server else ()
        other = next((s for s in reversed(sources) if s.path not in self.edited), None)
        see = f" See {self.after.place(other.path, server.key)}." if other and server else ""
        where = f" {self.label}" if self.label else ""
        return Refusal(reason, f"{sentence}{where}, so nothing was changed.{see}")


def check_promises(promises: Mapping[str, Promise], place: Comparison, here: Snapshot) -> None:
    """`here` is the user's own place after the change."""
    new_names = {p.to for p in promises.values() if isinstance(p, Renamed)}
    for name in place.changed_names():
        old, new = place.before.servers.get(name), place.after.servers.get(name)
        if name in promises and place.label and old and new:
            _check_neighbour(promises[name], place, old, new, here.servers.get(name))
        elif name not in promises and name not in new_names:
            raise place.refusal("sideEffect", f"That would also change {plain(name)}", new or old)
        elif isinstance(promises.get(name), Switched) and new and new.enabled and not old:
            _check_not_started(place, new, here.servers[name])
    for name, promise in promises.items():
        if isinstance(promise, Renamed):
            _check_renamed(place, name, promise.to)
        elif isinstance(promise, Switched) and not place.label:
            _check_switched(place, name, promise)
        elif isinstance(promise, Defined) and not place.label:
            check_defined(place, place.after.servers[name], promise.entry)


def check_defined(place: Comparison, server: Server, entry: Table) -> None:
    wanted = build_server(server.name, [Source("user", "", entry)])
    if server.definition != wanted.definition:
        keys = server.definition.keys() | wanted.definition.keys()
        kept = sorted(k for k in keys if server.definition.get(k) != wanted.definition.get(k))
        listed = " and ".join(f"`{key}`" for key in kept)
        sentence = f"{plain(server.name)} would still take {listed} from another file"
        raise place.refusal("overridden", sentence, server)


def _check_switched(place: Comparison, name: str, promise: Switched) -> None:
    old, new = place.before.servers[name], place.after.servers.get(name)
    is_kept = new is not None and (promise.is_copied or old.definition == new.definition)
    for setting, value in promise.values.items():
        if new and setting == ("enabled",):
            is_kept &= new.enabled == value
        elif new:
            is_kept &= (lookup(new.settings, setting) or None) == (value or None)
    if not is_kept:
        raise place.refusal("overridden", f"{plain(name)} would not be as you asked", new or old)


def _check_not_started(place: Comparison, new: Server, here: Server) -> None:
    """A switch repeats a command where it must, which alone is not the server."""
    if any(new.settings.get(key) != here.settings.get(key) for key in ("command", "args", "url")):
        sentence = f"That would start {plain(new.name)} without its arguments"
        raise place.refusal("sideEffect", sentence, here)


def _check_renamed(place: Comparison, name: str, to: str) -> None:
    before, after = place.before.servers, place.after.servers
    if name not in before or not any(s.path in place.edited for s in before[name].sources):
        if not _same(before.get(to), after.get(to)):
            raise place.refusal("sideEffect", f"That would also change {to}", after.get(to))
    elif to in before:
        raise place.refusal("exists", f"There is already a server named {to}", before[to])
    # Another program of the same name may stay as it is.
    elif not _same(before[name], after.get(to)) and not _same(before[name], after.get(name)):
        raise place.refusal("sideEffect", f"{to} would differ from {plain(name)}", before[name])


def _check_neighbour(
    promise: Promise, place: Comparison, old: Server, new: Server, here: Server | None
) -> None:
    """Another folder may have a different program under the same name, or repeat the old one."""
    if not new.enabled or old.definition == new.definition:
        return
    was_built_on, is_built_on = (
        any(source.path in place.edited for source in server.sources) for server in (old, new)
    )
    wanted = promise.entry if isinstance(promise, Defined) else here.settings if here else {}
    if is_built_on and not was_built_on:
        is_harmed = not here or new.definition != here.definition
    elif isinstance(promise, Defined):
        is_harmed = any(new.settings.get(key) != wanted.get(key) for key in ("command", "url"))
    else:
        is_harmed = isinstance(promise, Mended) and not is_built_on and is_left_bare(old, new)
    if is_harmed:
        sentence = f"That would change how another entry starts {plain(new.name)}"
        raise place.refusal("sideEffect", sentence, new)


def _foundations(snapshot: Snapshot) -> dict[str, list[object]]:
    """A plugin's server has none, since no entry can build on it."""
    return {
        name: [
            *map(server.written.get, _FOUNDATION),
            # A project may not turn such a server back on.
            server.settings.get("auth") == "ema_auth" and server.written.get("enabled"),
        ]
        for name, server in snapshot.servers.items()
        if not server.plugin_id
    }


def _same(old: Server | None, new: Server | None) -> bool:
    if old is None or new is None:
        return old is new
    return (old.definition, old.switches, old.required, old.plugin_id) == (
        new.definition,
        new.switches,
        new.required,
        new.plugin_id,
    )
