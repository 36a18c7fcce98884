-- `:Amends` and its completion.
local actions = require("amends.actions")
local ask = require("amends.ask")
local models = require("amends.models")
local panel = require("amends.panel")
local places = require("amends.place")
local runs = require("amends.runs")
local search = require("amends.search")
local server = require("amends.server")
local text = require("amends.text")

local M = {}

---@alias amends.Handler fun(place: lsp.Location, words?: string)

local function warn(message)
  text.notify(message, vim.log.levels.WARN)
end

local function execute(command, place, more)
  local argument = vim.tbl_extend("error", place, more or {})
  server.execute({ command = command, arguments = { argument } })
end

---@param handle amends.Handler
---@param takes_prose? boolean whether Markdown and TeX will do as well as Lean
---@return amends.Handler
local function in_file(handle, takes_prose)
  return function(place, words)
    local types = takes_prose and { "lean", "markdown", "tex", "plaintex" } or { "lean" }
    local is_file = vim.bo.buftype == "" and vim.api.nvim_buf_get_name(0) ~= ""
    if not (is_file and vim.list_contains(types, vim.bo.filetype)) then
      return warn(
        ("this needs a %s file"):format(takes_prose and "Lean, Markdown or TeX" or "Lean")
      )
    end
    server.start(vim.api.nvim_get_current_buf(), function()
      handle(place, words)
    end)
  end
end

---@param command string
local function proving(command)
  return in_file(function(place, hint)
    execute(command, place, { hint = hint })
  end)
end

---The run in the panel or at the cursor if it fits, or else the only one that does, or else ask.
---@param place lsp.Location
---@param fitting amends.Run[]
---@param use fun(run: amends.Run)
local function with_run(place, fitting, use)
  local pointed = panel.subject_at_cursor().run
  local line = place.range.start.line
  local near = vim.tbl_filter(function(run)
    if pointed then
      return run.id == pointed.id
    end
    return run.range ~= nil
      and vim.uri_to_fname(run.uri) == vim.uri_to_fname(place.uri)
      and run.range.start.line <= line
      and line <= run.range["end"].line
  end, fitting)
  local choices = #near > 0 and near or fitting
  if #choices == 1 then
    return use(choices[1])
  end
  ask.choice("Run", choices, function(run)
    return run.title .. "  " .. run.status
  end, function(run)
    if run then
      use(run)
    end
  end)
end

---@param verb string
---@return amends.Handler
local function acting(verb)
  return function(place, words)
    local fitting = vim.tbl_filter(function(run)
      return actions.find(run, verb) ~= nil
    end, runs.list())
    if #fitting == 0 then
      return warn(("no run can take `%s` now"):format(verb))
    end
    with_run(place, fitting, function(run)
      assert(actions.find(run, verb)).run(words)
    end)
  end
end

---@param view amends.ViewName
---@return amends.Handler
local function viewing(view)
  return function(place)
    local all = runs.list()
    if #all == 0 then
      return panel.enter(view)
    end
    with_run(place, all, function(run)
      panel.enter(view, run.id)
    end)
  end
end

---Neovim's menu of code actions also waits for Lean's, which may be busy.
---@type amends.Handler
local function menu(place)
  local params = { textDocument = { uri = place.uri }, range = place.range }
  params.context = { diagnostics = {} }
  server.request("textDocument/codeAction", params, function(offers)
    if not offers or #offers == 0 then
      return warn("nothing to do here; try a sorry or a comment")
    end
    ask.choice("Amends", offers, function(action)
      return action.title
    end, function(action)
      if action then
        server.execute(type(action.command) == "table" and action.command or action)
      end
    end)
  end)
end

---@type table<string, amends.Handler>
local commands = {
  prove = proving("amends.prove"),
  hint = proving("amends.proveWithHint"),
  ["prove-with-model"] = proving("amends.proveWithModel"),
  ["prove-file"] = in_file(function(place)
    execute("amends.proveFile", { uri = place.uri })
  end),
  formalize = in_file(function(place)
    execute("amends.formalize", place)
  end, true),
  search = in_file(search.search),
  hover = in_file(search.hover),
  runs = function()
    panel.enter("runs")
  end,
  whiteboard = viewing("whiteboard"),
  repository = viewing("repository"),
  close = panel.close,
  model = function(_, name)
    server.start(nil, function()
      models.pick(name)
    end)
  end,
  key = function(_, variable)
    server.start(nil, function()
      models.enter_key(variable)
    end)
  end,
  restart = server.restart,
}
for verb in pairs(actions.keys) do
  commands[verb] = acting(verb)
end

---@type string[]
local workflows = {}

---@param on_loaded? fun()
function M.load_workflows(on_loaded)
  server.request("amends/workflows", nil, function(list)
    workflows = vim.tbl_map(function(workflow)
      return workflow.name
    end, list)
    if on_loaded then
      on_loaded()
    end
  end)
end

---@param name string
---@return amends.Handler
local function workflow(name)
  return in_file(function(place)
    M.load_workflows(function()
      if not vim.list_contains(workflows, name) then
        return warn(("there is no command or workflow `%s`; see :help :Amends"):format(name))
      end
      execute("amends.workflow", place, { name = name })
    end)
  end)
end

---@return string[]
function M.names()
  return vim.tbl_keys(commands)
end

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, words = call.args:match("^%s*(%S*)%s*(.-)%s*$")
  local handle = name == "" and in_file(menu) or commands[name] or workflow(name)
  handle(places.of(call), words ~= "" and words or nil)
end

---@param lead string
---@param line string
---@param cursor integer
---@return string[]
function M.complete(lead, line, cursor)
  local before = line:sub(1, cursor - #lead):match("Am%a*%s+(.*)$") or ""
  local names = {}
  if before == "" then
    names = vim.list_extend(M.names(), workflows)
  elseif before:find("^model%s+$") then
    names = models.names()
  end
  names = vim.tbl_filter(function(name)
    return vim.startswith(name, lead) and name:find("^[%w_./:-]+$") ~= nil
  end, vim.list.unique(names))
  table.sort(names)
  return names
end

return M
