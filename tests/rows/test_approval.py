"""What we say of each approval mode is what the real Codex does."""

from codex_mcp_ls.rows.approval import APPROVAL_CHOICES
from tests.support.mcp_stdio import logged, stdio_entry

# Whether Codex asks before a read-only tool, and before another.
ASKS = {
    "auto": [False, True],
    "prompt": [True, True],
    "writes": [False, True],
    "approve": [False, False],
}


def test_when_codex_asks(running, log):
    modes = [choice.params["approvalMode"] for choice in APPROVAL_CHOICES]
    extra = 'required = true\ndefault_tools_approval_mode = "{}"'
    with running("".join(stdio_entry(m, log, extra=extra.format(m)) for m in modes)) as codex:
        asked = {m: [codex.asks_before_calling(m, t) for t in ("echo", "erase")] for m in modes}
    assert asked == ASKS
    called = [name for name, _, event in logged(log) if event == "tools/call"]
    assert called == ["auto", "writes", "approve", "approve"]
