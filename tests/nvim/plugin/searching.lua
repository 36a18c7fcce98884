-- Hover, and the search that inserts a name.
local t = require("plugin.harness")

local scenarios = {}

local GOAL = { "theorem mine (a b : Nat) : Nat.gcd a b = Nat.gcd b a := by", "  sorry" }

local function popup()
  local window = vim.b.lsp_floating_preview
  return window and vim.api.nvim_win_is_valid(window) and t.text(vim.api.nvim_win_get_buf(window))
    or ""
end

function scenarios.hovering()
  t.edit("Hover.lean", GOAL)
  vim.cmd("Amends hover")
  t.see(popup, "Nat.gcd_comm")
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
  vim.lsp.buf.hover()
  t.see(popup, "Nat.gcd_comm")
  t.go_to("theorem mi")
  vim.cmd("Amends hover")
  t.wait_for_message("no lemmas here")
end

-- Neovim shows nothing of a hover until every server has answered.
function scenarios.hover_answers_while_a_search_is_stalled()
  t.edit("Stalled.lean", t.held(GOAL))
  vim.cmd("Amends search")
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  t.same(assert(t.client:request_sync("textDocument/hover", params, 60000, 0)).err, nil)
  t.same(
    vim.iter(vim.tbl_values(t.client.requests)):any(function(request)
      return request.method == "amends/search"
    end),
    true
  )
  t.release()
  t.choose("^Nat.gcd_comm ")
  t.see(t.code, "Nat.gcd_comm")
end

function scenarios.a_search_inserts_a_name_and_its_import()
  t.edit("Lib/More.lean", { "theorem frobnicate_twice : True := trivial" })
  vim.cmd("silent write")
  local lines = { "theorem mine (𝕜 : Type) : True := by exact " }
  t.edit("Lib/Search.lean", lines)
  t.keys("$")
  t.wait("the new theorem", function()
    local params = { textDocument = { uri = vim.uri_from_bufnr(0) }, query = "frobnicate_twice" }
    local hit = t.client:request_sync("amends/search", params, 120000, 0).result.results[1]
    return hit and hit.name == "frobnicate_twice"
  end)
  -- There is no goal here, so it asks.
  vim.cmd("Amends search")
  t.answer("frobnicate_twice")
  t.question()
  vim.api.nvim_buf_set_lines(0, 0, 0, true, { "def typed := 0" })
  t.choose("^frobnicate_twice .*%[import Lib.More%]")
  t.see(t.code, "import Lib.More\n", "def typed := 0\n" .. lines[1] .. "frobnicate_twice")
  vim.cmd.undo()
  t.same(t.lines(), { "def typed := 0", lines[1] })
end

return scenarios
