--- Keeps open config files and the disk in step, without touching unsaved work.
local M = {}

---@param buffer integer
---@param option string
---@param value any
---@param work function
local function with_option(buffer, option, value, work)
  vim.api.nvim_buf_call(buffer, function()
    local before = vim.api.nvim_get_option_value(option, { scope = "local" })
    vim.api.nvim_set_option_value(option, value, { scope = "local" })
    work()
    vim.api.nvim_set_option_value(option, before, { scope = "local" })
  end)
end

---@param buffer integer
local function reload(buffer)
  local file = vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer))
  if not file then
    return
  end
  with_option(buffer, "autoread", true, function()
    if vim.fn.line("$") > 1 or vim.fn.wordcount().bytes > 0 then
      vim.cmd("silent! checktime " .. buffer)
    elseif file.size > 0 then
      -- :checktime would ask about a file that was created after its buffer.
      vim.cmd("silent! edit")
    end
  end)
end

--- Neovim keeps a reload as one undo step.
---@param client vim.lsp.Client
function M.reload_unmodified(client)
  for _, buffer in ipairs(vim.tbl_keys(client.attached_buffers)) do
    if vim.api.nvim_buf_is_loaded(buffer) and not vim.bo[buffer].modified then
      reload(buffer)
    end
  end
end

--- The server must never write behind a modified buffer, even one that has the file's text.
---@param client vim.lsp.Client
function M.report_modified(client)
  for buffer in pairs(client.attached_buffers) do
    if vim.api.nvim_buf_is_loaded(buffer) then
      local change = { uri = vim.uri_from_bufnr(buffer), dirty = vim.bo[buffer].modified }
      client:notify("codexMcp/didChangeDirty", change)
    end
  end
end

--- The server asks only for a buffer whose one change is its own edit.
---@param uri string
---@return string? failure
function M.save(uri)
  local buffer, failure = vim.uri_to_bufnr(uri), nil
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return nil
  end
  -- Neither a format-on-save hook nor 'fixendofline' may change another line.
  local ignored = vim.o.eventignore
  vim.opt.eventignore:append("BufWritePre")
  with_option(buffer, "fixendofline", false, function()
    local is_saved, problem = pcall(vim.cmd.update, { mods = { silent = true } })
    failure = not is_saved and "Could not save: " .. tostring(problem):gsub("^.-(E%d+:)", "%1")
      or nil
  end)
  vim.o.eventignore = ignored
  return failure
end

return M
