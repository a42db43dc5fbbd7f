--- A mirror of the server's rows. Every change raises `User CodexMcpStatus`.
---@class codexmcp.Mirror
---@field message? string
---@field summary? string
---@field user_file? string Known once the first full answer is in.
---@field current_set? string
---@field approval_choices codexmcp.Choice[]
---@field groups codexmcp.Group[]
---@field next_steps codexmcp.Action[]
---@field failure? string Why the server is not running, or the request for the rows failed.
local M = { loads = true, groups = {}, next_steps = {}, approval_choices = {} }

local generation = -1
---@type table<string, codexmcp.Row>
local by_name = {}
---@type string[]? Sorted again only when a row comes or goes.
local names
local is_announcement_due = false

--- Changes come in bursts, and one redraw serves them all.
local function announce()
  if is_announcement_due then
    return
  end
  is_announcement_due = true
  vim.schedule(function()
    is_announcement_due = false
    vim.api.nvim_exec_autocmds("User", { pattern = "CodexMcpStatus", modeline = false })
    vim.cmd.redrawstatus({ bang = true })
  end)
end

---@param news codexmcp.Status|codexmcp.StatusChange
---@param rows codexmcp.Row[]
local function take(news, rows)
  for _, row in ipairs(rows) do
    names = by_name[row.name] and names
    by_name[row.name] = row
  end
  generation = news.generation
  M.loads, M.message, M.summary = news.loads, news.message, news.summary
  M.groups, M.current_set = news.groups, news.currentSet
  M.next_steps = M.failure and M.next_steps or news.nextSteps
  announce()
end

--- In the server's order, which is by name.
---@return codexmcp.Row[]
function M.rows()
  if not names then
    names = vim.tbl_keys(by_name)
    table.sort(names)
  end
  return vim.tbl_map(M.row, names)
end

---@param name string
---@return codexmcp.Row?
function M.row(name)
  return by_name[name]
end

---@param status codexmcp.Status
---@return boolean is_taken False for an answer that a change has overtaken.
function M.replace(status)
  if status.generation < generation then
    return false
  end
  by_name, names, M.failure = {}, nil, nil
  M.user_file, M.approval_choices = status.userFile, status.approvalChoices
  take(status, status.data)
  return true
end

---@param change codexmcp.StatusChange
function M.apply(change)
  for _, name in ipairs(change.removed) do
    by_name[name], names = nil, nil
  end
  take(change, change.changed)
end

--- Forget the rows of a server that is gone, or not there yet.
---@param reason { message?: string, failure?: string }
function M.clear(reason)
  generation, by_name, names = -1, {}, nil
  M.loads, M.summary, M.user_file, M.current_set = true, nil, nil, nil
  M.message, M.failure, M.groups = reason.message, reason.failure, {}
  M.next_steps = reason.failure and { { id = "restart", title = "Try again", view = "restart" } }
    or {}
  announce()
end

return M
