"""Findings as lines for people, and as annotations for GitHub Actions."""

import os
from collections.abc import Sequence

from codex_mcp_ls.cli.check_files import Located
from codex_mcp_ls.cli.output import Style, paint
from codex_mcp_ls.config.disk import Observations
from codex_mcp_ls.config.trust import checkout_of
from codex_mcp_ls.redact.text import plain

_STYLES: dict[str, Style] = {"error": "bad", "warning": "warning", "info": "name", "hint": "name"}
_LEVELS = {"error": "error", "warning": "warning", "info": "notice", "hint": "notice"}

# The runner reads a workflow command up to the end of the line, and a property up to `,` or `::`.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def text_lines(found: Sequence[Located]) -> list[str]:
    return [
        f"{paint(f'{plain(f.path)}:{f.line}:{f.column}', 'heading')}: "
        f"{paint(f.severity, _STYLES[f.severity])}: {f.message} {paint(f'[{f.code}]', 'faint')}"
        for f in found
    ]


def annotations(found: Sequence[Located], cwd: str) -> list[str]:
    """GitHub places an annotation only if its path starts at the repository's root."""
    root = os.path.join(checkout_of(cwd, Observations()) or cwd, "")
    lines = []
    for finding in found:
        file = finding.path.removeprefix(root).replace(os.sep, "/")
        place = {"file": file, "line": finding.line, "col": finding.column, "title": finding.code}
        properties = ",".join(f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in place.items())
        message = finding.message.translate(_IN_MESSAGE)
        lines.append(plain(f"::{_LEVELS[finding.severity]} {properties}::{message}"))
    return lines
