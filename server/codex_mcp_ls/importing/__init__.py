"""Reading the servers that were written for other clients, and putting them in Codex's terms."""
