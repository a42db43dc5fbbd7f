--- Shows a message that is too long for the command line, just above it. It never takes a key.
local Float = require("codex-mcp.ui.float")
local highlights = require("codex-mcp.ui.highlights")
local layout = require("codex-mcp.ui.layout")

local M = {}

local BORDER = 2
--- A key that was already on its way must not wipe the message unread.
local LEAST_MS = 2000

local namespace = vim.api.nvim_create_namespace("codex-mcp.toast")
---@type codexmcp.Float?
local float

function M.close()
  vim.on_key(nil, namespace)
  float = float and float:close()
end

--- It stays until the next key.
---@param text codexmcp.Chunk
function M.show(text)
  M.close()
  highlights.define()
  local shown, since = Float.open(false), vim.uv.now()
  float = shown
  local width, room = math.max(vim.o.columns - BORDER, 1), vim.o.lines - vim.o.cmdheight - BORDER
  local height = shown:fill(layout.arrange({ text = text }, width), width, math.floor(room / 2))
  shown:place(room - height - 1)
  vim.on_key(function()
    if vim.uv.now() - since >= LEAST_MS then
      -- A key may come where no window may be closed, as in an expression mapping.
      vim.schedule(function()
        return float == shown and M.close()
      end)
    end
  end, namespace)
end

return M
