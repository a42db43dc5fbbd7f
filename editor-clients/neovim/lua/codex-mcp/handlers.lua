--- What the server may tell or ask Neovim.
local buffers = require("codex-mcp.buffers")
local errors = require("codex-mcp.errors")
local lenses = require("codex-mcp.lenses")
local messages = require("codex-mcp.ui.messages")
local panel = require("codex-mcp.ui.panel")
local status = require("codex-mcp.status")
local wire = require("codex-mcp.wire")

local M = {}

---@return lsp.ClientCapabilities
function M.capabilities()
  return vim.tbl_deep_extend("force", vim.lsp.protocol.make_client_capabilities(), {
    experimental = { codexMcp = { saveBuffer = true } },
    workspace = { codeLens = { refreshSupport = true } },
  })
end

---@param options codexmcp.Options
---@param fetch_rows function Requests all rows again.
---@return table<string, lsp.Handler>
function M.all(options, fetch_rows)
  ---@param handle fun(params: table, client: vim.lsp.Client)
  local function handler(handle)
    return function(_, params, context)
      local client = vim.lsp.get_client_by_id(context.client_id)
      if client and not client:is_stopped() then
        handle(wire.without_nulls(params), client)
      end
      return vim.NIL
    end
  end

  return {
    ["codexMcp/didChangeStatus"] = handler(function(change, client)
      status.apply(change)
      if status.failure then
        fetch_rows()
      end
      buffers.reload_unmodified(client)
    end),
    ["codexMcp/saveBuffer"] = handler(function(params)
      local failure = buffers.save(params.uri)
      if failure then
        messages.say(failure, true)
      end
    end),
    -- This is also the only news of a file that belongs to another project.
    ["workspace/codeLens/refresh"] = handler(function(_, client)
      buffers.reload_unmodified(client)
      panel.pass_news()
      if options.lenses ~= false or vim.lsp.codelens.enable then
        lenses.refresh(client)
      end
    end),
    ["window/showMessage"] = handler(function(params)
      local types = vim.lsp.protocol.MessageType
      if params.type == types.Error then
        return errors.show_internal_error(params.message)
      end
      messages.say_lastingly(params.message, params.type == types.Warning)
    end),
  }
end

return M
