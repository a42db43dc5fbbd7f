--- Shows what a text or a file would add, lets the user settle what is open, and then saves it.
local messages = require("codex-mcp.ui.messages")
local panel = require("codex-mcp.ui.panel")
local prompts = require("codex-mcp.ui.prompts")
local requests = require("codex-mcp.requests")

local M = {}

local NOTE_GROUPS = {
  obstacle = "CodexMcpError",
  warning = "CodexMcpWarning",
  lost = "CodexMcpWarning",
}

---@param input codexmcp.PreviewInput
---@param use fun(answer?: string) Gets nil if the user cancels.
local function ask_input(input, use)
  if #input.choices > 0 then
    local choices = vim.tbl_map(function(value)
      local function choose()
        use(value)
      end
      return { value, choose, detail = value == input.default and "default" or nil }
    end, input.choices)
    return prompts.choose(input.id, choices, input.label)
  end
  local prompt = input.label .. (input.required and ": " or " (Enter skips): ")
  prompts.line({ prompt = prompt, default = input.default, is_secret = input.secret }, use)
end

---@param entry codexmcp.PreviewEntry
---@return codexmcp.Chunk[]
local function lines_about(entry)
  local lines = { entry.toml ~= "" and { vim.trim(entry.toml) } or nil }
  if entry.refusal then
    table.insert(lines, { entry.refusal, "CodexMcpError" })
  elseif entry.isTaken then
    table.insert(lines, { "A server of this name exists.", "CodexMcpWarning" })
  end
  for _, note in ipairs(entry.notes) do
    table.insert(lines, { note.text, NOTE_GROUPS[note.kind] or "CodexMcpNote" })
  end
  return lines
end

---@class codexmcp.Review: codexmcp.Page
---@field params codexmcp.ImportParams
---@field preview codexmcp.Preview
---@field left_out table<string, boolean> By an entry's id.
---@field on_enter table<string, function> By an item's id.
---@field origin? codexmcp.Page The page that closes with this one, once the server is saved.
---@field is_waiting? boolean
local Review = {}
Review.__index = Review

--- The page ignores Enter while a request is pending, so its title says that.
---@param is_waiting boolean
function Review:set_waiting(is_waiting)
  self.is_waiting = is_waiting
  panel.redraw()
end

--- Nothing is saved while the page shows something else than would be.
---@param changes table
---@param after? function
function Review:change(changes, after)
  local params = vim.tbl_extend("force", self.params, changes)
  self:set_waiting(true)
  requests.send("preview", params, function(preview, failure)
    self:set_waiting(false)
    if not panel.holds(self) then
      return
    elseif not preview or preview.failed then
      return messages.say(preview and preview.message or failure or "Cancelled.", true)
    end
    self.params, self.preview = params, preview
    panel.redraw()
    return after and after()
  end)
end

