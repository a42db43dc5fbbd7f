"""The names of the `codexMcp/` methods that are not a feature's request."""

PREFIX = "codexMcp/"
DID_CHANGE_STATUS = f"{PREFIX}didChangeStatus"
DID_CHANGE_DIRTY = f"{PREFIX}didChangeDirty"
SAVE_BUFFER = f"{PREFIX}saveBuffer"
