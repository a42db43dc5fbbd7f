"""The types that the `codexMcp/` requests share."""
