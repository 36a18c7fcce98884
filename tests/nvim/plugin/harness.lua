-- Adds a user to the harness: one who types commands, reads the screen and answers questions.
local M = require("harness")
local model = require("plugin.model")

assert(vim.g.loaded_amends, "the plugin is not installed; run `amends setup nvim`")
local runs = require("amends.runs")

vim.o.showmode = false
M.edit_method = "amends/applyEdit"

-- The plugin does.
function M.start_amends() end

function vim.notify(message)
  table.insert(M.messages, message)
end

function M.told()
  local told = vim.deepcopy(M.messages)
  for _, run in ipairs(runs.list()) do
    table.insert(told, run.status .. ": " .. run.message)
  end
  return table.concat(told, "\n")
end

-- Questions stay open until a scenario answers them, as they do in a picker plugin.
local questions = {}

function vim.ui.input(options, reply)
  table.insert(questions, { prompt = options.prompt, reply = reply })
end

function vim.ui.select(items, options, reply)
  local labels = vim.tbl_map(options.format_item or tostring, items)
  -- Nothing is downloaded, whichever search is the first in prose.
  if labels[1] == "Set up" then
    return reply(nil)
  end
  table.insert(
    questions,
    { prompt = options.prompt, labels = labels, items = items, reply = reply }
  )
end

function M.is_asked()
  return #questions > 0
end

function M.question()
  M.wait("a question", M.is_asked)
  return questions[1]
end

function M.answer(line)
  M.same(M.question().labels, nil)
  table.remove(questions, 1).reply(line)
end

function M.choose(pattern)
  local question = M.question()
  for index, label in ipairs(question.labels) do
    if label:find(pattern) then
      return table.remove(questions, 1).reply(question.items[index], index)
    end
  end
  error(pattern .. " is not among " .. vim.inspect(question.labels))
end

function M.has(text, words)
  assert(text:find(words, 1, true), words .. " is not in:\n" .. text)
end

function M.lacks(text, words)
  assert(not text:find(words, 1, true), words .. " is in:\n" .. text)
end

function M.keys(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

function M.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), "\n")
end

-- Waits until `read()` holds all the words, and gives it.
function M.see(read, ...)
  local words = { ... }
  local is_seen, problem = pcall(M.wait, table.concat(words, ", "), function()
    local text = read()
    return vim.iter(words):all(function(word)
      return text:find(word, 1, true) ~= nil
    end)
  end)
  assert(is_seen, ("%s\nin:\n%s"):format(problem, read()))
  return read()
end

function M.panel_window()
  return vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(window)
    return vim.bo[vim.api.nvim_win_get_buf(window)].filetype == "amends"
  end)
end

function M.panel()
  return M.panel_window() and M.text(vim.api.nvim_win_get_buf(M.panel_window())) or ""
end

function M.screen()
  vim.cmd("redraw!")
  local rows = {}
  for row = 1, vim.o.lines do
    rows[row] = table.concat(vim.tbl_map(function(column)
      return vim.fn.screenstring(row, column)
    end, vim.fn.range(1, vim.o.columns)))
    rows[row] = rows[row]:gsub(" +$", "")
  end
  return (table.concat(rows, "\n"):gsub("\n[~\n]+\n", "\n"))
end

-- The Lean buffer that was opened last, wherever the focus is.
function M.code()
  return M.text(M.buffer)
end

function M.wait_for_server()
  M.wait("the server", function()
    M.client = vim.lsp.get_clients({ name = "amends", bufnr = M.buffer })[1]
    return M.client ~= nil and not M.client:is_stopped()
  end)
end

-- Opens a file without Lean's server, with the cursor on its first `sorry`.
function M.edit(name, lines)
  vim.fn.mkdir(vim.fs.dirname(name), "p")
  vim.fn.writefile(lines, name)
  vim.cmd.edit(vim.fn.fnameescape(name))
  M.buffer = vim.api.nvim_get_current_buf()
  vim.fn.search("sorry", "c")
  M.wait_for_server()
end

function M.restart()
  local old = M.client.id
  vim.cmd("Amends restart")
  M.wait("the old server's exit", function()
    return not vim.lsp.get_client_by_id(old)
  end)
  M.wait_for_server()
end

-- For what a script cannot have: a real start-up, and Insert mode that lasts.
function M.in_another_neovim(init, file, body)
  local command = { vim.v.progpath, "--embed", "--headless", "-n", "-i", "NONE", "-u", init, file }
  local editor = vim.fn.jobstart(command, { rpc = true })
  local function type_in(keys)
    vim.rpcrequest(editor, "nvim_input", keys)
  end
  local function evaluate(code)
    return vim.rpcrequest(editor, "nvim_exec_lua", "return " .. code, {})
  end
  local passed, problem = xpcall(function()
    M.wait("its server", function()
      return evaluate("#vim.lsp.get_clients({ bufnr = 0 })") > 0
    end)
    body(type_in, evaluate)
  end, debug.traceback)
  vim.rpcnotify(editor, "nvim_input", "<C-\\><C-n>:qall!<CR>")
  M.same(vim.fn.jobwait({ editor }, 120000), { 0 })
  assert(passed, problem)
end

-- Goes straight to the scripted model's planner, unless `settings` say otherwise.
function M.use_model(rules, settings)
  model.follow(rules)
  local usual = { model = "m", automation = false, repair_rounds = 0, premises = false }
  require("amends").setup({ settings = vim.tbl_extend("force", usual, settings or {}) })
end

function M.wait_for_phase(phase)
  M.wait("a run that is " .. phase, function()
    return runs.list()[1] ~= nil and runs.list()[1].phase == phase
  end)
  return runs.list()[1]
end

local clean_up = M.clean_up

function M.clean_up()
  while #questions > 0 do
    table.remove(questions).reply(nil)
  end
  local errors = vim.v.errmsg
  vim.v.errmsg = ""
  local done = {}
  M.wait("the end of the scenario's runs", function()
    for _, run in ipairs(runs.list()) do
      for _, action in ipairs(run.actions) do
        local key = table.concat({ run.id, run.phase, action.command })
        if
          (action.command == "amends.stop" or action.command == "amends.discard") and not done[key]
        then
          done[key] = true
          require("amends.server").execute(action)
        end
      end
    end
    return #runs.list() == 0
  end)
  model.reset()
  require("amends.options").chosen = {}
  require("amends").setup({})
  vim.cmd("silent tabonly | silent only")
  clean_up()
  M.same(errors, "")
end

return M
