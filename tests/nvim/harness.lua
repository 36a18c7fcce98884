-- Drives real Neovim with Amends attached beside Lean's own server.
local M = {}

local amends, lake = arg[1], arg[2]
local root = vim.uv.cwd()

-- Lean waits at this command until `release`, so a scenario can act in the middle of a run.
M.hold = {
  "#eval show IO Unit from do",
  '  while !(← System.FilePath.pathExists "go") do IO.sleep 20',
}

M.messages, M.progress = {}, {}

function M.release()
  vim.fn.writefile({}, "go")
end

function M.wait(what, condition)
  assert(vim.wait(90000, condition, 20), what .. " never happened: " .. vim.inspect(M.messages))
end

function M.attach()
  local function remember(_, params)
    table.insert(M.messages, params.message)
  end
  vim.lsp.start({ name = "leanls", cmd = { lake, "serve" }, root_dir = root })
  local handlers = { ["window/showMessage"] = remember }
  vim.lsp.start({ name = "amends", cmd = { amends, "lsp" }, root_dir = root, handlers = handlers })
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
  assert(vim.fn.search(pattern, "ce") > 0, pattern)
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
    return table.concat(M.messages, "\n"):find(words, 1, true) ~= nil
  end)
end

function M.same(actual, expected)
  assert(
    vim.deep_equal(actual, expected),
    vim.inspect(actual) .. " is not " .. vim.inspect(expected)
  )
end

function M.run(scenarios)
  vim.api.nvim_create_autocmd("LspProgress", {
    callback = function(event)
      if vim.lsp.get_client_by_id(event.data.client_id).name == "amends" then
        table.insert(M.progress, vim.deepcopy(event.data.params))
      end
    end,
  })
  local failures = 0
  for name, scenario in vim.spairs(scenarios) do
    M.messages, M.progress = {}, {}
    vim.fn.delete("go")
    local passed, problem = xpcall(scenario, debug.traceback)
    io.write(name, ": ", passed and "ok" or problem, "\n")
    failures = failures + (passed and 0 or 1)
    M.release()
    vim.cmd("silent %bwipeout!")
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
