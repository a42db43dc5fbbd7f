--- The highlight groups, as defaults that a colour scheme may override.
local M = {}

local LINKS = {
  CodexMcpChecked = "DiagnosticOk",
  CodexMcpUnchecked = "Comment",
  CodexMcpOk = "DiagnosticOk",
  CodexMcpPending = "DiagnosticInfo",
  CodexMcpWarning = "DiagnosticWarn",
  CodexMcpError = "DiagnosticError",
  CodexMcpNote = "Comment",
  CodexMcpHeading = "Title",
  CodexMcpBar = "DiagnosticInfo",
  CodexMcpKey = "Special",
  CodexMcpSelection = "Visual",
}

local BY_STATE = {
  connected = "CodexMcpOk",
  disabled = "CodexMcpNote",
  saving = "CodexMcpPending",
  connecting = "CodexMcpPending",
  disconnecting = "CodexMcpPending",
  unsaved = "CodexMcpWarning",
  needsLogin = "CodexMcpWarning",
  refreshFailed = "CodexMcpWarning",
  failed = "CodexMcpError",
}

function M.define()
  for group, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
end

---@param row codexmcp.Row
---@return string?
function M.of_label(row)
  if row.loads == false then
    return "CodexMcpError"
  end
  return BY_STATE[row.state] or (row.probe and row.probe.ok == false and "CodexMcpError" or nil)
end

return M