---@return codexmcp.PreviewInput[]
function Review:inputs()
  local inputs, seen = {}, {}
  for _, entry in ipairs(self.preview.data) do
    for _, input in ipairs(entry.inputs) do
      inputs[#inputs + 1], seen[input.id] = not seen[input.id] and input or nil, true
    end
  end
  return inputs
end

---@param inputs codexmcp.PreviewInput[]
function Review:ask(inputs)
  if not inputs[1] then
    return
  end
  vim.cmd.redraw() -- The entry is on the screen before its values are asked for.
  ask_input(inputs[1], function(answer)
    if answer then
      local answers = vim.tbl_extend("force", vim.empty_dict(), self.params.answers or {})
      answers[inputs[1].id] = answer ~= "" and answer or nil
      self:change({ answers = answers }, function()
        self:ask(vim.list_slice(inputs, 2))
      end)
    end
  end)
end

--- The other inputs can be answered from the page.
function Review:ask_needed()
  self:ask(vim.tbl_filter(function(input)
    return input.secret or (input.required and not input.default)
  end, self:inputs()))
end

function Review:save()
  local names = {}
  for _, entry in ipairs(self.preview.data) do
    names[#names + 1] = not self.left_out[entry.id] and entry.id or nil
  end
  if #names == 0 then
    return messages.say("No server is ticked.", true)
  end
  local chosen = { names = #names < #self.preview.data and names or nil }
  self:set_waiting(true)
  requests.send("import", vim.tbl_extend("force", self.params, chosen), function(outcome, failure)
    self:set_waiting(false)
    if outcome and not outcome.failed then
      panel.remove(self)
      panel.remove(self.origin or self)
    end
    requests.report(outcome, failure)
  end)
end

---@param name string
function Review:rename(name)
  prompts.input(nil, { prompt = "Name: ", default = name }, function(typed)
    self:change({ name = typed })
  end)
end

---@param variants string[]
function Review:choose_variant(variants)
  local choices = vim.tbl_map(function(variant)
    local function choose()
      self:change({ variant = variant, answers = vim.empty_dict() }, function()
        self:ask_needed()
      end)
    end
    return { variant, choose }
  end, variants)
  prompts.choose("How to run it", choices)
end

---@param name? string
function Review:choose_scope(name)
  requests.fetch("scopes", { name = name }, function(scopes)
    local choices = prompts.entries_of(scopes, function(chosen)
      self:change(chosen)
    end)
    prompts.choose("Save it in", choices, scopes.message)
  end)
end

--- Save, and a line for each thing that can be changed first.
---@return codexmcp.Item[]
function Review:settings()
  local entries, items = self.preview.data, {}
  local only = #entries == 1 and entries[1] or nil
  local function add(id, name, value, act, argument)
    table.insert(items, { id = id, name = name, label = value and { { value, "CodexMcpNote" } } })
    self.on_enter[id] = function()
      act(self, argument)
    end
  end
  add("save", "→ Save", nil, self.save)
  if only then
    add("name", "Name…", only.name, self.rename, only.name)
  end
  add("scope", "File…", only and only.file, self.choose_scope, only and only.name)
  if only and #only.variants > 1 then
    add("variant", "Run with…", only.variant, self.choose_variant, only.variants)
  end
  for _, input in ipairs(self:inputs()) do
    local answer = (self.params.answers or {})[input.id]
    local value = answer and (input.secret and "(hidden)" or answer) or input.default
    value = value or input.required and "(required)" or "(none)"
    add("input " .. input.id, input.id .. "…", value, self.ask, { input })
  end
  local is_any_taken = vim.iter(entries):any(function(entry)
    return entry.isTaken
  end)
  if is_any_taken and not only then
    local overwrite = self.params.overwrite == true
    add("overwrite", "Replace those that exist", nil, self.change, { overwrite = not overwrite })
    items[#items].checked = overwrite
  end
  return items
end

---@return codexmcp.Content
function Review:draw()
  self.on_enter = {}
  local items, is_several = self:settings(), #self.preview.data > 1
  for _, entry in ipairs(self.preview.data) do
    local item = { id = "entry " .. entry.id, name = entry.name, family = "entry", is_apart = true }
    item.notes = lines_about(entry)
    table.insert(items, item)
    if is_several then
      item.checked = not self.left_out[entry.id]
      item.label = entry.file and { { entry.file, "CodexMcpNote" } }
      self.on_enter[item.id] = function()
        self.left_out[entry.id] = not self.left_out[entry.id]
        panel.redraw()
      end
    end
  end
  local notes = vim.tbl_map(function(note)
    return note.text
  end, self.preview.notes)
  return {
    title = self.is_waiting and self.title .. " (working…)" or nil,
    items = items,
    after = { table.concat(notes, "\n"), "CodexMcpWarning" },
  }
end

---@param params codexmcp.ImportParams
---@param origin? codexmcp.Page It closes too once the server is saved.
---@param on_unreadable? fun(message: string)
function M.open(params, origin, on_unreadable)
  requests.fetch("preview", params, function(preview)
    if preview.failed then
      return (on_unreadable or messages.say)(preview.message, true)
    end
    local page = { params = params, preview = preview, left_out = {}, origin = origin }
    page = setmetatable(page, Review)
    page.title, page.width = "Add to Codex", messages.REPORT_WIDTH
    function page.content()
      return page:draw()
    end
    local function enter(id)
      if page.on_enter[id] and not page.is_waiting then
        page.on_enter[id]()
      end
    end
    page.keys = { { { "<CR>", "<Space>" }, "Choose", hint = "choose", on_item = enter } }
    panel.push(page)
    page:ask_needed()
  end)
end

return M
