"""The working MCP server of `codex-mcp-ls demo`."""

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes", log_level="WARNING")
notes = ["Buy milk"]


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def search(text: str = "") -> str:
    """Find the notes that hold the text."""
    return "\n".join(note for note in notes if text.lower() in note.lower())


@server.tool()
def add(note: str) -> str:
    """Keep a note until the server stops."""
    notes.append(note)
    return f"There are {len(notes)} notes."


if __name__ == "__main__":
    server.run()
