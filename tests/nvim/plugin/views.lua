-- The tree of a run, its whiteboard and its repository.
local model = require("plugin.model")
local t = require("plugin.harness")

local scenarios = {}

function scenarios.the_tree_whiteboard_and_repository()
  local items = {
    { name = "idea", summary = "The idea.", text = "Induct on $n$." },
    { lean = true, text = model.lemma },
  }
  t.use_model({
    { when = { model.VERIFIER }, text = "Sound.\n\nVERDICT: CORRECT" },
    { when = { model.WORKER, "n * m = m * n" }, text = "It commutes." },
    { when = { model.WORKER }, calls = { { "lean_verify", { code = "#check Nat.mul_comm" } } } },
    model.step(3, { reasoning = "What next?", hang = true }),
    model.step(
      2,
      { calls = { { "write_whiteboard", { text = "Second plan." } } }, gate = "views" }
    ),
    model.step(1, {
      text = "Look around.",
      calls = {
        { "write_whiteboard", { text = "First plan." } },
        { "write_items", { items = items } },
        { "spawn", { tasks = { "Check a lemma." } } },
      },
    }),
  })
  t.edit("Views.lean", model.problem)
  vim.cmd("Amends prove")
  vim.cmd("Amends runs")
  t.lacks(t.see(t.panel, "✓ Step 1  Look around.", "● Step 2"), "Worker 1")
  for _, label in ipairs({ "✓ Step 1", "✓ Worker 1", "✓ Call 1", "✓ lean_verify" }) do
    t.go_to(label)
    t.keys("<CR>")
  end
  t.see(t.panel, "Details", "#check Nat.mul_comm", "n * m = m * n", "Verifier")

  t.lacks(t.panel(), "action: spawn")
  t.go_to("^    ▸ Details")
  t.keys("<CR>")
  t.see(t.panel, "action: spawn", "It commutes.")

  -- The cursor stays on its node when lines appear above it.
  local line = vim.api.nvim_get_current_line()
  vim.cmd("Amends steer Go on.")
  t.see(t.panel, "Go on.")
  t.same(vim.api.nvim_get_current_line(), line)

  t.keys("<Tab>")
  t.see(t.panel, "from Lean", "⊢ 2 * sumTo n", "unchecked", "First plan.")
  model.open_gate("views")
  t.lacks(t.see(t.panel, "Second plan."), "First plan.")

  t.keys("<Tab>")
  t.lacks(t.see(t.panel, "closed_form  checked by Lean", "idea  unchecked"), "Induct on")
  t.go_to("○ idea")
  t.keys("<CR>")
  t.has(t.panel(), "Induct on $n$.")
  t.go_to("✓ closed_form")
  t.keys("i")
  t.see(t.code, model.lemma .. "\n\n" .. model.statement)
  t.keys("o")
  t.same(vim.api.nvim_get_current_buf(), t.buffer)
end

function scenarios.hostile_text_stays_text()
  local attacks = {
    "<script>alert(1)</script> <img src=x>",
    "![image](file:///image.png) [link](command:amends.stop)",
    "%{execute('let g:is_attacked=1')} %!1+1",
    "escape\27[2J bell\7 return\r nul\0 c1\194\155 turn\226\128\174",
    "vim: set tabstop=13 filetype=lean :",
  }
  local hostile = table.concat(attacks, "\n")
  t.use_model({
    model.step(
      2,
      { text = attacks[4] .. attacks[3], calls = { { "spawn", { tasks = { hostile } } } } }
    ),
    model.step(1, {
      text = hostile,
      reasoning = hostile,
      calls = {
        { "write_whiteboard", { text = hostile } },
        { "write_items", { items = { { name = "note", summary = hostile, text = hostile } } } },
      },
    }),
  }, { approve_steps = true })
  vim.o.modeline, vim.o.conceallevel = true, 3
  vim.o.statusline = "%{%v:lua.require'amends'.status()%}"
  t.edit("Hostile.lean", model.problem)
  vim.cmd("Amends prove")
  t.wait_for_phase("approval")
  vim.cmd("Amends approve")
  vim.cmd("Amends runs")
  t.see(t.panel, "Next step: escape")

  local function check(...)
    for _, opened in ipairs({ ... }) do
      t.see(t.panel, opened)
      t.go_to(opened)
      t.keys("<CR>")
    end
    vim.cmd("resize 50")
    local shown = t.see(t.panel, attacks[1], attacks[2], attacks[3], attacks[5], "escape�[2J")
    assert(not shown:find("[%z\1-\9\11-\31]"), shown)
    t.lacks(shown, "\194\155")
    t.lacks(shown, "\226\128\174")
    -- This reads modelines, in a buffer that has them on.
    vim.cmd("doautocmd BufEnter")
    t.go_to("<script>")
    t.see(t.screen, "<script>alert(1)</script>", "(command:amends.stop)")
    t.same(
      { vim.bo.filetype, vim.bo.tabstop, vim.bo.modeline, vim.wo.conceallevel },
      { "amends", 8, false, 0 }
    )
    t.same(vim.lsp.get_clients({ bufnr = 0 }), {})
    t.keys("<Tab>")
  end
  check("✓ Step 1", "✓ Planner")
  check("unchecked")
  check("○ note")
  t.same(vim.g.is_attacked, nil)
  vim.cmd("set statusline& conceallevel&")
end

function scenarios.the_panel_leaves_other_windows_alone()
  t.edit("Windows2.lean", { "theorem a : 1 < 2 := sorry" })
  local code = vim.api.nvim_get_current_win()
  vim.wo.number = true
  local infoview = vim.api.nvim_open_win(vim.api.nvim_create_buf(false, true), false, {
    split = "right",
    width = 30,
  })
  vim.wo[infoview].winfixwidth = true
  local before = vim.fn.getwininfo(infoview)
  vim.api.nvim_set_current_win(infoview)
  vim.cmd("Amends runs")
  t.see(t.screen, "Runs  Whiteboard  Repository", "No runs yet.")
  for _, field in ipairs({ "width", "height", "wincol", "winrow" }) do
    t.same(vim.fn.getwininfo(infoview)[1][field], before[1][field])
  end
  t.same({ vim.wo.number, vim.wo[code].number, vim.wo[code].winbar }, { false, true, "" })
  -- A file that is opened in the panel's window gets the user's options.
  vim.cmd.edit("notes.txt")
  t.same({ vim.wo.number, vim.wo.winbar }, { true, "" })
  vim.cmd.bunload(vim.fn.bufnr("amends://runs"))
  vim.cmd("Amends runs")
  t.has(t.panel(), "No runs yet.")
  vim.cmd("Amends close")
  t.same(t.panel(), "")
  vim.cmd("windo set nonumber")
end

return scenarios
