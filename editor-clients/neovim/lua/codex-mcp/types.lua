---@meta
--- The plugin's own types. Those of the server are in protocol.lua.

---@alias codexmcp.Scope "auto"|"user"|"project"

--- Gets a result, or why there is none, or neither if the user has cancelled.
---@alias codexmcp.Callback fun(result?: table, failure?: string)
