-- What a run would change. It is a unified diff: diff mode would alter the user's own window,
-- and a new tab would open a second infoview.
local edits = require("amends.edit")
local runs = require("amends.runs")

local M = {}

local groups = { ["+"] = "AmendsAdded", ["-"] = "AmendsRemoved" }

---@type { run?: integer, proposal?: string, lines?: string[] }
local shown = {}

---@param diff amends.Diff
function M.set(diff)
  local buffer = edits.buffer_of(diff.uri)
  local before = buffer and edits.text_of(buffer) or ""
  local after = diff.after:gsub("\r\n", "\n")
  local unified = vim.text.diff(before, after, { ctxlen = 2, indent_heuristic = true })
  ---@cast unified string
  local run = runs.get(diff.run)
  shown = {
    run = diff.run,
    proposal = run and run.proposal,
    lines = vim.split(unified, "\n", { trimempty = true }),
  }
end

---@param page amends.Page
---@param run amends.Run
function M.draw(page, run)
  if run.id ~= shown.run or run.proposal ~= shown.proposal then
    return page:line(0, { "This diff is out of date.", "AmendsMuted" })
  end
  for _, line in ipairs(shown.lines) do
    local start = line:match("^@@ %-(%d+)")
    if start then
      page:gap()
      page:line(0, { "Line " .. (start == "0" and "1" or start), "AmendsMuted" })
    elseif not line:find("^\\") then
      page:line(0, { line:sub(1, 1) .. " " .. line:sub(2), groups[line:sub(1, 1)] })
    end
  end
end

return M
