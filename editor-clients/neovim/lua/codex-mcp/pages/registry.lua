--- Searches the MCP Registry, and hands the chosen entry to the review. Nothing else contacts it.
local messages = require("codex-mcp.ui.messages")
local panel = require("codex-mcp.ui.panel")
local prompts = require("codex-mcp.ui.prompts")
local requests = require("codex-mcp.requests")
local review = require("codex-mcp.pages.review")

local M = {}

local MORE = "more"

---@param entry codexmcp.RegistryEntry
---@param use fun(variant: string)
local function choose_way(entry, use)
  local choices, lines = {}, { entry.server.label, entry.server.detail }
  for _, way in ipairs(entry.ways) do
    local function choose()
      use(way.variant)
    end
    if way.refusal then
      table.insert(lines, ("Not %s: %s"):format(way.variant, way.refusal))
    else
      table.insert(choices, { way.variant, choose, detail = way.launch })
    end
  end
  if #choices == 1 then
    return choices[1][2]()
  end
  prompts.choose("How to run it", choices, table.concat(lines, "\n"))
end

---@param query string
---@param params codexmcp.ImportParams
local function open(query, params)
  ---@type codexmcp.RegistryServer[], string?, codexmcp.Chunk?
  local servers, cursor, text = {}, nil, nil
  local page = { title = "Registry: " .. query, width = messages.REPORT_WIDTH }
  local is_waiting = false

  local function ask(method, asked, use)
    is_waiting, text = true, { "Asking the registry…", "CodexMcpPending" }
    panel.redraw()
    page.on_close = requests.send(method, asked, function(answer, failure)
      local is_failure = not answer or answer.failed
      is_waiting = false
      text = { answer and answer.message or failure or "", is_failure and "CodexMcpError" or nil }
      if not is_failure then
        use(answer)
      end
      panel.redraw()
    end)
  end

  local function load_more()
    ask("searchRegistry", { query = query, cursor = cursor }, function(results)
      local first = tostring(#servers + 1)
      servers, cursor = vim.list_extend(servers, results.data), results.nextCursor
      if panel.selected() == MORE then
        panel.redraw()
        panel.select(first)
      end
    end)
  end

  local function choose(id)
    local server = servers[tonumber(id)]
    if is_waiting then
      return
    elseif not server then
      return load_more()
    elseif server.refusal then
      return messages.say(server.refusal, true)
    end
    local named = { registryName = server.registryName, version = server.version }
    ask("registryEntry", named, function(entry)
      choose_way(entry, function(variant)
        review.open(vim.tbl_extend("force", params, { text = entry.text, variant = variant }), page)
      end)
    end)
  end

  local function search_again()
    prompts.input(nil, { prompt = "Search the registry: ", default = query }, function(typed)
      panel.remove(page)
      open(typed, params)
    end)
  end

  function page.content()
    local items = {}
    for index, server in ipairs(servers) do
      local group = (server.deprecation or server.refusal) and "CodexMcpWarning" or "CodexMcpNote"
      items[index] =
        { id = tostring(index), name = server.label, notes = { { server.detail, group } } }
    end
    if cursor then
      table.insert(items, { id = MORE, name = "→ More" })
    end
    return { text = text, items = items }
  end

  page.keys = {
    { { "<CR>" }, "Look at it, and add it", hint = "choose", on_item = choose },
    { { "s" }, "Search again", hint = "search", run = search_again },
  }
  panel.push(page)
  load_more()
end

---@param query? string Asked for if missing.
---@param params? codexmcp.ImportParams A name or a scope for the server that is chosen.
function M.search(query, params)
  prompts.input(query, { prompt = "Search the registry: " }, function(typed)
    open(typed, params or {})
  end)
end

return M
