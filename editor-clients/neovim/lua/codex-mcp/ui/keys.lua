--- Describes a page's keys: a few in the window's footer, and all of them under `?`.
local M = {}

---@class codexmcp.Key
---@field [1] string[] The keys, as for `vim.keymap.set`.
---@field [2] string What they do.
---@field hint? string A word for the footer.
---@field run? fun() Either this,
---@field on_item? fun(id: string) or this, which needs a selected item.

---@param key string
local function spoken(key)
  return key == "<CR>" and "Enter" or key:match("^<(.+)>$") or key
end

--- As many hints as fit before the one for `?`.
---@param keys codexmcp.Key[]
---@param width integer
---@return codexmcp.Chunk[]
function M.footer(keys, width)
  local chunks, room = {}, width - #" ? keys "
  for _, key in ipairs(keys) do
    local name = " " .. spoken(key[1][1])
    if key.hint and #name + #key.hint + 2 <= room then
      room = room - #name - #key.hint - 2
      vim.list_extend(
        chunks,
        { { name, "CodexMcpKey" }, { " " .. key.hint .. " ", "CodexMcpNote" } }
      )
    end
  end
  return vim.list_extend(chunks, { { " ?", "CodexMcpKey" }, { " keys ", "CodexMcpNote" } })
end

---@param keys codexmcp.Key[]
---@return string
function M.help(keys)
  return vim
    .iter(keys)
    :map(function(key)
      return ("%-13s%s"):format(table.concat(vim.tbl_map(spoken, key[1]), " "), key[2])
    end)
    :join("\n")
end

return M
