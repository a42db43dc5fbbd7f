--- The plugin's one window. It shows the top of a stack of pages, and a notice beneath.
local Float = require("codex-mcp.ui.float")
local highlights = require("codex-mcp.ui.highlights")
local keys = require("codex-mcp.ui.keys")
local layout = require("codex-mcp.ui.layout")

local M = {}

---@class codexmcp.Page
---@field title string
---@field content fun(width: integer): codexmcp.Content
---@field keys? codexmcp.Key[]
---@field width? integer
---@field selected? string The id of the item that the cursor was last seen on.
---@field on_close? fun()
---@field on_news? fun() The server's files or rows have changed while it is on top.
---@field on_return? fun() The page above it has closed.

local WIDTH, BORDER = 78, 2

---@type codexmcp.Page[]
local pages = {}
---@type codexmcp.Float?, codexmcp.Float?
local main, beneath
---@type codexmcp.Chunk?
local notice
--- What is on the screen.
---@type { page?: codexmcp.Page, spans: codexmcp.Span[], keys: codexmcp.Key[] }
local drawn = { spans = {}, keys = {} }

--- The item under the cursor, or else the first.
---@return integer
local function index_at_cursor()
  local line = vim.api.nvim_win_get_cursor(main.window)[1]
  for index, span in ipairs(drawn.spans) do
    if line <= span.last then
      return index
    end
  end
  return #drawn.spans
end

