--- The named sets of servers: using, saving and removing one.
local messages = require("codex-mcp.ui.messages")
local operations = require("codex-mcp.operations")
local panel = require("codex-mcp.ui.panel")
local prompts = require("codex-mcp.ui.prompts")
local requests = require("codex-mcp.requests")

local M = {}

--- Without a name, the user picks a set.
---@param method codexmcp.Method
---@return fun(name?: string, scope?: codexmcp.Scope)
local function on_one(method)
  return function(name, scope)
    if name then
      return requests.perform(method, { name = name, scope = scope })
    end
    requests.fetch("sets", {}, function(answer)
      local choices = vim.tbl_map(function(set)
        local function choose()
          requests.perform(method, { name = set.name, scope = scope })
        end
        return { set.title, choose, detail = set.detail }
      end, answer.data)
      prompts.choose("Which set?", choices, answer.message)
    end)
  end
end

M.use, M.remove = on_one("useSet"), on_one("removeSet")

---@param name? string
---@param scope? codexmcp.Scope
---@param callback? codexmcp.Callback
function M.save(name, scope, callback)
  prompts.input(name, { prompt = "Save the servers that are on as: " }, function(typed)
    requests.send("saveSet", { name = typed, scope = scope }, callback or requests.report)
  end)
end

function M.open()
  ---@type codexmcp.Sets
  local known = { data = {}, message = "Working…" }
  local page = { title = "Sets" }

  function page.on_news()
    requests.send("sets", {}, function(answer, failure)
      known = answer or { data = {}, message = failure or "Cancelled." }
      for _, set in ipairs(known.data) do
        page.selected = page.selected or set.current and set.name or nil
      end
      panel.redraw()
    end)
  end

  local function report_and_load(outcome, failure)
    requests.report(outcome, failure)
    page.on_news()
  end

  local function using(scope)
    return function(name)
      panel.remove(page)
      M.use(name, scope)
    end
  end

  local function saving(scope)
    return function()
      M.save(nil, scope, report_and_load)
    end
  end

  local function remove(name)
    local set = vim.iter(known.data):find(function(other)
      return other.name == name
    end)
    requests.send("removeSet", { name = name, scope = set.scope }, report_and_load)
  end

  local function edit()
    if not known.userFile then
      return messages.say(known.message, true)
    end
    operations.go_to(known.userFile, 1)
  end

  function page.content()
    local items = vim.tbl_map(function(set)
      return {
        id = set.name,
        lead = set.current and "* " or "  ",
        name = set.title,
        label = { { set.detail, #set.missing > 0 and "CodexMcpWarning" or "CodexMcpNote" } },
      }
    end, known.data)
    return { text = { known.message, "CodexMcpNote" }, items = items }
  end

  page.keys = {
    { { "<CR>", "<Space>" }, "Use this set", hint = "use", on_item = using(nil) },
    { { "P" }, "Use it in the project's file", on_item = using("project") },
    { { "+" }, "Save the servers that are on", hint = "save", run = saving(nil) },
    { { "S" }, "Save them for the project", run = saving("project") },
    { { "D" }, "Remove this set", hint = "remove", on_item = remove },
    { { "e" }, "Edit your sets", hint = "edit", run = edit },
  }
  panel.push(page)
  page.on_news()
end

return M
