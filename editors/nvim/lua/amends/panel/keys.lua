-- The keys of the side buffers.
local actions = require("amends.actions")
local server = require("amends.server")
local text = require("amends.text")
local windows = require("amends.panel.window")

local M = {}

---@param run amends.Run
local function go_to(run)
  local code = windows.code()
  if code then
    vim.api.nvim_set_current_win(code)
  else
    vim.cmd("aboveleft new")
  end
  local start = run.range and run.range.start
  local place = { uri = run.uri, range = start and { start = start, ["end"] = start } }
  vim.lsp.util.show_document(place, "utf-16", { focus = true, reuse_win = true })
end

---@param key string
---@param subject amends.Subject
local function act(key, subject)
  for _, action in ipairs(subject.run and actions.of(subject.run) or {}) do
    if actions.keys[action.verb] == key then
      return action.run(nil, subject.node)
    end
  end
  text.notify(("no action here has the key %s"):format(key))
end

---@param buffer integer
---@param panel amends.Panel
function M.map(buffer, panel)
  ---@param handle fun(subject: amends.Subject)
  local function map(key, description, handle)
    vim.keymap.set("n", key, function()
      handle(panel.subject_at_cursor())
    end, { buffer = buffer, nowait = true, desc = "Amends: " .. description })
  end
  local verbs = vim.defaulttable()
  for verb, key in vim.spairs(actions.keys) do
    table.insert(verbs[key], verb)
  end
  for key, names in pairs(verbs) do
    map(key, table.concat(names, " or "), function(subject)
      act(key, subject)
    end)
  end
  map("i", "insert the item", function(subject)
    if subject.item then
      server.execute(subject.item.insert)
    end
  end)
  map("o", "go to the run's declaration", function(subject)
    if subject.run then
      go_to(subject.run)
    end
  end)
  map("<CR>", "open, close or do", panel.press)
  map("<Tab>", "next view", function()
    panel.cycle(1)
  end)
  map("<S-Tab>", "previous view", function()
    panel.cycle(-1)
  end)
  map("q", "close", panel.close)
  map("g?", "help", function()
    vim.cmd.help("amends-panel")
  end)
end

return M
