"""The sets as clients show them, and which of them matches the servers that are on."""

from codex_mcp_ls.config.sets import ServerSet, sets_in
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import listed
from codex_mcp_ls.edits.set_switches import members_of, missing_from, obstacle
from codex_mcp_ls.protocol.status import SetRow
from codex_mcp_ls.redact.text import plain


def set_rows(snapshot: Snapshot) -> list[SetRow]:
    """By name. A set that another of the same name hides is left out."""
    sets = _visible(snapshot)
    matching = _matching(snapshot, sets)
    return [_row(snapshot, each, matching.get(each.name)) for each in sets]


def current_set(snapshot: Snapshot) -> str | None:
    """The title of the first set that matches."""
    return next(map(plain, _matching(snapshot, _visible(snapshot))), None)


def _visible(snapshot: Snapshot) -> list[ServerSet]:
    by_name = {each.name: each for each in reversed([*sets_in(snapshot.set_files)])}
    return [by_name[name] for name in sorted(by_name)]


def _matching(snapshot: Snapshot, sets: list[ServerSet]) -> dict[str, set[str]]:
    """The sets that match best, each with the servers that are not as it says.

    A set matches if using it would switch nothing, so it does straight after it has been used.
    """
    servers = snapshot.servers
    on = {name for name, server in servers.items() if server.enabled}
    differences = {each.name: on ^ members_of(snapshot, each) for each in sets}
    in_use = {
        name: differing
        for name, differing in differences.items()
        if all(obstacle(snapshot, servers[server]) for server in differing)
    }
    fewest = min(map(len, in_use.values()), default=0)
    return {name: differing for name, differing in in_use.items() if len(differing) == fewest}


def _row(snapshot: Snapshot, each: ServerSet, differing: set[str] | None) -> SetRow:
    """`differing` is None unless the set matches."""
    missing, is_shared = missing_from(snapshot, each), each.file.kind == "project_sets"
    present = sorted(members_of(snapshot, each))
    parts = [listed([*map(plain, present)]) or "no servers"]
    parts += [f"not defined here: {listed([*map(plain, missing)])}"] if missing else []
    for title, is_on in (("also on", True), ("left off", False)):
        names = sorted(name for name in differing or () if snapshot.servers[name].enabled == is_on)
        parts += [f"{title}: {listed([*map(plain, names)])}"] if names else []
    parts += ["the project's"] if is_shared else []
    return SetRow(
        name=each.name,
        title=plain(each.name),
        servers=each.servers,
        missing=tuple(missing),
        current=differing is not None,
        scope="project" if is_shared else "user",
        path=each.file.path,
        detail=" · ".join(parts),
    )
