-- Plugin managers put only a repository's root on 'runtimepath'. Running this adds the plugin.

local folder = vim.fs.dirname(vim.fs.abspath(debug.getinfo(1, "S").source:sub(2)))
vim.opt.runtimepath:append((folder:gsub(",", "\\,")))
dofile(vim.fs.joinpath(folder, "plugin", "codex-mcp.lua"))
