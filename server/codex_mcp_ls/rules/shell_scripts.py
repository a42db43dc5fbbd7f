"""Writes a script for `sh -c` in which references and `~` expand, and all other text stays text."""

import re
import shlex

from codex_mcp_ls.config.launch import INHERITED
from codex_mcp_ls.rules.references import REFERENCE, TILDE, known_folders, name_in
from codex_mcp_ls.rules.rule_inputs import Subject
from codex_mcp_ls.toml.changes import Change, Set

_EXPANDABLE = re.compile(f"{REFERENCE.pattern}|(?P<tilde>{TILDE.pattern})", re.ASCII)


def expanding(subject: Subject, word: str) -> str:
    """The word, quoted so that the shell expands just what another client would have."""
    folders = known_folders(subject.host)
    pieces, position = [], 0
    for match in _EXPANDABLE.finditer(word):
        literal, position = word[position : match.start()], match.end()
        name = "HOME" if match["tilde"] else name_in(match)
        default = re.sub(r"""([\\"$`])""", r"\\\1", match["default"] or "")
        is_variable = name == "HOME" or name not in folders
        expansion = f'"${{{name}{default}}}"' if is_variable else shlex.quote(folders[name])
        pieces += [literal and shlex.quote(literal), expansion]
    rest = word[position:]
    return "".join(pieces) + (shlex.quote(rest) if rest or not pieces else "")


def running(subject: Subject, script: str, expanded: list[str]) -> list[Change]:
    """The changes that run the script, and forward the variables that `expanded` refers to."""
    given = {*INHERITED, *known_folders(subject.host)}
    names = dict.fromkeys(name_in(match) for word in expanded for match in REFERENCE.finditer(word))
    return [
        Set(subject.path("command"), "sh"),
        Set(subject.path("args"), ["-c", script]),
        *(c for name in names if name not in given for c in subject.append("env_vars", name)),
    ]
