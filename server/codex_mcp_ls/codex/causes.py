"""Cuts Codex's error messages down to their cause."""

import re
from collections.abc import Collection

from codex_mcp_ls.redact.masking import scrub
from codex_mcp_ls.redact.text import plain

MAX_LENGTH = 500
PRIVATE_AUTHORITY = (
    "If a private authority signed its certificate, set CODEX_CA_CERTIFICATE to that authority's "
    "PEM file where Codex is started."
)

_NOISE = (
    r"(?is:\s*\bstack backtrace:.*)|note: run with `RUST_BACKTRACE=.*"
    r"|Send message error |Transport \[[^\]]*\] error: |(?:Client error|Mcp error): "
    r"|MCP startup failed: |http/request failed: |unexpected server response: "
    r"|(?:: )?, when send \w+ (?:request|notification)|: deadline has elapsed| \(os error \d+\)"
)

# Codex says this of a missing command and of a missing folder alike.
NO_SUCH_FILE = "No such file or directory"
# Windows has several errors for that, and words them in the user's language.
_NOT_FOUND = r"(?<=: )(?:program not found$|(?!No such process)[^:]+ \(os error (?:2|3|267)\))"

_HANDSHAKE = "handshaking with MCP server failed: "
_PLAIN_WORDS = {
    r"connection closed: initialize response": "It exited or hung up before it answered.",
    r"HTTP request failed: error sending request for url \((.*)\)": r"Codex could not reach \1.",
    r"(HTTP \d{3})": r"It answered with \1.",
}


def start_failure(error: str) -> str:
    """The `cause` of a failed start as a sentence for a row. An unknown one keeps Codex's words."""
    last = error.removeprefix(_HANDSHAKE)
    for pattern, words in _PLAIN_WORDS.items():
        if found := re.fullmatch(pattern, last):
            return found.expand(words)
    return last


def cause(message: str, secrets: Collection[str] = ()) -> str:
    """One line without secrets, Rust's type names or the links of the chain that repeat."""
    text = re.sub(_NOT_FOUND, NO_SUCH_FILE, scrub(message, secrets))
    text = " ".join(re.sub(_NOISE, "", text).split())
    text = re.sub(r"\b(\d+\.\d+)ms\b", lambda found: f"{float(found[1]):.0f}ms", text)
    text = re.sub(r"\b(\d+\.\d{3,})s\b", lambda found: f"{round(float(found[1]), 1):g}s", text)
    text = plain(": ".join(dict.fromkeys(text.split(": "))))
    return text if len(text) <= MAX_LENGTH else text[: MAX_LENGTH - 1] + "…"
