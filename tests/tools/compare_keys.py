"""Compares our key table with a Codex binary, and exits with 1 if they differ.

Usage: uv run python -m tests.tools.compare_keys CODEX
"""

import argparse
import asyncio
import mmap
import re
import sys
import tempfile
from pathlib import Path

from codex_mcp_ls.codex.binary.installation import native_binary, version_of
from codex_mcp_ls.codex.binary.unknown_keys import MISFIT
from codex_mcp_ls.codex.binary.validation import validate
from codex_mcp_ls.config.context import make_context
from codex_mcp_ls.config.keys import SERVER_KEYS, TOP_LEVEL_KEYS
from tests.support.private_codex import spawn

ENTRY = ("mcp_servers", "NAME")
SHORTEST_ANCHOR = 16
NEARBY_BYTES = 400
LONGEST_KEY = 40
BATCH = 20_000


def differences(binary, top_level_keys=TOP_LEVEL_KEYS, server_keys=SERVER_KEYS):
    """One line for each difference."""
    for key in sorted(asyncio.run(_listed_top_level_keys(binary)) - top_level_keys.keys()):
        if _knows(binary, (key,)):
            yield f"new in Codex: {key}"
    for key in sorted(_discover_server_keys(binary, server_keys)):
        yield f"new in Codex: {'.'.join(ENTRY)}.{key}"
    ours = [((name,), key.shape) for name, key in top_level_keys.items() if name != ENTRY[0]]
    ours += [((*ENTRY, name), key.shape) for name, key in server_keys.items()]
    for path, shape in ours:
        yield from _compare(binary, path, shape)


def _compare(binary, path, shape):
    name = ".".join(path)
    if not _knows(binary, path):
        yield f"unknown to Codex: {name}"
    elif shape.kind == "map":
        for key, inner in shape.item.keys.items():
            yield from _compare(binary, (*path, "NAME", key), inner.shape)
    elif values := (shape.item or shape).values:
        refusal = validate(binary, _config(path, ["?"] if shape.item else "?"), strict=False)
        expected = refusal.message.partition("expected")[2] if refusal else ""
        if (theirs := set(re.findall(r"`([^`]*)`", expected))) != set(values):
            yield f"values of {name}: ours are {sorted(values)}, Codex's are {sorted(theirs)}"
    else:
        for key, inner in shape.keys.items():
            yield from _compare(binary, (*path, key), inner.shape)


def _knows(binary, path):
    refusal = validate(binary, _config(path, MISFIT), strict=True)
    return not (refusal and refusal.message.startswith(("unknown configuration", "unknown field")))


def _config(path, value):
    for key in reversed(path):
        value = {key: value}
    if path[: len(ENTRY)] == ENTRY:
        is_stdio = path[2] in SERVER_KEYS and SERVER_KEYS[path[2]].transport == "stdio"
        value[ENTRY[0]][ENTRY[1]].setdefault("command" if is_stdio else "url", "x")
    return value


async def _listed_top_level_keys(binary):
    with tempfile.TemporaryDirectory() as home:
        # With plugins on, Codex would fetch their marketplaces.
        context = make_context(home, None, ["features.plugins=false"], {"CODEX_HOME": home})
        async with spawn(binary, context) as codex:
            return set((await codex.call("config/read", {}))["config"])


def _discover_server_keys(binary, known):
    """Codex cannot list a server's keys, so try every string that lies near one in the binary.

    This can miss a key: the linker may store a string of 4, 8 or 16 bytes somewhere else.
    """
    anchors = [name.encode() for name in known if len(name) >= SHORTEST_ANCHOR]
    nearby = set().union(*(_strings_near(binary, anchor) for anchor in anchors))
    candidates = sorted(nearby - known.keys())
    for start in range(0, len(candidates), BATCH):
        entry = {"command": "x"} | dict.fromkeys(candidates[start : start + BATCH], MISFIT)
        while refusal := validate(binary, {ENTRY[0]: {ENTRY[1]: entry}}, strict=False):
            key = refusal.path[len(ENTRY)]
            del entry[key]
            if _knows(binary, (*ENTRY, key)):
                yield key


def _strings_near(binary, anchor):
    """Rust stores its strings end to end, so a key may begin and end anywhere in a run."""
    runs = set()
    with Path(binary).open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        for found in re.finditer(re.escape(anchor), data):
            nearby = data[max(found.start() - NEARBY_BYTES, 0) : found.end() + NEARBY_BYTES]
            runs.update(run.decode() for run in re.findall(rb"[a-z0-9_]{2,}", nearby))
    return {
        run[start : start + length]
        for run in runs
        for start in range(len(run))
        for length in range(2, LONGEST_KEY + 1)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("codex", help="the path of a Codex binary or of its npm wrapper")
    binary = native_binary(str(Path(parser.parse_args().codex).absolute()))
    if not (version := version_of(binary)):
        parser.error(f"{binary} is not Codex")
    found = list(differences(binary))
    print(*found, f"Codex {version}: {len(found)} differences", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
