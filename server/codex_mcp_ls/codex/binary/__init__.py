"""The installed Codex: where it is, and what it makes of a config."""
