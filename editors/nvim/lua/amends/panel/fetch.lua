-- Keeps one of the server's answers about a run, and asks again when the run's revision changes.
local runs = require("amends.runs")
local server = require("amends.server")

---@param method string
---@return fun(run: amends.Run): any?, string? get the latest answer or error, if any has come
return function(method)
  local kept = {}
  return function(run)
    if kept.id ~= run.id or kept.generation ~= runs.generation then
      kept = { id = run.id, generation = runs.generation }
    end
    local entry = kept
    if entry.revision ~= run.revision and not entry.is_asking then
      entry.revision, entry.is_asking = run.revision, true
      local function keep(answer, problem)
        entry.answer, entry.problem, entry.is_asking = answer, problem, false
        runs.on_update()
      end
      server.request(method, { run = run.id }, keep, function(problem)
        keep(nil, problem)
      end)
    end
    return entry.answer, entry.problem
  end
end
