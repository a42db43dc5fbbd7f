--- The one language server process, which serves the menu and every config file.
local buffers = require("codex-mcp.buffers")
local errors = require("codex-mcp.errors")
local executable = require("codex-mcp.executable")
local handlers = require("codex-mcp.handlers")
local layers = require("codex-mcp.layers")
local lenses = require("codex-mcp.lenses")
local messages = require("codex-mcp.ui.messages")
local options = require("codex-mcp.options")
local process = require("codex-mcp.process")
local status = require("codex-mcp.status")
local wire = require("codex-mcp.wire")

local M = { NAME = "codex-mcp" }

local DEFAULT_TIMEOUT_SEC, PING_MS, EXIT_MS = 30, 2000, 1000

---@class codexmcp.Request
---@field method string
---@field params table
---@field callback codexmcp.Callback
---@field id? integer Set once it is sent.

---@type vim.lsp.Client? Set while the server answers.
local running
---@type integer? The client whose exit would be news.
local current_id
---@type integer? Its process.
local pid
local is_starting, timeout_sec = false, DEFAULT_TIMEOUT_SEC
---@type codexmcp.Request[] Unanswered, oldest first.
local requests = {}

---@param request codexmcp.Request
---@param result? table
---@param failure? string
local function finish(request, result, failure)
  for index, other in ipairs(requests) do
    if other == request then
      table.remove(requests, index)
      return request.callback(result, failure)
    end
  end
end

---@param client vim.lsp.Client
---@param request codexmcp.Request
local function send(client, request)
  buffers.report_modified(client)
  local _, id = client:request(request.method, request.params, function(problem, result)
    finish(request, not problem and wire.without_nulls(result) or nil, problem and problem.message)
  end)
  request.id = id
end

---@param request codexmcp.Request
local function cancel(request)
  if running and request.id and running.requests[request.id] then
    running:cancel_request(request.id)
  end
  finish(request)
end

---@param failure? string Nil if the server was stopped on purpose.
local function end_with(failure)
  local unanswered = vim.list_slice(requests)
  running, current_id, is_starting = nil, nil, false
  status.clear({ failure = failure, message = "The server is stopped. Run :CodexMcp restart." })
  if failure and #unanswered == 0 then
    messages.say_unless_shown(failure)
  end
  for _, request in ipairs(unanswered) do
    finish(request, nil, failure)
  end
end

--- Ends the server unless the function that this gives is called in time.
---@return function answered
local function expect_answer()
  local id, is_answered = current_id, false
  vim.defer_fn(function()
    if not is_answered and id and id == current_id then
      process.kill(pid)
      end_with(("The server did not answer within %g s, and was ended."):format(timeout_sec))
    end
  end, timeout_sec * 1000)
  return function()
    is_answered = true
  end
end

--- Slow work is no hang, so meanwhile the server is asked something that it answers at once.
---@param request codexmcp.Request
local function watch(request)
  vim.defer_fn(function()
    if vim.list_contains(requests, request) then
      if running then
        running:request("codexMcp/status", { limit = 1 }, expect_answer())
      end
      watch(request)
    end
  end, PING_MS)
end

local function fetch_rows()
  M.request("codexMcp/status", {}, function(answer, failure)
    if answer and not status.replace(answer) then
      fetch_rows()
    elseif failure and running then
      status.clear({ failure = failure })
    end
  end)
end

---@return lsp.WorkspaceFolder
local function working_folder()
  local folder = layers.working_folder()
  return { uri = vim.uri_from_fname(folder), name = folder }
end

---@param client vim.lsp.Client
local function follow_working_folder(client)
  local old, new = client.workspace_folders, working_folder()
  if new.name ~= "" and not vim.deep_equal(old, { new }) then
    client.workspace_folders, client.root_dir = { new }, new.name
    local event = { added = { new }, removed = old }
    client:notify("workspace/didChangeWorkspaceFolders", { event = event })
  end
end

---@param client vim.lsp.Client
local function begin_work(client)
  if client.id ~= current_id then
    return -- It was given up meanwhile.
  end
  running, is_starting = client, false
  errors.intercept_responses(client)
  local group = vim.api.nvim_create_augroup("codex-mcp.client", {})
  vim.api.nvim_create_autocmd("DirChanged", {
    group = group,
    callback = function()
      if running then
        follow_working_folder(running)
      end
    end,
  })
  vim.api.nvim_create_autocmd({ "BufModifiedSet", "BufWritePost", "LspAttach" }, {
    group = group,
    callback = function(event)
      if running and running.attached_buffers[event.buf] then
        buffers.report_modified(running)
      end
    end,
  })
  -- A request or a lens may have written a file without changing a row.
  vim.api.nvim_create_autocmd("LspRequest", {
    group = group,
    callback = vim.schedule_wrap(function(event)
      local request = event.data.request
      local is_ours = event.data.client_id == client.id and request.type == "complete"
      if is_ours and not vim.startswith(request.method, "textDocument/") then
        buffers.reload_unmodified(client)
      end
    end),
  })
  follow_working_folder(client)
  -- The server must know of unsaved text before it is asked to write.
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) and layers.holds_layer(buffer) then
      vim.lsp.buf_attach_client(buffer, client.id)
    end
  end
  local waiting = vim.list_slice(requests)
  fetch_rows()
  for _, request in ipairs(waiting) do
    send(client, request)
  end
