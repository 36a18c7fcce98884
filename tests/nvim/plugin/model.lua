-- Scripts the model `m`, through the files of tests/providers/src/rules.rs.
local t = require("harness")

local M = {}

local folder = assert(vim.env.AMENDS_MODEL_FOLDER, "AMENDS_MODEL_FOLDER is not set")
local gates = {}

M.definition = { "def sumTo : Nat → Nat", "  | 0 => 0", "  | n + 1 => sumTo n + (n + 1)", "" }
M.statement = "theorem main (n : Nat) : 2 * sumTo n = n * (n + 1) := by"
M.problem = vim.list_extend(vim.deepcopy(M.definition), { M.statement, "  sorry" })
M.proof = "induction n <;> grind [sumTo]"
M.lemma = "theorem closed_form (n : Nat) : 2 * sumTo n = n * (n + 1) := by\n  " .. M.proof

M.REPAIR, M.WORKER, M.VERIFIER = "filling one hole", "doing one task", "independent referee"

-- The first rule that fits answers. The file is replaced whole, since a request may be reading it.
function M.follow(rules)
  for _, rule in ipairs(rules) do
    gates[rule.gate or ""] = rule.gate
  end
  vim.fn.writefile({ vim.json.encode(rules) }, folder .. "/rules.new")
  assert(vim.uv.fs_rename(folder .. "/rules.new", folder .. "/rules.json"))
end

function M.open_gate(name)
  vim.fn.writefile({}, folder .. "/" .. name)
end

function M.fenced(code)
  return "```lean\n" .. code .. "\n```"
end

function M.step(number, rule)
  rule.when = { "You lead the search", "\n# Step " .. number }
  return rule
end

function M.submit(proof)
  return { "submit_lean_proof", { proof = proof } }
end

local seen = 0

local function requests()
  local log = folder .. "/requests.jsonl"
  return vim.fn.filereadable(log) == 1 and vim.fn.readfile(log) or {}
end

-- How many of this scenario's requests hold all of these words.
function M.asked(...)
  local words = { ... }
  return #vim.tbl_filter(function(request)
    return vim.iter(words):all(function(word)
      return request:find(word, 1, true) ~= nil
    end)
  end, vim.list_slice(requests(), seen + 1))
end

function M.wait_until_asked(...)
  local words = { ... }
  t.wait("a request with " .. table.concat(words, ", "), function()
    return M.asked(unpack(words)) > 0
  end)
end

-- Gates stay open from here on, so no two scenarios share one.
function M.reset()
  vim.tbl_map(M.open_gate, gates)
  seen = #requests()
end

return M
