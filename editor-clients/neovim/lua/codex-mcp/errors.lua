--- Shows the server's internal errors, whoever sent the request.
local messages = require("codex-mcp.ui.messages")

---@class codexmcp.Errors
---@field last_message? string The latest internal error, for `:checkhealth`.
local M = {}

--- The message ends with the path of the log. It stays in `:messages`, and never takes the focus.
---@param message string
function M.show_internal_error(message)
  M.last_message = message
  messages.notify_warning(message)
end

--- Neovim only logs the failure of some of its own requests, such as those for lenses. It repeats
--- them after each edit, so a repeated error is shown again only after its method has succeeded.
---@param client vim.lsp.Client
function M.intercept_responses(client)
  local send_request = client.rpc.request
  ---@type table<string, string>
  local last_error_by_method = {}
  client.rpc.request = function(method, params, callback, ...)
    return send_request(method, params, function(response_error, ...)
      if not response_error then
        last_error_by_method[method] = nil
      elseif
        response_error.code == vim.lsp.protocol.ErrorCodes.InternalError
        and response_error.message ~= last_error_by_method[method]
      then
        last_error_by_method[method] = response_error.message
        M.show_internal_error(response_error.message)
      end
      return callback(response_error, ...)
    end, ...)
  end
end

return M
