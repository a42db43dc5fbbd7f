"""What the check of a plan adds when the plan stores variables in `.env`, or takes some out.

Such a variable is set for all of Codex, so it is felt in every folder and profile.
"""

import os
from collections.abc import Collection, Iterable, Iterator

from codex_mcp_ls.config.dotenv import read_dotenv
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.config.launch import codex_environment, delivered_values, named_variables
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.servers import Source, build_server
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.file_changes import FileChange
from codex_mcp_ls.edits.plans import Defined, Plan
from codex_mcp_ls.edits.promises import Comparison
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.variables import environment_of


def check_delivery(plan: Plan, place: Comparison) -> None:
    """Refuses if, in this place, a server would lose a variable or header, or get another value."""
    before = codex_environment(place.before.context)
    after = environment_of(before, dict(plan.stores))
    for name in plan.promises.keys() & place.before.servers.keys() & place.after.servers.keys():
        if isinstance(plan.promises[name], Defined):
            continue  # It is replaced on purpose.
        old, new = place.before.servers[name], place.after.servers[name]
        kept = delivered_values(new.settings, after)
        for label, value in delivered_values(old.settings, before).items():
            if kept.get(label) != value:
                sentence = f"{plain(name)} would not get the same {key_label(label)}"
                raise place.refusal("overridden", sentence, new)


def check_other_readers(plan: Plan, snapshot: Snapshot, files: Iterable[Layer]) -> None:
    """Refuses if a server in any of these files would start to get another server's secret."""
    new_names = plan.stores.keys() - codex_environment(snapshot.context).keys()
    for reader, variable in _readers(snapshot, files, new_names, plan.promises):
        raise Refusal("sideEffect", f"{reader} reads {variable} too, and would get this value.")


def check_still_read(
    dotenv: FileChange, snapshot: Snapshot, files: Iterable[Layer], changing: Collection[str]
) -> None:
    """Refuses if a variable would leave `.env` while a server that is not `changing` reads it."""
    environ = snapshot.context.environ
    old, new = (read_dotenv(side.text, environ).variables for side in (dotenv.old, dotenv.new))
    lost = {name for name in old.keys() - new.keys() if environ.get(name) != old[name]}
    for reader, variable in _readers(snapshot, files, lost, changing):
        source = snapshot.short(dotenv.path)
        raise Refusal("sideEffect", f"{reader} reads {variable} from {source}, and would lose it.")


def restart_note(snapshot: Snapshot) -> str:
    """A reload is not enough, since Codex reads `.env` only as it starts."""
    context = snapshot.context
    keep_out = f"Keep {snapshot.short(context.dotenv_file)} out of Git."
    if not os.path.exists(context.daemon_socket):
        return f"{keep_out} Codex reads it when it next starts."
    return (
        f"{keep_out} The running Codex does not read it again: run `codex app-server daemon "
        "restart`, or the server will start without the value."
    )


def _readers(
    snapshot: Snapshot, files: Iterable[Layer], variables: set[str], skipped: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Each entry that names one of the variables, in words, and that variable."""
    for layer in files if variables else ():
        entries = layer.values.get(SERVERS)
        for name, entry in entries.items() if isinstance(entries, dict) else ():
            if name not in skipped and isinstance(entry, dict):
                settings = build_server(name, [Source(layer.kind, layer.path, entry)]).settings
                for variable in sorted(named_variables(settings) & variables):
                    yield f"{plain(name)} in {snapshot.short(layer.path)}", variable
