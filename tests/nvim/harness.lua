-- Drives real Neovim with Amends attached beside Lean's own server.
-- A spec's arguments are the paths of `amends` and `lake`, then any scenarios to run alone.
local M = {}

local amends, lake = arg[1], arg[2]
local root = vim.uv.cwd()

-- Lean waits at this command until `release`, so a scenario can act in the middle of a run.
local hold = {
  "#eval show IO Unit from do",
  '  while !(← System.FilePath.pathExists "go") do IO.sleep 20',
}

M.messages, M.progress = {}, {}
M.edit_method = "workspace/applyEdit"

function M.held(lines)
  return vim.list_extend(vim.deepcopy(hold), lines)
end

function M.release()
  vim.fn.writefile({}, "go")
end

-- All that Amends has told the user.
function M.told()
  return table.concat(M.messages, "\n")
end

function M.wait(what, condition)
  if not vim.wait(tonumber(vim.env.AMENDS_TEST_PATIENCE or 120) * 1000, condition, 20) then
    error(what .. " never happened:\n" .. M.told(), 2)
  end
end

function M.start_amends()
  local function remember(_, params)
    table.insert(M.messages, params.message)
  end
  local handlers = { ["window/showMessage"] = remember }
  vim.lsp.start({ name = "amends", cmd = { amends, "lsp" }, root_dir = root, handlers = handlers })
end

function M.attach()
  vim.lsp.start({ name = "leanls", cmd = { lake, "serve" }, root_dir = root })
  M.start_amends()
  M.wait("attaching", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 2
  end)
  M.client = vim.lsp.get_clients({ name = "amends" })[1]
end

function M.open(name, lines)
  vim.fn.writefile(lines, name)
  vim.cmd.edit(name)
  M.attach()
end

function M.lines()
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

-- Puts the cursor on the last character of the first match.
function M.go_to(pattern)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(
    vim.fn.search(pattern, "ce") > 0,
    pattern .. " is not in:\n" .. table.concat(M.lines(), "\n")
  )
end

-- Asks Amends alone: the menu would also wait for Lean, which may be held up.
function M.action(title)
  local params = vim.lsp.util.make_range_params(0, M.client.offset_encoding)
  params.context = { diagnostics = {} }
  local actions = M.client:request_sync("textDocument/codeAction", params, 60000, 0).result
  return vim.iter(actions):find(function(action)
    return action.title == title
  end)
end

function M.count(kind)
  return #vim.tbl_filter(function(event)
    return event.value.kind == kind
  end, M.progress)
end

function M.prove(pattern)
  local begun = M.count("begin")
  M.go_to(pattern)
  M.client:exec_cmd(assert(M.action("Prove this sorry")).command)
  M.wait("progress", function()
    return M.count("begin") > begun
  end)
end

function M.wait_for_runs()
  M.wait("the end of every run", function()
    return M.count("end") > 0 and M.count("end") == M.count("begin")
  end)
end

function M.wait_for_message(words)
  M.wait(words, function()
    return M.told():find(words, 1, true) ~= nil
  end)
end

function M.same(actual, expected)
  assert(
    vim.deep_equal(actual, expected),
    vim.inspect(actual) .. " is not " .. vim.inspect(expected)
  )
end

function M.clean_up()
  M.release()
  vim.cmd("silent %bwipeout!")
end

local function chosen(scenarios)
  local named = {}
  for _, name in ipairs(vim.list_slice(arg, 3)) do
    named[name] = assert(scenarios[name], "there is no scenario " .. name)
  end
  return next(named) and named or scenarios
end

function M.run(scenarios)
  vim.api.nvim_create_autocmd("LspProgress", {
    callback = function(event)
      local client = vim.lsp.get_client_by_id(event.data.client_id)
      if client and client.name == "amends" then
        table.insert(M.progress, vim.deepcopy(event.data.params))
      end
    end,
  })
  local failures = 0
  for name, scenario in vim.spairs(chosen(scenarios)) do
    M.messages, M.progress = {}, {}
    vim.fn.delete("go")
    local passed, problem = xpcall(scenario, debug.traceback)
    local is_clean, mess = xpcall(M.clean_up, debug.traceback)
    io.write(name, ": ", not passed and problem or not is_clean and mess or "ok", "\n")
    io.flush()
    failures = failures + (passed and is_clean and 0 or 1)
  end
  for _, client in ipairs(vim.lsp.get_clients()) do
    client:stop()
  end
  M.wait("the servers' exit", function()
    return #vim.lsp.get_clients() == 0
  end)
  io.write(failures == 0 and "all scenarios passed\n" or "")
  os.exit(failures)
end

return M
