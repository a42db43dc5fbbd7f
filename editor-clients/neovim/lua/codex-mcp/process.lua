--- Ends a server that hangs. Neovim's client only asks it to stop, and does not tell its id.
local M = {}

--- Runs `start`, and gives the id of the child process that it has made.
---@param start function
---@return integer? pid
function M.started_by(start)
  local before = vim.api.nvim_get_proc_children(vim.fn.getpid())
  start()
  return vim.iter(vim.api.nvim_get_proc_children(vim.fn.getpid())):find(function(pid)
    return not vim.list_contains(before, pid)
  end)
end

---@param pid? integer
---@return boolean
function M.is_ours(pid)
  return vim.list_contains(vim.api.nvim_get_proc_children(vim.fn.getpid()), pid)
end

--- A wrapper script ends together with what it runs.
---@param pid? integer
function M.kill(pid)
  if not (pid and M.is_ours(pid)) then
    return
  end
  if vim.fn.has("win32") == 1 then
    local taskkill = (vim.env.SYSTEMROOT or "C:\\Windows") .. "\\System32\\taskkill.exe"
    vim.system({ taskkill, "/T", "/F", "/PID", tostring(pid) }):wait()
  else
    vim.uv.kill(-pid, "sigkill") -- The server leads a process group.
  end
end

return M
