--- The subcommands of `:CodexMcp`.
local adding = require("codex-mcp.adding")
local client = require("codex-mcp.client")
local history = require("codex-mcp.pages.history")
local menus = require("codex-mcp.pages.menus")
local operations = require("codex-mcp.operations")
local registry = require("codex-mcp.pages.registry")
local reports = require("codex-mcp.pages.reports")
local requests = require("codex-mcp.requests")
local sets = require("codex-mcp.pages.sets")
local tools = require("codex-mcp.pages.tools")
local usage = require("codex-mcp.pages.usage")

---@alias codexmcp.Arguments table<string, string>

---@class codexmcp.Subcommand
---@field run fun(arguments: codexmcp.Arguments)
---@field words? string[] The names of its arguments. `server`, `set` and `path` complete.
---@field rest? string The name of the rest of the line, which is passed as typed.
---@field has_scope? boolean `--user` or `--project` may come first.
---@field has_range? boolean The lines of a range come as `text`.
---@field needs_server? boolean The user picks one if none is named.

---@param run fun(name?: string)
---@return codexmcp.Subcommand
local function on_one_or_all(run)
  return {
    words = { "server" },
    run = function(given)
      run(given.server)
    end,
  }
end

---@param run fun(name: string)
---@return codexmcp.Subcommand
local function on_one(run)
  return vim.tbl_extend("error", on_one_or_all(run), { needs_server = true })
end

---@param method string
---@param params table
---@return codexmcp.Subcommand
local function change(method, params)
  return {
    words = { "server" },
    needs_server = true,
    has_scope = true,
    run = function(given)
      local target = { name = given.server, scope = given.scope }
      requests.perform(method, vim.tbl_extend("error", params, target))
    end,
  }
end

---@param run fun(name?: string, scope?: codexmcp.Scope)
---@return codexmcp.Subcommand
local function on_set(run)
  return {
    words = { "set" },
    has_scope = true,
    run = function(given)
      run(given.set, given.scope)
    end,
  }
end

---@type table<string, codexmcp.Subcommand>
return {
  enable = change("setEnabled", { enabled = true }),
  disable = change("setEnabled", { enabled = false }),
  only = change("setEnabled", { enabled = true, only = true }),
  remove = change("remove", {}),
  ["keep-used"] = change("setTool", { onlyUsed = true }),
  ["keep-read-only"] = {
    words = { "server" },
    needs_server = true,
    has_scope = true,
    run = function(given)
      operations.keep_read_only(given.server, given.scope)
    end,
  },

  sets = { run = sets.open },
  use = on_set(sets.use),
  ["save-set"] = on_set(sets.save),
  ["remove-set"] = on_set(sets.remove),

  list = on_one_or_all(reports.list),
  verbose = on_one_or_all(reports.verbose),
  doctor = on_one_or_all(reports.doctor),
  probe = on_one_or_all(operations.probe),
  usage = on_one_or_all(function(name)
    usage.open({ name = name })
  end),
  restart = on_one_or_all(function(name)
    return (name and operations.restart or client.restart)(name)
  end),

  actions = on_one(menus.of_server),
  definition = on_one(operations.definition),
  details = on_one(reports.details),
  logs = on_one(reports.logs),
  tools = on_one(tools.open),
  logout = on_one(function(name)
    requests.perform("logout", { name = name })
  end),

  ["probe-required"] = { run = operations.probe_required },
  config = { run = operations.open_user_config },
  history = { run = history.open },
  refresh = { run = operations.refresh },
  thread = { run = operations.pick_thread },
  trust = { run = operations.trust },
  cancel = { run = operations.cancel },

  add = {
    words = { "name" },
    rest = "line",
    has_scope = true,
    has_range = true,
    run = adding.add,
  },
  paste = {
    words = { "register" },
    has_scope = true,
    run = function(given)
      adding.paste(given.register, { scope = given.scope })
    end,
  },
  search = {
    rest = "query",
    has_scope = true,
    run = function(given)
      registry.search(given.query, { scope = given.scope })
    end,
  },
  import = {
    words = { "path" },
    has_scope = true,
    run = function(given)
      adding.import(given.path, given.scope)
    end,
  },
  undo = {
    words = { "id" },
    run = function(given)
      operations.undo(given.id)
    end,
  },
  rename = {
    words = { "server", "new_name" },
    needs_server = true,
    run = function(given)
      operations.rename(given.server, given.new_name)
    end,
  },
  login = {
    words = { "server" },
    rest = "scopes",
    needs_server = true,
    run = function(given)
      operations.login(given.server, given.scopes)
    end,
  },
  run = {
    words = { "server", "tool" },
    rest = "json",
    needs_server = true,
    run = function(given)
      if not given.tool then
        return tools.open(given.server, true)
      end
      tools.run(given.server, given.tool, given.json)
    end,
  },
}
