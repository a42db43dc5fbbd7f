--- One server's tools with their boxes, as both the list of servers and the tools page draw them.
local panel = require("codex-mcp.ui.panel")
local prompts = require("codex-mcp.ui.prompts")
local requests = require("codex-mcp.requests")
local status = require("codex-mcp.status")

---@class codexmcp.ToolList
---@field server string
---@field tools codexmcp.ToolRow[]
---@field summary? string How many tools the model gets, and their two sizes.
---@field is_loaded? boolean
---@field failure? string Why the last `refresh` failed.
---@field private wishes table<string, { checked: boolean }> Boxes that are ahead of the answer.
---@field private asking? "once"|"again"
local ToolList = {}
ToolList.__index = ToolList

---@param server string
---@return codexmcp.ToolList
function ToolList.new(server)
  return setmetatable({ server = server, tools = {}, wishes = {} }, ToolList)
end

--- The server knows no tools while Codex reloads, but the list must stay.
---@param row? codexmcp.Row
function ToolList:take(row)
  if row and #row.tools > 0 then
    self.tools, self.summary = row.tools, row.toolSummary
  end
  self.is_loaded = true
  panel.redraw()
end

--- Asks for what is known, which starts nothing. A burst of calls costs two requests.
function ToolList:refresh()
  if self.asking then
    self.asking = "again"
    return
  end
  self.asking = "once"
  requests.send("describe", { name = self.server }, function(description, failure)
    local is_outdated = description and self.asking == "again"
    self.asking, self.failure = nil, failure
    self:take(description and description.row)
    if is_outdated then
      self:refresh()
    end
  end)
end

---@param name string
---@return codexmcp.ToolRow
function ToolList:find(name)
  return vim.iter(self.tools):find(function(tool)
    return tool.name == name
  end)
end

---@param tool codexmcp.ToolRow
---@return codexmcp.Item
function ToolList:item_of(tool)
  -- A ticked tool that the model lacks is what the user would not expect.
  local is_amiss = #tool.notes > 0 or (tool.checked and not tool.enabled and tool.cause ~= "off")
  return {
    id = tool.name,
    name = tool.name,
    checked = (self.wishes[tool.name] or tool).checked,
    label = { { tool.label, is_amiss and "CodexMcpWarning" or "CodexMcpNote" } },
  }
end

---@param setting table The params of `setTool`, but for the server's name.
---@param wish? { checked: boolean }
function ToolList:change(setting, wish)
  local params = vim.tbl_extend("error", { name = self.server }, setting)
  requests.send("setTool", params, function(outcome, failure)
    if wish and self.wishes[setting.tool] == wish then
      self.wishes[setting.tool] = nil
    end
    self:take(outcome and outcome.server)
    if not (outcome and outcome.outcome == "saved" and setting.tool) then
      requests.report(outcome, failure)
    end
  end)
end

---@param name string
function ToolList:toggle(name)
  local wish = { checked = not (self.wishes[name] or self:find(name)).checked }
  self.wishes[name] = wish
  panel.redraw()
  self:change({ tool = name, enabled = wish.checked }, wish)
end

---@param name string
function ToolList:choose_approval(name)
  local choices = vim.tbl_map(function(mode)
    local function choose()
      self:change(vim.tbl_extend("error", { tool = name }, mode.params))
    end
    local is_current = mode.params.approvalMode == self:find(name).approvalMode
    return { mode.label, choose, detail = mode.detail .. (is_current and " (current)" or "") }
  end, status.approval_choices)
  prompts.choose("Approval mode of " .. name, choices)
end

return ToolList
