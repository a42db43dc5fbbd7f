--- What the menus and the subcommands do. Each asks for whatever it was not given.
local client = require("codex-mcp.client")
local messages = require("codex-mcp.ui.messages")
local panel = require("codex-mcp.ui.panel")
local prompts = require("codex-mcp.ui.prompts")
local requests = require("codex-mcp.requests")
local usage = require("codex-mcp.pages.usage")

local M = {}

---@param path string
---@param line integer Counts from 1.
function M.go_to(path, line)
  panel.close()
  local position = { line = line - 1, character = 0 }
  local location =
    { uri = vim.uri_from_fname(path), range = { start = position, ["end"] = position } }
  vim.lsp.util.show_document(location, "utf-8", { reuse_win = true, focus = true })
end

---@param name string
function M.definition(name)
  requests.fetch("describe", { name = name }, function(description)
    if not description.definition then
      return messages.say("It is not defined in a file on this machine.", true)
    end
    M.go_to(description.definition.path, description.definition.line)
  end)
end

function M.open_user_config()
  requests.fetch("status", { limit = 1 }, function(answer)
    M.go_to(answer.userFile, 1)
  end)
end

---@param name? string Every enabled server if missing.
function M.probe(name)
  messages.say_working("Probing")
  requests.perform(name and "probe" or "probeAll", { name = name })
end

function M.probe_required()
  messages.say_working("Probing")
  requests.perform("probeAll", { required = true })
end

---@param name string
---@param scopes? string Separated by commas or spaces.
function M.login(name, scopes)
  messages.say_working("Waiting for the login")
  local list = vim.split(scopes or "", "[,%s]+", { trimempty = true })
  requests.perform("login", { name = name, scopes = list })
end

---@param name string
---@param new_name? string
function M.rename(name, new_name)
  prompts.input(new_name, { prompt = "New name: ", default = name }, function(typed)
    requests.perform("rename", { name = name, newName = typed })
  end)
end

---@param name string
function M.restart(name)
  messages.say("Restarting…")
  requests.perform("restart", { name = name })
end

--- The tools are listed first, since the server keeps only those that it knows to be read-only.
---@param name string
---@param scope? codexmcp.Scope
function M.keep_read_only(name, scope)
  requests.fetch("status", { name = name, detail = "toolsAndAuthOnly" }, function()
    requests.perform("setTool", { name = name, onlyReadOnly = true, scope = scope })
  end)
end

function M.pick_thread()
  requests.fetch("threads", {}, function(threads)
    if #threads.data == 0 then
      return messages.say(threads.message, true)
    end
    local choices = prompts.entries_of(threads, function(params)
      requests.perform("followThread", params)
    end)
    prompts.choose("Follow a Codex thread", choices)
  end)
end

---@param id? string The change's number in the history. The last change if missing.
function M.undo(id)
  requests.perform("undo", { id = id and (tonumber(id) or id) })
end

function M.refresh()
  requests.perform("refresh", {})
end

function M.trust()
  requests.perform("trust", {})
end

--- The slow requests of lenses and code actions, which we send so that they can be cancelled.
local SLOW = { ["codexMcp/probe"] = "Probing", ["codexMcp/login"] = "Waiting for the login" }

---@param command lsp.Command The server's `codexMcp.run`.
function M.run_lens(command)
  local run = command.arguments[1] --[[@as { uri: string, method: string, params: table }]]
  if not (SLOW[run.method] or run.method == "codexMcp/usage") then
    local params = { command = command.command, arguments = command.arguments }
    return client.request("workspace/executeCommand", params, requests.report)
  end
  -- Under the list that it was picked from, a message would wait for a key.
  vim.cmd.redraw()
  local params = vim.tbl_extend("force", run.params, { uri = run.uri })
  if not SLOW[run.method] then
    return usage.open(params)
  end
  messages.say_working(SLOW[run.method])
  requests.perform(requests.method_of(run), params)
end

function M.cancel()
  messages.say(client.cancel_all() > 0 and "Cancelled." or "There is nothing to cancel.")
end

return M
