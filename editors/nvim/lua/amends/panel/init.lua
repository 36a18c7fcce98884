-- Shows the views, and keeps those that are in sight up to date.
local Page = require("amends.panel.page")
local keys = require("amends.panel.keys")
local runs = require("amends.runs")
local summary = require("amends.panel.summary")
local text = require("amends.text")
local tree = require("amends.panel.runs")
local windows = require("amends.panel.window")

---@class amends.Panel
local M = {}

---@alias amends.ViewName "runs"|"whiteboard"|"repository"|"diff"

---@class amends.View
---@field name amends.ViewName
---@field buffer integer
---@field page amends.Page
---@field run? integer
---@field generation? integer

local TABS = { "runs", "whiteboard", "repository" }
local MILLISECONDS_BETWEEN_DRAWINGS = 80

---@type table<amends.ViewName, amends.View>
local views = {}

---@param view amends.View
---@param page amends.Page
local function fill(view, page)
  local run = view.generation == runs.generation and runs.get(view.run)
  if view.name == "runs" or #runs.list() == 0 then
    tree.draw(page)
  elseif run then
    page.subject = { id = "run", run = run }
    summary.draw(page, run)
    page:gap()
    page.subject = { id = "body", run = run }
    require("amends.panel." .. view.name).draw(page, run)
  else
    page:line(0, { "This run is gone. ", "AmendsMuted" }, { "[Tab] ", "AmendsKey" }, { "Others" })
  end
end

---Keeps the cursor and the top of each window on what they were on.
---@param view amends.View
local function draw(view)
  local showing = vim.fn.win_findbuf(view.buffer)
  if #showing == 0 then
    return
  end
  local earlier, page = view.page, Page.new(vim.api.nvim_win_get_width(showing[1]))
  fill(view, page)
  local places = vim.tbl_map(function(window)
    return vim.api.nvim_win_call(window, vim.fn.winsaveview)
  end, showing)
  page:write(view.buffer)
  view.page = page
  for index, place in ipairs(places) do
    place.lnum = page:row_after(earlier, place.lnum)
    place.topline = place.topline == 1 and 1 or page:row_after(earlier, place.topline)
    vim.api.nvim_win_call(showing[index], function()
      vim.fn.winrestview(place)
    end)
  end
end

local is_due = false

local function draw_soon()
  if not is_due and next(views) then
    is_due = true
    vim.defer_fn(function()
      is_due = false
      vim.tbl_map(draw, views)
    end, MILLISECONDS_BETWEEN_DRAWINGS)
  end
end

runs.on_update = draw_soon

---@param name amends.ViewName
---@return amends.View
local function view_named(name)
  local view = views[name]
  if view and vim.api.nvim_buf_is_loaded(view.buffer) then
    return view
  elseif view and vim.api.nvim_buf_is_valid(view.buffer) then
    vim.api.nvim_buf_delete(view.buffer, { force = true })
  end
  views[name] = { name = name, buffer = windows.new_buffer(name), page = Page.new(0) }
  keys.map(views[name].buffer, M)
  vim.api.nvim_create_autocmd({ "BufWinEnter", "WinResized" }, {
    group = vim.api.nvim_create_augroup("amends.panel", {}),
    callback = draw_soon,
  })
  return views[name]
end

---No text of the server's goes in here, where `%` would be run.
---@param name amends.ViewName
local function winbar(name)
  local tabs = vim.tbl_map(function(tab)
    local group = tab == name and "AmendsTabSelected" or "AmendsTab"
    return ("%%#%s# %s "):format(group, tab:gsub("^.", string.upper))
  end, vim.list.unique(vim.list_extend(vim.list_slice(TABS), { name })))
  return table.concat(tabs) .. "%#AmendsTab#%=%<Tab: next  g?: help "
end

---Shows a view without taking the focus.
---@param name amends.ViewName
---@param id? integer the run
---@return integer? window
function M.show(name, id)
  local view = view_named(name)
  -- There may be no room, or the command-line window may be open.
  local is_shown, window = pcall(windows.show, view.buffer, winbar(name))
  if not is_shown then
    return text.notify(("cannot show the %s now"):format(name), vim.log.levels.WARN)
  end
  local is_same = view.run == id and view.generation == runs.generation
  view.run, view.generation = id, runs.generation
  draw(view)
  local run = runs.get(id)
  if run and (name == "runs" or not is_same) then
    vim.api.nvim_win_set_cursor(window, { view.page:rows_of(tree.subject_of(run)) or 1, 0 })
  end
  return window
end

---@param name amends.ViewName
---@param id? integer the run
function M.enter(name, id)
  local window = M.show(name, id)
  if window then
    vim.api.nvim_set_current_win(window)
  end
end

function M.close()
  local window = windows.side()
  -- The last window cannot be closed.
  if window and not pcall(vim.api.nvim_win_close, window, true) then
    vim.cmd.enew()
  end
end

---@return amends.View?
local function current()
  return vim.iter(vim.tbl_values(views)):find(function(view)
    return view.buffer == vim.api.nvim_get_current_buf()
  end)
end

---@return amends.Subject
function M.subject_at_cursor()
  local view = current()
  local row = view and view.page.rows[vim.fn.line(".")]
  return row and row.subject or { id = "" }
end

function M.press()
  local view = assert(current())
  local on_enter = view.page:action_at(unpack(vim.api.nvim_win_get_cursor(0)))
  if on_enter then
    on_enter()
    draw(view)
  end
end

---@param step 1|-1
function M.cycle(step)
  local run = M.subject_at_cursor().run
  local index = vim.fn.index(TABS, assert(current()).name)
  local is_lost = index < 0 or not run and #runs.list() > 0
  M.enter(is_lost and "runs" or TABS[(index + step) % #TABS + 1], run and run.id)
end

return M
