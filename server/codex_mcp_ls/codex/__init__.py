"""Talks to Codex: its app server, the installed binary, and its log and history."""
