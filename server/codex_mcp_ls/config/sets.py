"""Named sets of servers, and the `mcp-sets.toml` files that hold them. Codex reads none of these.

docs/sets.md has the format.
"""

import os
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations, read_file
from codex_mcp_ls.config.layers import SETS_FILE, Kind, Layer, LayerReader, confined_to
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.toml.document import Document

SETS = "sets"
VERSION = "version"
FORMAT = 1


class ServerSet(Struct, frozen=True):
    """One set as its file has it. Its `servers` need not exist."""

    name: str
    servers: tuple[str, ...]
    file: Layer


def read_set_files(
    reader: LayerReader,
    context: Context,
    layers: Sequence[Layer],
    disk: Observations,
    texts: Mapping[str, Document],
) -> tuple[Layer, ...]:
    """The user's file, then the project's from the nearest up: the order in which they count."""

    def read(kind: Kind, folder: str) -> Layer:
        path = os.path.join(folder, SETS_FILE)
        real = os.path.join(disk.look(os.path.realpath, folder), SETS_FILE)
        # Most people have no such file, and should not pay for following its links at every poll.
        if real in texts or disk.look(read_file, real) or disk.look(os.path.lexists, real):
            return reader.read(kind, path, disk, texts)
        return Layer(kind, path, real, {}, writable=True)

    files = [read("sets", context.home)]
    projects = [layer for layer in layers if layer.kind == "project"]
    for project in reversed(projects):
        file = replace(read("project_sets", os.path.dirname(project.path)), active=project.active)
        files.append(confined_to(projects[0].folder, file, disk))
    return tuple(files)


def sets_in(files: Sequence[Layer]) -> Iterator[ServerSet]:
    """Those that can be used. Of two with one name, the first counts."""
    for file in files:
        if file.active and file.values and not file_fault(file):
            for name, servers in file.values.get(SETS, {}).items():
                if is_list_of_names(servers):
                    yield ServerSet(name, tuple(dict.fromkeys(servers)), file)


def is_list_of_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def file_fault(file: Layer) -> str | None:
    """Why none of the file's sets can be used, as the end of a sentence."""
    if file.unreadable:
        return file.unreadable
    for error in file.document.errors[:1]:
        line = file.document.line_and_column(error.offset)[0]
        return f"line {line} is not valid TOML ({plain(error.reason)})"
    return version_fault(file) or table_fault(file)


def version_fault(file: Layer) -> str | None:
    version = file.values.get(VERSION, FORMAT)
    if type(version) is not int or version < 1:
        return f"its `{VERSION}` must be the number {FORMAT}"
    if version > FORMAT:
        return f"it has format version {version}, which needs a newer codex-mcp-ls"
    return None


def table_fault(file: Layer) -> str | None:
    is_table = isinstance(file.values.get(SETS, {}), dict)
    return None if is_table else f"its `{SETS}` must be a table, written `[{SETS}]`"
