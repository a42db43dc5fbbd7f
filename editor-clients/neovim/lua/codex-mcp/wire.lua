--- Smooths over how Neovim decodes JSON.
local M = {}

--- A null arrives as `vim.NIL`, which is truthy. This changes `value` in place.
---@generic T
---@param value T
---@return T
function M.without_nulls(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = M.without_nulls(item)
    end
  elseif value == vim.NIL then
    return nil
  end
  return value
end

return M
