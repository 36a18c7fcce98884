-- Chooses a model, with its key or address, until Neovim exits.
local ask = require("amends.ask")
local options = require("amends.options")
local server = require("amends.server")
local text = require("amends.text")

local M = {}

local OTHER = { name = "Another…", detail = "PROVIDER/ID, such as openrouter/vendor/model" }

---@param model amends.Model
local function describe(model)
  local lacks_key = model.keyVariable and not model.hasKey
  local need = lacks_key and " · needs a key" or model.needsUrl and " · needs an address" or ""
  return vim.fn.printf("%-16S ", model.name) .. model.detail .. need
end

---@param variable string
---@return boolean is_given
local function ask_for_key(variable)
  local key = ask.secret(variable .. " (kept until Neovim exits)")
  options.keys[variable] = key or options.keys[variable]
  return key ~= nil
end

---@param on_done fun(is_chosen: boolean)
local function failing(on_done)
  return function(message)
    text.notify(message, vim.log.levels.WARN)
    on_done(false)
  end
end

---@param model amends.Model|{ name: string }
---@param on_done fun(is_chosen: boolean)
local function choose(model, on_done)
  local function send(url)
    local before = options.chosen
    options.chosen = { model = model.name, provider_url = url }
    server.configure(function()
      text.notify("the model is " .. model.name)
      on_done(true)
    end, function(message)
      options.chosen = before
      failing(on_done)(message)
    end)
  end
  if model.keyVariable and not model.hasKey and not ask_for_key(model.keyVariable) then
    on_done(false)
  elseif model.needsUrl then
    ask.line("Address of " .. model.name .. ", such as http://localhost:8000/v1", function(url)
      if url and url ~= "" then
        send(url)
      else
        on_done(false)
      end
    end)
  else
    send()
  end
end

---@param name? string asked for if left out
---@param on_done? fun(is_chosen: boolean)
function M.pick(name, on_done)
  on_done = on_done or function() end
  server.request("amends/models", nil, function(models)
    local function choose_named(wanted)
      if not wanted or wanted == "" then
        return on_done(false)
      end
      local known = vim.iter(models):find(function(model)
        return model.name == wanted
      end)
      choose(known or { name = wanted }, on_done)
    end
    if name then
      return choose_named(name)
    end
    ask.choice(
      "Model",
      vim.list_extend(vim.list_slice(models), { OTHER }),
      describe,
      function(model)
        if model == OTHER then
          ask.line("Model", choose_named)
        else
          choose_named(model and model.name)
        end
      end
    )
  end, failing(on_done))
end

---For completion, which cannot wait long.
---@return string[]
function M.names()
  return vim.tbl_map(function(model)
    return model.name
  end, server.request_now("amends/models", 500) or {})
end

---@param variable? string asked for if left out
function M.enter_key(variable)
  local function enter(chosen)
    if chosen and ask_for_key(chosen) then
      server.configure()
    end
  end
  if variable then
    return enter(variable)
  end
  server.request("amends/models", nil, function(models)
    local variables = vim.iter(models):map(function(model)
      return model.keyVariable
    end)
    ask.choice("Key", vim.list.unique(variables:totable()), tostring, enter)
  end)
end

return M
