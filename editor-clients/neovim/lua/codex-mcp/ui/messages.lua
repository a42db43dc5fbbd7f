--- Shows a message where the user is looking.
local layout = require("codex-mcp.ui.layout")
local panel = require("codex-mcp.ui.panel")
local toast = require("codex-mcp.ui.toast")

local M = { REPORT_WIDTH = 100 }

--- Neovim's own `vim.notify` asks for Enter after a text that the command line has no room for.
--- One that a plugin has put in its place does not.
---@param text string
---@return boolean
local function would_prompt(text)
  local is_built_in = debug.getinfo(vim.notify, "S").source:find("vim[/\\]_") ~= nil
  return is_built_in and layout.width_of(text) > vim.v.echospace
end

---@param text string
---@param level integer
local function notify_now(text, level)
  toast.close()
  if not would_prompt(text) then
    return vim.notify(text, level, { title = "Codex MCP" })
  end
  -- The text still goes into `:messages`, where it can be read again and copied.
  local before, more = vim.o.messagesopt, vim.o.more
  vim.o.messagesopt, vim.o.more = "wait:0," .. before:match("history:%d+"), false
  vim.notify(text, level)
  vim.o.messagesopt, vim.o.more = before, more
  -- A redraw that comes during that wait leaves the words of the prompt on the command line.
  vim.api.nvim_echo({ { "" } }, false, {})
  toast.show({ text, level >= vim.log.levels.WARN and "CodexMcpWarning" or nil })
end

--- The texts that `notify` has scheduled and not yet shown.
---@type table<string, boolean>
local scheduled_texts = {}

--- Scheduled, since a message given while a file is being read is overwritten at once.
---@param text string
---@param level integer
local function notify(text, level)
  if scheduled_texts[text] then
    return
  end
  scheduled_texts[text] = true
  vim.schedule(function()
    scheduled_texts[text] = nil
    notify_now(layout.inert(text), level)
  end)
end

--- Shows `text` even while the panel is open, and keeps it in `:messages`.
---@param text string
function M.notify_warning(text)
  notify(text, vim.log.levels.WARN)
end

--- Never in the notice, which goes with the next key and cannot be copied from.
---@param text string
---@param is_failure? boolean
function M.say_lastingly(text, is_failure)
  if not text:find("\n") then
    return notify(text, is_failure and vim.log.levels.WARN or vim.log.levels.INFO)
  end
  panel.push({
    title = "Codex MCP",
    width = M.REPORT_WIDTH,
    content = function()
      return { text = { text } }
    end,
  })
end

---@param text string
---@param is_failure? boolean
function M.say(text, is_failure)
  if scheduled_texts[text] then
    return -- An internal error reaches both `errors` and the request's callback.
  end
  if panel.top() and not text:find("\n") then
    panel.show_notice({ text, is_failure and "CodexMcpError" or nil })
  else
    M.say_lastingly(text, is_failure)
  end
end

---@param doing string
function M.say_working(doing)
  local has_key = vim.bo.filetype == "codexmcp" and vim.fn.maparg("x", "n", false, true).buffer == 1
  M.say(doing .. (has_key and "… x cancels." or "… :CodexMcp cancel stops it."))
end

--- For news of the server itself, which comes unasked and so must not take the focus.
---@param text string
---@param level? integer
function M.say_unless_shown(text, level)
  if not panel.top() then
    notify(text, level or vim.log.levels.WARN)
  end
end

return M
