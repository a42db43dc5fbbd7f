"""The regular expressions of `requirements.toml`: Rust's `regex-lite`, respelled for Python."""

import functools
import re

_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "ascii": r"\x00-\x7f",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9a-fA-F",
}
_RESPELLED = {r"\z": r"\Z", r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)", "(?<": "(?P<"}
_ESCAPE = r"\\[xuU]\{\w+\}|\\."
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\(\?[\w-]+[:)]|\(\?P?<(?=\w)|\(\?.|\{{[\d,]*\}}|.",
    re.DOTALL,
)
# Python would take these, and Codex does not: look-around, back-references, nested classes.
_UNSUPPORTED = re.compile(r"\\[\dZN]|\(\?[^:]|\{(,\d*\}|\})?|\[|&&|--|~~")


@functools.lru_cache(maxsize=256)
def compile_pattern(expression: str) -> re.Pattern[str] | None:
    """None if Codex would refuse the expression."""
    try:
        return re.compile(_translate(expression), re.ASCII)
    except re.error, ValueError, KeyError, OverflowError, RecursionError:
        return None


def _translate(expression: str) -> str:
    pieces = []
    # Codex lets flags begin anywhere in a group. For each open group, those that have begun.
    scopes: list[list[str]] = [[]]
    for token in _TOKEN.findall(expression):
        if flags := re.fullmatch(r"\(\?([imsxU-]+)([:)])", token):
            token = f"(?{flags[1].replace('U', '').rstrip('-')}:"
            if flags[2] == ")":
                scopes[-1].append(token)
            else:
                scopes.append([])
        elif token == "|":
            token = ")" * len(scopes[-1]) + token + "".join(scopes[-1])
        elif token == ")" and len(scopes) > 1:
            token *= len(scopes.pop()) + 1
        elif token == "$" and not re.search(r"\(\?\w*m", expression):
            token = r"\Z"
        elif token.startswith("[") and len(token) > 1:
            token = "[" + re.sub(rf"(?s){_ESCAPE}|\[:\w+:\]|&&|--|~~|\[", _respell, token[1:])
        else:
            scopes += [[]] if token.startswith("(") else []
            token = _RESPELLED.get(token) or re.sub(r"(?s).+", _respell, token)
        pieces.append(token)
    return "".join(pieces) + ")" * len(scopes[0])


def _respell(match: re.Match[str]) -> str:
    token = match[0]
    if _UNSUPPORTED.fullmatch(token):
        raise ValueError
    if token.startswith("[:"):
        return _CLASSES[token[2:-2]]
    return rf"\U{int(token[3:-1], 16):08x}" if token[0] == "\\" and len(token) > 2 else token
