-- Finding the server and Lean, options and keys, health and help.
local model = require("plugin.model")
local t = require("plugin.harness")

local scenarios = {}

local EASY = { "theorem a : 1 < 2 := sorry" }

local function health()
  vim.cmd("silent checkhealth amends")
  local report = t.see(t.text, "Amends ~")
  vim.cmd("bwipeout!")
  return report
end

-- Runs `body` with a server that started in another environment.
local function with_environment(variables, body)
  local before = {}
  for name, value in pairs(variables) do
    before[name], vim.env[name] = vim.env[name] or false, value
  end
  t.restart()
  local passed, problem = xpcall(body, debug.traceback)
  for name, value in pairs(before) do
    vim.env[name] = value or nil
  end
  t.restart()
  assert(passed, problem)
end

function scenarios.health_gives_advice()
  t.edit("Health.lean", EASY)
  local report = health()
  t.has(report, "The server answers")
  t.has(report, " at " .. vim.uv.fs_realpath(arg[1]))
  t.lacks(report, "ERROR")
  t.lacks(report, "WARNING")
  vim.g.amends = { binary = "/no/such/amends", panel = "inside", lens = false }
  report = health()
  t.has(report, "/no/such/amends, which is not a program")
  t.has(report, "amends setup nvim")
  t.has(report, "panel must be one of")
  t.has(report, "lens is not an option")
end

function scenarios.lean_is_not_on_the_path()
  t.edit("NoLean.lean", EASY)
  with_environment({ PATH = "/nowhere", ELAN_HOME = "/nowhere" }, function()
    t.has(health(), "Install elan")
    vim.cmd("Amends prove")
    t.wait_for_message("elan")
    t.same(t.lines(), EASY)
  end)
end

function scenarios.a_key_is_asked_for_and_written_nowhere()
  local config = vim.fn.readfile(vim.env.XDG_CONFIG_HOME .. "/amends/config.toml")
  local folder = vim.fn.tempname()
  vim.fn.mkdir(folder .. "/amends", "p")
  vim.fn.writefile(
    vim
      .iter(config)
      :map(function(line)
        return line == "[models.m]" and { line, 'key_variable = "AMENDS_TEST_KEY"' } or { line }
      end)
      :flatten()
      :totable(),
    folder .. "/amends/config.toml"
  )
  t.use_model({ model.step(1, { calls = { model.submit(model.proof) } }) })
  t.edit("Key.lean", model.problem)
  local key = "a-key-for-" .. vim.fn.getpid()
  with_environment({ XDG_CONFIG_HOME = folder }, function()
    t.has(health(), "Export AMENDS_TEST_KEY")
    function vim.fn.inputsecret(prompt)
      t.has(prompt, "AMENDS_TEST_KEY")
      return key
    end
    vim.cmd("Amends prove-with-model")
    t.choose("^m .*needs a key")
    t.see(t.code, model.proof)
    t.has(health(), "The model is m")

    require("amends.options").keys = {}
    t.restart()
    t.has(health(), "Export AMENDS_TEST_KEY")
    vim.cmd("Amends key")
    t.choose("^AMENDS_TEST_KEY$")
    t.has(health(), "The model is m")
  end)
  local places = { ".", folder, vim.fn.stdpath("state"), vim.fn.stdpath("data") }
  t.same(vim.system(vim.list_extend({ "grep", "-rl", key }, places)):wait().stdout, "")
  t.lacks(t.told() .. vim.inspect(vim.g.amends) .. vim.inspect(vim.fn.environ()), key)
end

function scenarios.a_model_of_your_own_needs_an_address()
  t.edit("Address.lean", EASY)
  local function settings()
    return require("amends.options").configuration().settings
  end
  vim.cmd("Amends model")
  t.choose("^leanstral .*needs an address")
  t.answer("http://127.0.0.1:1/v1")
  t.wait_for_message("the model is leanstral")
  t.same(settings(), { model = "leanstral", provider_url = "http://127.0.0.1:1/v1" })
  vim.cmd("Amends model m")
  t.wait_for_message("the model is m")
  t.same(settings(), { model = "m" })
end

function scenarios.one_server_takes_every_project()
  t.edit("First.lean", EASY)
  local first = t.client.id
  local other = vim.fn.tempname()
  vim.fn.mkdir(other, "p")
  vim.fn.writefile({ 'name = "other"' }, other .. "/lakefile.toml")
  t.edit(other .. "/Second.lean", EASY)
  t.same({ t.client.id, vim.lsp.buf.list_workspace_folders() }, { first, {} })
  vim.cmd("Amends prove")
  t.see(t.code, "by omega")
