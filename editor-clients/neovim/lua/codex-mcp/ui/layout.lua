--- Turns a page's content into lines and highlights. The window wraps long lines.
local M = {}

---@alias codexmcp.Chunk { [1]: string, [2]?: string } A text and its highlight group.

---@class codexmcp.Item
---@field id string What the selection follows when the list changes.
---@field name string
---@field checked? boolean Nil for no box.
---@field label? codexmcp.Chunk[]
---@field lead? string Before the box: an indent, or a sign that the item opens.
---@field heading? codexmcp.Chunk[] A line above the item, which begins a group.
---@field is_apart? boolean An empty line comes before it.
---@field family? string Labels line up among the items of one family.
---@field notes? codexmcp.Chunk[] A line each, under the item.

---@class codexmcp.Content
---@field title? string In place of the page's own.
---@field text? codexmcp.Chunk Above the items.
---@field banner? codexmcp.Chunk[] One line, between the text and the items.
---@field items? codexmcp.Item[]
---@field after? codexmcp.Chunk Below the items.

---@class codexmcp.Layout
---@field lines codexmcp.Chunk[][]
---@field spans codexmcp.Span[]

--- The lines of one item. `top` is before `first` if it has a heading.
---@alias codexmcp.Span { id: string, top: integer, first: integer, last: integer }

local MAX_NAME_SHARE = 0.4

--- A control character would break a line, or be drawn as something else.
---@param text string
---@return string
function M.inert(text)
  return (text:gsub("[%z\1-\31\127]", " "))
end

---@param layout codexmcp.Layout
---@param indent string
---@param chunk codexmcp.Chunk
local function add_text(layout, indent, chunk)
  for line in vim.gsplit(chunk[1], "\r?\n") do
    table.insert(layout.lines, { { indent }, { line, chunk[2] } })
  end
end

--- An empty line between two parts of a page.
---@param layout codexmcp.Layout
local function add_gap(layout)
  if #layout.lines > 0 and #layout.lines[#layout.lines] > 0 then
    table.insert(layout.lines, {})
  end
end

---@param layout codexmcp.Layout
---@param item codexmcp.Item
---@param padding? integer Between its name and its label. Without it, the label goes beneath.
local function add_item(layout, item, padding)
  if item.heading or item.is_apart then
    add_gap(layout)
  end
  local top, lead = #layout.lines + 1, " " .. (item.lead or "")
  if item.heading then
    table.insert(layout.lines, { { " " }, unpack(item.heading) })
  end
  local first, chunks = #layout.lines + 1, { { lead, item.lead and "CodexMcpNote" } }
  if item.checked ~= nil then
    chunks[2] = item.checked and { "[x] ", "CodexMcpChecked" } or { "[ ] ", "CodexMcpUnchecked" }
  end
  table.insert(chunks, { item.name, item.checked == false and "CodexMcpUnchecked" or nil })
  if item.label and padding then
    table.insert(chunks, { (" "):rep(padding) })
    vim.list_extend(chunks, item.label)
  end
  table.insert(layout.lines, chunks)
  local indent = (" "):rep(M.width_of(lead) + (item.checked == nil and 2 or 4))
  if item.label and not padding then
    table.insert(layout.lines, { { indent }, unpack(item.label) })
  end
  for _, note in ipairs(item.notes or {}) do
    add_text(layout, indent, note)
  end
  table.insert(layout.spans, { id = item.id, top = top, first = first, last = #layout.lines })
end

--- A long list has the same names at every redraw, and measuring them would take most of its time.
---@type table<string, integer>
local known_widths = {}

---@param text string
---@return integer cells
function M.width_of(text)
  known_widths[text] = known_widths[text] or vim.api.nvim_strwidth(M.inert(text))
  return known_widths[text]
end

---@param chunks codexmcp.Chunk[]
---@return integer cells
local function width_of_all(chunks)
  return vim.iter(chunks):fold(0, function(sum, chunk)
    return sum + M.width_of(chunk[1])
  end)
end

---@param content codexmcp.Content
---@param width integer
---@return codexmcp.Layout
function M.arrange(content, width)
  local layout, items = { lines = {}, spans = {} }, content.items or {}
  if content.text and content.text[1] ~= "" then
    add_text(layout, " ", content.text)
  end
  if content.banner then
    add_gap(layout)
    table.insert(layout.lines, { { " " }, unpack(content.banner) })
  end
  if #items > 0 then
    add_gap(layout)
  end
  local columns, widths = {}, {}
  for index, item in ipairs(items) do
    local family = item.family or ""
    widths[index] = M.width_of(item.name)
    local wanted = math.min(item.label and widths[index] or 0, math.floor(width * MAX_NAME_SHARE))
    columns[family] = math.max(columns[family] or 0, wanted)
  end
  for index, item in ipairs(items) do
    local padding = math.max(columns[item.family or ""] - widths[index], 0) + 2
    -- Only a line with a box wraps under its name. Another would read as two items.
    local room = width - 1 - M.width_of(item.lead or "") - widths[index] - padding
    local is_cramped = item.checked == nil and width_of_all(item.label or {}) > room
    add_item(layout, item, not is_cramped and padding or nil)
  end
  if content.after and content.after[1] ~= "" then
    add_gap(layout)
    add_text(layout, " ", content.after)
  end
  return layout
end

return M
