"""Fills in what a text leaves open: an editor's variables, its prompts, and a README's blanks."""

import os
import re
from collections.abc import Callable, Mapping
from itertools import count, islice
from typing import Any

from msgspec.structs import replace

from codex_mcp_ls.importing.candidates import Candidate, NeededValue, Provenance
from codex_mcp_ls.redact.credentials import is_secret_name
from codex_mcp_ls.redact.masking import key_label
from codex_mcp_ls.toml.document import Table
from codex_mcp_ls.toml.locator import KeyPath

MAX_BLANKS_IN_A_VALUE = 10

_FOLDER_VARIABLE = re.compile(r"\$\{(\w++|/)(?::-[^}]{0,200})?\}")
_INPUT = re.compile(r"\$\{input:([\w.-]++)\}")
_BLANK = re.compile(
    r"<[A-Za-z][\w./-]{0,60}+(?: [\w.-]{1,30}+){0,6}>(?!.{0,200}</)"
    r"|(?<![\w-])(?i:(?:[a-z]{1,8}[-_])?your[-_][\w-]++|[\w-]{1,60}[-_]here(?![\w-]))"
    r"|(?i:(?:\b[a-z]:)?(?:[/\\](?:absolute|full))?[/\\]path[/\\]to[/\\])[^\s:,]*+"
    r"|\{\{[A-Z][A-Z0-9_]{0,60}+\}\}"
)
_FILLED_KEYS = ("command", "args", "cwd", "url", "env", "http_headers", "oauth")


def editor_variables(root: str, user_dir: str) -> dict[str, str]:
    """What the variables of editors and of Claude Code stand for in a project."""
    variables = dict.fromkeys(("workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR"), root)
    variables |= dict.fromkeys(("pathSeparator", "/"), os.sep)
    return variables | {"userHome": user_dir, "workspaceFolderBasename": os.path.basename(root)}


def with_editor_variables(candidate: Candidate, provenance: Provenance) -> Candidate:
    known = editor_variables(provenance.root, provenance.user_dir)
    written_out: dict[str, None] = {}

    def fill(path: KeyPath, text: str) -> str:
        names = (match[1] for match in _FOLDER_VARIABLE.finditer(text))
        if any(known.get(name) in (provenance.root, provenance.user_dir) for name in names):
            written_out[key_label(path[0])] = None
        return _FOLDER_VARIABLE.sub(lambda match: known.get(match[1], match[0]), text)

    candidate = replace(candidate, table=with_strings(candidate.table, fill))
    for key in written_out:
        text = f"A path in `{key}` was written out in full, so it suits only this machine."
        candidate = candidate.noting("guess", text)
    return candidate


def with_inputs(
    candidate: Candidate, inputs: Mapping[str, NeededValue], provenance: Provenance
) -> Candidate:
    """A prompt with no answer and no default stays, and later becomes a variable to forward."""
    needs: dict[str, NeededValue] = {}

    def answer(match: re.Match[str]) -> str:
        need = needs[match[1]] = inputs.get(match[1]) or NeededValue(
            match[1], match[1], secret=True
        )
        return provenance.answers.get(need.id) or need.default or match[0]

    if candidate.flaw:
        return candidate
    table = with_strings(candidate.table, lambda _, text: _INPUT.sub(answer, text))
    return replace(candidate, table=table, needs=tuple(needs.values()))


def with_blanks_filled(candidate: Candidate, answers: Mapping[str, str]) -> Candidate:
    """Finds stand-ins such as `<YOUR_KEY>`. Each is a need, and a warning until it is answered."""
    needs: list[NeededValue] = []

    def fill(path: KeyPath, text: str) -> str:
        if path[0] not in _FILLED_KEYS:
            return text
        numbers = count(1)

        def answer(blank: re.Match[str]) -> str:
            if (number := next(numbers)) > MAX_BLANKS_IN_A_VALUE:
                return blank[0]
            needs.append(need := _need_for(candidate, path, text, number))
            return answers.get(need.id) or blank[0]

        return _BLANK.sub(answer, text)

    filled = with_strings(candidate.table, fill)
    candidate = replace(candidate, table=filled, needs=(*candidate.needs, *needs))
    for need in needs:
        if not answers.get(need.id):
            text = f"{need.label} looks like a placeholder. Put your own value there."
            candidate = candidate.noting("warning", text)
    return candidate


def _need_for(candidate: Candidate, path: KeyPath, text: str, number: int) -> NeededValue:
    """The question for a value's blank. An address may have several, numbered from 1."""
    place = ".".join(str(key + 1) if isinstance(key, int) else key_label(key) for key in path)
    label, title = str(path[-1]), f"`{place}`"
    if path[0] == "args" and isinstance(index := path[-1], int):
        label = candidate.table["args"][index - 1] if index else ""
        title = f"Item {index + 1} of `args`"
    blanks = [blank[0] for blank in islice(_BLANK.finditer(text), number + 1)]
    if len(blanks) > 1:
        title += f" at {key_label(blanks[number - 1])}"
        text = blanks[number - 1]
    words = re.findall(r"[\w-]+", f"{label[:100]} {text[:200]}")
    suffix = f".{number}" if number > 1 else ""
    return NeededValue(f"{candidate.name}.{place}{suffix}", title, any(map(is_secret_name, words)))


def with_strings(table: Table, change: Callable[[KeyPath, str], str]) -> Any:
    """The table with each of its strings changed, given that string's path."""

    def walk(value: Any, path: KeyPath) -> Any:
        if isinstance(value, dict):
            return {key: walk(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item, (*path, index)) for index, item in enumerate(value)]
        return change(path, value) if isinstance(value, str) else value

    return walk(table, ())
