--- Finds the server: the `cmd` option, else an installed program, else this checkout through uv.
local M = {}

local NAME = "codex-mcp-ls"
local PYTHON_VERSION = "3.15"
local IS_WINDOWS = vim.fn.has("win32") == 1
local HOMEBREW_FOLDERS = { "/opt/homebrew/bin", "/usr/local/bin" }

M.plugin_folder = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h")
local checkout = vim.fn.fnamemodify(vim.fn.resolve(M.plugin_folder), ":h:h")
local environment = vim.fs.joinpath(vim.fn.stdpath("data") --[[@as string]], "codex-mcp", "venv")

---@class codexmcp.Executable
---@field command string[]
---@field origin string Why it was chosen.
---@field uv? string The uv that must bring it up to date first.

--- Those on PATH, and then those that an editor started from a desktop may lack there.
---@return string[]
local function program_folders()
  local folders = vim.split(vim.env.PATH or "", IS_WINDOWS and ";" or ":")
  table.insert(folders, vim.fs.abspath("~/.local/bin"))
  return vim.list_extend(folders, vim.fn.has("mac") == 1 and HOMEBREW_FOLDERS or {})
end

--- A bare name never means a file in the working folder, so a cloned repository cannot supply it.
--- `exepath()` alone would look there on Windows, and wherever PATH has a relative entry.
---@param program string A name or a path.
---@return string?
function M.locate(program)
  local function executable_at(path)
    local found = vim.fn.exepath(path)
    return found ~= "" and found or nil
  end
  local expanded = vim.fs.normalize(program)
  if expanded:find("/") or program:find("^%.[/\\]") then
    return executable_at(vim.fs.abspath(expanded))
  end
  for _, entry in ipairs(program_folders()) do
    local folder = IS_WINDOWS and entry:gsub('"', "") or entry
    local found = vim.fn.isabsolutepath(folder) == 1 and executable_at(folder .. "/" .. expanded)
    if found then
      return found
    end
  end
end

---@param options codexmcp.Options
---@return codexmcp.Executable?
---@return string? failure
function M.find(options)
  if options.cmd and options.cmd[1] then
    local program = M.locate(options.cmd[1])
    if not program then
      return nil, ("%s, named by vim.g.codex_mcp.cmd, was not found."):format(options.cmd[1])
    end
    return { command = { program, unpack(options.cmd, 2) }, origin = "set by vim.g.codex_mcp.cmd" }
  end
  local program, uv = M.locate(NAME), M.locate("uv")
  if program then
    return { command = { program }, origin = "found on PATH or in a usual folder" }
  end
  if not vim.uv.fs_stat(vim.fs.joinpath(checkout, "server", "codex_mcp_ls")) then
    return nil, NAME .. " was not found. Put it on PATH, or set vim.g.codex_mcp.cmd."
  end
  if not uv then
    return nil, NAME .. " was not found. Install uv, and the plugin sets the server up by itself."
  end
  local script = IS_WINDOWS and "Scripts/" .. NAME .. ".exe" or "bin/" .. NAME
  return {
    command = { vim.fs.joinpath(environment, script) },
    origin = "installed by uv from " .. checkout,
    uv = uv,
  }
end

--- Whether the environment exists and has `PYTHON_VERSION` or later. It is an editable install of
--- the checkout, which an older Python cannot parse.
---@return boolean
local function has_supported_python()
  local path = vim.fs.joinpath(environment, "pyvenv.cfg")
  for _, line in ipairs(vim.fn.filereadable(path) == 1 and vim.fn.readfile(path) or {}) do
    local version = line:match("^version[%w_]*%s*=%s*(%d+%.%d+)")
    if version then
      return vim.version.ge(version, PYTHON_VERSION)
    end
  end
  return false
end

---@param executable codexmcp.Executable
---@param stderr string Of the `uv sync` that failed.
---@return string? failure
---@return string? warning
local function explain_sync_failure(executable, stderr)
  local cause = vim.trim(stderr):gsub("%s+", " ")
  if not has_supported_python() then
    local advice = "uv could not create a Python %s environment for the server. Install Python %s, "
      .. "or update uv and run `uv python install %s`. Then run :CodexMcp restart. "
    return advice:gsub("%%s", PYTHON_VERSION) .. cause
  end
  if vim.fn.executable(executable.command[1]) == 0 then
    return "uv could not install the server. " .. cause
  end
  -- Offline after an update, the dependencies that were installed before may still work.
  return nil, "uv could not update the server's dependencies, so the old ones are used. " .. cause
end

--- Not `uv run`: that puts our Python first on the PATH with which MCP servers are checked and run.
--- uv downloads the interpreter if none is installed, and replaces an environment that has another.
---@param executable codexmcp.Executable
---@param done fun(failure?: string, warning?: string)
function M.prepare(executable, done)
  if not executable.uv then
    return done()
  end
  local is_started, problem = pcall(
    vim.system,
    {
      executable.uv,
      "sync",
      "--quiet",
      "--no-dev",
      "--python",
      PYTHON_VERSION,
      "--project",
      checkout,
    },
    -- uv reads settings where it runs, so never in the user's folder.
    { cwd = checkout, env = { UV_PROJECT_ENVIRONMENT = environment }, text = true },
    vim.schedule_wrap(function(finished)
      if finished.code == 0 and finished.signal == 0 then
        return done()
      end
      done(explain_sync_failure(executable, finished.stderr))
    end)
  )
  if not is_started then
    done("uv did not start: " .. tostring(problem))
  end
end

--- Whether `prepare` has to create the environment, which is slow.
---@param executable codexmcp.Executable
---@return boolean
function M.needs_install(executable)
  return executable.uv ~= nil
    and not (has_supported_python() and vim.fn.executable(executable.command[1]) == 1)
end

return M
