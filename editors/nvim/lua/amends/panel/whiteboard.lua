-- A run's goal, plan and dead ends, or a workflow's report.
local fetch = require("amends.panel.fetch")("amends/whiteboard")

local M = {}

local origins = {
  lean = { "  from Lean", "AmendsDone" },
  model = { "  a model's words, unchecked", "AmendsWaiting" },
  other = { "" },
}

---@param page amends.Page
---@param run amends.Run
function M.draw(page, run)
  ---@type amends.Section[]?, string?
  local sections, problem = fetch(run)
  if not sections or #sections == 0 then
    page:line(0, { problem or sections and "Nothing is written yet." or "…", "AmendsMuted" })
  end
  for _, section in ipairs(sections or {}) do
    page:gap()
    page.subject = { id = "section " .. section.title, run = run }
    page:line(0, { section.title, "AmendsTitle" }, origins[section.origin])
    page:markdown(section.markdown)
  end
end

return M
