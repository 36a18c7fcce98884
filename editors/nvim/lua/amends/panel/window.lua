-- The side window, and the scratch buffers that take turns in it.
local options = require("amends.options")

local M = {}

local window_options = {
  breakindent = true,
  colorcolumn = "",
  conceallevel = 0,
  foldcolumn = "0",
  foldenable = false,
  linebreak = true,
  list = false,
  number = false,
  relativenumber = false,
  showbreak = "NONE",
  signcolumn = "no",
  spell = false,
  statuscolumn = "",
  winfixheight = true,
  winfixwidth = true,
  wrap = true,
}

---Its own file type keeps Lean's server away, and plugins that render Markdown or fetch its images.
---@param name string
---@return integer
function M.new_buffer(name)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, "amends://" .. name)
  vim.bo[buffer].modeline = false
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].undolevels = -1
  return buffer
end

---@param wanted fun(buffer: integer): boolean
---@return integer? window in this tab, and the current one if that will do
local function find(wanted)
  local windows = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }
  return vim.iter(vim.list_extend(windows, vim.api.nvim_tabpage_list_wins(0))):find(function(window)
    return window ~= 0
      and vim.fn.win_gettype(window) == ""
      and wanted(vim.api.nvim_win_get_buf(window))
  end)
end

---@return integer?
function M.side()
  return find(function(buffer)
    return vim.bo[buffer].filetype == "amends"
  end)
end

---@return integer?
function M.code()
  return find(function(buffer)
    return vim.bo[buffer].buftype == ""
  end)
end

---Splits the code's window and no other, so that the infoview keeps its place and size.
---@param buffer integer
---@return integer
local function split(buffer)
  local code = M.code() or vim.api.nvim_tabpage_list_wins(0)[1]
  local width, height = vim.api.nvim_win_get_width(code), vim.api.nvim_win_get_height(code)
  local side = options.get().panel
  if side == "auto" then
    side = width >= 140 and "left" or "below"
  end
  local config = { win = code, split = side }
  if side == "left" or side == "right" then
    config.width = math.min(56, math.floor(width / 2))
  else
    config.height = math.max(math.floor(height / 2), 3)
  end
  return vim.api.nvim_open_win(buffer, false, config)
end

---@param buffer integer
---@param winbar string
---@return integer window
function M.show(buffer, winbar)
  local window = find(function(other)
    return other == buffer
  end) or M.side() or split(buffer)
  vim.api.nvim_win_set_buf(window, buffer)
  for name, value in pairs(window_options) do
    vim.wo[window][0][name] = value
  end
  vim.wo[window][0].winbar = winbar
  -- Last, so that the user's own settings for the file type win.
  vim.api.nvim_win_call(window, function()
    vim.bo.filetype = "amends"
  end)
  return window
end

return M
