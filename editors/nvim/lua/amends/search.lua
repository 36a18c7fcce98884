-- Finds lemmas, and inserts the one that the user chooses.
local ask = require("amends.ask")
local places = require("amends.place")
local server = require("amends.server")
local text = require("amends.text")

local M = {}

---@param hit amends.Hit
local function describe(hit)
  local notes = (hit.import and "  [import " .. hit.import .. "]" or "")
    .. (hit.has_sorry and "  [uses sorry]" or "")
  local room = math.max(vim.o.columns - 8 - #notes, 40)
  return text.shorten(hit.name .. " " .. hit.signature, room) .. notes
end

---@param place lsp.Location
---@param query? string the goal at the place if left out, or else asked for
function M.search(place, query)
  local release = places.follow(vim.uri_to_bufnr(place.uri), place)

  local function insert(hit)
    local now = release()
    if hit and now then
      local argument = vim.tbl_extend("error", now, { name = hit.name, import = hit.import })
      server.execute({ command = "amends.insertName", arguments = { argument } })
    end
  end

  local function give_up(message)
    local now = release()
    if query or not now then
      return text.notify(message, vim.log.levels.WARN)
    end
    ask.when_not_typing(function()
      ask.line("Search for a name, a pattern or words", function(typed)
        if typed and vim.trim(typed) ~= "" then
          M.search(now, typed)
        end
      end)
    end)
  end

  text.notify("searching…")
  local params = { textDocument = { uri = place.uri }, position = place.range.start }
  params.query = query or ""
  server.request("amends/search", params, function(found)
    if #found.results == 0 then
      return give_up(vim.trim("nothing found. " .. (found.advice or "")))
    end
    if found.advice then
      text.notify(found.advice)
    end
    local goal = found.query:match("⊢.*") or found.query
    ask.when_not_typing(function()
      ask.choice("Insert, for " .. text.shorten(goal, 60), found.results, describe, insert)
    end)
  end, give_up)
end

---Our part of the hover alone, for those whose `K` asks only Lean.
---@param place lsp.Location
function M.hover(place)
  local window = vim.api.nvim_get_current_win()
  local cursor = vim.api.nvim_win_get_cursor(window)
  local params = { textDocument = { uri = place.uri }, position = place.range.start }
  server.request("amends/hover", params, function(hover)
    local has_moved = vim.api.nvim_get_current_win() ~= window
      or not vim.deep_equal(vim.api.nvim_win_get_cursor(window), cursor)
    if has_moved then
      return
    elseif not hover then
      return text.notify("no lemmas here; try a sorry or a comment")
    end
    local lines = vim.tbl_filter(function(line)
      return line ~= "" and not line:find("^```")
    end, text.split(hover.contents.value))
    vim.lsp.util.open_floating_preview(vim.tbl_map(text.line, lines), "", { focus_id = "amends" })
  end)
end

return M