end

function scenarios.a_configuration_by_hand_starts_no_second_server()
  vim.fn.writefile(EASY, "ByHand.lean")
  vim.fn.writefile(
    vim.split(
      [[
vim.lsp.config("amends", {
  cmd = { "amends", "lsp" },
  filetypes = { "lean" },
  root_markers = { "lakefile.toml", "lakefile.lean", "lean-toolchain" },
})
vim.lsp.enable("amends")]],
      "\n"
    ),
    "by_hand.lua"
  )
  t.in_another_neovim("by_hand.lua", "ByHand.lean", function(type_in, evaluate)
    type_in(":Amends prove<CR>")
    t.see(function()
      return evaluate("vim.fn.getline(1)")
    end, "by omega")
    t.same(evaluate("#require('amends.runs').list() > 0"), true)
    t.same(evaluate("#vim.lsp.get_clients({ _uninitialized = true })"), 1)
    t.same(evaluate("#vim.lsp.buf.list_workspace_folders()"), 0)
  end)
end

function scenarios.the_server_ends_with_the_editor_though_a_question_is_open()
  vim.fn.writefile(EASY, "Quit.lean")
  local server
  t.in_another_neovim("NORC", "Quit.lean", function(type_in, evaluate)
    server = evaluate("vim.api.nvim_get_proc_children(vim.fn.getpid())[1]")
    t.same(type(server), "number")
    type_in(":lua function vim.ui.select() vim.g.is_asked = true end<CR>")
    type_in(":Amends prove-with-model<CR>")
    t.wait("the question", function()
      return evaluate("vim.g.is_asked == true")
    end)
  end)
  local has_ended, problem = pcall(t.wait, "the server's exit", function()
    -- Where nothing collects orphans, one that has ended keeps its id.
    local state = vim.system({ "ps", "-o", "stat=", "-p", tostring(server) }):wait().stdout
    return state == "" or state:find("Z") ~= nil
  end)
  if not has_ended then
    vim.uv.kill(server, "sigterm")
    error(problem)
  end
end

function scenarios.completion_and_mistakes()
  vim.cmd("Amends prove")
  t.wait_for_message("needs a Lean file")
  t.edit("Complete.lean", EASY)
  local function completed(line)
    return vim.fn.getcompletion(line, "cmdline")
  end
  t.same(completed("Amends pro"), { "prove", "prove-file", "prove-with-model" })
  t.same(completed("1,2Amends form"), { "formalize" })
  t.same(completed("Amends prove "), {})
  t.wait("the models' names", function()
    return vim.list_contains(completed("Amends model "), "m")
  end)
  vim.cmd("Amends nonsense")
  t.wait_for_message("no command or workflow `nonsense`")
end

-- The list is a stand-in, so that this holds whichever workflows the server has.
function scenarios.a_workflow_is_completed_and_sent_with_its_place()
  t.edit("Workflow.lean", EASY)
  local client, sent = t.client, nil
  local request = client.request
  function client.request(_, method, params, reply, ...)
    if method == "amends/workflows" then
      reply(nil, { { name = "polish", summary = "" } })
    elseif method == "workspace/executeCommand" then
      sent = params
    else
      return request(client, method, params, reply, ...)
    end
    return true
  end
  vim.cmd("1Amends polish")
  client.request = nil
  local range =
    { start = { line = 0, character = 0 }, ["end"] = { line = 0, character = #EASY[1] } }
  local place = { uri = vim.uri_from_bufnr(0), range = range, name = "polish" }
  t.same(sent, { command = "amends.workflow", arguments = { place } })
  t.same(vim.fn.getcompletion("Amends pol", "cmdline"), { "polish" })
end

function scenarios.the_help_is_complete()
  vim.cmd.help("amends")
  local help, path = t.text(), vim.api.nvim_buf_get_name(0)
  t.same(vim.fs.basename(path), "amends.txt")
  for _, name in ipairs(require("amends.commands").names()) do
    t.has(help, "Amends " .. name)
    assert(vim.fn.maparg(("<Plug>(amends-%s)"):format(name), "n") ~= "", name)
  end
  for group in pairs(vim.api.nvim_get_hl(0, {})) do
    if vim.startswith(group, "Amends") then
      t.has(help, group)
    end
  end
  local copy = vim.fn.tempname()
  vim.fn.mkdir(copy)
  vim.fn.writefile(t.lines(), copy .. "/amends.txt")
  vim.cmd.helptags(copy)
  t.same(vim.fn.readfile(vim.fs.dirname(path) .. "/tags"), vim.fn.readfile(copy .. "/tags"))
end

return scenarios
