"""Splits the lines that READMEs give for sh, PowerShell and cmd into words. Nothing is run.

A README does not say which shell it means, so this takes what the three do not disagree on. A
backslash stays unless it guards a quote, a blank or a mark outside a Windows path.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codex_mcp_ls.importing.candidates import UnreadableError

PROMPT = (
    r"(?:PS(?: [^>\n]{1,200}+)?>|[A-Z]:\\[^>\n\"]{0,200}+>(?=[ \w])"
    r"|(?:[\w.-]++@[\w.-]++[: ][^$%\n]{0,200}+)?[$%](?= )|[>❯➜](?= ))[ \t]*+"
)

_CONTINUATION = r"[\\`^][ \t]*+\r?\n(?:[ \t]*+>>? )?"
# In an editor's one-line box, a continuation has lost its line break.
_GAP = re.compile(rf"(?:[ \t\u00a0]++|{_CONTINUATION}|(?:[\\`^]|--%)(?=[ \t]|\Z))*+")
_PROMPT = re.compile(rf"[ \t]*+(?:{PROMPT})?(?:& )?")
_END = re.compile(r"(?P<comment>(?:#|// )[^\r\n]*+)?(?:\r?\n|\r|\Z)|&&|;")
_WINDOWS_PATH = re.compile(r"(?:[\w-]{1,100}+=)?(?:[A-Z]:\\|(?:[a-z]:|\.\.?|%\w++%)\\\w|\\\\\w)")
_REDIRECTION = re.compile(r"\||&|[12]?>|<(?![A-Za-z])")
_SUBSTITUTION = re.compile(r"\$\(|`[\w.]++(?: [^`\n]*+)?`")
_VARIABLE = r"\$\(pwd\)|\$\{?(?:PWD|pwd)\b\}?|\$(?i:env:)?[A-Za-z_]\w*+"
_PLAIN = r"""[^\s'"‘“\\;&|`]++"""
# In the middle of a word, as in a URL's query or a Windows path, these are just text.
_HARMLESS = r"""&(?!&|\s|\Z)|;(?!\s|\Z)|\\(?![\s'"$&;|()<>?*!#{}])|`(?![ \t]*+\r?\n)"""


def _pieces(escapes: bool) -> re.Pattern[str]:
    guarded = r"\\[\s\S]|" if escapes else ""
    return re.compile(
        r"""@['"]\r?\n(?P<here>(?:(?!@['"]\s)[\s\S])*?)\r?\n['"]@"""
        r"|'(?P<single>[^']*+)'|‘(?P<curled>[^’]*+)’"
        rf'|"(?P<double>(?:{guarded}`"|""(?!\s|\Z)|[^"])*+)"|“(?P<curly>[^”]*+)”'
        r"""|\\(?P<escaped>[ '"$&;|()<>?*!#{}])|(?P<joint>\\\r?\n)"""
        r"|(?P<blank><[A-Za-z][\w ./-]{0,100}+>)"
        rf"|(?P<bare>(?:{_PLAIN}|{_HARMLESS})++)"
    )


_POSIX, _WINDOWS = _pieces(escapes=True), _pieces(escapes=False)


class ShellLine(NamedTuple):
    """One command. Its variables are spelt `${NAME}`. `flaw` is what only a shell could do."""

    words: list[str]
    end: int
    comment: str = ""
    flaw: str | None = None


def shell_lines(text: str, cwd: str) -> Iterator[ShellLine]:
    position = 0
    while position < len(text):
        try:
            line, position = _line(text, position, cwd, _POSIX)
        except UnreadableError:
            # In `"C:\data\"` the last backslash guards nothing.
            line, position = _line(text, position, cwd, _WINDOWS)
        if line.words:
            yield line


def _line(text: str, position: int, cwd: str, pieces: re.Pattern[str]) -> tuple[ShellLine, int]:
    words, flaw, position = [], None, _after(_PROMPT, text, position)
    while not (end := _END.match(text, position := _after(_GAP, text, position))):
        if redirection := _REDIRECTION.match(text, position):
            flaw = "it uses a pipe or a redirection, and Codex runs no shell"
            position = redirection.end()
            continue
        parts, start = [], position
        while piece := pieces.match(text, position):
            kind, position = str(piece.lastgroup), piece.end()
            if kind in ("escaped", "joint") and _WINDOWS_PATH.match(text, start):
                parts.append("\\")
                position = piece.start() + 1
                continue
            parts.append(_meaning(kind, piece[kind], cwd, escapes=pieces is _POSIX))
            if kind in ("bare", "double") and _SUBSTITUTION.search(parts[-1]):
                flaw = "only a shell can work out its `$(…)`; put a variable or the value there"
        if position > start:
            words.append("".join(parts))
        elif text[position] in "'\"‘“":
            number = text.count("\n", 0, position) + 1
            raise UnreadableError(f"a quote on line {number} is never closed")
        else:
            position += 1  # A blank that no shell would have typed, such as a form feed.
    return ShellLine(words, position, end["comment"] or "", flaw), end.end()


def _meaning(kind: str, text: str, cwd: str, escapes: bool) -> str:
    if kind not in ("bare", "double", "curly"):
        return "" if kind == "joint" else text

    def respell(match: re.Match[str]) -> str:
        if not match[0].startswith("$"):
            return "" if match[0].endswith("\n") else match[0][-1]
        name = match[0].strip("${}()").rpartition(":")[2]
        return cwd if name.lower() == "pwd" else f"${{{name}}}"

    # Two backslashes at the start are those of a network path.
    guarded = r'|\\["$`]|(?<!^)\\\\|\\\r?\n' if escapes else ""
    pattern = _VARIABLE if kind == "bare" else rf'{_VARIABLE}|`["$]|""{guarded}'
    return re.sub(pattern, respell, text)


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
