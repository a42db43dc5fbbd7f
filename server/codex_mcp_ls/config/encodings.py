"""Recognises the UTF-16 that Windows PowerShell and Notepad write, which Codex cannot read."""

import codecs
import contextlib
import re
from typing import NamedTuple

WHOLE = "it is saved as UTF-16, which Windows PowerShell's `>` writes, and Codex reads only UTF-8"
APPENDED = (
    "its end is in UTF-16, which Windows PowerShell's `>>` appends, and Codex reads only UTF-8"
)


class Utf16Fault(NamedTuple):
    """What is wrong with a file that is wholly or partly UTF-16, and the text that was meant."""

    reason: str
    text: str


def utf16_fault(data: bytes) -> Utf16Fault | None:
    if b"\0" not in data:
        return None
    with contextlib.suppress(UnicodeDecodeError):
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            fault, text = WHOLE, data.decode("utf-16")
        else:
            start = max(data.index(b"\0") - 1, 0)
            fault, text = APPENDED, data[:start].decode() + data[start:].decode("utf-16-le")
            if not re.fullmatch(rb"(?s)(.\0){4}.*\n\0", data[start:]):
                return None
        return None if "\0" in text else Utf16Fault(fault, text)
    return None
