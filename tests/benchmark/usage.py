"""`usage` on a gigabyte of history, which is multiplied from a real session."""

import json
import random
import shutil
import time
import uuid

from tests.benchmark.timing import just, medians
from tests.support.histories import record, rollout
from tests.support.sandbox import COMMAND

GIGABYTE = 10**9
# The turns of a session, and the bytes of other tools' output in each turn.
SHAPES = {"long sessions": (25, 20_000), "short sessions": (1, 20_000)}


def usage(box, _):
    lines = rollout(box, record(box)["code"]).read_bytes().splitlines(keepends=True)
    for shape, (turns, output_bytes) in SHAPES.items():
        files, calls = multiply(box, lines, turns, output_bytes)
        title = f"`usage`, 1 GB in {len(files):,} {shape}"
        yield from _measure(box, title, files, calls)


def multiply(box, lines, turns, output_bytes):
    """Replace the history. Each turn has one MCP call, and four outputs of other tools."""
    for folder in ("sessions", "archived_sessions"):
        shutil.rmtree(box.home / folder, ignore_errors=True)
    start = next(n for n, line in enumerate(lines) if b'"type":"turn_context"' in line)
    output = next(line for line in lines if b'"type":"custom_tool_call_output"' in line)
    prose = json.dumps(
        json.loads(lines[0])["payload"]["base_instructions"]["text"][: output_bytes // 4]
    )
    output = output.replace(b'"output":', b'"more":' + prose.encode() + b',"output":', 1)
    text = b"".join(lines[:start] + (lines[start:] + [output] * 4) * turns)
    chance, files = random.Random(1), []
    for index in range(GIGABYTE // len(text)):
        day = time.strftime("%Y/%m/%d", time.gmtime(time.time() - index % 365 * 86400))
        thread = uuid.UUID(int=chance.getrandbits(128))
        name = f"rollout-{day.replace('/', '-')}T12-00-00-{thread}.jsonl"
        files.append(path := box.home / "sessions" / day / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
    return files, len(files) * turns


def _measure(box, title, files, calls):
    def count():
        assert json.loads(box.cli("usage", "--json").stdout)["data"][0]["calls"] == calls

    def forget():
        shutil.rmtree(box.env["XDG_CACHE_HOME"], ignore_errors=True)
        return count

    def grow():
        with files[0].open("ab") as file:
            file.write(b"{}\n")
        return count

    grep = just(box.run, "grep", "-rc", "McpToolCall", box.home / "sessions")
    first, theirs = medians(forget, grep, runs=3)
    yield f"{title}, first run", first, "grep -c", theirs, 2
    yield "The same, after a session has grown", *medians(grow, runs=7), "the goal", 300, 1
    forget()
    kilobytes = box.run("time", "-f", "%M", *COMMAND, "usage").stderr
    yield "The same, first run's memory in MB", int(kilobytes) / 1024, "the goal", 150, 1
