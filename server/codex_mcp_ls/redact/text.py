"""Text from a config or a server, without anything that a terminal or an editor would act on."""

import re

_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def plain(text: str) -> str:
    """One line with no terminal escape or control character in it."""
    if text.isprintable():
        return text
    return re.sub(r"[\n\t]", " ", without_controls(without_escapes(text)))


def without_escapes(text: str) -> str:
    return re.sub(_ESCAPES, "", text.replace("\r\n", "\n"))


def without_controls(text: str) -> str:
    """Line breaks and tabs stay."""
    return re.sub(_CONTROLS, "\ufffd", text)
