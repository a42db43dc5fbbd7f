"""Reads the YAML in which Continue, Goose and LibreChat list their servers.

Only the parser's tree of nodes is used, so no tag in the text can build an object.
"""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from codex_mcp_ls.importing.candidates import Parsed, UnreadableError
from codex_mcp_ls.redact.text import plain

if TYPE_CHECKING:
    from yaml import Node

MAX_YAML_CHARACTERS = 100_000
MAX_OPEN_BRACKETS = 30

_EMPTY_LINES = r"(?>\r?\n[ \t]*+(?:#[^\r\n]*+)?)*"
_INNER_LINE = r"\r?\n(?:[ \t]++(?![\w.-]++ *+=|\[[A-Za-z])|(?=- ))[^\r\n]++"
# In a TOML text, YAML is known by its list of servers, and goes on while lines are indented.
YAML_SERVERS = re.compile(
    r"(?>(?:name|version|schema): [^\r\n]*+\s++){0,3}"
    r"(?:mcpServers|mcp_servers|extensions):[ \t]*+(?:#[^\r\n]*+)?"
    rf"(?:{_EMPTY_LINES}{_INNER_LINE})++"
)

_STRING = r"""(?<![^\s\[{,])(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_FIRST_KEY = re.compile(r"(?:\s++|#.*+|---|\.\.\.)*+(?:- ++)?[\w.-]++:\s")
_STARTER = re.compile(r"(?m)(?:^[ \t]*+(?:- ++)?|[{,] *+)(?:command|cmd|url|uri|serverUrl):\s")
_ELLIPSIS = re.compile(r"(?m)^[ \t]*+(?:- ++)?(?:\.\.\.|…)[ \t\r]*+$")
_LIST_LINE = re.compile(r"(?m)^[ \t]*+(?:args: *+\[|- ++@).*+")
_SCOPED_PACKAGE = re.compile(rf"{_STRING}|(?<=[\[, ])(@[\w./@-]++)")
_CONTINUE_VARIABLE = re.compile(r"\$\{\{ *+(secrets|inputs)\.(\w++) *+\}\}")
# Any other word stays text, so that `no`, `1.10` and `007` reach the server as they were written.
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


def looks_like_yaml(text: str) -> bool:
    return _FIRST_KEY.match(text) is not None and _STARTER.search(text) is not None


def parse_yaml(text: str) -> Parsed:
    if len(text.lstrip()) > MAX_YAML_CHARACTERS:
        raise UnreadableError(f"YAML is limited to {MAX_YAML_CHARACTERS:,} characters")
    # The parser's work for each word grows with the number of open brackets.
    depths = accumulate(1 if mark in "[{" else -1 for mark in re.findall(r"[][{}]", text))
    if max(depths, default=0) > MAX_OPEN_BRACKETS:
        raise UnreadableError("it is nested too deeply")
    import yaml  # It takes tens of milliseconds to load, and few texts need it.

    reader = _NodeReader()
    try:
        root = yaml.compose(_tidied(text), yaml.BaseLoader)
        return Parsed(root and reader.value_of(root), reader.has_repeats)
    except UnreadableError:
        raise
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "single document" in (error.context or ""):
            raise UnreadableError(f"line {line} starts a second YAML document") from None
        if "'\\t'" in (error.problem or ""):
            raise UnreadableError(f"line {line} has a tab where YAML needs spaces") from None
        # The parser quotes what it found, which may be a part of a secret.
        problem = re.sub(
            r""", but .*|(?<=character|ned alias) ['"].*['"]""", "", error.problem or ""
        )
        raise UnreadableError(f"line {line} is not valid YAML: {plain(problem)}") from None
    except yaml.YAMLError, ValueError, OverflowError:
        raise UnreadableError("it holds a character that YAML does not allow") from None
    except RecursionError:
        raise UnreadableError("it is nested too deeply") from None


def yaml_comments(text: str) -> Iterator[str]:
    """The text's comments, without their markers."""
    comments = re.findall(rf"{_STRING}|(?<!\S)#([^\r\n]*+)", text)
    return filter(None, map(str.strip, comments))


def _tidied(text: str) -> str:
    """READMEs write `...` for other entries, and omit the quotes that `@scope/package` needs."""

    def quoting(line: re.Match[str]) -> str:
        return _SCOPED_PACKAGE.sub(lambda word: f'"{word[1]}"' if word[1] else word[0], line[0])

    return _LIST_LINE.sub(quoting, _ELLIPSIS.sub("", text))


class _NodeReader:
    """Turns nodes into plain values. It reads each node once, so no alias can multiply them."""

    def __init__(self) -> None:
        self.has_repeats = False
        self._seen: set[Node] = set()

    def value_of(self, node: Node) -> Any:
        from yaml import MappingNode, ScalarNode

        line = node.start_mark.line + 1
        if node in self._seen:
            raise UnreadableError(f"an alias repeats line {line}; write that part out in its place")
        self._seen.add(node)
        if not re.fullmatch(r"tag:yaml\.org,2002:(str|seq|map)", node.tag):
            raise UnreadableError(f"line {line} has a `!` tag, which only its own client can read")
        if isinstance(node, ScalarNode):
            return _scalar(node.value, is_quoted=bool(node.style))
        if not isinstance(node, MappingNode):
            return [self.value_of(item) for item in node.value]
        if not all(isinstance(key, ScalarNode) for key, _ in node.value):
            raise UnreadableError(f"a value with braces near line {line} needs quotes in YAML")
        table = {key.value: self.value_of(item) for key, item in node.value}
        self.has_repeats |= len(table) < len(node.value)
        return table


def _scalar(text: str, is_quoted: bool) -> Any:
    if not is_quoted and text in _WORDS:
        return _WORDS[text]
    if not is_quoted and re.fullmatch(r"0|[1-9][0-9]{0,17}", text):
        return int(text)
    return _CONTINUE_VARIABLE.sub(
        lambda found: f"${{{'input:' if found[1] == 'inputs' else ''}{found[2]}}}", text
    )
