- id: codex-mcp-check
  name: Check Codex's MCP servers
  description: Finds entries that would stop Codex or silently do nothing.
  entry: codex-mcp-ls check
  language: python
  language_version: python3.15
  files: (^|/)\.codex/(config|mcp-sets)\.toml$
  require_serial: true
