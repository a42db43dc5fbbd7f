"""Compares the text that users read with the saved snapshots in this directory.

To regenerate them: `UPDATE_SNAPSHOTS=1 uv run pytest tests/wording`. Then review the diff.
"""

import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from tests.support.in_process import command
from tests.support.sandbox import Sandbox

MAX_LABEL_LENGTH = 80

_VOLATILE_PATTERNS = {
    r"127\.0\.0\.1:\d{4,}": "127.0.0.1:PORT",
    r"\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?": "DATE TIME",
    r"(?<= )\d\d:\d\d\b": "TIME",
    r"(?<= )[\d,]+ ms\b": "N ms",
    r"(?<= )\d+\.\d s\b": "N.N s",
    r"(?m) +$": "",
}


def assert_snapshot(box, name, sections):
    """Assert that `NAME.txt` has `sections`, which maps each title to its lines."""
    text = "\n".join(f"## {title}\n{'\n'.join(lines)}\n" for title, lines in sections.items())
    text = re.sub(rf"{re.escape(str(box.root))}(/sandbox-\w+)?", "", text)
    text = text.replace(sys.executable, "python").replace(str(Path(__file__).parents[2]), "")
    for pattern, replacement in _VOLATILE_PATTERNS.items():
        text = re.sub(pattern, replacement, text)
    path = Path(__file__).with_name(f"{name}.txt")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8"), "To accept this, set UPDATE_SNAPSHOTS=1."


def format_case(case_input, *messages):
    """Return `case_input` on one line, followed by the indented `messages`."""
    label = (case_input if isinstance(case_input, str) else repr(case_input)).strip("\n")
    label = label.encode("unicode_escape").decode()
    label = label if len(label) <= MAX_LABEL_LENGTH else f"{label[: MAX_LABEL_LENGTH - 1]}…"
    return "\n    ".join([label, *(line for text in messages for line in text.splitlines())])


def create_sandbox(box):
    """Return an empty sandbox inside `box`."""
    return Sandbox(Path(tempfile.mkdtemp(prefix="sandbox-", dir=box.root)))


def record_commands(box, *steps):
    """Run `steps` in a new sandbox, and return each command line with its output.

    A step is a command line, in which `{project}` is that directory, or a mapping from paths to
    their new text or bytes. None deletes the file, and `{trust}` trusts the project.
    """
    sandbox, lines = create_sandbox(box), []
    for step in steps:
        if isinstance(step, str):
            result = command(sandbox, *shlex.split(step.format(project=sandbox.project)))
            output = (result.stdout + result.stderr).replace(f" -C {sandbox.project}", "")
            lines += [f"$ {step}", *output.splitlines()]
            continue
        for path, content in step.items():
            file = sandbox.write(path, "")
            if content is None:
                file.unlink()
            elif isinstance(content, bytes):
                file.write_bytes(content)
            else:
                sandbox.write(path, content.replace("{trust}", sandbox.trust))
    return lines
