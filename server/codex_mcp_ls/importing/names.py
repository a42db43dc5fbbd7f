"""Suggests a name for a server whose text gives none."""

import re
from typing import Any

from codex_mcp_ls.config.servers import valid_name_for
from codex_mcp_ls.redact.masking import with_masks
from codex_mcp_ls.redact.policy import secrets_in_word

_LAUNCHER = re.compile(
    r"(?i)(npx|bunx|pnpx|uvx|pipx|dnx|uv|npm|pnpm|yarn|bun|deno|node|tsx|python[\d.]*|py|java|go"
    r"|docker|podman|cmd|env|sh|bash|run|exec|dlx|tool|mcp-remote)(\.exe|\.cmd)?(@.*)?|/c"
)
_TAKES_A_VALUE = re.compile(
    r"-[evpw]|--(env|env-file|volume|mount|name|network|from|with|python|package|directory)"
)
# Its folder often has a space, as in `C:\Program Files`.
_WINDOWS_PROGRAM = re.compile(r"(?i)[a-z]:[/\\].*\.(exe|cmd|bat)")
_FILLER = frozenset("mcp server servers modelcontextprotocol index main dist build src".split())
_HOST_FILLER = frozenset(("mcp", "api", "www", "app", "co", "com"))


def suggested_name(entry: Any) -> str:
    """The package, script or host, without the words that every server has in its name."""
    command, arguments = entry.get("command", entry.get("cmd")), entry.get("args")
    words = [entry.get(key) for key in ("url", "serverUrl", "httpUrl", "uri")]
    if isinstance(command, str) and _WINDOWS_PROGRAM.fullmatch(command):
        command = [command]
    words += command if isinstance(command, list) else str(command or "").split()[:20]
    words += arguments if isinstance(arguments, list) else []
    before = ""
    for word in (word[:300] for word in words if isinstance(word, str)):
        # A name is shown everywhere, so no secret may become part of it.
        public = with_masks(word, secrets_in_word(word, before), lambda _: "")
        is_skipped = not public or word.startswith("-") or _TAKES_A_VALUE.fullmatch(before)
        if not is_skipped and not _LAUNCHER.fullmatch(re.split(r"[/\\](?!c$)", word)[-1]):
            return _host_name(public) if "://" in public else _package_name(public)
        before = word
    return "server"


def has_latin_word(name: str) -> bool:
    """Whether a valid name made of it would still say which server it is."""
    return name.isascii() or not _FILLER.issuperset(re.findall("[a-z]+", name.lower()))


def _host_name(url: str) -> str:
    host = re.split(r"[/?#]", url.partition("://")[2])[0].rpartition("@")[2].partition(":")[0]
    if not re.search("[A-Za-z]", host) or host == "localhost":
        return "local"
    labels = [label for label in host.split(".")[:-1] if label not in _HOST_FILLER]
    return valid_name_for(labels[-1] if labels else host)


def _package_name(word: str) -> str:
    for part in reversed(re.split(r"[/\\]", word)):
        stem = re.split(r"[@:=<>\[]|\.[a-z]{1,4}$", part.lstrip("@."))[0]
        if kept := [piece for piece in re.split(r"[-_.]", stem.lower()) if piece not in _FILLER]:
            return valid_name_for("-".join(kept))
    return "server"
