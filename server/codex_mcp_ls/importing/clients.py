"""Where other clients keep their servers, and what a file's place says about its entries."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.disk import ancestors, list_folders, read_file
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.importing.candidates import Provenance, SourceScope, UnreadableError
from codex_mcp_ls.importing.client_documents import names_listed, project_settings, read_document
from codex_mcp_ls.importing.client_keys import CLAUDE_CODE, CLINE, GEMINI, OPENCODE, ZED
from codex_mcp_ls.importing.json_text import parse_json
from codex_mcp_ls.toml.document import lookup

MAX_FILE_BYTES = 64 * 2**20  # Claude Code keeps its history in the same file as its servers.

_CLINE_FILE = "settings/cline_mcp_settings.json"
_OPENCODE_FILES = ("opencode.json", "opencode.jsonc")
_IN_A_PROJECT = {
    ".mcp.json": CLAUDE_CODE,
    ".cursor/mcp.json": "Cursor",
    ".vscode/mcp.json": "VS Code",
    ".vscode/settings.json": "VS Code",
    ".gemini/settings.json": GEMINI,
    ".zed/settings.json": ZED,
    **{folder + name: OPENCODE for folder in (".opencode/", "") for name in _OPENCODE_FILES},
}
_IN_THE_HOME = {
    ".claude.json": CLAUDE_CODE,
    ".cursor/mcp.json": "Cursor",
    ".gemini/settings.json": GEMINI,
    ".codeium/windsurf/mcp_config.json": "Windsurf",
    f".cline/data/{_CLINE_FILE}": CLINE,
}
_IN_SETTINGS = {
    "Claude/claude_desktop_config.json": "Claude Desktop",
    **{
        f"{edition}/User/{name}": client
        for edition in ("Code", "Code - Insiders")
        for name, client in (
            ("mcp.json", "VS Code"),
            ("settings.json", "VS Code"),
            (f"globalStorage/saoudrizwan.claude-dev/{_CLINE_FILE}", CLINE),
        )
    },
    "zed/settings.json": ZED,  # Windows spells it `Zed`, and ignores the case.
    **{f"opencode/{name}": OPENCODE for name in _OPENCODE_FILES},
}


class ClientFile(NamedTuple):
    """A place where a client may keep servers. `root` is the project that it belongs to."""

    path: str
    client: str
    root: str | None = None


def provenance_here(snapshot: Snapshot, answers: Mapping[str, str] | None = None) -> Provenance:
    """For a text that is in no file."""
    context = snapshot.context
    root = snapshot.projects[0].folder if snapshot.projects else context.cwd
    return Provenance(context.cwd, root, context.cwd, context.user_dir, answers=answers or {})


def provenance_of(path: str, context: Context, here: Provenance) -> Provenance:
    """Another project's file gives no scope, since this project is not the one that it means."""
    real = os.path.realpath(path)
    existing = (file for file in usual_files(context, here) if os.path.exists(file.path))
    known = next((file for file in existing if os.path.realpath(file.path) == real), None)
    scope: SourceScope | None = None if known is None else "project" if known.root else "user"
    known = known or _by_name(path)
    root = known.root or here.root
    there = replace(here, client=known.client, scope=scope, root=root, start=known.root or here.cwd)
    return replace(there, switched_off=frozenset(_switched_off_elsewhere(there, known)))


def usual_files(context: Context, here: Provenance) -> Iterator[ClientFile]:
    """The project's come first, from the user's folder up to the root."""
    home, environ, folders = context.user_dir, context.environ, ancestors(here.cwd)
    for folder in folders[: folders.index(here.root) + 1]:
        if folder != os.path.realpath(home):
            yield from _under(folder, _IN_A_PROJECT, root=folder)
    yield from _under(home, _IN_THE_HOME)
    if moved := environ.get("CLAUDE_CONFIG_DIR"):
        yield ClientFile(os.path.join(moved, ".claude.json"), CLAUDE_CODE)
    yield ClientFile(os.path.join(context.home, "mcp.json"), "Beside Codex's config")
    packages = os.path.join(environ.get("LOCALAPPDATA") or _at(home, "AppData/Local"), "Packages")
    stored = (name for name in list_folders(packages) if name.startswith("Claude_"))
    settings = (
        environ.get("XDG_CONFIG_HOME"),
        environ.get("APPDATA"),
        *(
            _at(home, name)
            for name in (".config", "Library/Application Support", "AppData/Roaming")
        ),
        *(_at(packages, f"{name}/LocalCache/Roaming") for name in stored),
    )
    for folder in dict.fromkeys(filter(None, settings)):
        yield from _under(folder, _IN_SETTINGS)


def file_text(path: str) -> str:
    data = read_file(path, limit=MAX_FILE_BYTES)
    if not isinstance(data, bytes):
        raise UnreadableError(data or "there is no such file")
    return decoded(data)


def decoded(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise UnreadableError("it is not saved as UTF-8") from None


def server_names(path: str, provenance: Provenance | None = None) -> list[str]:
    """The servers in a JSON file. There are none if it cannot be read."""
    reading = read_document(_settings(path), provenance or Provenance("", "", "", ""))
    return [candidate.name for candidate in reading.candidates if not candidate.is_name_guessed]


def is_unreadable(path: str) -> bool:
    """Whether the file is there and holds something, but no JSON that we can read."""
    return os.path.isfile(path) and os.path.getsize(path) > 0 and _settings(path) is None


def _at(folder: str, relative: str) -> str:
    return os.path.join(folder, *relative.split("/"))


def _under(folder: str, files: dict[str, str], root: str | None = None) -> Iterator[ClientFile]:
    return (ClientFile(_at(folder, name), client, root) for name, client in files.items())


def _by_name(path: str) -> ClientFile:
    for name, client in _IN_A_PROJECT.items():
        if path.endswith(ending := _at(os.sep, name)):
            return ClientFile(path, client, path.removesuffix(ending) or os.sep)
    names = {".claude.json": CLAUDE_CODE, os.path.basename(_CLINE_FILE): CLINE}
    return ClientFile(path, names.get(os.path.basename(path), ""))


def _settings(path: str) -> Any:
    try:
        return parse_json(file_text(path)).value
    except UnreadableError:
        return None


def _switched_off_elsewhere(provenance: Provenance, file: ClientFile) -> Iterator[str]:
    home = provenance.user_dir
    if file.client == GEMINI:
        switches = _settings(_at(home, ".gemini/mcp-server-enablement.json"))
        names = switches if isinstance(switches, dict) else ()
        yield from (name for name in names if lookup(switches, (name, "enabled")) is False)
        yield from names_listed(_settings(_at(home, ".gemini/settings.json")), ("mcp", "excluded"))
    elif file.client == CLAUDE_CODE and file.root:
        own = project_settings(_settings(_at(home, ".claude.json")), provenance)
        places = ((home, "settings"), (file.root, "settings"), (file.root, "settings.local"))
        others = (_settings(_at(folder, f".claude/{name}.json")) for folder, name in places)
        for settings in (*(table for _, table in own), *others):
            for key in ("disabledMcpServers", "disabledMcpjsonServers"):
                yield from names_listed(settings, (key,))
