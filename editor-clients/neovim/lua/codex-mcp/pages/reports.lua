--- Pages of plain text from the server. Each opens at once, and closing it cancels the work.
local messages = require("codex-mcp.ui.messages")
local operations = require("codex-mcp.operations")
local panel = require("codex-mcp.ui.panel")
local requests = require("codex-mcp.requests")

local M = {}

---@param title string
---@param method string
---@param params table
---@param keys? codexmcp.Key[]
function M.open(title, method, params, keys)
  local text = { "Working…", "CodexMcpPending" }
  local page = { title = title, width = messages.REPORT_WIDTH, keys = keys }
  function page.content()
    return { text = text }
  end
  panel.push(page)
  page.on_close = requests.send(method, params, function(result, failure)
    if result then
      text = { vim.trim((result.message and result.message .. "\n\n" or "") .. result.text) }
    elseif failure then
      text = { failure, "CodexMcpError" }
    else
      return panel.remove(page)
    end
    panel.redraw()
  end)
end

---@param name string
function M.logs(name)
  M.open("Codex's log", "logs", { name = name })
end

---@param name string
function M.details(name)
  local function show_log()
    M.logs(name)
  end
  local function restart()
    panel.remove(panel.top())
    operations.restart(name)
  end
  M.open("Details", "describe", { name = name }, {
    { { "L" }, "More of Codex's log", hint = "log", run = show_log },
    { { "R" }, "Restart the server", hint = "restart", run = restart },
  })
end

---@param name? string
function M.list(name)
  M.open("Servers and tools", "inventory", { name = name })
end

---@param name? string
function M.verbose(name)
  M.open("Servers in full", "inventory", { name = name, verbose = true })
end

---@param name? string
function M.doctor(name)
  M.open("Doctor", "doctor", { name = name })
end

return M
