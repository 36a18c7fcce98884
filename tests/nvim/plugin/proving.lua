-- Starting a run, and what becomes of its proof.
local model = require("plugin.model")
local t = require("plugin.harness")

local scenarios = {}

local REPAIR_ONLY = { repair_rounds = 2, planner = false }
local repair = { when = { model.REPAIR }, text = model.fenced(model.proof) }

function scenarios.a_lens_changes_in_place_after_an_edit()
  t.edit("Lens.lean", t.held({ "theorem a : 1 < 2 := sorry" }))
  t.see(t.screen, "Prove · With hint")
  t.keys("Odef above := 0<Esc>j0grx")
  t.choose("^Prove %[")
  t.has(t.see(t.screen, "Stop"), "Stop\ntheorem a")
  t.see(require("amends").status, "1 running")
  t.release()
  t.see(t.code, "theorem a : 1 < 2 := by omega")
  t.wait("the lens's removal", function()
    return not t.screen():find("Stop")
  end)
  t.same(model.asked(), 0)
  vim.cmd.undo()
  t.same(t.lines(), t.held({ "def above := 0", "theorem a : 1 < 2 := sorry" }))
end

function scenarios.a_range_a_mapping_and_the_whole_file()
  local function theorems(...)
    return vim
      .iter({ ... })
      :enumerate()
      :map(function(index, proof)
        return ("theorem t%d : %d < 9 := %s"):format(index, index, proof)
      end)
      :totable()
  end
  local function lands(...)
    t.see(t.code, table.concat(theorems(...), "\n"))
  end
  local hole, proof = "sorry", "by omega"
  t.edit("Range.lean", theorems(hole, hole, hole, hole, hole, hole))
  vim.cmd("2,3Amends prove")
  lands(hole, proof, proof, hole, hole, hole)
  t.keys("5G<Plug>(amends-prove)")
  lands(hole, proof, proof, hole, proof, hole)
  t.keys("gg$<Plug>(amends)")
  t.choose("^Prove this sorry$")
  lands(proof, proof, proof, hole, proof, hole)
  vim.cmd("Amends prove-file")
  lands(proof, proof, proof, proof, proof, proof)
end

function scenarios.a_hint_and_a_model_are_asked_for()
  t.use_model({ repair }, REPAIR_ONLY)
  local settings = vim.g.amends.settings
  settings.model = nil
  require("amends").setup({ settings = settings })
  t.edit("Hint.lean", model.problem)
  vim.cmd("Amends hint")
  for _ = 1, 2 do
    local question = t.question()
    -- Both the editor and the server go on while a question is open.
    assert(t.action("Prove this sorry"))
    if question.labels then
      t.choose("^m ")
    else
      t.answer("Induct on n | 100% sure")
    end
  end
  t.see(t.code, model.proof)
  t.same(model.asked(model.REPAIR, "Induct on n | 100% sure"), 1)
end

function scenarios.a_model_is_offered_when_automation_fails()
  model.follow({ repair })
  require("amends").setup({ settings = { time_per_sorry = "1ms", premises = false } })
  t.edit("Offer.lean", model.problem)
  vim.cmd("Amends prove")
  t.see(t.screen, "Try a model…")
  t.keys("5Ggrx")
  t.choose("^Try a model")
  t.question()
  t.same(model.asked(), 0)
  t.choose("^m ")
  t.see(t.code, model.proof)
end

function scenarios.a_question_waits_for_normal_mode()
  t.use_model({ repair }, REPAIR_ONLY)
  t.edit("Budget.lean", model.problem)
  local own, has_come = t.client.handlers["window/showMessageRequest"], false
  t.client.handlers["window/showMessageRequest"] = function(...)
    has_come, t.client.handlers["window/showMessageRequest"] = true, own
    return own(...)
  end
  vim.cmd("Amends prove-file")
  t.keys("v")
  t.wait("the server's question", function()
    return has_come
  end)
  assert(t.action("Prove this sorry"))
  t.same(t.is_asked(), false)
  t.keys("<Esc>")
  t.has(t.question().prompt, "may use $")
  t.choose("^Prove all")
  t.see(t.code, model.proof)
end

function scenarios.a_cancelled_question_starts_nothing()
  t.use_model({ repair }, REPAIR_ONLY)
  t.edit("Cancelled.lean", model.problem)
  vim.cmd("Amends hint")
  t.answer(nil)
  vim.cmd("Amends prove-with-model")
  t.choose("^Another")
  t.answer("")
  vim.cmd("Amends prove only this one")
  t.see(t.code, model.proof)
  t.same({ model.asked(), model.asked("only this one") }, { 1, 1 })
