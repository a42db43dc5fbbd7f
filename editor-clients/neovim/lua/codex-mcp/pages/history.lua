--- The changes that can be undone, newest first.
local messages = require("codex-mcp.ui.messages")
local panel = require("codex-mcp.ui.panel")
local requests = require("codex-mcp.requests")

local M = {}

---@param id string
local function show_diff(id)
  requests.fetch("history", { id = tonumber(id) }, function(answer)
    local change = answer.data[1]
    messages.say(change and change.label .. "\n\n" .. vim.trim(change.diff) or answer.message)
  end)
end

function M.open()
  ---@type codexmcp.PastChanges
  local known = { data = {}, message = "Working…" }
  local page = { title = "History", width = messages.REPORT_WIDTH }

  local function load()
    requests.send("history", {}, function(answer, failure)
      known = answer or { data = {}, message = failure or "Cancelled." }
      panel.redraw()
    end)
  end

  local function undo(id)
    requests.send("undo", { id = tonumber(id) }, function(outcome, failure)
      requests.report(outcome, failure)
      load()
    end)
  end

  function page.content()
    local items = vim.tbl_map(function(change)
      return { id = tostring(change.id), name = change.label }
    end, known.data)
    return { text = { known.message, "CodexMcpNote" }, items = items }
  end

  page.keys = {
    { { "<CR>", "d" }, "Show its diff", hint = "diff", on_item = show_diff },
    { { "u" }, "Undo this change", hint = "undo", on_item = undo },
  }
  panel.push(page)
  load()
end

return M
