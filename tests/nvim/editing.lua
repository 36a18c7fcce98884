-- Proofs that land in a buffer which is being edited, with the plugin and without it.
local t = require("harness")

local held = t.held

local scenarios = {}

function scenarios.from_the_menu_at_the_name()
  t.open("Menu.lean", { "theorem named (n : Nat) : n < n + 1 := by", "  sorry" })
  t.wait("Lean's warning", function()
    return #vim.diagnostic.get(0) == 1
  end)
  t.go_to("theorem na")
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == "Prove this sorry"
    end,
  })
  t.wait_for_runs()
  t.same(t.lines(), { "theorem named (n : Nat) : n < n + 1 := by", "  omega" })
  t.wait("Lean's approval", function()
    return #vim.diagnostic.get(0) == 0
  end)
  t.same(vim.fn.readfile("Menu.lean")[2], "  sorry")
  vim.cmd.undo()
  t.same(t.lines()[2], "  sorry")
end

function scenarios.only_holes_offer_it()
  t.open("Words.lean", { "-- sorry", 'def s := "sorry"', "example : True := sorry" })
  for pattern, expected in pairs({
    ["-- so"] = false,
    ['"so'] = false,
    [":= s"] = true,
    [":= sorry"] = true,
  }) do
    t.go_to(pattern)
    t.same({ pattern, t.action("Prove this sorry") ~= nil }, { pattern, expected })
  end
end

function scenarios.typing_above_the_hole()
  t.open("Typing.lean", held({ "theorem one : 1 < 2 := sorry" }))
  t.prove("sorry")
  t.release()
  -- Keeps typing until the proof lands, so that edits cross the proof on its way.
  local typed = {}
  while t.count("end") == 0 do
    local line = "def typed" .. #typed .. " := 0"
    vim.api.nvim_buf_set_lines(0, 2 + #typed, 2 + #typed, true, { line })
    table.insert(typed, line)
    vim.wait(40 * #typed)
  end
  t.same(t.lines(), held(vim.list_extend(typed, { "theorem one : 1 < 2 := by omega" })))
end

function scenarios.a_first_keystroke_just_before_the_edit()
  t.open("Race.lean", { "theorem one : 1 < 2 := sorry" })
  local is_first, own = true, t.client.handlers[t.edit_method]
  t.client.handlers[t.edit_method] = function(...)
    if is_first then
      is_first = false
      vim.api.nvim_buf_set_lines(0, 0, 0, true, { "-- a line that is long enough to be hit" })
    end
    return (own or vim.lsp.handlers[t.edit_method])(...)
  end
  t.prove("sorry")
  t.wait_for_runs()
  t.client.handlers[t.edit_method] = own
  t.same(is_first, false)
  t.same(
    t.lines(),
    { "-- a line that is long enough to be hit", "theorem one : 1 < 2 := by omega" }
  )
end

function scenarios.two_runs_in_one_file()
  t.open(
    "Two.lean",
    held({ "theorem a : 1 < 2 := sorry", "theorem b : 2 < 3 ∧ 3 < 4 := ⟨sorry, sorry⟩" })
  )
  t.prove("2 := s")
  t.prove(", s")
  t.release()
  t.wait_for_runs()
  t.same(
    t.lines(),
    held({ "theorem a : 1 < 2 := by omega", "theorem b : 2 < 3 ∧ 3 < 4 := ⟨sorry, by omega⟩" })
  )
end

function scenarios.a_changed_statement()
  t.open("Changed.lean", held({ "theorem a : 1 < 2 := sorry" }))
  t.prove("sorry")
  vim.api.nvim_buf_set_text(0, 2, 16, 2, 17, { "3" })
  t.release()
  t.wait_for_message("the statement changed")
  t.same(t.lines(), held({ "theorem a : 1 < 3 := sorry" }))
end

function scenarios.a_closed_file()
  t.open("Closed.lean", held({ "theorem a : 1 < 2 := sorry" }))
  t.prove("sorry")
  vim.cmd("bwipeout")
  local elsewhere = held({ "-- changed while it was closed", "theorem a : 1 < 2 := sorry" })
  vim.fn.writefile(elsewhere, "Closed.lean")
  t.release()
  vim.wait(2000)
  t.same(vim.fn.bufexists("Closed.lean"), 0)

  vim.cmd.edit("Closed.lean")
  t.attach()
  t.wait_for_message("ready")
  t.go_to("sorry")
  t.wait("the offer", function()
    return t.action("Apply verified proof") ~= nil
  end)
  t.same(t.lines(), elsewhere)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == "Apply verified proof"
    end,
  })
  t.wait("the proof", function()
    return t.lines()[4] == "theorem a : 1 < 2 := by omega"
  end)
end

function scenarios.wide_letters_before_the_hole()
  t.open(
    "Wide.lean",
    { "theorem w (𝕜 : Type) (𝓍 : 𝕜) : 𝓍 = 𝓍 ∧ True := ⟨sorry, trivial⟩" }
  )
  t.prove("sorry")
  t.wait_for_runs()
  t.same(
    t.lines(),
    { "theorem w (𝕜 : Type) (𝓍 : 𝕜) : 𝓍 = 𝓍 ∧ True := ⟨rfl, trivial⟩" }
  )
end

function scenarios.windows_line_ends()
  local lines = {
    "def twice (n : Nat) := n + n",
    "theorem t : ∀ n, twice n = 2 * n ∧ n ≤ n * n := by",
    "  sorry",
  }
  t.open("Windows.lean", vim.split(table.concat(lines, "\r\n") .. "\r", "\n"))
  t.prove("sorry")
  t.wait_for_runs()
  vim.cmd("silent write")
  local saved = vim.fn.readblob("Windows.lean")
  assert(not saved:find("sorry") and not saved:find("[^\r]\n") and not saved:find("\r\r"), saved)
  t.same(vim.system({ arg[2], "env", "lean", "Windows.lean" }):wait().stdout, "")
end

function scenarios.cancelling()
  t.open("Cancel.lean", held({ "theorem a : 1 < 2 := sorry", "theorem b : 2 < 3 := sorry" }))
  t.prove("2 := s")
  t.client:notify("window/workDoneProgress/cancel", { token = t.progress[1].token })
  t.prove("3 := s")
  t.client:exec_cmd(t.action("Stop proving").command)
  t.wait_for_runs()
  t.same(t.progress[#t.progress].value.message, "stopped")
  t.same(t.lines(), held({ "theorem a : 1 < 2 := sorry", "theorem b : 2 < 3 := sorry" }))
end

return scenarios
