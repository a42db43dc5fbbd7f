"""Finds a set by its name, and says what keeps a set from being found."""

from collections.abc import Iterator

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.sets import SETS, ServerSet, file_fault, is_list_of_names, sets_in
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.text import plain

NOT_REMOTE = "Sets are kept in files, which a Codex on another host does not show."


def find_set(snapshot: Snapshot, name: str) -> ServerSet:
    check_has_set_files(snapshot)
    sets = list(sets_in(snapshot.set_files))
    if found := next((each for each in sets if each.name == name), None):
        return found
    for file in snapshot.set_files:
        if not file.active and file.document.get((SETS, name)) is not None:
            message = f"The set {plain(name)} is in {snapshot.short(file.path)}, which is ignored"
            raise Refusal("untrusted", f"{message} because the project is not trusted.")
    import difflib

    nearest = difflib.get_close_matches(name, [each.name for each in sets], 1)
    hints = [*(f"Did you mean {plain(other)}?" for other in nearest), *set_faults(snapshot)]
    raise Refusal("unknownSet", " ".join([f"There is no set named {plain(name)}.", *hints]))


def check_has_set_files(snapshot: Snapshot) -> None:
    if not snapshot.set_files:
        raise Refusal("remote", NOT_REMOTE)


def set_faults(snapshot: Snapshot) -> Iterator[str]:
    """A sentence for each file, and for the first set in each file, that is passed over."""
    for file in snapshot.set_files:
        place = snapshot.short(file.path)
        if not file.active:
            if file.data:
                yield f"{place} is ignored: the project is not trusted."
        elif fault := file_fault(file):
            yield f"{place} is ignored: {fault}."
        elif bad := [n for n, v in file.values.get(SETS, {}).items() if not is_list_of_names(v)]:
            yield f"{plain(bad[0])} in {place} is ignored: a set is a list of names in quotes."
