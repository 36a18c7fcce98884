-- Registers the server with Neovim, and routes what it sends.
local ask = require("amends.ask")
local commands = require("amends.commands")
local diffs = require("amends.panel.diff")
local edits = require("amends.edit")
local lenses = require("amends.lenses")
local models = require("amends.models")
local options = require("amends.options")
local panel = require("amends.panel")
local runs = require("amends.runs")
local server = require("amends.server")
local text = require("amends.text")

local M = {}

---@param handle fun(params: any): any
---@return lsp.Handler
local function at_once(handle)
  return function(_, params)
    return handle(server.without_nulls(params))
  end
end

---For a request that the user answers. Neovim runs each in a coroutine, so the editor goes on.
---@param handle fun(params: any, answer: fun(result: any))
---@return lsp.Handler
local function later(handle)
  return function(_, params)
    local request = coroutine.running()
    ask.when_not_typing(function()
      handle(params, function(result)
        coroutine.resume(request, result == nil and vim.NIL or result)
      end)
    end)
    return coroutine.yield()
  end
end

local levels = { vim.log.levels.ERROR, vim.log.levels.WARN }

local handlers = {
  ["amends/runChanged"] = at_once(runs.on_changed),
  ["amends/runRemoved"] = at_once(runs.on_removed),
  ["amends/nodeChanged"] = at_once(runs.on_node),
  ["amends/streamed"] = at_once(runs.on_piece),
  ["amends/reveal"] = at_once(function(params)
    panel.show("whiteboard", params.run)
  end),
  ["amends/showDiff"] = at_once(function(diff)
    diffs.set(diff)
    panel.enter("diff", diff.run)
  end),
  ["amends/applyEdit"] = at_once(edits.apply),
  ["amends/input"] = later(function(params, answer)
    ask.line(params.prompt, answer)
  end),
  ["amends/pickModel"] = later(function(_, answer)
    models.pick(nil, answer)
  end),
  ["window/showMessageRequest"] = later(function(params, answer)
    ask.choice(params.message, params.actions or {}, function(action)
      return action.title
    end, answer)
  end),
  ["workspace/codeLens/refresh"] = at_once(function()
    lenses.refresh_all()
    return vim.NIL
  end),
  ["window/showMessage"] = at_once(function(params)
    -- A message that wraps would stop the user's typing until they press Enter.
    local room = vim.v.echospace - #"Amends: "
    local level = levels[params.type]
    text.notify(level and params.message or text.shorten(params.message, room), level)
  end),
}

---@param dispatchers vim.lsp.rpc.Dispatchers
---@param config vim.lsp.ClientConfig
local function spawn(dispatchers, config)
  local binary, problem = options.binary()
  if not binary then
    error(("Amends: %s; see :checkhealth amends"):format(problem), 0)
  end
  local place = { cwd = config.cmd_cwd, env = config.cmd_env }
  return vim.lsp.rpc.start({ binary, "lsp" }, dispatchers, place)
end

---@param client vim.lsp.Client
local function on_init(client)
  -- lean.nvim takes the first folder of any client as its project, and ours serves them all.
  client.workspace_folders = nil
  lenses.follow(client)
  commands.load_workflows()
  runs.load()
  server.on_started()
  for _, problem in ipairs(select(2, options.get())) do
    text.notify(problem, vim.log.levels.WARN)
  end
end

local function on_exit()
  -- After `:lsp restart` the next server may be here already.
  if not server.client() then
    server.on_exited()
    runs.clear()
  end
  vim.api.nvim_exec_autocmds("User", { pattern = "AmendsExited", modeline = false })
end

---Merges into any configuration that the user has under this name, so only one server starts.
function M.enable()
  vim.lsp.config("amends", {
    cmd = spawn,
    filetypes = { "lean" },
    reuse_client = server.is_ours,
    before_init = function(params)
      params.initializationOptions = vim.tbl_extend("error", options.configuration(), {
        extended = true,
      })
    end,
    on_init = on_init,
    on_exit = vim.schedule_wrap(on_exit),
    handlers = handlers,
  })
  vim.lsp.enable("amends")
end

return M