end

--- A server that is idle ends by itself when its input does.
local function end_on_exit()
  if is_starting then
    process.kill(pid)
  elseif running and next(running.requests) then
    vim.wait(EXIT_MS, function()
      return not process.is_ours(pid)
    end, 20)
    process.kill(pid)
  end
end

---@param program codexmcp.Executable
---@param chosen codexmcp.Options
local function launch(program, chosen)
  local command = vim.list_slice(program.command)
  vim.list_extend(command, chosen.profile and { "--profile=" .. chosen.profile } or {})
  table.insert(command, "serve")
  local home = vim.env.CODEX_HOME
  local answered
  local config = {
    name = M.NAME,
    cmd = command,
    -- In the user's folder, a version manager's shim would let that folder choose the Python.
    cmd_cwd = executable.plugin_folder,
    cmd_env = home and home ~= "" and { CODEX_HOME = vim.fs.abspath(home) } or nil,
    root_dir = layers.working_folder(),
    init_options = options.for_server(chosen),
    capabilities = handlers.capabilities(),
    handlers = handlers.all(chosen, fetch_rows),
    -- The server must never write behind text that it has not heard of yet.
    flags = { debounce_text_changes = 0 },
    get_language_id = function()
      return "toml"
    end,
    -- Neovim would open a buffer twice if it were attached during `on_init`.
    on_init = vim.schedule_wrap(function(client)
      answered()
      begin_work(client)
    end),
    commands = {
      ["codexMcp.run"] = function(lens)
        require("codex-mcp.operations").run_lens(lens)
      end,
    },
    on_attach = chosen.lenses ~= false and lenses.show or nil,
    on_exit = vim.schedule_wrap(function(code, signal, id)
      if id == current_id and vim.v.exiting == vim.NIL then
        local cause = signal ~= 0 and "signal " .. signal or "exit code " .. code
        local failure = ("The server stopped (%s). See :checkhealth codex-mcp."):format(cause)
        end_with((code ~= 0 or signal ~= 0 or is_starting) and failure or nil)
      end
    end),
  }
  pid = process.started_by(function()
    current_id = vim.lsp.start(config, {
      attach = false,
      silent = true,
      reuse_client = function()
        return false
      end,
    })
  end)
  timeout_sec = chosen.server_timeout_sec or DEFAULT_TIMEOUT_SEC
  answered = expect_answer()
  local group = vim.api.nvim_create_augroup("codex-mcp.exit", {})
  vim.api.nvim_create_autocmd("VimLeave", { group = group, callback = end_on_exit })
  if not current_id then
    end_with(command[1] .. " did not start. See :checkhealth codex-mcp.")
  end
end

--- If the server runs already, only repeats a request for the rows that has failed.
function M.start()
  if running and status.failure then
    fetch_rows()
  end
  if running or is_starting then
    return
  end
  local chosen, problems = options.read()
  if #problems > 0 then
    -- A mistyped `restricted` or `remote_url` must not quietly become the default.
    return end_with(table.concat(problems, " "))
  end
  local program, failure = executable.find(chosen)
  if not program then
    return end_with(failure)
  end
  is_starting = true
  local is_first_time = executable.needs_install(program)
  status.clear({ message = is_first_time and "Installing the server with uv…" or "Starting…" })
  if is_first_time then
    messages.say_unless_shown(status.message, vim.log.levels.INFO)
  end
  executable.prepare(program, function(problem, warning)
    if problem then
      return end_with(problem)
    end
    if warning then
      messages.notify_warning(warning)
    end
    launch(program, chosen)
  end)
end

--- Reads the options again.
function M.restart()
  local old = pid
  if running then
    running:stop()
    vim.defer_fn(function()
      process.kill(old)
    end, EXIT_MS)
  elseif current_id then
    process.kill(old)
  end
  if current_id then
    end_with(nil)
  end
  M.start()
end

---@return vim.lsp.Client?
function M.running()
  return running
end

---@param buffer integer
function M.attach(buffer)
  if running then
    vim.lsp.buf_attach_client(buffer, running.id)
  elseif not status.failure then
    M.start()
  end
end

--- Starts the server if need be. `callback` is called exactly once.
---@param method string
---@param params table
---@param callback codexmcp.Callback
---@return function cancel
function M.request(method, params, callback)
  local request =
    { method = method, params = next(params) and params or vim.empty_dict(), callback = callback }
  table.insert(requests, request)
  watch(request)
  if running then
    send(running, request)
  else
    M.start()
  end
  return function()
    cancel(request)
  end
end

---@return integer count
function M.cancel_all()
  local unanswered = running and status.user_file and vim.list_slice(requests) or {}
  vim.iter(unanswered):each(cancel)
  return #unanswered
end

return M
