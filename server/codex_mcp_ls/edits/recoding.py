"""Saves a UTF-16 config as UTF-8, and takes that back. Only the bytes change, and not the text."""

from collections.abc import Sequence

from codex_mcp_ls.config.encodings import utf16_fault
from codex_mcp_ls.config.layers import Layer
from codex_mcp_ls.edits.plans import FILES, Plan, Rewrite
from codex_mcp_ls.toml.document import Document


def plan_conversion(layers: Sequence[Layer]) -> Plan:
    """For those that are ours to write, hold UTF-16, and are valid TOML once that is read."""
    faults = ((x, utf16_fault(x.data)) for x in layers if x.writable and x.data)
    edits = [
        Rewrite(layer, document, data=fault.text.encode())
        for layer, fault in faults
        if fault and not (document := Document(fault.text)).errors
    ]
    return Plan(f"Saved {FILES} as UTF-8.", edits, kind="recoding")


def meant_text(layer: Layer) -> str:
    """What the file on the disk says, in either encoding."""
    data = layer.data or b""
    return fault.text if (fault := utf16_fault(data)) else data.decode(errors="replace")
