"""Notes when each entry of a config file last changed.

Codex writes its own settings to the same file, so the file's age alone would cast doubt on every
server whenever the user picks another model.
"""

import contextlib
import os
import time

import msgspec

from codex_mcp_ls.config.disk import changed_at, read_file
from codex_mcp_ls.config.keys import SERVERS
from codex_mcp_ls.edits.state_folder import open_private, short_key
from codex_mcp_ls.toml.document import Table, lookup

FORMAT = 1
MAX_NAMES = 5000


class ChangeTimes(msgspec.Struct):
    """An entry that is not in `changed` has been the same `since` that time, or longer."""

    format: int
    since: float
    changed: dict[str, float] = {}


def load_times(folder: str, real: str) -> ChangeTimes | None:
    if isinstance(data := read_file(_path(folder, real)), bytes):
        with contextlib.suppress(ValueError):
            times = msgspec.json.decode(data, type=ChangeTimes)
            return times if times.format == FORMAT else None
    return None


def note_change(folder: str, real: str, old: Table | None, new: Table) -> None:
    """The file has gone from these values to those. `old` is None if we never saw it before."""
    moment, times = last_change(real), load_times(folder, real)
    if times is None or old is None or len(times.changed) > MAX_NAMES:
        times = ChangeTimes(FORMAT, moment)
    elif names := differing_names(old, new):
        times.changed |= dict.fromkeys(names, moment)
    else:
        return
    with open(_path(folder, real), "r+b", opener=open_private) as file:
        file.write(msgspec.json.encode(times))
        file.truncate()


def last_change(path: str) -> float:
    """In seconds since 1970. A file that is missing may have gone just now."""
    nanoseconds = changed_at(path)
    return time.time() if nanoseconds is None else nanoseconds / 1e9


def differing_names(old: Table, new: Table) -> set[str]:
    """The servers of which two versions of a file say different things."""
    before, after = _entries(old), _entries(new)
    return {key[1] for key in {*before, *after} if before.get(key) != after.get(key)}


def _entries(values: Table) -> dict[tuple[str, str], object]:
    """By plugin and name. The file's own servers have no plugin."""
    plugins = values.get("plugins")
    owners = {**(plugins if isinstance(plugins, dict) else {}), "": values}
    return {
        (plugin, name): entry
        for plugin, owner in owners.items()
        if isinstance(entries := lookup(owner, (SERVERS,)), dict)
        for name, entry in entries.items()
    }


def _path(folder: str, real: str) -> str:
    return os.path.join(folder, f"times-{short_key(real)}")
