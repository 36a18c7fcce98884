-- The cursor, or a command's range, as a place in the protocol.
local M = {}

---@param row integer from 0
---@param column integer in bytes, from 0
---@return lsp.Position
local function position(buffer, row, column)
  local line = vim.api.nvim_buf_get_lines(buffer, row, row + 1, false)[1] or ""
  return { line = row, character = vim.str_utfindex(line, "utf-16", column, false) }
end

---@return lsp.Location
local function location(buffer, row, column, end_row, end_column)
  local range = {
    start = position(buffer, row, column),
    ["end"] = position(buffer, end_row, end_column),
  }
  return { uri = vim.uri_from_bufnr(buffer), range = range }
end

---Vim gives a command only lines, so the columns of a selection come from its marks.
---@param call vim.api.keyset.create_user_command.command_args
---@return lsp.Location
function M.of(call)
  if call.range == 0 then
    local row, column = unpack(vim.api.nvim_win_get_cursor(0))
    -- Normal mode has no place after the last blank of `exact `, but that is what it means.
    if vim.api.nvim_get_current_line():sub(column + 1) == " " then
      column = column + 1
    end
    return location(0, row - 1, column, row - 1, column)
  end
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  local line = vim.fn.getline(call.line2)
  local is_selection = call.range == 2 and first[2] == call.line1 and last[2] == call.line2
  if not (is_selection and vim.fn.visualmode() == "v") then
    return location(0, call.line1 - 1, 0, call.line2 - 1, #line)
  end
  local stop = last[3] - 1
  if vim.o.selection ~= "exclusive" and stop < #line then
    stop = last[3] + vim.str_utf_end(line, last[3])
  end
  return location(0, call.line1 - 1, first[3] - 1, call.line2 - 1, stop)
end

local namespace = vim.api.nvim_create_namespace("amends.places")

---Follows a place through the edits that are made while the user waits or chooses.
---@param buffer integer
---@param place lsp.Location
---@return fun(): lsp.Location? release where it is now, if its buffer is still open
function M.follow(buffer, place)
  local function column(at)
    local line = vim.api.nvim_buf_get_lines(buffer, at.line, at.line + 1, false)[1] or ""
    return vim.str_byteindex(line, "utf-16", at.character, false)
  end
  local start, stop = place.range.start, place.range["end"]
  local mark = vim.api.nvim_buf_set_extmark(buffer, namespace, start.line, column(start), {
    end_row = stop.line,
    end_col = column(stop),
    end_right_gravity = true,
    strict = false,
  })
  return function()
    if not vim.api.nvim_buf_is_loaded(buffer) then
      return nil
    end
    local now = vim.api.nvim_buf_get_extmark_by_id(buffer, namespace, mark, { details = true })
    vim.api.nvim_buf_del_extmark(buffer, namespace, mark)
    return now[3] and location(buffer, now[1], now[2], now[3].end_row, now[3].end_col)
  end
end

return M
