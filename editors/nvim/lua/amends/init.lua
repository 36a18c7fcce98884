-- What a user's configuration may call. See `:help amends`.
local M = {}

---Sets `vim.g.amends`, and tells a running server. The plugin works without this call.
---@param options? amends.Options
function M.setup(options)
  vim.g.amends = options or vim.g.amends
  require("amends.server").configure()
end

---All runs in a few words, or nothing.
---@return string
function M.status()
  local status = require("amends.text").line(require("amends.runs").total.status)
  -- Some status lines expand `%` and some do not, so no way to escape it suits all.
  return (status:gsub("%%", "％"))
end

return M
