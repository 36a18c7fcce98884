-- `:checkhealth amends`.
local health = vim.health

local M = {}

---@param program string
---@return string? version
local function version_of(program)
  local has_run, result = pcall(function()
    return vim.system({ program, "--version" }, { text = true }):wait(20000)
  end)
  return has_run and result.code == 0 and vim.trim(result.stdout) or nil
end

local function check_options()
  local _, problems = require("amends.options").get()
  for _, problem in ipairs(problems) do
    health.error(problem, "See :help amends-options.")
  end
  if #problems == 0 then
    health.ok("The options are valid")
  end
end

local function check_binary()
  local binary, problem = require("amends.options").binary()
  local version = binary and version_of(binary)
  if version then
    health.ok(("%s at %s"):format(version, binary))
  else
    local advice = "Run `amends setup nvim` again, or set vim.g.amends.binary to its path."
    health.error(problem or binary .. " does not run", advice)
  end
end

---It is not run: elan would download a toolchain if it lacked one.
local function check_lean()
  local elan = vim.env.ELAN_HOME or vim.fs.normalize("~/.elan")
  for _, candidate in ipairs({ "lean", elan .. "/bin/lean" }) do
    if vim.fn.executable(candidate) == 1 then
      return health.ok("Lean at " .. vim.fn.exepath(candidate))
    end
  end
  health.error(
    "Lean is neither on PATH nor in " .. elan,
    "Install elan, or start Neovim from a shell in which `lean` runs."
  )
end

local function check_model()
  local name = require("amends.options").configuration().settings.model
  if not name then
    return health.info("Neovim names no model. Unless your config.toml does, only automation runs.")
  end
  ---@type amends.Model[]
  local models = require("amends.server").request_now("amends/models", 10000) or {}
  for _, model in ipairs(models) do
    if model.name == name and model.keyVariable and not model.hasKey then
      local advice = ("Export %s before you start Neovim, or use :Amends key."):format(
        model.keyVariable
      )
      return health.warn(("The model %s has no key"):format(name), advice)
    end
  end
  health.ok(("The model is %s"):format(name))
end

local function check_server()
  local server = require("amends.server")
  local count = #vim.tbl_filter(server.is_ours, vim.lsp.get_clients())
  if count == 0 then
    health.info("The server is not running. It starts with the first Lean file.")
  elseif count > 1 then
    health.warn(count .. " servers are running", "Remove any vim.lsp.start() for Amends.")
  elseif server.request_now("amends/runs", 10000) then
    health.ok("The server answers")
  else
    health.error("The server does not answer this plugin", {
      "Try :Amends restart. After an upgrade, run `amends setup nvim` again.",
      "Its log is in " .. vim.lsp.log.get_filename(),
    })
  end
end

function M.check()
  health.start("Amends")
  if vim.fn.has("nvim-0.12") == 0 then
    return health.error("The plugin needs Neovim 0.12", "Upgrade Neovim.")
  end
  check_options()
  check_binary()
  check_lean()
  check_server()
  check_model()
end

return M
