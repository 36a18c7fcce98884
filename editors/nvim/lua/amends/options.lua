-- The user's options, and what they have chosen since Neovim started.
local M = {}

---@class amends.Options
---@field binary? string The path of `amends`.
---@field settings? table<string, any> As in `config.toml`, which they override.
---@field lenses? boolean
---@field panel? "auto"|"left"|"right"|"above"|"below"

local defaults = { settings = {}, lenses = true, panel = "auto" }

---@type table<string, fun(value: any): boolean, string>
local checks = {
  binary = function(value)
    return type(value) == "string", "a path"
  end,
  settings = function(value)
    return type(value) == "table" and value[1] == nil, "a table of names and values"
  end,
  lenses = function(value)
    return type(value) == "boolean", "true or false"
  end,
  panel = function(value)
    local sides = { "auto", "left", "right", "above", "below" }
    return vim.list_contains(sides, value), "one of " .. table.concat(sides, ", ")
  end,
}

---Settings from the model picker. They win over the options.
---@type table<string, string>
M.chosen = {}

---Keys that were typed in, by the name of their variable. They are written nowhere.
---@type table<string, string>
M.keys = {}

---@return amends.Options options with the default in place of any that is wrong
---@return string[] problems
function M.get()
  local options, problems = vim.deepcopy(defaults), {}
  local given = vim.g.amends or {}
  if type(given) ~= "table" then
    return options, { "vim.g.amends must be a table" }
  end
  for name, value in pairs(given) do
    if checks[name] then
      local is_valid, wanted = checks[name](value)
      if is_valid then
        options[name] = value
      else
        table.insert(problems, ("vim.g.amends.%s must be %s"):format(name, wanted))
      end
    else
      table.insert(problems, ("vim.g.amends.%s is not an option"):format(name))
    end
  end
  return options, problems
end

---An empty table would be sent as a list.
local function object(fields)
  return next(fields) and fields or vim.empty_dict()
end

---@return { settings: table, keys: table }
function M.configuration()
  local settings = vim.tbl_extend("force", M.get().settings, M.chosen)
  return { settings = object(settings), keys = object(M.keys) }
end

---The program that installed this plugin leaves its path beside `lua/`.
---@return string?
local function installer()
  local source = debug.getinfo(1, "S").source:sub(2)
  local file = vim.fn.fnamemodify(source, ":p:h:h:h") .. "/binary"
  return vim.fn.filereadable(file) == 1 and vim.fn.readfile(file)[1] or nil
end

---@return string? path
---@return string? problem
function M.binary()
  local given = M.get().binary
  if given then
    local path = vim.fn.exepath(vim.fs.normalize(given))
    if path == "" then
      return nil, ("vim.g.amends.binary is %s, which is not a program"):format(given)
    end
    return path
  end
  for _, candidate in ipairs({ installer() or "amends", "amends" }) do
    if vim.fn.executable(candidate) == 1 then
      return vim.fn.exepath(candidate)
    end
  end
  return nil, "the program amends is not on PATH"
end

return M
