--- `:checkhealth codex-mcp`
local client = require("codex-mcp.client")
local errors = require("codex-mcp.errors")
local executable = require("codex-mcp.executable")
local layers = require("codex-mcp.layers")
local options = require("codex-mcp.options")
local status = require("codex-mcp.status")

local M = {}

local START_WAIT_MS = 30000

function M.check()
  local health = vim.health
  health.start("Options")
  local chosen, problems = options.read()
  for _, problem in ipairs(problems) do
    health.error(problem, ":help codex-mcp-options")
  end
  if #problems > 0 then
    return
  end
  health.ok("vim.g.codex_mcp is valid")

  health.start("Language server")
  local program, failure = executable.find(chosen)
  if not program then
    return health.error(failure --[[@as string]], ":help codex-mcp-server")
  end
  health.ok(("%s: %s"):format(program.command[1], program.origin))
  client.start()
  vim.wait(START_WAIT_MS, function()
    return status.user_file ~= nil or status.failure ~= nil
  end, 20)
  local running = client.running()
  if not (running and status.user_file) then
    local advice = "Its stderr is in " .. vim.lsp.log.get_filename()
    return health.error(status.failure or "It has not answered yet.", advice)
  end
  health.ok(("Version %s is running"):format(running.server_info.version))
  if errors.last_message then
    health.warn(errors.last_message)
  end

  health.start("Codex")
  health.info("Folder: " .. layers.working_folder())
  health.info("User config: " .. status.user_file)
  local report = status.loads and health.ok or health.error
  report(("%s. %s"):format(status.summary, status.message))
  if not executable.locate(chosen.codex_path or "codex") then
    local advice = "Put it on PATH, or set vim.g.codex_mcp.codex_path."
    health.warn("Codex was not found. Logging in and out may need it.", advice)
  end
end

return M
