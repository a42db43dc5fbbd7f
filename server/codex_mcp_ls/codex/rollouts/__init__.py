"""Counts MCP calls in Codex's history, which has one JSON Lines file, a rollout, for each session.

`files` finds them, `records` decodes the few lines that matter, `reading` enters those into the
cached `ledger`, and `tally` adds it up. Codex's files are only read, and its databases are not
opened. No argument, result, error text or word of a conversation gets into the ledger.
"""
