--- Gets the text or the file that describes a server. The language server alone reads it.
local messages = require("codex-mcp.ui.messages")
local prompts = require("codex-mcp.ui.prompts")
local registry = require("codex-mcp.pages.registry")
local requests = require("codex-mcp.requests")
local review = require("codex-mcp.pages.review")

local M = {}

---@param params codexmcp.ImportParams
---@param source { text?: string, path?: string }
---@return codexmcp.ImportParams
local function with(params, source)
  return vim.tbl_extend("force", params, source)
end

--- A command that says everything saves at once, as a script needs, unless a value is missing.
---@param params codexmcp.ImportParams
local function save(params)
  requests.fetch("import", params, function(outcome)
    if outcome.reason == "needsInput" then
      return review.open(params)
    end
    requests.report(outcome)
  end)
end

--- Asks again, with the answer kept, until the server can read it.
---@param params codexmcp.ImportParams
---@param complaint? string
local function type_text(params, complaint)
  local prompt = (complaint and complaint .. " " or "") .. "Command, URL or JSON: "
  prompts.input(nil, { prompt = prompt, default = params.text }, function(typed)
    local given = with(params, { text = typed })
    review.open(given, nil, function(message)
      type_text(given, message)
    end)
  end)
end

---@param register? string The unnamed one if missing.
---@param params codexmcp.ImportParams
function M.paste(register, params)
  register = register or '"'
  local text = #register == 1 and vim.fn.getreg(register) or ""
  if vim.trim(text) == "" then
    return messages.say(("There is no text in register %s."):format(register), true)
  end
  review.open(with(params, { text = text }))
end

---@param path? string
---@param scope? codexmcp.Scope
function M.import(path, scope)
  if path then
    return save({ path = vim.fs.abspath(path), scope = scope })
  end
  local function open(source)
    review.open(with({ scope = scope }, source))
  end
  local function type_path()
    prompts.input(nil, { prompt = "File: ", completion = "file" }, function(typed)
      open({ path = vim.fs.abspath(typed) })
    end)
  end
  requests.fetch("importSources", {}, function(sources)
    local choices = prompts.entries_of(sources, open)
    table.insert(choices, { "Another file…", type_path })
    prompts.choose("Import from", choices, sources.message)
  end)
end

--- The clipboard is read only if the user chooses it.
---@param params? codexmcp.ImportParams
function M.choose_source(params)
  params = params or {}
  local function entry(name, detail, run, first, second)
    local function choose()
      run(first, second)
    end
    return { name, choose, detail = detail }
  end
  prompts.choose("Add a server", {
    entry("Type it…", "a command, a URL or a `claude mcp add` line", type_text, params),
    entry("From the clipboard", "the same, or a README's JSON", M.paste, "+", params),
    entry("From the last yank", "the same, from the unnamed register", M.paste, '"', params),
    entry("Search the registry…", "by name", registry.search, nil, params),
    entry("Import…", "from another client's file", M.import, nil, params.scope),
  })
end

--- `line` was typed after the name, and `text` is that of a range.
---@param given { name?: string, line?: string, text?: string, scope?: codexmcp.Scope }
function M.add(given)
  local params = { name = given.name, scope = given.scope, text = given.line or given.text }
  if given.line then
    save(params)
  elseif given.text then
    review.open(params)
  elseif given.name then
    type_text(params)
  else
    M.choose_source(params)
  end
end

return M
