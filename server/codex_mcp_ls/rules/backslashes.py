"""Windows paths whose backslashes TOML has taken for escapes."""

import re
from collections.abc import Iterator

from codex_mcp_ls.rules.findings import Finding, Fix, Rule
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.toml.changes import Set

WINDOWS_BACKSLASH = Rule(
    "windows-backslash",
    "error",
    "In double quotes a backslash starts an escape: `\\U` is an error, and `\\t` is a tab. Where "
    "the file parses and the escape may be meant, as in an argument, it is a warning.",
    "Switches to single quotes, or doubles the backslashes.",
    '[mcp_servers.notes]\ncommand = "C:\\Users\\me\\notes.exe"\n',
)
RULES = (WINDOWS_BACKSLASH,)

_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\b": r"\b", "\f": r"\f", "\x1b": r"\e"}
_PATH_START = re.compile(r"(--?[\w-]+=)?(([A-Za-z]:|\.\.?|%\w+%)\\|[A-Za-z]:/|\\\\\w)")
# In a path, an escape takes the first letter of a name, and the rest of that name follows it.
_PROSE = re.compile(rf"[{''.join(_ESCAPES)}](?![^\WA-Z]|\.\w)|[<>|?{{}}]|: ")


def is_windows_path(text: str) -> bool:
    """Whether it starts as one, and holds nothing that belongs to a pattern or a template."""
    start = _PATH_START.match(text)
    return start is not None and not re.search(r"[<>|?*:{}]", text[start.end() :])


def check_mangled_paths(subject: Subject) -> Iterator[Finding]:
    """Finds the paths that parse, because each of their backslashes starts a valid escape."""
    for at, value in subject.strings("command", "cwd", "args", "env"):
        if value.isprintable() or _ESCAPES.keys().isdisjoint(value):
            continue
        restored = value.translate(str.maketrans(_ESCAPES))
        restored = "\\" * value.startswith("\\") + restored  # A network path starts with two.
        names_a_file = len(at) == 1 and value == value.strip()
        if not names_a_file and (not _PATH_START.match(restored) or _PROSE.search(value)):
            continue
        # An argument or a variable may hold a tab or a line break on purpose, but no backspace.
        is_certain = is_windows_path(restored) and (names_a_file or "\b" in value or "\f" in value)
        title = "Keep the backslashes" + ("" if is_certain else ", if this is a Windows path")
        path = subject.path(*at)
        yield WINDOWS_BACKSLASH.at(
            subject.file,
            path,
            "A backslash in this path became a tab or line break; Codex uses it so.",
            Fix(title, [Set(path, restored)], is_certain),
            severity="error" if is_certain or names_a_file else "warning",
            on_value=True,
        )
