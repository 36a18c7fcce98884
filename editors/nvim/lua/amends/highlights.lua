-- Every colour comes from the user's colour scheme.
local M = {}

local links = {
  AmendsTitle = "Title",
  AmendsMuted = "Comment",
  AmendsKey = "Special",
  AmendsCode = "Identifier",
  AmendsRunning = "DiagnosticInfo",
  AmendsWaiting = "DiagnosticWarn",
  AmendsDone = "DiagnosticOk",
  AmendsFailed = "DiagnosticError",
  AmendsAdded = "Added",
  AmendsRemoved = "Removed",
  AmendsLens = "LspCodeLens",
  AmendsTab = "Comment",
  AmendsTabSelected = "PmenuSel",
}

---A sign and a colour for each phase of a run, and each state of a node.
---@type table<string, amends.Chunk>
M.signs = {
  waiting = { "○ ", "AmendsRunning" },
  running = { "● ", "AmendsRunning" },
  paused = { "‖ ", "AmendsWaiting" },
  approval = { "? ", "AmendsWaiting" },
  ready = { "◆ ", "AmendsWaiting" },
  resumable = { "‖ ", "AmendsWaiting" },
  done = { "✓ ", "AmendsDone" },
  ended = { "■ ", "AmendsMuted" },
  failed = { "✗ ", "AmendsFailed" },
}

function M.define()
  for name, link in pairs(links) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

return M
