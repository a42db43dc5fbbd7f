"""Reads an entry's command line: which kind of program it starts, and which words are a script."""

import re
import shlex
from collections.abc import Iterator

# shlex takes quadratic time on a long word.
MAX_LINE_TO_SPLIT = 20_000


def _program(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(.*[/\\])?({names})(\.exe)?")


ENGINE = _program("docker|podman|nerdctl")
ENGINE_WRAPPER = _program("sudo|doas|env|wsl|cmd|flatpak-spawn")
CMD = _program("cmd")
POWERSHELL = _program("powershell|pwsh")
WSL = _program("wsl")
# These take the paths of another system.
GATEWAY = _program("wsl|ssh|bash|wine")

_SHELL = _program("(ba|z|da|k|fi|a)?sh|powershell|pwsh")
_REMOTE_SHELL = _program("ssh|wsl")
_INTERPRETER = _program(r"node|bun|deno|python[\d.]*|ruby|perl|php")
_SCRIPT_FLAG = re.compile(r"(?i)-(?=[a-z]{0,9}c)[a-z]++")
_CMD_BUILTINS = ("call", "cd", "chcp", "pushd", "set", "start")


def is_address(text: str) -> bool:
    return re.match(r"(?i)\s*https?://\S", text) is not None


def split_words(line: str) -> list[str]:
    """As a shell would, except that the backslashes of a Windows path stay."""
    try:
        if len(line) <= MAX_LINE_TO_SPLIT:
            words = shlex.split(re.sub(r'\\(?![ "])', "\0", line))
            return [word.replace("\0", "\\") for word in words]
    except ValueError:
        pass  # A quote is left open.
    return line.split()


def is_bridge(command: str, arguments: list[str]) -> bool:
    """Whether it runs `mcp-remote`, which expands `${NAME}` in its own arguments."""
    words = (word for word in (command, *arguments) if "mcp-remote" in word)
    return any(re.search(r"(^|[/\\])mcp-remote(@|$)", word) for word in words)


def outside_scripts(command: str, arguments: list[str]) -> Iterator[int]:
    """The indexes of the arguments that no shell or interpreter reads as code."""
    in_shell, before = False, command
    for index, word in enumerate(() if _REMOTE_SHELL.fullmatch(command) else arguments):
        in_shell = in_shell or _SHELL.fullmatch(before) is not None
        if in_shell and _SCRIPT_FLAG.fullmatch(word):
            return
        if not (before in ("-e", "-c", "-p", "-r", "--eval") and _INTERPRETER.fullmatch(command)):
            yield index
        before = word


def cmd_line_start(arguments: list[str]) -> int | None:
    """Where the line that cmd.exe runs starts among its arguments. None if it is given none."""
    for index, word in enumerate(arguments):
        if switch := re.match(r"(?i)(/\w(:\w+)?)*?/[ckr]", word):
            return index + (switch.end() == len(word))
    return None


def without_cmd(command: str, arguments: list[str]) -> list[str] | None:
    """The program and arguments behind `cmd /c`, if they need nothing that only cmd.exe can do."""
    if not CMD.fullmatch(command) or (start := cmd_line_start(arguments)) is None:
        return None
    words = arguments[start:]
    if len(words) == 1 and re.match(r"[\w.-]+ ", words[0]):
        words = split_words(words[0])
    if not words or words[0].lower() in _CMD_BUILTINS or words[0].startswith(("-", "/")):
        return None
    # In an address, `&` and `%20` are meant as text.
    texts = (re.sub(r"&(?=\w+=)|%[0-9A-F]{2}", "", w) if "://" in w else w for w in words)
    return None if any(re.search(r"[&|<>^%]", text) for text in texts) else words
