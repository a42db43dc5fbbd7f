"""Shows, checks and switches the MCP servers of OpenAI's Codex."""

__version__ = "0.1.0"
