--- The checkbox list of servers, grouped by where they come from. A row opens to its tools.
local ToolList = require("codex-mcp.tool_list")
local adding = require("codex-mcp.adding")
local client = require("codex-mcp.client")
local highlights = require("codex-mcp.ui.highlights")
local history = require("codex-mcp.pages.history")
local layers = require("codex-mcp.layers")
local menus = require("codex-mcp.pages.menus")
local operations = require("codex-mcp.operations")
local panel = require("codex-mcp.ui.panel")
local reports = require("codex-mcp.pages.reports")
local requests = require("codex-mcp.requests")
local sets = require("codex-mcp.pages.sets")
local status = require("codex-mcp.status")
local tools = require("codex-mcp.pages.tools")
local usage = require("codex-mcp.pages.usage")

local M = {}

--- Boxes that have moved ahead of the server's answer.
---@type table<string, { checked: boolean }>
local wishes = {}
--- The rows that are open, by name.
---@type table<string, codexmcp.ToolList>
local opened = {}

--- What an item stands for: a server, one of its tools, or a next step.
---@type table<string, { server?: string, tool?: string, step?: codexmcp.Action }>
local targets = {}

--- Keeps the ids of tools and steps from those of servers, since this byte is not UTF-8.
local SEPARATOR = "\255"

---@param row codexmcp.Row
---@return codexmcp.Item
local function item_of(row)
  local label, notes = { { row.label, highlights.of_label(row) } }, {}
  if row.required then
    table.insert(label, { " · required", "CodexMcpNote" })
  end
  -- A lock has its own note.
  if row.brief and not row.lock then
    table.insert(label, { " · " .. row.brief, "CodexMcpNote" })
  end
  if row.detail then
    table.insert(notes, { row.detail, "CodexMcpNote" })
  end
  if row.lock then
    table.insert(notes, { "Locked: " .. row.lock.message, "CodexMcpWarning" })
  end
  local list = opened[row.name]
  if list and list.failure then
    table.insert(notes, { list.failure, "CodexMcpError" })
  elseif list and list.is_loaded then
    table.insert(notes, { list.summary or "No tools are known yet. p probes it.", "CodexMcpNote" })
  end
  return {
    id = row.name,
    lead = list and "▾ " or "▸ ",
    name = row.title,
    checked = (wishes[row.name] or row).checked,
    label = label,
    notes = notes,
  }
end

---@param name string
local function toggle(name)
  local row = status.row(name)
  if not row then
    return
  end
  local wish = { checked = not (wishes[name] or row).checked }
  wishes[name] = not row.lock and wish or nil
  requests.send("setEnabled", { name = name, enabled = wish.checked }, function(outcome, failure)
    wishes[name] = wishes[name] ~= wish and wishes[name] or nil
    panel.redraw()
    -- The row itself shows a save that worked.
    if not (outcome and outcome.outcome == "saved") then
      requests.report(outcome, failure)
    end
  end)
  panel.redraw()
end

---@param items codexmcp.Item[]
---@param row codexmcp.Row
local function add_row(items, row)
  table.insert(items, item_of(row))
  targets[row.name] = { server = row.name }
  local list = opened[row.name]
  for _, tool in ipairs(list and list.tools or {}) do
    local item = list:item_of(tool)
    item.id, item.lead, item.family = row.name .. SEPARATOR .. tool.name, "      ", row.name
    table.insert(items, item)
    targets[item.id] = { server = row.name, tool = tool.name }
  end
end

