"""A server made with the mcp SDK: on stdio, or with an argument on a port that it prints."""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("sdk", version="1.0", log_level="WARNING")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.resource("notes://all")
def notes() -> str:
    return "None yet."


@server.resource("notes://{title}")
def note(title: str) -> str:
    return title


@server.prompt()
def greet() -> str:
    return "Hello."


if __name__ == "__main__":
    if sys.argv[1:]:
        config = uvicorn.Config(server.streamable_http_app(), log_level="warning")
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(config).run([listener])
    else:
        server.run()
