--- Which servers and tools Codex has called, as bars, with the offers to turn off the unused.
local bars = require("codex-mcp.ui.bars")
local panel = require("codex-mcp.ui.panel")
local prompts = require("codex-mcp.ui.prompts")
local requests = require("codex-mcp.requests")

local M = {}

local WIDTH = 120
local PERIODS = { { "The whole history" }, { "30 days", 30 }, { "7 days", 7 }, { "1 day", 1 } }

--- With a `name`, the page goes down to that server's tools.
---@param asked? codexmcp.UsageParams
function M.open(asked)
  local params = vim.deepcopy(asked or {})
  ---@type codexmcp.UsageReport?, codexmcp.Chunk
  local report, text = nil, { "Reading Codex's history…", "CodexMcpPending" }
  --- What Enter does on each item.
  ---@type table<string, function>
  local on_enter = {}
  local page = { title = params.name and "Usage of " .. params.name or "Usage", width = WIDTH }

  local function load()
    if page.on_close then
      page.on_close()
    end
    page.on_close = requests.send("usage", vim.deepcopy(params), function(answer, failure)
      if answer or failure then
        report, text = answer, answer and { answer.message } or { failure, "CodexMcpError" }
        panel.redraw()
      end
    end)
  end

  ---@param action codexmcp.Action
  local function take(action)
    local given = vim.tbl_extend("keep", action.params, { uri = params.uri })
    requests.send(requests.method_of(action), given, function(outcome, failure)
      requests.report(outcome, failure)
      if panel.holds(page) then
        load()
      end
    end)
  end

  ---@param line codexmcp.Usage
  local function offer(line)
    local action = line.actions[1]
    if action then
      prompts.ask(line.title, line.note, { no = "Cancel", yes = action.title }, function(is_agreed)
        return is_agreed and take(action)
      end)
    end
  end

  ---@param server codexmcp.Usage
  local function open_server(server)
    M.open(vim.tbl_extend("force", params, { name = server.name }))
  end

  function page.content(width)
    if not report then
      return { text = text }
    end
    local items, actions = {}, report.actions
    local function add(lines, headings, family, enter)
      for index, item in ipairs(bars.items(lines, headings, width, family)) do
        table.insert(items, item)
        on_enter[item.id] = function()
          enter(lines[index])
        end
      end
    end
    add(report.data, report.headings, "Server", params.name and offer or open_server)
    if params.name then
      add(report.data[1].tools, report.toolHeadings, "Tool", offer)
      actions = vim.list_extend(vim.list_slice(actions), report.data[1].toolActions)
    end
    for index, action in ipairs(actions) do
      table.insert(items, { id = action.id, name = "→ " .. action.title, is_apart = index == 1 })
      on_enter[action.id] = function()
        take(action)
      end
    end
    local after = { table.concat(report.notes, "\n"), "CodexMcpNote" }
    return { text = text, items = items, after = after }
  end

  local function enter(id)
    on_enter[id]()
  end

  local function choose_period()
    local choices = vim.tbl_map(function(period)
      local function choose()
        params.days = period[2]
        load()
      end
      return { period[1], choose }
    end, PERIODS)
    prompts.choose("Count the calls of", choices)
  end

  local function toggle_here()
    params.here = not params.here
    load()
  end

  local doing, hint = "Show its tools, or take the offer", "tools"
  if params.name then
    doing, hint = "Turn it off, if it is unused", "turn off"
  end
  page.keys = {
    { { "<CR>" }, doing, hint = hint, on_item = enter },
    { { "d" }, "Choose the days to count", hint = "days", run = choose_period },
    { { "." }, "This project only, or all", hint = "here", run = toggle_here },
  }
  page.on_return = load
  panel.push(page)
  load()
end

return M
