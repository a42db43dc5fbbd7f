"""The files and flags that Codex reads, in its order."""

import os
import re
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import Observations, OurLimit, ancestors, is_writable, read_file
from codex_mcp_ls.config.encodings import utf16_fault
from codex_mcp_ls.config.keys import NOT_FOR_PROJECTS
from codex_mcp_ls.config.trust import project_root, repository_root, trust_of
from codex_mcp_ls.system.folders import working_folder
from codex_mcp_ls.toml.document import Document, Table, lookup
from codex_mcp_ls.toml.locator import MAX_DEPTH

Kind = Literal[
    "system",
    "user",
    "profile",
    "project",
    "flags",
    "managed",
    "requirements",
    "plugin",
    "dotenv",
    "sets",
    "project_sets",
]

# The kinds of file that we may write.
OURS = ("user", "profile", "project")
# Our own file of sets, which Codex does not read, and its kinds.
SETS_FILE = "mcp-sets.toml"
SET_KINDS = ("sets", "project_sets")
# The kinds that everyone who uses the project gets.
SHARED = ("project", "project_sets")
FLAGS = "-c"
# What Codex calls a Mac's managed preferences, by the kind of layer that each is.
PREFERENCES: dict[Kind, str] = {
    "managed": "com.openai.codex:config_toml_base64",
    "requirements": "com.openai.codex:requirements_toml_base64",
}
# The paths of the layers that have no text file for an editor to open.
FILELESS = (FLAGS, *PREFERENCES.values())
EMPTY = Document("")

_OTHER_FORMATS = (".json", ".jsonc", ".json5", ".yaml", ".yml")


class Layer(Struct, frozen=True):
    """One file or set of flags that Codex reads. A missing file is one too: a change may make it.

    `path` is what Codex calls the file, and `real` is where its links lead. `data` is what is on
    the disk, while `document` may be an editor's text. `protection` says why the file must not
    be edited even in a buffer, as the end of a sentence.
    """

    kind: Kind
    path: str
    real: str
    values: Table
    document: Document = EMPTY
    data: bytes | None = None
    unreadable: str | None = None
    writable: bool = False
    # Codex ignores a project's file unless the project is trusted.
    active: bool = True
    trust_key: str | None = None
    protection: str | None = None

    @property
    def folder(self) -> str:
        """For a project's file, the folder that holds `.codex`."""
        return os.path.dirname(os.path.dirname(self.path))

    @property
    def fails_to_open(self) -> bool:
        """Whether Codex cannot even take it as text, which stops it in an untrusted project too."""
        if not self.unreadable or isinstance(self.unreadable, OurLimit):
            return False
        return self.data is None or self.data.decode(errors="ignore").encode() != self.data

    def holding(self, document: Document) -> Layer:
        """The layer as it would be with another text."""
        return replace(self, values=_values(self.kind, document), document=document)


class LayerReader:
    """Reads files as layers, and parses one again only when its bytes have changed."""

    def __init__(self) -> None:
        self._parsed: dict[str, tuple[bytes, Document]] = {}

    def remember(self, real: str, data: bytes, document: Document) -> None:
        self._parsed[real] = data, document

    def read(
        self, kind: Kind, path: str, disk: Observations, texts: Mapping[str, Document]
    ) -> Layer:
        """`texts`, by real path, stand in for what is on the disk."""
        real = disk.look(os.path.realpath, path)
        content = disk.look(read_file, real)
        is_blocked = isinstance(content, str) and kind in SHARED
        if is_blocked and not disk.look(os.path.isdir, os.path.dirname(path)):
            content = None  # Codex passes over a `.codex` that is no folder, such as a link loop.
        layer = self._layer(kind, path, real, content)
        is_foreign = _is_foreign(kind, path, real, layer.document)
        if real in texts:
            layer = layer.holding(texts[real])
        if is_foreign:
            return replace(layer, protection="is not a TOML file")
        is_ours = kind in (*OURS, *SET_KINDS, "dotenv")
        return replace(layer, writable=is_ours and disk.look(is_writable, real))

    def preferences(self, kind: Kind, context: Context, disk: Observations) -> list[Layer]:
        """The one layer of this kind in a Mac's managed preferences, if there is one."""
        path = PREFERENCES[kind]
        for file in context.preference_files:
            if (plist := disk.look(read_file, file)) is None:
                continue
            if isinstance(plist, str):
                # The system reads the file for Codex, with rights that we may lack.
                return [self._layer(kind, path, file, OurLimit(plist))]
            from codex_mcp_ls.config.preferences import decoded, settings_in

            if (value := settings_in(plist).get(path.partition(":")[2])) is not None:
                return [self._layer(kind, path, file, decoded(value))]
        return []

    def stack(
        self, context: Context, disk: Observations, texts: Mapping[str, Document]
    ) -> list[Layer]:
        """Every layer, lowest first."""
        below = [
            self.read("system", context.system_file, disk, texts),
            self.read("user", context.user_file, disk, texts),
        ]
        if context.profile_file:
            below.append(self.read("profile", context.profile_file, disk, texts))
        above = [_flags(context)]
        if context.managed_file:
            above.append(self.read("managed", context.managed_file, disk, texts))
        above += self.preferences("managed", context, disk)
        deciders = [layer.values for layer in reversed(below + above)]
        root = project_root(context.cwd, root_markers(deciders), disk)
        repository = repository_root(context.cwd, disk)
        folders = ancestors(context.cwd)
        home = disk.look(os.path.realpath, context.home)
        for folder in reversed(folders[: folders.index(root) + 1]):
            dot_codex = os.path.join(folder, ".codex")
            if disk.look(os.path.realpath, dot_codex) == home:
                continue
            layer = self.read("project", os.path.join(dot_codex, "config.toml"), disk, texts)
            key, level = trust_of((folder, root, repository), deciders) or (root, None)
            layer = confined_to(root, layer, disk)
            below.append(replace(layer, active=level == "trusted", trust_key=key))
        # A link does not make an administrator's file ours.
        theirs = {
            below[0].real,
            *(layer.real for layer in above[1:]),
            disk.look(os.path.realpath, context.requirements_file),
        }
        below = [replace(x, writable=False) if x.real in theirs else x for x in below]
        return below + above

    def _layer(self, kind: Kind, path: str, real: str, content: bytes | str | None) -> Layer:
        """`content` is as `read_file` gives it."""
        if not isinstance(content, bytes):
            return Layer(kind, path, real, {}, unreadable=content)
        if fault := utf16_fault(content):
            return Layer(kind, path, real, {}, data=content, unreadable=fault.reason)
        try:
            # Both preferences are in one real file.
            document = self._parse(path if path in FILELESS else real, content)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            reason = f"it is not saved as UTF-8 (see line {line})"
            return Layer(kind, path, real, {}, data=content, unreadable=reason)
        return Layer(kind, path, real, _values(kind, document), document, content)

    def _parse(self, real: str, data: bytes) -> Document:
        old_data, document = self._parsed.get(real, (None, None))
        if document is None or old_data != data:
            document = Document(data.decode(), document)
            self.remember(real, data, document)
        return document


