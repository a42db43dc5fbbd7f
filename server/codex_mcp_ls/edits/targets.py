"""Which file a switch edits, or why none may. Every row asks, so this loads no code that edits."""

from codex_mcp_ls.config.layers import OURS, Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Server, Source
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.plans import Scope, read_only_message, scoped_layer
from codex_mcp_ls.toml.document import lookup
from codex_mcp_ls.toml.locator import KeyPath


def target_of(
    snapshot: Snapshot, server: Server, scope: Scope = "auto", setting: KeyPath = ("enabled",)
) -> Layer:
    """The layer in which a change of the setting takes effect. Raises why there is none."""
    decider = server.decider(*setting)
    _check_not_imposed(snapshot, server, decider, setting)
    if scope == "auto":
        layer = automatic_target(snapshot, server, decider)
    else:
        layer = scoped_layer(snapshot, scope)
        if decider and _rank(snapshot, decider.path) > _rank(snapshot, layer.path):
            place = snapshot.place(decider.path, (*server.key, *setting))
            raise Refusal("overridden", f"{place} would still decide, so nothing was changed.")
    if not layer.writable:
        raise Refusal("readOnly", read_only_message(snapshot, layer))
    return layer


def switchable(snapshot: Snapshot, server: Server, scope: Scope) -> bool:
    try:
        target_of(snapshot, server, scope)
    except Refusal:
        return False
    return True


def automatic_target(snapshot: Snapshot, server: Server, decider: Source | None) -> Layer:
    if decider and decider.kind in OURS:
        return snapshot.files[decider.path]
    if server.plugin_id:
        # Any table for a plugin turns it on, so a project's plugin is not named in the user file.
        naming = [x for x in snapshot.active if lookup(x.values, server.key[:2]) is not None]
        everywhere = any(layer.kind not in ("profile", "project") for layer in naming)
        return snapshot.user if everywhere else naming[-1]
    ours = [source for source in server.sources if source.kind in OURS]
    defining = [source for source in ours if source.has_transport]
    if not defining and not server.transport:
        defining = ours
    return snapshot.files[defining[-1].path] if defining else snapshot.user


def _check_not_imposed(
    snapshot: Snapshot, server: Server, decider: Source | None, setting: KeyPath
) -> None:
    if setting == ("enabled",) and (rule := server.blocked_by):
        place = snapshot.place(rule.file, rule.path)
        raise Refusal("requirements", f"Blocked by your administrator in {place}.")
    if setting == ("enabled",) and server.lacks_enterprise_login:
        message = 'Off until the enterprise login for `auth = "ema_auth"` is set up.'
        raise Refusal("managed", message)
    if decider and decider.kind == "flags":
        raise Refusal("flags", "Decided by a -c flag, which beats every file of yours.")
    if decider and decider.kind == "managed":
        place = snapshot.place(decider.path, (*server.key, *setting))
        raise Refusal("managed", f"Decided by your administrator in {place}.")


def _rank(snapshot: Snapshot, path: str) -> int:
    return list(snapshot.files).index(path) if path in snapshot.files else -1
