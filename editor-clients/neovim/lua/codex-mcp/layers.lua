--- Which files are worth starting the server for. The server has the last word.
local M = {}

local ADMINISTRATORS_FILES = { "config.toml", "managed_config.toml", "requirements.toml" }

---@param name string
---@return string?
local function variable(name)
  return vim.env[name] ~= "" and vim.env[name] or nil
end

--- One spelling for comparing. Windows and macOS have 'fileignorecase' on.
---@param path string
---@return string
local function comparable(path)
  local normal = vim.fs.normalize(path, { expand_env = false })
  return vim.o.fileignorecase and vim.fn.tolower(normal) or normal
end

--- Follows links, also for a file that does not exist yet.
---@param path string
---@return string
local function real(path)
  return vim.fn.resolve(vim.fs.abspath(path))
end

---@param one string
---@param other string
---@return boolean
local function is_same_file(one, other)
  return comparable(real(one)) == comparable(real(other))
end

local function system_folder()
  local on_windows = (variable("PROGRAMDATA") or "C:/ProgramData") .. "/OpenAI/Codex"
  return variable("CODEX_MCP_LS_SYSTEM_DIR")
    or (vim.fn.has("win32") == 1 and on_windows or "/etc/codex")
end

--- The folder in which Codex would run. One window's `:lcd` does not count.
---@return string
function M.working_folder()
  -- Neovim makes no valid URI of a Windows network path that has backslashes.
  return vim.fs.normalize(vim.fn.getcwd(-1, 0), { expand_env = false })
end

---@param buffer integer
---@return boolean
function M.holds_layer(buffer)
  local path = vim.api.nvim_buf_get_name(buffer)
  if path == "" or path:find("^%a[%w+.-]+://") or vim.bo[buffer].buftype ~= "" then
    return false
  end
  local home = real(variable("CODEX_HOME") or "~/.codex")
  local target = real(path)
  for _, spelling in ipairs({ path, target }) do
    local name = comparable(spelling)
    if
      vim.endswith(name, "/.codex/config.toml")
      or vim.endswith(name, "/.codex/mcp-sets.toml")
      or (name:find("[._]config%.toml$") and is_same_file(vim.fs.dirname(spelling), home))
    then
      return true
    end
  end
  local files = {
    home .. "/config.toml",
    home .. "/mcp-sets.toml",
    M.working_folder() .. "/.codex/config.toml",
  }
  for _, name in ipairs(ADMINISTRATORS_FILES) do
    table.insert(files, system_folder() .. "/" .. name)
  end
  return vim.iter(files):any(function(file)
    return is_same_file(file, target)
  end)
end

return M
