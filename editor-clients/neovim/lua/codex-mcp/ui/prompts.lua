--- Questions to the user.
local layout = require("codex-mcp.ui.layout")
local panel = require("codex-mcp.ui.panel")

local M = {}

---@class codexmcp.MenuEntry
---@field [1] string Its name.
---@field [2] fun() What choosing it does.
---@field detail? string

---@param title string
---@param choices codexmcp.MenuEntry[]
---@param text? string
---@return codexmcp.Page
local function page_of(title, choices, text)
  local items = {}
  for index, choice in ipairs(choices) do
    local label = choice.detail and { { choice.detail, "CodexMcpNote" } }
    items[index] = { id = tostring(index), name = choice[1], label = label }
  end
  local page = { title = title }
  function page.content()
    return { text = text and { text }, items = items }
  end
  local function choose(id)
    page.on_close = nil
    panel.remove(page)
    choices[tonumber(id)][2]()
  end
  page.keys = { { { "<CR>", "<Space>" }, "Choose", hint = "choose", on_item = choose } }
  return page
end

---@param title string
---@param choices codexmcp.MenuEntry[]
---@param text? string Shown above the choices.
function M.choose(title, choices, text)
  panel.push(page_of(title, choices, text))
end

--- The answer that does nothing is first, so that a key meant for the list agrees to nothing.
---@param title string
---@param message string
---@param answers { no: string, yes: string }
---@param answer fun(is_agreed: boolean)
function M.ask(title, message, answers, answer)
  local function agree()
    answer(true)
  end
  local function decline()
    answer(false)
  end
  local page = page_of(title, { { answers.no, decline }, { answers.yes, agree } }, message)
  local choose = page.keys[1].on_item
  table.insert(page.keys, {
    { "y" },
    answers.yes,
    hint = "yes",
    run = function()
      choose("2")
    end,
  })
  page.on_close = decline
  panel.push(page)
end

--- The server's choices, each as a menu entry that passes its params to `use`.
---@param answer codexmcp.Choices
---@param use fun(params: table)
---@return codexmcp.MenuEntry[]
function M.entries_of(answer, use)
  return vim.tbl_map(function(choice)
    local function choose()
      use(choice.params)
    end
    return { choice.label, choose, detail = choice.detail }
  end, answer.data)
end

--- An empty answer counts here. Nil means that the user has cancelled.
---@param options { prompt: string, default?: string, completion?: string, is_secret?: boolean }
---@param use fun(answer?: string)
function M.line(options, use)
  local function finish(answer)
    vim.api.nvim_echo({}, false, {}) -- The built-in prompt leaves its text behind.
    use(answer and vim.trim(answer))
  end
  options.prompt = layout.inert(options.prompt)
  if not options.is_secret then
    return vim.ui.input(options, finish)
  end
  -- Not vim.ui.input, which echoes the answer and keeps it in the history.
  local question = { prompt = options.prompt, cancelreturn = vim.NIL }
  local is_answered, answer = pcall(vim.fn.inputsecret, question)
  finish(is_answered and answer ~= vim.NIL and answer or nil)
end

--- Asks only if nothing is `given`. An empty answer cancels.
---@param given? string
---@param options { prompt: string, default?: string, completion?: string }
---@param use fun(answer: string)
function M.input(given, options, use)
  if given and given ~= "" then
    return use(given)
  end
  M.line(options, function(answer)
    if answer and answer ~= "" then
      use(answer)
    end
  end)
end

return M
