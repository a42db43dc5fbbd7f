--- Parses and completes `:CodexMcp`.
local client = require("codex-mcp.client")
local messages = require("codex-mcp.ui.messages")
local prompts = require("codex-mcp.ui.prompts")
local requests = require("codex-mcp.requests")
local status = require("codex-mcp.status")
local subcommands = require("codex-mcp.subcommands")

local M = {}

local SCOPES = { ["--user"] = "user", ["--project"] = "project" }
local COMPLETION_WAIT_MS = 3000

--- A backslash keeps a space or a backslash in the word. In a path it keeps only a space, since
--- a Windows network path begins with two backslashes.
---@param text string
---@param is_path? boolean
---@return string? word
---@return string rest
local function first_word(text, is_path)
  local word, at = "", text:find("%S") or #text + 1
  while text:find("^%S", at) do
    at = text:find(is_path and "^\\%s" or "^\\[%s\\]", at) and at + 1 or at
    word, at = word .. text:sub(at, at), at + 1
  end
  return word ~= "" and word or nil, (text:sub(at):gsub("^%s+", ""))
end

---@param subcommand codexmcp.Subcommand
---@param text string What follows the subcommand's name.
---@return codexmcp.Arguments
---@return string unused
local function parse(subcommand, text)
  local arguments, word, rest = {}, first_word(text)
  if subcommand.has_scope and SCOPES[word] then
    arguments.scope, text = SCOPES[word], rest
  end
  for _, name in ipairs(subcommand.words or {}) do
    arguments[name], text = first_word(text, name == "path")
  end
  if subcommand.rest and text ~= "" then
    arguments[subcommand.rest], text = vim.trim(text), ""
  end
  return arguments, text
end

---@param use fun(name: string)
local function choose_server(use)
  requests.fetch("status", {}, function(answer)
    local choices = vim.tbl_map(function(row)
      local function choose()
        use(row.name)
      end
      return { row.title, choose, detail = row.label }
    end, answer.data)
    prompts.choose("Which server?", choices, #choices == 0 and answer.message or nil)
  end)
end

---@param text string
---@param lines? string[] Those of the command's range.
function M.run(text, lines)
  local name, rest = first_word(text)
  if not name then
    return require("codex-mcp").open()
  end
  local subcommand = subcommands[name]
  if not subcommand then
    return messages.say(("There is no :CodexMcp %s. See :help :CodexMcp."):format(name), true)
  end
  local arguments, unused = parse(subcommand, rest)
  if unused ~= "" then
    return messages.say(("Too many arguments for :CodexMcp %s: %s"):format(name, unused), true)
  end
  if lines and (not subcommand.has_range or arguments[subcommand.rest]) then
    return messages.say("Only :CodexMcp add takes a range, in place of its last argument.", true)
  end
  arguments.text = lines and table.concat(lines, "\n")
  if arguments.server or not subcommand.needs_server then
    return subcommand.run(arguments)
  end
  choose_server(function(server)
    arguments.server = server
    subcommand.run(arguments)
  end)
end

---@param named { name: string }[]
---@return string[]
local function as_words(named)
  return vim
    .iter(named)
    :map(function(each)
      return not each.name:find("%c") and vim.fn.escape(each.name, " \\") or nil
    end)
    :totable()
end

---@return string[]
local function server_names()
  client.start()
  vim.wait(COMPLETION_WAIT_MS, function()
    return status.user_file ~= nil or status.failure ~= nil
  end, 10)
  return as_words(status.rows())
end

---@return string[]
local function set_names()
  local names
  client.request("codexMcp/sets", {}, function(answer)
    names = as_words(answer and answer.data or {})
  end)
  vim.wait(COMPLETION_WAIT_MS, function()
    return names ~= nil
  end, 10)
  return names or {}
end

---@param lead string The word being typed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name, rest = first_word(line:sub(1, #line - #lead):match("Cod%w*%s+(.*)$") or "")
  local subcommand, candidates = subcommands[name], {}
  if not name then
    candidates = vim.tbl_keys(subcommands)
  elseif subcommand then
    local given, next_word = parse(subcommand, rest), (subcommand.words or {})[1]
    if subcommand.has_scope and rest == "" and vim.startswith(lead, "-") then
      candidates = vim.tbl_keys(SCOPES)
    elseif next_word == "path" and not given.path then
      return vim.tbl_map(function(path)
        return vim.fn.escape(path, " ")
      end, vim.fn.getcompletion(lead, "file"))
    elseif next_word == "server" and not given.server then
      candidates = server_names()
    elseif next_word == "set" and not given.set then
      candidates = set_names()
    end
  end
  table.sort(candidates)
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
