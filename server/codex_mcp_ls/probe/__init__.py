"""Talks to MCP servers, through the mcp SDK."""
