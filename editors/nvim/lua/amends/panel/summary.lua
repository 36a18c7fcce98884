-- The lines that stand for a run at the top of every view.
local actions = require("amends.actions")
local signs = require("amends.highlights").signs
local text = require("amends.text")

local M = {}

---@param key? string
---@param title string
---@param on_enter fun()
---@return amends.Chunk[]
function M.button(key, title, on_enter)
  return {
    { key and ("[%s] "):format(key) or "[⏎] ", "AmendsKey", on_enter },
    { title, nil, on_enter },
  }
end

---@param page amends.Page
---@param run amends.Run
function M.draw(page, run)
  local file = vim.fs.basename(vim.uri_to_fname(run.uri))
  local title = text.shorten(run.title, page.width - 2)
  page:line(0, signs[run.phase], { title, "AmendsTitle" }, { "  " .. file, "AmendsMuted" })
  page:line(2, { run.status, signs[run.phase][2] })
  if run.message ~= run.status then
    page:block(2, run.message)
  end
  local buttons = {}
  for _, action in ipairs(actions.of(run)) do
    table.insert(buttons, M.button(actions.keys[action.verb], action.title, action.run))
  end
  page:flow(2, buttons)
  if run.approval then
    page:line(2, { "Next step: ", "AmendsWaiting" }, { run.approval.summary })
    page:block(4, run.approval.plan, "AmendsMuted")
  end
  for _, hint in ipairs(run.hints) do
    page:line(
      2,
      { hint.isRead and "Hint, read: " or "Hint, queued: ", "AmendsMuted" },
      { hint.text }
    )
  end
end

return M
