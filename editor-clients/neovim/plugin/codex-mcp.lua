--- Defines `:CodexMcp`, and starts the server for Codex's config files. The rest loads on use.
if vim.g.loaded_codex_mcp then
  return
end
vim.g.loaded_codex_mcp = true

if vim.fn.has("nvim-0.11") == 0 then
  return vim.notify("codex-mcp needs Neovim 0.11 or later.", vim.log.levels.ERROR)
end

vim.api.nvim_create_user_command("CodexMcp", function(command)
  local lines = command.range > 0 and vim.fn.getline(command.line1, command.line2) or nil
  require("codex-mcp.command").run(command.args, lines)
end, {
  nargs = "*",
  range = true,
  desc = "Show, check and switch Codex's MCP servers",
  complete = function(lead, line, column)
    return require("codex-mcp.command").complete(lead, line:sub(1, column))
  end,
})

---@param buffer integer
local function attach_if_layer(buffer)
  if require("codex-mcp.layers").holds_layer(buffer) then
    require("codex-mcp.client").attach(buffer)
  end
end

-- Not FileType: the file that a config links to may have any name.
vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost" }, {
  group = vim.api.nvim_create_augroup("codex-mcp", {}),
  callback = function(event)
    attach_if_layer(event.buf)
  end,
})

-- A plugin manager may load this after the first file.
for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
  if vim.api.nvim_buf_is_loaded(buffer) then
    attach_if_layer(buffer)
  end
end
