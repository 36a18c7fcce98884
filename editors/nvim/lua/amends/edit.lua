-- Edits a buffer only if it still holds the text that the edit was made for.
local M = {}

---Unlike `vim.uri_to_bufnr`, this never makes a buffer.
---@param uri string
---@return integer?
function M.buffer_of(uri)
  local path = vim.fs.normalize(vim.uri_to_fname(uri), { expand_env = false })
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    local name = vim.fs.normalize(vim.api.nvim_buf_get_name(buffer), { expand_env = false })
    return name == path and vim.api.nvim_buf_is_loaded(buffer)
  end)
end

---@param buffer integer
---@return string
function M.text_of(buffer)
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
  return table.concat(lines, "\n") .. (vim.bo[buffer].eol and "\n" or "")
end

---Keeps the edit out of the undo step of whatever the user is typing.
local function close_undo_step(buffer)
  vim.api.nvim_buf_call(buffer, function()
    vim.cmd("noautocmd let &g:undolevels = &g:undolevels")
  end)
end

---Neovim adds a stray blank line to an insertion after the final line end.
---@param edit lsp.TextEdit
---@return lsp.TextEdit
local function before_final_line_end(buffer, edit)
  local count = vim.api.nvim_buf_line_count(buffer)
  if edit.range.start.line < count or edit.newText == "" then
    return edit
  end
  local last = vim.api.nvim_buf_get_lines(buffer, -2, -1, true)[1]
  local place = { line = count - 1, character = vim.str_utfindex(last, "utf-16") }
  return {
    range = { start = place, ["end"] = place },
    newText = "\n" .. edit.newText:gsub("\n$", ""),
  }
end

---@param guarded { uri: string, expected: string, edits: lsp.TextEdit[] }
---@return boolean is_applied
function M.apply(guarded)
  local buffer = M.buffer_of(guarded.uri)
  if not (buffer and vim.bo[buffer].modifiable and M.text_of(buffer) == guarded.expected) then
    return false
  end
  local edits = vim.tbl_map(function(edit)
    return before_final_line_end(buffer, edit)
  end, guarded.edits)
  close_undo_step(buffer)
  vim.lsp.util.apply_text_edits(edits, buffer, "utf-16")
  close_undo_step(buffer)
  return true
end

return M
