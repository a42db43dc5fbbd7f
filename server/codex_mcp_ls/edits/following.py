"""Carries a rename or a removal into the other files whose entries build on the same server."""

from collections.abc import Sequence

from msgspec.structs import replace

from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.servers import Server, Source, build_server
from codex_mcp_ls.edits.places import Place
from codex_mcp_ls.edits.plans import Edit, Plan, Removed, Renamed
from codex_mcp_ls.toml.changes import Move, Remove
from codex_mcp_ls.toml.document import lookup


def followed(plan: Plan, places: Sequence[Place]) -> Plan:
    """The plan, with an edit for each file that must change with it."""
    edits = list(plan.edits)
    for name, promise in plan.promises.items():
        key = SERVERS, name
        if isinstance(promise, Renamed):
            move = Move(key, (SERVERS, promise.to))
            edits += (Edit(layer, [move]) for layer in _followers(plan, name, places))
        elif isinstance(promise, Removed):
            # Codex loads at each step if the dependent entries go first.
            removal = Remove(key, drops_comments=True)
            edits[:0] = (Edit(layer, [removal]) for layer in _followers(plan, name, places))
    return replace(plan, edits=edits)


def is_left_bare(before: Server, after: Server) -> bool:
    """Whether an entry that repeated another's command would now run it without its arguments."""
    old, new = before.settings, after.settings
    is_same_program = "command" in old and old["command"] == new.get("command")
    return is_same_program and after.enabled and bool(old.get("args")) and "args" not in new


def _followers(plan: Plan, name: str, places: Sequence[Place]) -> list[Layer]:
    key = SERVERS, name
    depend = _keep_settings if isinstance(plan.promises[name], Renamed) else _need_definition
    stacks = [
        [x for x in place.layers if x.active and isinstance(lookup(x.values, key), dict)]
        for place in places
    ]
    moving = {edit.layer.real for edit in plan.edits}
    found: list[Layer] = []
    # A profile that follows may in turn be what another project builds on.
    while True:
        count = len(found)
        for stack in stacks:
            staying = [layer for layer in stack if layer.real not in moving]
            if 0 < len(staying) < len(stack) and depend(name, stack, staying):
                found += (layer for layer in staying if layer.kind in OURS)
                moving.update(layer.real for layer in staying if layer.kind in OURS)
        if len(found) == count:
            return found


def _keep_settings(name: str, stack: list[Layer], staying: list[Layer]) -> bool:
    """Only another program that takes nothing from the renamed entry keeps the old name."""
    whole, rest = _server(name, stack), _server(name, staying)
    moved = _server(name, [layer for layer in stack if layer not in staying])
    is_other = any(rest.written.get(k) != moved.written.get(k) for k in ("command", "args", "url"))
    return not is_other or (rest.definition, rest.switches) != (whole.definition, whole.switches)


def _need_definition(name: str, stack: list[Layer], staying: list[Layer]) -> bool:
    rest = _server(name, staying)
    # What lies below a removed entry comes to light, as the user meant it to.
    is_above = staying[-1] is stack[-1]
    is_repeat = len({s.table.get("command") for s in _server(name, stack).sources} - {None}) == 1
    return not rest.transport or (
        is_above and is_repeat and is_left_bare(_server(name, stack), rest)
    )


def _server(name: str, layers: list[Layer]) -> Server:
    return build_server(name, [Source(x.kind, x.path, x.values[SERVERS][name]) for x in layers])
