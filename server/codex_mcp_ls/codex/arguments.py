"""Reads from a command line for `codex` the options that decide which servers it loads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SHORT = {"-c": "--config", "-p": "--profile", "-C": "--cd"}
_WITH_VALUE = (*_SHORT.values(), "--enable", "--disable", "--remote")


class GivenOption(NamedTuple):
    """An option by its long name. `end` is the index of the first word after it."""

    name: str
    value: str
    end: int


def options_in(words: Sequence[str]) -> Iterator[GivenOption]:
    """Those before any `--`, in each spelling: `-p x`, `-px`, `-p=x` and `--profile=x`.

    Codex takes no word that starts with a dash as a value, so other options need not be known.
    """
    for index, word in enumerate(words):
        if word == "--":
            return
        if word[:2] in _SHORT:
            name, is_joined, value = _SHORT[word[:2]], len(word) > 2, word[2:].removeprefix("=")
        elif word.startswith("--"):
            name, is_joined, value = word.partition("=")[0], "=" in word, word.partition("=")[2]
        else:
            continue
        if is_joined or name not in _WITH_VALUE:
            yield GivenOption(name, value, index + 1)
        elif index + 1 < len(words):
            yield GivenOption(name, words[index + 1], index + 2)
