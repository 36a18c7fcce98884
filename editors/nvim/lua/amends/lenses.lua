-- Draws the server's lenses. Neovim 0.12 stops refreshing its own once a buffer has been edited,
-- and ours change while the text does not. `grx` runs them all the same.
local edits = require("amends.edit")
local options = require("amends.options")
local server = require("amends.server")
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

---@param buffer integer
---@param lenses lsp.CodeLens[]
local function draw(buffer, lenses)
  local titles = vim.defaulttable()
  for _, lens in ipairs(lenses) do
    table.insert(titles[lens.range.start.line], text.line(lens.command.title))
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for row, words in pairs(titles) do
    local line = vim.api.nvim_buf_get_lines(buffer, row, row + 1, false)[1]
    if line then
      vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, {
        virt_lines = { { { line:match("^ *") }, { table.concat(words, " · "), "AmendsLens" } } },
        virt_lines_above = true,
      })
    end
  end
  if rawget(titles, 0) then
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
