-- A copy of what the server has said about its runs.
local server = require("amends.server")

local M = {}

---@class amends.Tree
---@field nodes table<string, amends.Node>
---@field order string[] parents before their children

local NOTHING = { active = 0, needYou = 0, status = "" }

---@type amends.Total
M.total = NOTHING

---@type table<integer, amends.Run>
local runs = {}
---@type table<integer, amends.Tree>
local trees = {}
---Runs with steps from before this server started, which have to be asked for.
---@type table<integer, true>
local has_history = {}

---Counts servers, because each numbers its runs afresh.
M.generation = 0

---Called when a run or any of its nodes changes.
M.on_update = function() end

---@param total amends.Total
local function announce(total)
  M.total = total
  M.on_update()
  vim.api.nvim_exec_autocmds("User", { pattern = "AmendsChanged", modeline = false })
  vim.cmd("redrawstatus!")
end

---@param id? integer
---@return amends.Run?
function M.get(id)
  return runs[id]
end

---@return amends.Run[] newest first
function M.list()
  local list = vim.tbl_values(runs)
  table.sort(list, function(a, b)
    return a.id > b.id
  end)
  return list
end

---@param id integer
---@param node amends.Node
local function put(id, node)
  trees[id] = trees[id] or { nodes = {}, order = {} }
  if not trees[id].nodes[node.id] then
    table.insert(trees[id].order, node.id)
  end
  trees[id].nodes[node.id] = node
end

---@param id integer
---@return amends.Node[] parents before their children
function M.nodes(id)
  if has_history[id] then
    has_history[id] = nil
    server.request("amends/steps", { run = id }, function(nodes)
      trees[id] = nil
      for _, node in ipairs(nodes) do
        put(id, node)
      end
      M.on_update()
    end)
  end
  local tree = trees[id] or { order = {} }
  return vim.tbl_map(function(node)
    return tree.nodes[node]
  end, tree.order)
end

---@param change { run: amends.Run, total: amends.Total }
function M.on_changed(change)
  local run = change.run
  if not runs[run.id] and run.phase == "resumable" then
    has_history[run.id] = true
  end
  runs[run.id] = run
  announce(change.total)
end

---@param removal { run: integer, total: amends.Total }
function M.on_removed(removal)
  runs[removal.run], trees[removal.run], has_history[removal.run] = nil, nil, nil
  announce(removal.total)
end

---@param change { run: integer, node: amends.Node }
function M.on_node(change)
  put(change.run, change.node)
  M.on_update()
end

---@param piece { run: integer, node: string, isReasoning: boolean, text: string }
function M.on_piece(piece)
  local node = trees[piece.run] and trees[piece.run].nodes[piece.node]
  if node then
    local field = piece.isReasoning and "reasoning" or "text"
    node[field] = node[field] .. piece.text
    M.on_update()
  end
end

function M.clear()
  runs, trees, has_history = {}, {}, {}
  M.generation = M.generation + 1
  announce(NOTHING)
end

---Begins again with a new server.
function M.load()
  M.clear()
  server.request("amends/runs", nil, function(list)
    for _, run in ipairs(list.runs) do
      if not runs[run.id] then
        runs[run.id], has_history[run.id] = run, true
      end
    end
    announce(list.total)
  end)
end

return M
