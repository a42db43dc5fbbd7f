--- A server's tools: their boxes and approval modes, and running one.
local ToolList = require("codex-mcp.tool_list")
local messages = require("codex-mcp.ui.messages")
local panel = require("codex-mcp.ui.panel")
local prompts = require("codex-mcp.ui.prompts")
local reports = require("codex-mcp.pages.reports")
local requests = require("codex-mcp.requests")

local M = {}

---@param name string
---@param tool string
---@param json? string Asked for if missing.
---@param parameters? string[]
function M.run(name, tool, json, parameters)
  local takes = parameters and #parameters > 0 and " (" .. table.concat(parameters, ", ") .. ")"
  local question = { prompt = "JSON arguments" .. (takes or "") .. ": ", default = "{}" }
  prompts.input(json, question, function(typed)
    local is_json, arguments = pcall(vim.json.decode, typed)
    if not (is_json and typed:find("^%s*{")) then
      return messages.say('The arguments must be a JSON object, such as {"text": "hi"}.', true)
    end
    reports.open(tool, "callTool", { name = name, tool = tool, arguments = arguments })
  end)
end

---@param name string
---@param is_for_running? boolean Enter runs a tool instead of switching it.
function M.open(name, is_for_running)
  local list = ToolList.new(name)
  ---@type codexmcp.Chunk?
  local text
  local page = { title = (is_for_running and "Run a tool of " or "Tools of ") .. name }

  local function load()
    text = { "Asking for the tools…", "CodexMcpPending" }
    panel.redraw()
    local params = { name = name, detail = "toolsAndAuthOnly" }
    page.on_close = requests.send("status", params, function(answer, failure)
      local row = answer and answer.data[1]
      text = { failure or "Cancelled.", "CodexMcpError" }
      if row then
        local why = row.detail and row.label .. ": " .. row.detail or row.label
        text = #row.tools == 0 and { "No tools are known. Press p to probe it.\n" .. why } or nil
      end
      list:take(row)
    end)
  end

  local function probe()
    text = { "Probing…", "CodexMcpPending" }
    panel.redraw()
    page.on_close = requests.send("probe", { name = name }, function(report, failure)
      text = nil
      list:refresh()
      requests.report(report, failure)
    end)
  end

  local function run(id)
    M.run(name, id, nil, list:find(id).parameters)
  end

  local function toggle(id)
    list:toggle(id)
  end

  local function choose_approval(id)
    list:choose_approval(id)
  end

  local function keeping(kind)
    return function()
      list:change({ [kind] = true })
    end
  end

  function page.content()
    local items = vim.tbl_map(function(tool)
      local item, summary = list:item_of(tool), vim.trim(tool.description):match("^[^\n]+")
      item.notes = { summary and { summary, "CodexMcpNote" } }
      return item
    end, list.tools)
    local heading = list.failure and { list.failure, "CodexMcpError" }
      or list.summary and { list.summary, "CodexMcpNote" }
    return { text = text or heading, items = items }
  end

  local switching = is_for_running and { "<Space>" } or { "<Space>", "<CR>" }
  page.keys = {
    { is_for_running and { "<CR>", "r" } or { "r" }, "Run the tool", hint = "run", on_item = run },
    { { "a" }, "Set its approval mode", hint = "approval", on_item = choose_approval },
    { { "O" }, "Keep only read-only tools", hint = "read-only", run = keeping("onlyReadOnly") },
    { { "U" }, "Keep only used tools", hint = "used", run = keeping("onlyUsed") },
    { { "p" }, "Probe the server", run = probe },
  }
  local toggling = { switching, "Turn it on or off", hint = "toggle", on_item = toggle }
  table.insert(page.keys, is_for_running and 2 or 1, toggling)
  panel.push(page)
  load()
end

return M