---@param index integer
local function move_to(index)
  index = math.max(math.min(index, #drawn.spans), 1)
  local span = drawn.spans[index]
  if span and main then
    -- Passing over them scrolls the heading and the item's notes into view.
    local bottom = index == #drawn.spans and vim.api.nvim_buf_line_count(main.buffer) or span.last
    for _, line in ipairs({ index == 1 and 1 or span.top, bottom, span.first }) do
      vim.api.nvim_win_set_cursor(main.window, { line, 0 })
    end
  end
end

---@param page codexmcp.Page
---@param has_items boolean
---@return codexmcp.Key[]
local function all_keys(page, has_items)
  local function step(direction)
    return function()
      move_to(index_at_cursor() + direction * vim.v.count1)
    end
  end
  local all = vim.list_slice(page.keys or {})
  if has_items then
    table.insert(all, { { "j", "<Down>" }, "Move down", run = step(1) })
    table.insert(all, { { "k", "<Up>" }, "Move up", run = step(-1) })
  end
  local is_last = #pages == 1
  table.insert(all, {
    { "q", "<Esc>" },
    is_last and "Close" or "Go back",
    hint = is_last and "close" or "back",
    run = function()
      M.remove(page)
    end,
  })
  local function show_help()
    if page.title == "Keys" then
      return M.remove(page)
    end
    M.push({
      title = "Keys",
      content = function()
        return { text = { keys.help(all) } }
      end,
    })
  end
  table.insert(all, { { "?" }, "List the keys", run = show_help })
  return all
end

---@param buffer integer
---@param wanted codexmcp.Key[]
local function bind(buffer, wanted)
  for _, key in ipairs(drawn.keys) do
    for _, spelling in ipairs(key[1]) do
      vim.keymap.del("n", spelling, { buffer = buffer })
    end
  end
  drawn.keys = wanted
  for _, key in ipairs(wanted) do
    for _, spelling in ipairs(key[1]) do
      vim.keymap.set("n", spelling, function()
        local span = drawn.spans[index_at_cursor()]
        M.show_notice(nil)
        if key.run then
          key.run()
        elseif span then
          key.on_item(span.id)
        end
      end, { buffer = buffer, nowait = true, desc = key[2] })
    end
  end
end

local function open_window()
  highlights.define()
  vim.cmd.stopinsert()
  main, drawn = Float.open(true), { spans = {}, keys = {} }
  local group = vim.api.nvim_create_augroup("codex-mcp.panel", {})
  local function on(event, filter, callback)
    vim.api.nvim_create_autocmd(
      event,
      vim.tbl_extend("error", filter, { group = group, callback = callback })
    )
  end
  on("User", { pattern = "CodexMcpStatus" }, M.pass_news)
  on("VimResized", {}, M.redraw)
  on("WinClosed", { pattern = tostring(main.window) }, M.close)
  on("CursorMoved", { buffer = main.buffer }, function()
    move_to(index_at_cursor())
  end)
  -- Another plugin's floating prompt may take the focus for a moment.
  on(
    "WinEnter",
    {},
    vim.schedule_wrap(function()
      if vim.fn.win_gettype() == "" then
        M.close()
      end
    end)
  )
  vim.bo[main.buffer].filetype = "codexmcp"
end

function M.redraw()
  local page = pages[#pages]
  if not (page and main) then
    return
  end
  -- CursorMoved comes late, or never during a script, so the cursor itself says what is selected.
  if #drawn.spans > 0 then
    drawn.page.selected = M.selected()
  end
  local width = math.max(math.min(page.width or WIDTH, vim.o.columns - BORDER), 1)
  -- The top edge stays put, so that rows do not jump when one gains a note.
  local top = math.floor(vim.o.lines / 8)
  local room = vim.o.lines - vim.o.cmdheight - top - BORDER - 1
  if notice then
    beneath = beneath or Float.open(false)
    local arranged = layout.arrange({ text = notice }, width)
    room = room - BORDER - beneath:fill(arranged, width, math.floor(room / 2))
  elseif beneath then
    beneath = beneath:close()
  end

  local is_same_page, index = drawn.page == page, 1
  if not is_same_page then
    vim.api.nvim_win_set_cursor(main.window, { 1, 0 })
  elseif #drawn.spans > 0 then
    index = index_at_cursor()
  end
  local content = page.content(width)
  local arranged = layout.arrange(content, width)
  local height, has_items = main:fill(arranged, width, room), #arranged.spans > 0
  if not is_same_page or has_items ~= (#drawn.spans > 0) then
    bind(main.buffer, all_keys(page, has_items))
  end
  drawn.page, drawn.spans = page, arranged.spans
  for position, span in ipairs(drawn.spans) do
    index = span.id == page.selected and position or index
  end
  move_to(index)
  vim.wo[main.window][0].cursorline = has_items
  main:place(top, content.title or page.title, keys.footer(drawn.keys, width))
  if beneath then
    beneath:place(top + height + BORDER)
  end
end

---@param page codexmcp.Page
function M.push(page)
  table.insert(pages, page)
  notice = nil
  if main then
    vim.api.nvim_set_current_win(main.window)
  else
    open_window()
  end
  M.redraw()
end

--- Also removes the pages that were opened from it.
---@param page codexmcp.Page
function M.remove(page)
  local position = 1
  while pages[position] and pages[position] ~= page do
    position = position + 1
  end
  local removed = vim.list_slice(pages, position)
  pages = vim.list_slice(pages, 1, position - 1)
  if #pages == 0 and main then
    vim.api.nvim_del_augroup_by_name("codex-mcp.panel")
    main, beneath, notice = main:close(), beneath and beneath:close(), nil
  end
  M.redraw()
  local top = #removed > 0 and pages[#pages]
  if top and top.on_return then
    top.on_return()
  end
  for index = #removed, 1, -1 do
    if removed[index].on_close then
      removed[index].on_close()
    end
  end
end

--- Lets the top page ask again for whatever it shows.
function M.pass_news()
  local page = pages[#pages]
  if page and page.on_news then
    page.on_news()
  end
  M.redraw()
end

---@param page codexmcp.Page
---@return boolean
function M.holds(page)
  return vim.list_contains(pages, page)
end

--- The id of the item under the cursor.
---@return string?
function M.selected()
  return main and #drawn.spans > 0 and drawn.spans[index_at_cursor()].id or nil
end

--- The cursor goes to this item of the top page.
---@param id string
function M.select(id)
  for index, span in ipairs(drawn.spans) do
    if span.id == id then
      move_to(index)
    end
  end
end

function M.close()
  M.remove(pages[1])
end

---@return codexmcp.Page?
function M.top()
  return pages[#pages]
end

--- It stays until the next key.
---@param text? codexmcp.Chunk
function M.show_notice(text)
  if text ~= notice then
    notice = text
    M.redraw()
  end
end

return M
