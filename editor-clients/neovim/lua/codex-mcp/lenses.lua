--- Turns Neovim's code lenses on for config files, and keeps them fresh.
local M = {}

local has_own_refresh = vim.lsp.codelens.enable ~= nil

---@param client vim.lsp.Client
---@param buffer integer
local function request(client, buffer)
  local params = { textDocument = vim.lsp.util.make_text_document_params(buffer) }
  -- The default handler would print each failure, and ask for Enter. `errors` shows it once.
  client:request("textDocument/codeLens", params, vim.lsp.codelens.on_codelens, buffer)
end

---@param client vim.lsp.Client
---@param buffer integer
function M.show(client, buffer)
  if has_own_refresh then
    return vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
  vim.api.nvim_create_autocmd({ "TextChanged", "InsertLeave" }, {
    group = vim.api.nvim_create_augroup("codex-mcp.lenses." .. buffer, {}),
    buffer = buffer,
    callback = function()
      if client.attached_buffers[buffer] and not client:is_stopped() then
        request(client, buffer)
      end
    end,
  })
  request(client, buffer)
end

---@param client vim.lsp.Client
function M.refresh(client)
  for buffer in pairs(client.attached_buffers) do
    if not has_own_refresh then
      request(client, buffer)
    else
      -- Neovim 0.12 keeps its spent timer after an edit, and then ignores every refresh.
      local provider = vim.tbl_get(vim.lsp, "_capability", "all", "codelens", "active", buffer)
      if provider and provider.reset_timer then
        provider:reset_timer()
      end
    end
  end
  local method = "workspace/codeLens/refresh"
  if has_own_refresh then
    vim.lsp.handlers[method](nil, nil, { client_id = client.id, method = method })
  end
end

return M
