"""The places in which a change is felt: each folder and profile, and a teammate's machine."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import Layer, LayerReader, profile_of
from codex_mcp_ls.config.resolver import fingerprint
from codex_mcp_ls.config.snapshot import Snapshot, short_path
from codex_mcp_ls.edits.survey import Survey
from codex_mcp_ls.toml.document import Document, Table

TRUST_KEYS = frozenset(("projects", "project_root_markers"))
# What else decides whether a server exists and is on.
_LOGIN_KEYS = frozenset(("features", "mcp_enterprise_managed_auth"))
_PLUGIN_KEYS = frozenset(("plugins", "marketplaces"))


class Place(Struct, frozen=True):
    """One way of running Codex, with its layers lowest first. `label` completes a sentence."""

    label: str
    context: Context
    layers: tuple[Layer, ...]
    is_teammate: bool = False


class Touched(Struct, frozen=True):
    """The servers and the other top-level keys that a change bears on.

    Only these need resolving, so a check costs little however large the files are.
    """

    names: frozenset[str] = frozenset()
    keys: frozenset[str] = frozenset()

    @classmethod
    def between(cls, old: Table, new: Table) -> Touched:
        before, after = old.get(SERVERS, {}), new.get(SERVERS, {})
        if isinstance(before, dict) and isinstance(after, dict):
            old, new = ({k: v for k, v in x.items() if k != SERVERS} for x in (old, new))
            return cls(_differing(before, after), _differing(old, new))
        return cls(keys=_differing(old, new))

    def __or__(self, other: Touched) -> Touched:
        return Touched(self.names | other.names, self.keys | other.keys)

    def is_in(self, layer: Layer) -> bool:
        """Whether the file has a say in any of it, if only by trusting a project."""
        values, entries = layer.values, layer.values.get(SERVERS, {})
        if self.keys & TRUST_KEYS or not isinstance(entries, dict):
            return True
        keys = self.keys | _PLUGIN_KEYS | TRUST_KEYS
        return not (self.names.isdisjoint(entries) and keys.isdisjoint(values))

    def part_of(self, layer: Layer, with_plugins: bool) -> Layer:
        keys = self.keys | _LOGIN_KEYS | (_PLUGIN_KEYS if with_plugins else frozenset())
        values = {key: layer.values[key] for key in keys if key in layer.values}
        entries = layer.values.get(SERVERS)
        if isinstance(entries, dict) and SERVERS not in keys:
            values[SERVERS] = {name: entries[name] for name in entries.keys() & self.names}
        elif entries is not None:
            values[SERVERS] = entries
        return replace(layer, values=values)


def other_places(
    snapshot: Snapshot,
    survey: Survey,
    reader: LayerReader,
    disk: Observations,
    texts: Mapping[str, Document],
    matters: Callable[[Layer], bool],
) -> Iterator[Place]:
    """Every mix of a folder and a profile whose files matter. Any other equals one of these."""
    context = snapshot.context
    surveyed = (x.holding(texts[x.real]) if x.real in texts else x for x in survey.files)
    files = [layer for layer in (*snapshot.layers, *surveyed) if matters(layer)]
    folders = dict.fromkeys([None, *(x.folder for x in files if x.kind == "project")])
    profiles = dict.fromkeys([None, *(profile_of(x.path) for x in files if x.kind == "profile")])
    # A flag lasts for one run, and the files must also do without it.
    flags = dict.fromkeys([(), context.overrides])
    for folder, profile, overrides in product(folders, profiles, flags):
        there = replace(context, cwd=folder or context.cwd, profile=profile, overrides=overrides)
        layers = reader.stack(there, disk, texts)
        label = f"in {short_path(folder, context)}" if folder else "outside any project"
        label += f" with the profile {profile}" if profile else ""
        yield Place(label, there, tuple(x for x in layers if folder or x.kind != "project"))
        if folder and not profile and not overrides:
            shared = tuple(replace(x, active=True) for x in layers if x.kind == "project")
            yield Place(f"for a teammate {label}", there, shared, is_teammate=True)


def remote_places(snapshot: Snapshot) -> Iterator[Place]:
    """Of another host we see only the layers of one folder."""
    layers = tuple(layer for layer in snapshot.layers if layer.kind != "project")
    yield Place("outside any project", snapshot.context, layers)


def reads_any(place: Place, reals: Collection[str]) -> bool:
    return any(layer.active and layer.real in reals for layer in place.layers)


def _differing(old: Table, new: Table) -> frozenset[str]:
    keys = old.keys() | new.keys()
    return frozenset(key for key in keys if fingerprint(old.get(key)) != fingerprint(new.get(key)))
