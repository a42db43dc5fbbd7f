--- The public functions. See `:help codex-mcp`.
local M = {}

local has_asked_to_start = false

function M.open()
  require("codex-mcp.pages.servers").open()
end

--- Such as "MCP 3/4 on", escaped for 'statusline'. The first call starts the server.
---@return string
function M.statusline()
  if not has_asked_to_start then
    has_asked_to_start = true
    vim.schedule(require("codex-mcp.client").start)
  end
  local status = require("codex-mcp.status")
  local summary = status.failure and "unavailable" or status.summary
  return summary and "MCP " .. summary:gsub("%c", " "):gsub("%%", "%%%%") or ""
end

return M
