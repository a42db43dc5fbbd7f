"""Where a project starts, and which of its folders Codex trusts."""

import os
from collections.abc import Iterator, Sequence

from codex_mcp_ls.config.disk import Observations, ancestors, list_folders, read_file
from codex_mcp_ls.config.keys import PROJECT
from codex_mcp_ls.config.shapes import conform
from codex_mcp_ls.system import WINDOWS
from codex_mcp_ls.system.folders import folded_key, trust_spellings
from codex_mcp_ls.toml.document import Table, lookup, merged_at


def project_root(cwd: str, markers: Sequence[str], disk: Observations) -> str:
    for folder in ancestors(cwd):
        if any(disk.look(is_marker, os.path.join(folder, marker)) for marker in markers):
            return folder
    return cwd


def checkout_of(folder: str, disk: Observations) -> str | None:
    """The Git work tree that holds the folder."""
    marked = (f for f in ancestors(folder) if disk.look(is_marker, os.path.join(f, ".git")))
    return next(marked, None)


def repository_root(cwd: str, disk: Observations) -> str | None:
    """The main checkout, whose trust a linked worktree shares if each points to the other."""
    checkout = checkout_of(cwd, disk)
    if checkout is None or disk.look(os.path.isdir, os.path.join(checkout, ".git")):
        return checkout
    git_dir = _pointer(os.path.join(checkout, ".git"), disk, "gitdir:")
    if git_dir is None or os.path.basename(os.path.dirname(git_dir)) != "worktrees":
        return None
    real = disk.look(os.path.realpath, checkout)
    if _pointer(os.path.join(git_dir, "gitdir"), disk) != os.path.join(real, ".git"):
        return None
    common = os.path.dirname(os.path.dirname(git_dir))
    if _pointer(os.path.join(git_dir, "commondir"), disk) != common:
        return None
    # A bare repository is not the checkout of the folder that happens to hold it.
    main = os.path.join(os.path.dirname(common), ".git")
    return os.path.dirname(common) if common in (main, _pointer(main, disk, "gitdir:")) else None


def linked_worktrees(checkout: str, disk: Observations) -> list[str]:
    """The other work trees of a repository, which share the trust of its main checkout."""
    folder = os.path.join(checkout, ".git", "worktrees")
    links = (_pointer(os.path.join(folder, name, "gitdir"), disk) for name in list_folders(folder))
    return [os.path.dirname(link) for link in links if link]


def trust_of(folders: Sequence[str | None], layers: Sequence[Table]) -> tuple[str, str] | None:
    """The key of the first folder that has a trust level, and that level.

    `layers` are highest first.
    """
    tables = [values for values in reversed(layers) if "projects" in values]
    for key in (key for folder in filter(None, folders) for key in _keys_for(folder, tables)):
        if entry := merged_at(tables, ("projects", key)):
            level = lookup(conform(PROJECT, entry, (key,), []), ("trust_level",))
            if level is not None:
                return key, level
    return None


def _keys_for(folder: str, tables: Sequence[Table]) -> Iterator[str]:
    """Of keys that differ in case, Codex takes the lower-case one, then the first sorted."""
    for spelling in trust_spellings(folder):
        yield spelling
        if WINDOWS:
            written = (
                key for t in tables if isinstance(t["projects"], dict) for key in t["projects"]
            )
            yield from sorted(key for key in written if folded_key(key) == spelling)


def is_marker(path: str) -> bool:
    if os.path.basename(path) == ".git" and os.path.isdir(path):
        return os.path.exists(os.path.join(path, "HEAD"))
    return os.path.exists(path)


def _pointer(path: str, disk: Observations, prefix: str = "") -> str | None:
    data = disk.look(read_file, path)
    text = os.fsdecode(data).strip() if isinstance(data, bytes) else ""
    if not text or "\0" in text or not text.startswith(prefix):
        return None
    return os.path.realpath(os.path.join(os.path.dirname(path), text.removeprefix(prefix).strip()))
