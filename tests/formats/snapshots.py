"""Compares the wire format and `--json` output with saved samples.

With UPDATE_SAMPLES=1, additions are saved. A removal or a change always fails.
"""

import json
import os
from pathlib import Path

SAMPLES_DIRECTORY = Path(__file__).with_name("samples")
_HEADING_PREFIX = "# "


def assert_matches_listing(file_name, sections):
    """Compare `sections`, which maps a heading to a set of lines, with a saved listing."""
    path = SAMPLES_DIRECTORY / file_name
    if _check_for_additions(path, _flatten(read_listing(file_name)), _flatten(sections)):
        path.write_text(_format_listing(sections), encoding="utf-8")


def assert_matches_json_sample(file_name, value):
    """Compare the key paths and JSON types of `value` with those of a saved sample."""
    path = SAMPLES_DIRECTORY / file_name
    saved = describe_json(json.loads(path.read_bytes())) if path.exists() else set()
    if _check_for_additions(path, saved, describe_json(value)):
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def describe_json(value, path="$"):
    """Return a `PATH: TYPE` line for each node. All items of an array share one path."""
    match value:
        case dict():
            children = [describe_json(item, f"{path}.{key}") for key, item in value.items()]
            return {f"{path}: object"}.union(*children)
        case list():
            return {f"{path}: array"}.union(*(describe_json(item, f"{path}[]") for item in value))
        case None:
            return {f"{path}: null"}
        case bool():
            return {f"{path}: boolean"}
        case str():
            return {f"{path}: string"}
    return {f"{path}: number"}


def read_listing(file_name):
    """Return the set of lines under each heading. Adjacent headings share their lines."""
    path, sections = SAMPLES_DIRECTORY / file_name, {}
    for block in path.read_text(encoding="utf-8").split("\n\n") if path.exists() else ():
        lines = set(block.splitlines())
        headings = {line for line in lines if line.startswith(_HEADING_PREFIX)}
        sections |= {line.removeprefix(_HEADING_PREFIX): lines - headings for line in headings}
    return sections


def _format_listing(sections):
    headings_by_body = {}
    for heading, lines in sorted(sections.items()):
        body = "".join(f"{line}\n" for line in sorted(lines))
        headings_by_body.setdefault(body, []).append(f"{_HEADING_PREFIX}{heading}\n")
    return "\n".join("".join(headings) + body for body, headings in headings_by_body.items())


def _flatten(sections):
    return {f"{heading}: {line}" for heading, lines in sections.items() for line in lines}


def _check_for_additions(path, saved, actual):
    """Return whether `path` must be rewritten. Fail on any difference that may not be saved."""
    removed, added = sorted(saved - actual), sorted(actual - saved)
    diff = "\n".join([*(f"- {line}" for line in removed), *(f"+ {line}" for line in added)])
    if removed:
        raise AssertionError(f"Incompatible change to the public format in {path.name}:\n{diff}")
    if added and os.environ.get("UPDATE_SAMPLES") != "1":
        command = "UPDATE_SAMPLES=1 uv run pytest tests/formats"
        raise AssertionError(f"{path.name} lacks these additions. Run `{command}`.\n{diff}")
    return bool(added)
