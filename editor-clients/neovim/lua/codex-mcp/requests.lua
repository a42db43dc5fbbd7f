--- Requests on the user's behalf: ask for confirmations, then show what came of it.
local client = require("codex-mcp.client")
local messages = require("codex-mcp.ui.messages")
local prompts = require("codex-mcp.ui.prompts")

local M = {}

--- Sends the request again for as long as the server asks and the user agrees.
---@param method codexmcp.Method
---@param params table
---@param callback codexmcp.Callback
---@return function cancel
function M.send(method, params, callback)
  local cancel
  local function attempt(agreed)
    cancel = client.request("codexMcp/" .. method, agreed, function(result, failure)
      if not (result and result.confirm) then
        return callback(result, failure)
      end
      local answers = { no = "Cancel", yes = result.confirm.title }
      prompts.ask("Confirm", result.message, answers, function(is_agreed)
        if not is_agreed then
          return callback()
        end
        attempt(vim.tbl_extend("force", agreed, result.confirm.params))
      end)
    end)
  end
  attempt(params)
  return function()
    cancel()
  end
end

--- Shows a failure itself, so `use` gets only a result.
---@param method codexmcp.Method
---@param params table
---@param use fun(result: table)
function M.fetch(method, params, use)
  M.send(method, params, function(result, failure)
    if result then
      use(result)
    else
      M.report(nil, failure)
    end
  end)
end

---@param method codexmcp.Method
---@param params table
function M.perform(method, params)
  M.send(method, params, M.report)
end

--- The name that `send` takes for the request of an action or a lens.
---@param action { method: string }
---@return codexmcp.Method
function M.method_of(action)
  return action.method:match("[^/]+$")
end

---@type codexmcp.Callback
function M.report(result, failure)
  local offer = result and result.offers and result.offers[1]
  if offer then
    prompts.ask("Codex MCP", result.notice, { no = "Done", yes = offer.title }, function(is_agreed)
      if is_agreed then
        messages.say_working(offer.title)
        M.perform(M.method_of(offer), offer.params)
      end
    end)
  elseif result then
    messages.say(result.notice, result.failed)
  elseif failure then
    messages.say(failure, true)
  end
end

return M
