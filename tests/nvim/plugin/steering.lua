-- Steering a planner from the command line and from the panel.
local model = require("plugin.model")
local t = require("plugin.harness")

local scenarios = {}

local note = { "write_whiteboard", { text = "Try induction." } }

local function start(name, rules, settings)
  t.use_model(rules, settings)
  t.edit(name, model.problem)
  vim.cmd("Amends prove")
  vim.cmd("Amends runs")
end

function scenarios.hints_are_queued_and_then_read()
  start("Steer.lean", {
    model.step(2, { calls = { model.submit(model.proof) }, gate = "steer-2" }),
    model.step(1, { calls = { note }, gate = "steer-1" }),
  })
  t.see(t.panel, "[s] Steer")
  model.wait_until_asked("# Step 1")
  t.keys("s")
  t.answer("Use grind.")
  vim.cmd("Amends steer Unfold sumTo.")
  t.see(t.panel, "Hint, queued: Use grind.", "Hint, queued: Unfold sumTo.")
  model.open_gate("steer-1")
  model.wait_until_asked("# Step 2", "Use grind.", "Unfold sumTo.")
  t.see(t.panel, "Hint, read: Use grind.")
  model.open_gate("steer-2")
  t.see(t.code, model.proof)
end

function scenarios.steps_are_rejected_and_approved()
  start("Approve.lean", {
    model.step(4, { calls = { model.submit(model.proof) } }),
    model.step(3, { text = "Third plan.", calls = { note } }),
    model.step(2, { text = "Second plan.", calls = { note } }),
    model.step(1, { text = "First plan.", calls = { { "spawn", { tasks = { "Guess." } } } } }),
  }, { approve_steps = true })
  t.see(t.panel, "Next step: First plan.", "Guess.", "[a] Approve", "[r] Reject")
  t.see(require("amends").status, "1 needs you")
  t.keys("r")
  t.answer("No guessing.")
  t.see(t.panel, "Next step: Second plan.")
  t.same({ model.asked("# Step 2", "No guessing."), model.asked(model.WORKER) }, { 1, 0 })
  t.go_to("] Approve")
  t.keys("<CR>")
  t.see(t.panel, "Next step: Third plan.")
  t.same(model.asked("# Step 4"), 0)
  t.keys("A")
  t.see(t.code, model.proof)
end

function scenarios.stopping_stops_the_spending()
  start("Stop.lean", {
    model.step(2, { calls = { note }, gate = "stop" }),
    model.step(1, { calls = { note } }),
  })
  model.wait_until_asked("# Step 2")
  t.see(t.panel, "$0.")
  t.keys("x")
  t.wait_for_message("topped")
  t.lacks(require("amends").status(), "running")
  -- Were the run alive, this answer would bring its third request long before another run ends.
  model.open_gate("stop")
  require("amends").setup({})
  t.keys("q")
  t.edit("AfterStop.lean", { "theorem a : 1 < 2 := sorry" })
  vim.cmd("Amends prove")
  t.see(t.code, "omega")
  t.same(model.asked(), 2)
end

function scenarios.a_run_continues_with_more_budget()
  start("Continue.lean", {
    model.step(1, { calls = { model.submit(model.proof) } }),
  }, { max_cost = 0.0001 })
  t.see(t.panel, "[c] Continue for $1 more")
  t.same(model.asked(), 0)
  vim.cmd("Amends continue")
  t.see(t.code, model.proof)
end

function scenarios.a_changed_statement_stops_the_spending()
  start("Restated.lean", { model.step(1, { reasoning = "Thinking.", hang = true }) })
  t.see(t.panel, "Thinking.")
  vim.api.nvim_buf_set_text(t.buffer, 4, 25, 4, 26, { "3" })
  t.see(t.panel, "the statement changed")
  t.lacks(require("amends").status(), "running")
  t.same(model.asked(), 1)
end

function scenarios.pausing_and_interrupting()
  start("Interrupt.lean", {
    { when = { model.WORKER, "Wander." }, text = "Wandering off", hang = true },
    { when = { model.WORKER, "Linger." }, text = "Lingering on", hang = true },
    model.step(2, { calls = { model.submit(model.proof) } }),
    model.step(1, { calls = { { "spawn", { tasks = { "Wander.", "Linger." } } } } }),
  }, { verifier = false })
  t.see(t.panel, "Wandering off", "Lingering on")
  t.keys("p")
  t.see(t.panel, "[c] Resume")
  t.go_to("Wandering off")
  t.keys("I")
  t.wait("one worker's end", function()
    return not t.panel():find("● Worker 1")
  end)
  t.has(t.panel(), "● Worker 2")
  vim.cmd("Amends interrupt")
  t.wait("the other's end", function()
    return not t.panel():find("● Worker")
  end)
  t.same(model.asked("# Step 2"), 0)
  vim.cmd("Amends resume")
  t.see(t.code, model.proof)
  t.same(model.asked("# Step 2", "the user interrupted it"), 1)
end

-- The total comes with the first of several changes, so it can be ahead of the runs.
local function wait_until_running(count)
  t.see(require("amends").status, count .. " running")
  t.wait("each run's own change", function()
    return #vim.tbl_filter(function(run)
      return run.phase == "running"
    end, require("amends.runs").list()) == count
  end)
end

function scenarios.a_command_finds_its_run()
  t.edit(
    "Which.lean",
    t.held({
      "theorem a : 1 < 2 := sorry",
      "theorem b : 2 < 3 := sorry",
      "theorem c : 3 < 4 := sorry",
    })
  )
  vim.cmd("Amends approve")
  t.wait_for_message("no run can take `approve`")
  for line = 3, 5 do
    vim.cmd(line .. "Amends prove")
  end
  wait_until_running(3)
  t.keys("4G<Plug>(amends-stop)")
  wait_until_running(2)
  t.keys("gg<Plug>(amends-stop)")
  t.same(#t.question().labels, 2)
  t.choose("^a ")
  wait_until_running(1)
  t.release()
  t.see(t.code, "1 < 2 := sorry", "2 < 3 := sorry", "3 < 4 := by omega")
end

function scenarios.a_run_resumes_after_a_restart()
  start("Resume.lean", {
    model.step(2, { reasoning = "Halfway.", hang = true }),
    model.step(1, { text = "Take a note.", calls = { note } }),
  })
  t.see(t.panel, "Halfway.")
  t.restart()
  t.see(t.panel, "[c] Resume")
  t.keys("gg<CR>")
  t.see(t.panel, "Step 1", "Take a note.")
  model.follow({ model.step(2, { calls = { model.submit(model.proof) } }) })
  t.keys("c")
  t.see(t.code, model.proof)
  t.same(model.asked("You lead the search") - model.asked("# Step 2"), 1)
end

return scenarios
