"""What the running Codex has, as a state machine with no I/O."""
