"""Using a set: turning its servers on and the rest off, in the files."""

from collections.abc import Iterator

from msgspec.structs import replace

from codex_mcp_ls.config.refusal import check_servers_are_known
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.set_lookup import find_set, set_faults
from codex_mcp_ls.config.sets import ServerSet
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import Plan, Scope, Switched, listed
from codex_mcp_ls.edits.targets import automatic_target, switchable
from codex_mcp_ls.edits.toggles import is_only_override, plan_toggle
from codex_mcp_ls.redact.text import plain


def plan_use(snapshot: Snapshot, name: str, scope: Scope = "auto") -> Plan:
    """Only the scope `project` writes a project's file. The notes name all that is left alone."""
    chosen = find_set(snapshot, name)
    check_servers_are_known(snapshot)
    members, wanted = members_of(snapshot, chosen), {}
    left: dict[str, list[str]] = {}
    for server in snapshot.servers.values():
        if server.enabled == (is_on := server.name in members):
            continue
        if why := obstacle(snapshot, server, scope):
            left.setdefault(why, []).append(state_of(server))
        else:
            wanted[server.name] = is_on
    notes = [f"{why}, so left alone: {listed(states)}." for why, states in left.items()]
    notes += set_notes(snapshot, chosen)
    if not wanted:
        # The running Codex may lack what the files already say.
        promises = dict.fromkeys(snapshot.servers, Switched({}))
        state = "has nothing to switch" if left else "is in use already"
        return Plan(f"The set {plain(name)} {state}.", promises=promises, notes=notes)
    plan = plan_toggle(snapshot, wanted, scope)
    return replace(plan, summary=f"Using the set {plain(name)}. {plan.summary}", notes=notes)


def members_of(snapshot: Snapshot, chosen: ServerSet) -> set[str]:
    """Those of the set's servers that are defined here."""
    servers = (snapshot.servers.get(name) for name in chosen.servers)
    return {s.name for s in servers if s and (s.enabled or not is_only_override(snapshot, s))}


def missing_from(snapshot: Snapshot, chosen: ServerSet) -> list[str]:
    members = members_of(snapshot, chosen)
    return [name for name in chosen.servers if name not in members]


def obstacle(snapshot: Snapshot, server: Server, scope: Scope = "auto") -> str | None:
    """Why using a set does not switch the server, in words that start a sentence."""
    target = automatic_target(snapshot, server, server.decider("enabled"))
    if scope != "project" and target.kind == "project":
        return "Decided by the project"
    return None if switchable(snapshot, server, scope) else "Locked"


def state_of(server: Server) -> str:
    return f"{plain(server.name)} ({'on' if server.enabled else 'off'})"


def set_notes(snapshot: Snapshot, chosen: ServerSet) -> Iterator[str]:
    if missing := missing_from(snapshot, chosen):
        yield f"In the set, but not defined here: {listed([*map(plain, missing)])}."
    # A file that is passed over may hold the set that was meant.
    if chosen.file.kind == "project_sets":
        yield from set_faults(snapshot)
