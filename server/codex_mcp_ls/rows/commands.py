"""Spells one of our commands for a user to paste, with the options that choose the same config."""

from collections.abc import Sequence
from typing import NamedTuple

from codex_mcp_ls.config.layers import flag_value
from codex_mcp_ls.redact.masking import key_label, masked_target, masked_value
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.system.programs import shell_line
from codex_mcp_ls.toml.render import render_value


class GlobalOptions(NamedTuple):
    """The values of the options that go before a command. An empty one is left out."""

    folder: str | None
    profile: str | None
    overrides: Sequence[str]
    codex: str
    remote: str
    token_variable: str

    def command_line(self, *words: str) -> str:
        """In backquotes. A secret is masked, so the user has to put that back."""
        options = (
            ("-C", self.folder),
            ("-p", self.profile),
            *(("-c", _masked_override(override)) for override in self.overrides),
            ("--codex", self.codex),
            ("--remote", self.remote and masked_target({"url": self.remote})),
            ("--remote-auth-token-env", self.token_variable),
        )
        given = [word for option, value in options if value for word in (option, value)]
        return f"`{plain(shell_line(['codex-mcp-ls', *given, *words]))}`"


def _masked_override(override: str) -> str:
    key, equals, text = override.partition("=")
    path, value = tuple(key.strip().split(".")), flag_value(text.strip())
    masked = masked_value(path, value)
    shown = text if masked == value else render_value(masked)
    return ".".join(map(key_label, path)) + equals + shown
