"""What each approval mode means, for the menu in which a user picks one."""

from codex_mcp_ls.config.keys import APPROVAL_MODE
from codex_mcp_ls.protocol.results import Choice

_MEANINGS = {
    "auto": "Codex goes by the server's hints; a read-only tool runs unasked",
    "prompt": "Codex asks before every call",
    "writes": "Codex asks unless the server marks the tool as read-only",
    "approve": "Codex never asks",
}

APPROVAL_CHOICES = tuple(
    Choice(mode, _MEANINGS[mode], {"approvalMode": mode}) for mode in APPROVAL_MODE.values
)