end

function scenarios.interrupting_the_built_in_picker_answers_the_server()
  vim.fn.writefile(model.problem, "Picker.lean")
  t.in_another_neovim("NORC", "Picker.lean", function(type_in, evaluate)
    type_in("G:Amends prove-with-model<CR>")
    t.wait("the picker", function()
      return evaluate("vim.fn.getcmdprompt()"):find("Type number") ~= nil
    end)
    type_in("<C-c>")
    t.wait("the command's end", function()
      return evaluate("vim.tbl_isempty(vim.lsp.get_clients()[1].requests)")
    end)
    t.same(evaluate("{ vim.v.errmsg, #require('amends.runs').list() }"), { "", 0 })
  end)
end

function scenarios.diff_discard_and_apply()
  local submit = { "submit_lean_proof", { proof = "exact closed_form n", helpers = model.lemma } }
  t.use_model({ model.step(1, { calls = { submit } }) })
  t.edit("Waiting.lean", model.problem)
  vim.cmd("Amends prove")
  t.see(t.screen, "Apply · Diff · Discard")
  t.see(require("amends").status, "1 needs you")
  vim.cmd("Amends diff")
  t.see(t.panel, "+ theorem closed_form", "-   sorry", "+   exact closed_form n")
  t.same(vim.lsp.get_clients({ bufnr = 0 }), {})
  t.keys("D")
  t.see(t.panel, "No runs")
  t.keys("q")
  t.same({ t.panel(), t.lines() }, { "", model.problem })

  vim.cmd("Amends prove")
  t.wait_for_phase("ready")
  vim.cmd("Amends apply")
  t.see(t.code, model.lemma, "  exact closed_form n")
  t.wait_for_phase("done")
  vim.cmd.undo()
  t.same(t.lines(), model.problem)
end

function scenarios.a_proof_that_lands_during_typing_has_its_own_undo()
  vim.fn.writefile(t.held({ "theorem a : 1 < 2 := sorry" }), "Undo.lean")
  t.in_another_neovim("NORC", "Undo.lean", function(type_in, evaluate)
    local function see(proof, comment)
      local expected = t.held({ "theorem a : 1 < 2 := " .. proof, comment })
      t.see(function()
        return table.concat(evaluate("vim.fn.getline(1, '$')"), "\n") .. "$"
      end, table.concat(expected, "\n") .. "$")
    end
    type_in("G:Amends prove<CR>o-- before")
    see("sorry", "-- before")
    t.release()
    see("by omega", "-- before")
    type_in(" and after<Esc>")
    see("by omega", "-- before and after")
    type_in("u")
    see("by omega", "-- before")
    type_in("u")
    see("sorry", "-- before")
    type_in("u")
    see("sorry", nil)
  end)
end

function scenarios.a_buffer_that_refuses_the_edit_keeps_the_proof()
  t.edit("Locked.lean", { "theorem a : 1 < 2 := sorry" })
  vim.bo.modifiable = false
  vim.cmd("Amends prove")
  t.wait_for_phase("ready")
  t.same(t.lines(), { "theorem a : 1 < 2 := sorry" })
  vim.bo.modifiable = true
  vim.cmd("Amends apply")
  t.see(t.code, "theorem a : 1 < 2 := by omega")
end

function scenarios.a_deleted_file_is_not_brought_back()
  t.use_model({ vim.tbl_extend("error", repair, { gate = "deleted" }) }, REPAIR_ONLY)
  t.edit("Deleted.lean", model.problem)
  vim.cmd("Amends prove")
  model.wait_until_asked(model.REPAIR)
  vim.cmd("bwipeout")
  vim.fn.delete("Deleted.lean")
  model.open_gate("deleted")
  t.wait("the run's end", function()
    return require("amends.runs").list()[1].phase ~= "running"
  end)
  t.same({ vim.fn.bufexists("Deleted.lean"), vim.fn.filereadable("Deleted.lean") }, { 0, 0 })
end

function scenarios.a_dependency_is_never_edited()
  local lines = { "theorem a : 1 < 2 := sorry" }
  t.edit(".lake/packages/other/Other.lean", lines)
  t.same(t.action("Prove this sorry"), nil)
  vim.cmd("Amends prove")
  t.wait_for_message("dependenc")
  t.same(t.lines(), lines)
  vim.fn.delete(".lake/packages/other", "rf")
end

return scenarios
