-- From prose to a statement, always by way of a preview.
local model = require("plugin.model")
local t = require("plugin.harness")

local scenarios = {}

local STATEMENT = "theorem undo (a b : Nat) : a - b + b = a := sorry"
local PROSE = "Subtracting and then adding changes nothing."
local READING = "Truncated subtraction is undone by addition."

local function use_model()
  t.use_model({
    { when = { "You formalize" }, text = model.fenced(STATEMENT) },
    { when = { "You read Lean" }, text = READING },
  })
end

local function see_preview()
  local window = vim.api.nvim_get_current_win()
  t.see(t.panel, PROSE, "a - b + b = a", READING, "[a] Apply", "Natural subtraction")
  t.same(vim.api.nvim_get_current_win(), window)
  t.same(model.asked("You read Lean", PROSE), 0)
end

function scenarios.formalizing_a_comment()
  use_model()
  local lines = { "def first := 1", "", "-- " .. PROSE, "", "def last := 2" }
  t.edit("Comment.lean", lines)
  t.keys("3Gw<Plug>(amends-formalize)")
  see_preview()
  t.same(t.lines(), lines)
  vim.cmd("Amends apply")
  t.see(t.code, "/-- " .. PROSE .. " -/\ntheorem undo", "def last := 2")
  vim.cmd.undo()
  t.same(t.lines(), lines)
end

function scenarios.formalizing_a_selection_in_markdown()
  use_model()
  t.edit("Target.lean", { "def first := 1" })
  vim.fn.writefile({ "# Notes", "", "Über 𝕜. " .. PROSE .. " Leave this out." }, "Notes.md")
  vim.cmd.edit("Notes.md")
  t.same(vim.lsp.get_clients({ bufnr = 0, _uninitialized = true }), {})
  t.keys("3GfSvf.<Plug>(amends-formalize)")
  see_preview()
  t.same({ model.asked("Über"), model.asked("Leave this") }, { 0, 0 })
  t.keys("<C-w>wa")
  t.see(t.code, "def first := 1\n\n/-- " .. PROSE .. " -/\ntheorem undo")
  assert(vim.endswith(t.code(), "sorry"), t.code())
  t.wait_for_phase("done")
end

return scenarios
