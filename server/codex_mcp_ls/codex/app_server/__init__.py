"""A client of the app server of a running Codex."""
