-- Run by `nvim -l` with a config file. Prints its diagnostics' codes, and applies "Disable notes".

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "Never saw " .. what)
end

vim.cmd.edit({ arg[1], mods = { silent = true } })
wait_for("three diagnostics", function()
  return #vim.diagnostic.get(0) >= 3
end)
local codes = vim.tbl_map(function(diagnostic)
  return diagnostic.code
end, vim.diagnostic.get(0))
table.sort(codes)
io.write(vim.json.encode(codes))

local is_saved = false
vim.api.nvim_create_autocmd("BufWritePost", {
  callback = function()
    is_saved = true
  end,
})
vim.fn.search("mcp_servers.notes")
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title == "Disable notes"
  end,
})
wait_for("the save", function()
  return is_saved
end)
