--- Lays out a ranking as items: a title, a bar, and as many columns as the width has room for.
local layout = require("codex-mcp.ui.layout")

local M = {}

local GAP, MIN_BAR, MAX_BAR, TITLE_SHARE = "  ", 8, 20, 0.3

---@param text string
---@param width integer
---@return string padding
local function room_after(text, width)
  return (" "):rep(width - layout.width_of(text))
end

---@param text string
---@param width integer
---@return string
local function fitted(text, width)
  local shown = vim.fn.strcharpart(text, 0, width)
  if shown ~= text or layout.width_of(text) > width then
    while layout.width_of(shown) >= width do
      shown = vim.fn.slice(shown, 0, -1)
    end
    shown = shown .. "…"
  end
  return shown .. room_after(shown, width)
end

--- One call among thousands still shows. Failures differ in shape too, for those without colour.
---@param line codexmcp.Usage
---@param width integer
---@return codexmcp.Chunk[]
local function bar_of(line, width)
  local filled, failed = math.ceil(line.share * width), math.ceil(line.failedShare * width)
  return {
    { ("█"):rep(filled - failed), "CodexMcpBar" },
    { ("▒"):rep(failed), "CodexMcpError" },
    { (" "):rep(width - filled) },
  }
end

--- The columns that have a value and fit, leftmost first.
---@param lines codexmcp.Usage[]
---@param headings string[]
---@param room integer
---@return { index: integer, width: integer }[] columns
---@return integer room What is left.
local function columns_of(lines, headings, room)
  local columns = {}
  for index, heading in ipairs(headings) do
    local widest = 0
    for _, line in ipairs(lines) do
      widest = math.max(widest, layout.width_of(line.cells[index]))
    end
    local width = math.max(widest, layout.width_of(heading))
    if widest > 0 and width + #GAP <= room then
      table.insert(columns, { index = index, width = width })
      room = room - width - #GAP
    end
  end
  return columns, room
end

---@param lines codexmcp.Usage[]
---@param headings string[]
---@param width integer
---@param family string Begins each item's id, and the line's name ends it.
---@return codexmcp.Item[]
function M.items(lines, headings, width, family)
  local titles, notes = layout.width_of(family), 0
  for _, line in ipairs(lines) do
    titles = math.max(titles, layout.width_of(line.title))
    notes = math.max(notes, layout.width_of(line.note) + #GAP)
  end
  titles = math.max(math.min(titles, math.floor(width * TITLE_SHARE)), 1)
  local columns, room = columns_of(lines, headings, width - 2 - titles - #GAP - MIN_BAR)
  local has_room_for_notes = notes <= room
  local bar = math.min(MIN_BAR + math.max(room - (has_room_for_notes and notes or 0), 0), MAX_BAR)

  local function aligned(cells)
    return table.concat(vim.tbl_map(function(column)
      return GAP .. room_after(cells[column.index], column.width) .. cells[column.index]
    end, columns))
  end

  local items = vim.tbl_map(function(line)
    local item = { id = family .. line.name, name = fitted(line.title, titles), family = family }
    local group = line.use == "unused" and "CodexMcpWarning" or "CodexMcpNote"
    -- A note may take the room of the empty cells at the end of its line.
    local cells = aligned(line.cells)
    cells = has_room_for_notes and cells or cells:gsub(" +$", "")
    item.label = vim.list_extend(bar_of(line, bar), { { cells } })
    local left = width - 1 - titles - #GAP - bar - layout.width_of(cells) - #GAP
    if line.note ~= "" and layout.width_of(line.note) <= left then
      table.insert(item.label, { GAP .. line.note, group })
    elseif line.note ~= "" then
      item.notes = { { line.note, group } }
    end
    return item
  end, lines)
  if items[1] then
    local heading = fitted(family, titles) .. GAP .. (" "):rep(bar) .. aligned(headings)
    items[1].heading = { { heading, "CodexMcpHeading" } }
  end
  return items
end

return M
