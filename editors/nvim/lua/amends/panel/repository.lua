-- A run's lemmas and notes. Each opens in place.
local fetch = require("amends.panel.fetch")("amends/repository")
local runs = require("amends.runs")
local server = require("amends.server")
local signs = require("amends.highlights").signs
local summary = require("amends.panel.summary")

local M = {}

---@type table<string, boolean>
local is_open = {}

---@param page amends.Page
---@param run amends.Run
---@param item amends.Item
local function draw_item(page, run, item)
  local id = table.concat({ runs.generation, run.id, item.name }, ":")
  local function toggle()
    is_open[id] = not is_open[id]
  end
  page.subject = { id = id, run = run, item = item, on_enter = toggle }
  if item.isChecked then
    page:line(0, signs.done, { item.name, "AmendsTitle" }, { "  checked by Lean", "AmendsDone" })
  else
    page:line(
      0,
      { "○ ", "AmendsMuted" },
      { item.name, "AmendsTitle" },
      { "  unchecked", "AmendsWaiting" }
    )
  end
  if not is_open[id] then
    page:line(2, { item.summary })
  elseif item.isChecked then
    page:block(2, item.text, "AmendsCode")
  else
    page:markdown(item.text)
  end
  page:flow(2, {
    summary.button(nil, is_open[id] and "Close" or "Open", toggle),
    summary.button("i", item.insert.title, function()
      server.execute(item.insert)
    end),
  })
end

---@param page amends.Page
---@param run amends.Run
function M.draw(page, run)
  ---@type amends.Item[]?, string?
  local items, problem = fetch(run)
  if not items or #items == 0 then
    page:line(0, { problem or items and "No lemmas or notes yet." or "…", "AmendsMuted" })
  end
  for _, item in ipairs(items or {}) do
    page:gap()
    draw_item(page, run, item)
  end
end

return M
