-- Draws the server's lenses. Neovim 0.12 stops refreshing its own once a buffer has been edited,
-- and ours change while the text does not. `grx` runs them all the same.
local edits = require("amends.edit")
local options = require("amends.options")
local runs = require("amends.runs")
local server = require("amends.server")
local signs = require("amends.highlights").signs
local text = require("amends.text")

local M = {}

local namespace = vim.api.nvim_create_namespace("amends.lenses")

---A line above the first one stays out of sight unless the window is scrolled to it.
local function reveal_top(buffer)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_call(window, function()
      if vim.fn.line("w0") == 1 then
        vim.fn.winrestview({ topfill = 1 })
      end
    end)
  end
end

---Offers are quiet. A run's status, which leads to its whiteboard, has the colour of its phase.
---@param command lsp.Command
local function colour(command)
  local id = command.arguments and command.arguments[1]
  local run = type(id) == "number" and runs.get(id --[[@as integer]])
  if not run then
    return "AmendsLens"
  end
  return command.command == "amends.whiteboard" and signs[run.phase][2] or "AmendsMuted"
end

---@param buffer integer
---@param lenses lsp.CodeLens[]
local function draw(buffer, lenses)
  local rows = {}
  for _, lens in ipairs(lenses) do
    local row = lens.range.start.line
    local lead = rows[row] and " · " or (" "):rep(lens.range.start.character)
    rows[row] = vim.list_extend(rows[row] or {}, {
      { lead, "AmendsLens" },
      { text.line(lens.command.title), colour(lens.command) },
    })
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for row, chunks in pairs(rows) do
    local mark = { virt_lines = { chunks }, virt_lines_above = true, strict = false }
    vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, mark)
  end
  if rows[0] then
    reveal_top(buffer)
  end
end

---@param client vim.lsp.Client
---@param buffer integer
local function refresh(client, buffer)
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return
  elseif not options.get().lenses then
    return draw(buffer, {})
  end
  local tick = vim.b[buffer].changedtick
  local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
  client:request("textDocument/codeLens", params, function(_, lenses)
    if not (vim.api.nvim_buf_is_loaded(buffer) and client.attached_buffers[buffer]) then
      return
    end
    -- After an edit these rows are wrong, and sending the edit asks again.
    if vim.b[buffer].changedtick == tick then
      draw(buffer, lenses or {})
    end
  end, buffer)
end

function M.refresh_all()
  local client = server.client()
  if client then
    for buffer in pairs(client.attached_buffers) do
      refresh(client, buffer)
    end
  end
end

---@param client vim.lsp.Client
function M.follow(client)
  vim.lsp.codelens.enable(false, { client_id = client.id })
  local group = vim.api.nvim_create_augroup("amends.lenses", {})
  vim.api.nvim_create_autocmd("LspNotify", {
    group = group,
    callback = function(event)
      local document = event.data.client_id == client.id
        and vim.tbl_get(event.data, "params", "textDocument")
      local buffer = document and edits.buffer_of(document.uri)
      if buffer and client.attached_buffers[buffer] then
        refresh(client, buffer)
      end
    end,
  })
  vim.api.nvim_create_autocmd("LspDetach", {
    group = group,
    callback = function(event)
      if event.data.client_id == client.id then
        draw(event.buf, {})
      end
    end,
  })
end

return M