def confined_to(root: str, layer: Layer, disk: Observations) -> Layer:
    """A stranger's repository must not aim our writes at a file of the user's through a link."""
    if layer.real.startswith(os.path.join(disk.look(os.path.realpath, root), "")):
        return layer
    return replace(layer, writable=False, protection="lies outside the project")


def context_for_file(context: Context, file: str) -> Context | None:
    """The context in which Codex reads a project's or a profile's file. None for other files."""
    for path in (file, os.path.realpath(file)):
        folder, name = os.path.split(path)
        is_in_home = os.path.realpath(folder) == os.path.realpath(context.home)
        if is_in_home and (profile := profile_of(name)):
            return replace(context, profile=profile)
        is_in_project = not is_in_home and os.path.basename(folder) == ".codex"
        if is_in_project and name in ("config.toml", SETS_FILE):
            return replace(context, cwd=working_folder(os.path.dirname(folder)))
    return None


def profile_of(file: str) -> str | None:
    """The profile that a file in the Codex home holds, going by its name."""
    match = re.fullmatch(r"([\w-]+)\.config\.toml", os.path.basename(file), re.ASCII)
    return match[1] if match else None


def root_markers(layers: list[Table]) -> list[str]:
    """`layers` are highest first."""
    lists = (values.get("project_root_markers") for values in layers)
    markers = next((markers for markers in lists if isinstance(markers, list)), [".git"])
    return [marker for marker in markers if isinstance(marker, str)]


def _values(kind: Kind, document: Document) -> Table:
    if kind != "project":
        return document.values
    return {key: value for key, value in document.values.items() if key not in NOT_FOR_PROJECTS}


def _is_foreign(kind: Kind, path: str, real: str, on_disk: Document) -> bool:
    """Whether the file is another program's. A user's own link may lead to any other name."""
    name = os.path.basename(real).lower()
    if ".toml" in name or kind == "dotenv":
        return False
    is_unexplained = not path.endswith("config.toml") and bool(on_disk.errors)
    return kind in SHARED or name.endswith(_OTHER_FORMATS) or is_unexplained


def _flags(context: Context) -> Layer:
    values: Table = {}
    unreadable = None
    for flag in context.overrides:
        from codex_mcp_ls.toml.changes import Remove, Set, changed_values

        key, equals, raw = flag.partition("=")
        if not equals or not key.strip():
            unreadable = "it lacks the form KEY=VALUE"
            continue
        path = tuple(key.strip().split("."))
        if len(path) > MAX_DEPTH or re.search("[\ud800-\udfff]", flag):
            unreadable = f"each one must be UTF-8, with a key of at most {MAX_DEPTH} parts"
            continue
        for length in range(1, len(path)):
            if not isinstance(lookup(values, path[:length]), dict):
                values = changed_values(values, Remove(path[:length]))
        values = changed_values(values, Set(path, flag_value(raw.strip())))
    return Layer("flags", FLAGS, FLAGS, values, unreadable=unreadable)


def flag_value(raw: str) -> Any:
    document = Document(f"value = {raw}")
    return raw.strip("\"'") if document.errors else document.values.get("value", raw)
