--- Runs in Neovim. Times keys until the end of the first redraw that shows their result.
local PAUSE_MS, PATIENCE_MS = 150, 30000
local namespace = vim.api.nvim_create_namespace("stopwatch")

--- Suspends the running coroutine, so that Neovim reads keys and redraws as it does for a user.
---@param keys string
---@param sights table<string, string> Patterns for the cursor's line.
---@return table<string, number> milliseconds
local function timed(keys, sights)
  local thread, times, began = coroutine.running(), {}, nil
  local function resume()
    coroutine.resume(thread)
  end
  vim.defer_fn(resume, PAUSE_MS)
  coroutine.yield()

  local timer = vim.defer_fn(resume, PATIENCE_MS)
  vim.api.nvim_set_decoration_provider(namespace, {
    on_end = function()
      local line, elapsed = vim.api.nvim_get_current_line(), (vim.uv.hrtime() - began) / 1e6
      for name, pattern in pairs(sights) do
        times[name] = times[name] or line:find(pattern) and elapsed
      end
      if vim.tbl_count(times) == vim.tbl_count(sights) and not timer:is_closing() then
        timer:close()
        vim.schedule(resume)
      end
    end,
  })
  began = vim.uv.hrtime()
  vim.api.nvim_input(keys)
  coroutine.yield()
  vim.api.nvim_set_decoration_provider(namespace, {})
  assert(vim.tbl_count(times) == vim.tbl_count(sights), "Saw only " .. vim.inspect(times))
  return times
end

---@param name string The first row's, which is on.
---@param runs integer
---@return table[] samples
local function measure(name, runs)
  local samples = {}
  for run = 0, runs do
    local box, label = unpack(run % 2 == 0 and { "[ ] ", "Off" } or { "[x] ", "On" })
    local moved = vim.pesc(box .. name)
    local opening = timed(":CodexMcp<CR>", { opened = vim.pesc(name) })
    local switching = timed("<Space>", { moved = moved, saved = moved .. " +" .. label })
    timed("q", { closed = "^$" })
    samples[run + 1] = vim.tbl_extend("error", opening, switching)
  end
  return vim.list_slice(samples, 2)
end

--- Writes the samples, or else the error, to the file `report` as JSON.
return function(name, runs, report)
  coroutine.wrap(function()
    local _, result = pcall(measure, name, runs)
    vim.fn.writefile({ vim.json.encode(result) }, report .. ".part")
    vim.uv.fs_rename(report .. ".part", report)
  end)()
end
