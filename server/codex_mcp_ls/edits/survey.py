"""Finds the config files that Codex reads in other folders and profiles."""

import os
import sys
import time
from collections import deque
from collections.abc import Iterable

from msgspec import Struct

from codex_mcp_ls.config.disk import Observations, entries_of
from codex_mcp_ls.config.layers import SETS_FILE, Layer, LayerReader, profile_of, root_markers
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.config.trust import is_marker, linked_worktrees, project_root
from codex_mcp_ls.toml.document import lookup

MAX_FOLDERS = 50_000
# A survey may be used again for this many times as long as it took.
REUSE_FACTOR = 20

_SKIPPED = frozenset(
    """.git .hg .svn .codex node_modules bower_components site-packages __pycache__ .venv .tox
    .gradle .terraform Pods""".split()
)
# Python's environments and the build folders of Cargo and others say what they are.
_SKIPPED_IF_HOLDING = frozenset(("pyvenv.cfg", "CACHEDIR.TAG"))


class Survey(Struct, frozen=True):
    """Every profile, and the project files that exist. `is_whole` is false past the limit."""

    disk: Observations
    files: list[Layer]
    is_whole: bool
    expires: float


class Surveyor:
    """Takes each survey once. A narrow one has this project, and a wide one all trusted ones.

    If it `may_pass_limit`, the user has agreed to wait for a whole one where a change needs that.
    """

    def __init__(self, reader: LayerReader, may_pass_limit: bool = False) -> None:
        self._reader, self.may_pass_limit = reader, may_pass_limit
        self._taken: dict[bool, Survey] = {}

    def take(self, snapshot: Snapshot, is_wide: bool, passes_limit: bool = False) -> Survey:
        """This may walk many folders, so call it off the event loop first."""
        for survey in filter(None, map(self._taken.get, (True, is_wide))):
            if survey.is_whole or not passes_limit:
                return survey
        limit = sys.maxsize if passes_limit else MAX_FOLDERS
        survey = self._taken[is_wide] = self._survey(snapshot, is_wide, limit)
        return survey

    def forget(self, keeps_recent: bool) -> None:
        now, taken = time.monotonic(), list(self._taken.items())
        self._taken = {key: s for key, s in taken if keeps_recent and s.expires > now}

    def _survey(self, snapshot: Snapshot, is_wide: bool, limit: int) -> Survey:
        started, context, disk = time.monotonic(), snapshot.context, Observations()
        files = [
            self._reader.read("profile", os.path.join(context.home, entry.name), disk, {})
            for entry in entries_of(context.home)
            if profile_of(entry.name)
        ]
        deciders = [layer for layer in snapshot.layers if layer.kind != "project"]
        markers = root_markers([layer.values for layer in reversed(deciders)])
        starts = [project_root(context.cwd, markers, disk)]
        if is_wide:
            starts += _trusted_folders([*deciders, *files])
            starts += [tree for start in starts for tree in linked_worktrees(start, disk)]
        folders, is_whole = _folders_with_config(starts, markers, limit)
        for folder in folders:
            path = os.path.join(folder, ".codex", "config.toml")
            files.append(self._reader.read("project", path, disk, {}))
        now = time.monotonic()
        return Survey(disk, files, is_whole, now + REUSE_FACTOR * (now - started))


def project_files_below(folder: str, home: str, limit: int) -> tuple[list[str], bool]:
    """The projects' configs and sets, in nested repositories too, and whether that is all."""
    folders, is_whole = _folders_with_config([folder], None, limit)
    candidates = (os.path.join(each, ".codex") for each in folders)
    home = os.path.realpath(home)
    projects = (each for each in candidates if os.path.realpath(each) != home)
    files = (os.path.join(each, name) for each in projects for name in ("config.toml", SETS_FILE))
    return list(filter(os.path.lexists, files)), is_whole


def _trusted_folders(layers: list[Layer]) -> list[str]:
    return [
        folder
        for layer in layers
        if isinstance(projects := layer.values.get("projects"), dict)
        for folder in projects
        if lookup(projects, (folder, "trust_level")) == "trusted" and os.path.isabs(folder)
    ]


def _folders_with_config(
    starts: Iterable[str], markers: list[str] | None, limit: int
) -> tuple[list[str], bool]:
    """Breadth first, so that the limit cuts off the deepest folders and no whole project.

    With root `markers`, the walk goes only where the trust of a start reaches.
    """
    tops = dict.fromkeys(starts)
    waiting, found, left = deque(tops), [], limit + len(tops)
    while waiting and left:
        folder, left = waiting.popleft(), left - 1
        entries = entries_of(folder)
        names = {entry.name for entry in entries}
        marks = {
            m for m in names & {".git", *(markers or ())} if is_marker(os.path.join(folder, m))
        }
        is_other_repository = ".git" in marks and ".git" in (markers or ())
        if folder not in tops and (is_other_repository or names & _SKIPPED_IF_HOLDING):
            continue
        if ".codex" in names:
            found.append(folder)
        # Trust does not pass down from a folder that is no project's root, such as a home.
        if marks or folder not in tops or markers is None:
            waiting += (
                entry.path
                for entry in entries
                if entry.name not in _SKIPPED and entry.is_dir(follow_symlinks=False)
                if entry.path not in tops
            )
    return sorted(found), not waiting
