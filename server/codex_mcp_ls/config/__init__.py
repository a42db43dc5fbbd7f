"""Reading the configuration by Codex's rules. Nothing here writes."""
