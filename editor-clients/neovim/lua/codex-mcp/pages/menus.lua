--- The menu of one server, and the menu of all that needs no server.
local adding = require("codex-mcp.adding")
local client = require("codex-mcp.client")
local history = require("codex-mcp.pages.history")
local operations = require("codex-mcp.operations")
local panel = require("codex-mcp.ui.panel")
local prompts = require("codex-mcp.ui.prompts")
local registry = require("codex-mcp.pages.registry")
local reports = require("codex-mcp.pages.reports")
local requests = require("codex-mcp.requests")
local sets = require("codex-mcp.pages.sets")
local tools = require("codex-mcp.pages.tools")
local usage = require("codex-mcp.pages.usage")

local M = {}

--- By an action's `view`, or by the `method` of one that takes a while or has a page.
---@type table<string, fun(name: string, params: table)>
local OWN = {
  definition = operations.definition,
  details = reports.details,
  tools = function(name)
    tools.open(name)
  end,
  runTool = function(name)
    tools.open(name, true)
  end,
  ["codexMcp/probe"] = operations.probe,
  ["codexMcp/restart"] = operations.restart,
  ["codexMcp/logs"] = reports.logs,
  ["codexMcp/usage"] = function(_, params)
    usage.open(params)
  end,
  ["codexMcp/login"] = function(name)
    operations.login(name)
  end,
  add = function()
    adding.choose_source()
  end,
  import = function()
    adding.import()
  end,
  config = operations.open_user_config,
  file = function(_, place)
    operations.go_to(place.path, place.line)
  end,
  settings = function()
    panel.close()
    vim.cmd.help("codex-mcp-options")
  end,
  restart = client.restart,
}

---@param action codexmcp.Action
---@param name? string The server whose action it is.
function M.act(action, name)
  local own = OWN[action.view or action.method]
  if own then
    return own(name, action.params)
  end
  requests.perform(requests.method_of(action), action.params)
end

---@param name string
---@param action codexmcp.Action
---@return codexmcp.MenuEntry[]
local function choices_for(name, action)
  local function act()
    M.act(action, name)
  end
  local function log_in_with_scopes()
    prompts.input(nil, { prompt = "Scopes: " }, function(scopes)
      operations.login(name, scopes)
    end)
  end
  local function rename()
    operations.rename(name)
  end
  if action.id == "login" then
    return { { action.title, act }, { "Log in with scopes…", log_in_with_scopes } }
  elseif action.id == "remove" then
    return { { "Rename…", rename }, { action.title, act } }
  end
  -- A newer server may name a view that this plugin lacks.
  return (OWN[action.view] or action.method) and { { action.title, act } } or {}
end

---@param name string
function M.of_server(name)
  requests.fetch("describe", { name = name }, function(description)
    local choices = {}
    for _, action in ipairs(description.actions) do
      vim.list_extend(choices, choices_for(name, action))
    end
    prompts.choose(name, choices)
  end)
end

function M.general()
  prompts.choose("More", {
    { "Add a server…", adding.choose_source },
    { "Search the registry…", registry.search },
    { "Import servers…", adding.import },
    { "Sets", sets.open },
    { "Usage", usage.open },
    { "Undo the last change", operations.undo },
    { "History", history.open },
    { "Open your config", operations.open_user_config },
    { "List servers and tools", reports.list },
    { "List them in full", reports.verbose },
    { "Probe all enabled servers", operations.probe },
    { "Probe required servers", operations.probe_required },
    { "Doctor", reports.doctor },
    { "Have Codex reload", operations.refresh },
    { "Follow a Codex thread…", operations.pick_thread },
    { "Trust this project…", operations.trust },
    { "Restart the language server", client.restart },
  })
end

return M
