-- What can be done with a run: the server's actions, and the steering commands.
local ask = require("amends.ask")
local runs = require("amends.runs")
local server = require("amends.server")

local M = {}

---@class amends.Action
---@field verb string its name after `:Amends`
---@field title string
---@field run fun(words?: string, node?: amends.Node)

---The verbs, each with its key in the panel. No run offers two that share a key.
M.keys = {
  approve = "a",
  apply = "a",
  reject = "r",
  steer = "s",
  stop = "x",
  diff = "d",
  discard = "D",
  resume = "c",
  continue = "c",
  pause = "p",
  autonomous = "A",
  interrupt = "I",
}

---@param run amends.Run
---@param command table
local function steer(run, command)
  server.request("amends/steer", { run = run.id, command = command })
end

---@param run amends.Run
---@param command lsp.Command
---@return amends.Action
local function from_server(run, command)
  local verb = command.command:gsub("^amends%.", "")
  local function act(words)
    if words and verb == "steer" then
      steer(run, { command = "hint", text = words })
    elseif words and verb == "reject" then
      steer(run, { command = "reject", feedback = words })
    else
      server.execute(command)
    end
  end
  return { verb = verb, title = command.title, run = act }
end

---@param run amends.Run
---@return amends.Node[]
local function agents_at_work(run)
  return vim.tbl_filter(function(node)
    return node.state == "running"
      and vim.list_contains({ "planner", "worker", "verifier" }, node.kind)
  end, runs.nodes(run.id))
end

---@param run amends.Run
---@param name? string such as `worker-2`
---@param node? amends.Node the agent, or a part of its work
local function interrupt(run, name, node)
  local function send(agent)
    if agent then
      steer(run, { command = "interrupt", agent = agent.id })
    end
  end
  local agents = agents_at_work(run)
  local pointed = node
    and vim.iter(agents):rfind(function(agent)
      return vim.startswith(node.id .. "/", agent.id .. "/")
    end)
  if name or pointed or #agents == 1 then
    return send(name and { id = name } or pointed or agents[1])
  end
  ask.choice("Interrupt", agents, function(agent)
    return agent.label .. "  " .. agent.summary
  end, send)
end

---@param run amends.Run
---@return amends.Action[] most important first
function M.of(run)
  local actions = vim.tbl_map(function(command)
    return from_server(run, command)
  end, run.actions)
  local function offer(verb, title, act)
    table.insert(actions, { verb = verb, title = title, run = act })
  end
  local function sending(command)
    return function()
      steer(run, command)
    end
  end
  if run.isSteerable then
    if run.phase == "paused" then
      offer("resume", "Resume", sending({ command = "resume" }))
    else
      offer("pause", "Pause", sending({ command = "pause" }))
    end
    local switch = sending({ command = "autonomous", on = not run.isAutonomous })
    offer("autonomous", run.isAutonomous and "Ask at each step" or "Run autonomously", switch)
    if #agents_at_work(run) > 0 then
      offer("interrupt", "Interrupt", function(name, node)
        interrupt(run, name, node)
      end)
    end
  end
  return actions
end

---@param run amends.Run
---@param verb string
---@return amends.Action?
function M.find(run, verb)
  return vim.iter(M.of(run)):find(function(action)
    return action.verb == verb
  end)
end

return M
