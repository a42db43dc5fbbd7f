--- A floating window over a scratch buffer, as high as its wrapped text.
local layout = require("codex-mcp.ui.layout")

---@class codexmcp.Float
---@field buffer integer
---@field window integer
---@field private lines codexmcp.Chunk[][] What the buffer holds.
local Float = {}
Float.__index = Float

local namespace = vim.api.nvim_create_namespace("codex-mcp")

local WINDOW_OPTIONS = {
  wrap = true,
  linebreak = true,
  breakindent = true,
  breakindentopt = "min:10,list:-1",
  showbreak = "NONE",
  foldenable = false,
  scrolloff = 0,
  winfixbuf = true,
  winhighlight = "CursorLine:CodexMcpSelection",
}

---@param takes_focus boolean
---@return codexmcp.Float
function Float.open(takes_focus)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].modeline = false
  vim.bo[buffer].undolevels = -1
  -- A wrapped row goes on under its name, not under its box.
  vim.bo[buffer].formatlistpat = [[^\s*\%([▸▾] \)\=\[.\] ]]
  local window = vim.api.nvim_open_win(buffer, takes_focus, {
    relative = "editor",
    row = 0,
    col = 0,
    width = 1,
    height = 1,
    style = "minimal",
    border = "rounded",
    focusable = takes_focus,
    -- Under the prompts that other plugins open.
    zindex = 45,
  })
  for option, value in pairs(WINDOW_OPTIONS) do
    vim.wo[window][0][option] = value
  end
  return setmetatable({ buffer = buffer, window = window, lines = { {} } }, Float)
end

---@param old codexmcp.Chunk[]
---@param new codexmcp.Chunk[]
---@return boolean
local function is_same_line(old, new)
  for index = 1, #new do
    local chunk = old[index]
    if not (chunk and chunk[1] == new[index][1] and chunk[2] == new[index][2]) then
      return false
    end
  end
  return #old == #new
end

--- Puts `lines` in place of the rows from `first` up to `last`, which count from 0.
---@private
---@param first integer
---@param last integer
---@param lines codexmcp.Chunk[][]
function Float:replace(first, last, lines)
  local texts, marks = {}, {}
  for index, chunks in ipairs(lines) do
    local text = ""
    for _, chunk in ipairs(chunks) do
      if chunk[2] then
        local options = { end_col = #text + #chunk[1], hl_group = chunk[2] }
        table.insert(marks, { row = first + index - 1, column = #text, options = options })
      end
      text = text .. chunk[1]
    end
    texts[index] = layout.inert(text)
  end
  vim.api.nvim_buf_clear_namespace(self.buffer, namespace, first, last)
  vim.bo[self.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(self.buffer, first, last, true, texts)
  vim.bo[self.buffer].modifiable = false
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(self.buffer, namespace, mark.row, mark.column, mark.options)
  end
end

--- Only what has changed is written, so that a box moves as quickly in a long list.
---@private
---@param new codexmcp.Chunk[][]
function Float:write(new)
  local old = self.lines
  if #old ~= #new then
    self:replace(0, #old, new)
  else
    for index, line in ipairs(new) do
      if not is_same_line(old[index], line) then
        self:replace(index - 1, index, { line })
      end
    end
  end
  self.lines = new
end

---@param arranged codexmcp.Layout
---@param width integer
---@param max_height integer
---@return integer height
function Float:fill(arranged, width, max_height)
  local view = vim.api.nvim_win_call(self.window, vim.fn.winsaveview)
  -- A buffer always has one line.
  self:write(#arranged.lines > 0 and arranged.lines or { {} })
  vim.api.nvim_win_set_width(self.window, width)
  local last_row = math.max(math.min(#arranged.lines, max_height) - 1, 0)
  local needed = vim.api.nvim_win_text_height(self.window, { end_row = last_row }).all
  local height = math.max(math.min(needed, max_height), 1)
  vim.api.nvim_win_set_height(self.window, height)
  -- No empty space below a list that has shrunk.
  view.topline = math.min(view.topline, #arranged.lines)
  if needed <= max_height and #arranged.lines <= max_height then
    view.topline = 1
  end
  vim.api.nvim_win_call(self.window, function()
    vim.fn.winrestview(view)
  end)
  return height
end

--- Centres the window from side to side.
---@param row integer
---@param title? string
---@param footer? codexmcp.Chunk[]
function Float:place(row, title, footer)
  vim.api.nvim_win_set_config(self.window, {
    relative = "editor",
    row = row,
    col = math.floor((vim.o.columns - vim.api.nvim_win_get_width(self.window) - 2) / 2),
    title = title and " " .. layout.inert(title) .. " ",
    footer = footer,
  })
end

function Float:close()
  if vim.api.nvim_win_is_valid(self.window) then
    vim.api.nvim_win_close(self.window, true)
  end
end

return Float
