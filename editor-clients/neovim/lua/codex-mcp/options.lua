--- Reads `vim.g.codex_mcp`.
local M = {}

---@class codexmcp.Options
---@field cmd? string[] The server's program and first arguments, without `serve`.
---@field profile? string
---@field lenses? boolean
---@field server_timeout_sec? number
---@field codex_path? string
---@field remote_url? string
---@field remote_token_variable? string
---@field registry_url? string
---@field live_states? boolean
---@field probe_required_on_save? boolean
---@field ignore_rules? string[]
---@field restricted? boolean

---@type table<string, { kind: string, sent_as?: string }>
local KNOWN = {
  cmd = { kind = "list of strings" },
  profile = { kind = "string" },
  lenses = { kind = "boolean" },
  server_timeout_sec = { kind = "number" },
  codex_path = { kind = "string", sent_as = "codexPath" },
  remote_url = { kind = "string", sent_as = "remoteUrl" },
  remote_token_variable = { kind = "string", sent_as = "remoteTokenVariable" },
  registry_url = { kind = "string", sent_as = "registryUrl" },
  live_states = { kind = "boolean", sent_as = "liveStates" },
  probe_required_on_save = { kind = "boolean", sent_as = "probeRequiredOnSave" },
  ignore_rules = { kind = "list of strings", sent_as = "ignoreRules" },
  restricted = { kind = "boolean", sent_as = "restricted" },
}

local function kind_of(value)
  local is_words = vim.islist(value)
    and vim.iter(value):all(function(item)
      return type(item) == "string"
    end)
  return is_words and "list of strings" or type(value)
end

---@return codexmcp.Options valid
---@return string[] problems
function M.read()
  local given, valid, problems = vim.g.codex_mcp or {}, {}, {}
  if type(given) ~= "table" then
    return valid, { "vim.g.codex_mcp must be a table." }
  end
  for name, value in pairs(given) do
    local known = KNOWN[name]
    if known and known.kind == "boolean" and (value == 0 or value == 1) then
      value = value == 1 -- As Vimscript spells it.
    end
    if not known then
      table.insert(problems, ("vim.g.codex_mcp.%s is not an option."):format(name))
    elseif kind_of(value) ~= known.kind then
      table.insert(problems, ("vim.g.codex_mcp.%s must be a %s."):format(name, known.kind))
    else
      valid[name] = value
    end
  end
  table.sort(problems)
  return valid, problems
end

---@param options codexmcp.Options
---@return table initialization_options
function M.for_server(options)
  local sent = vim.empty_dict()
  for name, known in pairs(KNOWN) do
    if known.sent_as then
      sent[known.sent_as] = options[name]
    end
  end
  return sent
end

return M