---@return codexmcp.Item[]
local function all_items()
  local items, by_group = {}, vim.defaulttable(function()
    return {}
  end)
  targets = {}
  for _, row in ipairs(status.user_file and status.rows() or {}) do
    table.insert(by_group[row.group], row)
  end
  local function add_group(id, heading)
    local first = #items + 1
    for _, row in ipairs(by_group[id]) do
      add_row(items, row)
    end
    by_group[id] = nil
    if items[first] then
      items[first].heading = heading
    end
  end
  for _, group in ipairs(status.groups) do
    add_group(
      group.id,
      { { group.title, "CodexMcpHeading" }, { "  " .. group.detail, "CodexMcpNote" } }
    )
  end
  -- No row may go missing for want of its group.
  for id in vim.spairs(by_group) do
    add_group(id, { { id, "CodexMcpHeading" } })
  end
  for index, step in ipairs(status.next_steps) do
    local id = SEPARATOR .. step.id
    table.insert(items, { id = id, name = "→ " .. step.title, is_apart = index == 1 })
    targets[id] = { step = step }
  end
  return items
end

--- On a tool, a key without `on_tool` means the tool's server. Only `toggle` takes a next step.
---@param on_server fun(name: string)
---@param on_tool? fun(list: codexmcp.ToolList, tool: string)
---@return fun(id: string)
local function on_row(on_server, on_tool)
  return function(id)
    local target = targets[id]
    if target.tool and on_tool then
      on_tool(opened[target.server], target.tool)
    elseif target.server then
      on_server(target.server)
    elseif on_server == toggle then
      menus.act(target.step)
    end
  end
end

---@param name string
local function open_row(name)
  opened[name] = opened[name] or ToolList.new(name)
  opened[name]:refresh()
  panel.redraw()
end

---@param name string
local function close_row(name)
  panel.select(name)
  opened[name] = nil
  panel.redraw()
end

---@param name string
local function open_or_close(name)
  return (opened[name] and close_row or open_row)(name)
end

local function refresh_opened()
  for name, list in pairs(opened) do
    if status.row(name) then
      list:refresh()
    else
      opened[name] = nil
    end
  end
end

local switch = on_row(toggle, ToolList.toggle)
local show_actions = on_row(menus.of_server, ToolList.choose_approval)

---@type codexmcp.Page
local page = {
  title = "Codex MCP servers",
  content = function()
    local group = (status.failure or not status.loads) and "CodexMcpError" or "CodexMcpNote"
    return {
      title = "Codex MCP servers in " .. vim.fs.basename(layers.working_folder()),
      text = { status.failure or status.message or "", group },
      banner = status.current_set and { { "Set: ", "CodexMcpHeading" }, { status.current_set } },
      items = all_items(),
    }
  end,
  on_news = refresh_opened,
  on_return = refresh_opened,
  keys = {
    { { "<Space>", "<CR>" }, "Turn it on or off", hint = "toggle", on_item = switch },
    { { "l", "<Right>" }, "Open it to its tools", hint = "open", on_item = on_row(open_row) },
    { { "h", "<Left>" }, "Close it", on_item = on_row(close_row) },
    { { "<Tab>" }, "Open or close it", on_item = on_row(open_or_close) },
    { { "a" }, "Actions, or a tool's approval", hint = "actions", on_item = show_actions },
    { { "d" }, "Go to its definition", on_item = on_row(operations.definition) },
    { { "i" }, "Details, stderr and log", on_item = on_row(reports.details) },
    { { "t" }, "Its tools on a page", on_item = on_row(tools.open) },
    { { "p" }, "Probe it", on_item = on_row(operations.probe) },
    { { "R" }, "Restart it", on_item = on_row(operations.restart) },
    { { "s" }, "Switch or save a set", hint = "sets", run = sets.open },
    { { "U" }, "Usage", run = usage.open },
    { { "+" }, "Add a server", hint = "add", run = adding.choose_source },
    { { "u" }, "Undo the last change", run = operations.undo },
    { { "H" }, "History of changes", run = history.open },
    { { "r" }, "Have Codex reload", run = operations.refresh },
    { { "x" }, "Cancel probe or login", run = operations.cancel },
    { { "m" }, "More: import, doctor…", hint = "more", run = menus.general },
  },
}

function M.open()
  panel.close()
  panel.push(page)
  client.start()
  refresh_opened()
end

return M
