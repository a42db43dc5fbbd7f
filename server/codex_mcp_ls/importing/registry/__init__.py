"""Reading the MCP Registry's `server.json`. A stranger wrote it, so no field is taken on trust."""
