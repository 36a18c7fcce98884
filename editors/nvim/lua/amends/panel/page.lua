-- The lines of a view, with their colours and what each stands for.
local text = require("amends.text")

---@class amends.Chunk
---@field [1] string
---@field [2]? string a highlight group
---@field [3]? fun() what Enter does on it

---What the keys act on.
---@class amends.Subject
---@field id string the same from one drawing to the next, so that the cursor can stay on it
---@field run? amends.Run
---@field node? amends.Node
---@field item? amends.Item
---@field on_enter? fun()

---@class amends.Span
---@field from integer
---@field to integer
---@field chunk amends.Chunk

---@class amends.Page
---@field width integer
---@field lines string[]
---@field rows { subject: amends.Subject, spans: amends.Span[] }[]
---@field subject amends.Subject that of the lines to come
local Page = {}
Page.__index = Page

---@param width integer
---@return amends.Page
function Page.new(width)
  return setmetatable({ width = width, lines = {}, rows = {}, subject = { id = "" } }, Page)
end

---All text reaches a view through here, which makes it safe.
---@param indent integer
---@param ... amends.Chunk
function Page:line(indent, ...)
  local line, spans = (" "):rep(indent), {}
  for _, chunk in ipairs({ ... }) do
    local from = #line
    line = line .. text.line(chunk[1])
    table.insert(spans, { from = from, to = #line, chunk = chunk })
  end
  table.insert(self.lines, line)
  table.insert(self.rows, { subject = self.subject, spans = spans })
end

function Page:gap()
  if #self.lines > 0 and self.lines[#self.lines] ~= "" then
    self:line(0)
  end
end

---@param indent integer
---@param body string
---@param group? string
function Page:block(indent, body, group)
  for _, line in ipairs(text.split(body)) do
    self:line(indent, { line, group })
  end
end

---Colours headings and code. Links, images and HTML stay as they were written.
---@param body string
function Page:markdown(body)
  local fence
  for _, line in ipairs(text.split(body)) do
    local ticks = line:match(fence and "^(```+)$" or "^(```+)%a*$")
    if ticks and #ticks >= #(fence or "") then
      fence = not fence and ticks or nil
    else
      -- Indented, so that it cannot pass for one of the view's own headings.
      self:line(2, { line, fence and "AmendsCode" or line:find("^#+ ") and "AmendsTitle" or nil })
    end
  end
end

---Lays groups of chunks out in as few lines as keep each group whole.
---@param indent integer
---@param groups amends.Chunk[][]
function Page:flow(indent, groups)
  local chunks, used = {}, indent
  for _, group in ipairs(groups) do
    local width = 0
    for _, chunk in ipairs(group) do
      width = width + vim.api.nvim_strwidth(text.line(chunk[1]))
    end
    if #chunks > 0 and used + 2 + width > self.width then
      self:line(indent, unpack(chunks))
      chunks, used = {}, indent
    elseif #chunks > 0 then
      table.insert(chunks, { "  " })
      used = used + 2
    end
    vim.list_extend(chunks, group)
    used = used + width
  end
  if #chunks > 0 then
    self:line(indent, unpack(chunks))
  end
end

---@param row integer from 1
---@param column integer in bytes, from 0
---@return fun()? on_enter
function Page:action_at(row, column)
  local entry = self.rows[row]
  for _, span in ipairs(entry and entry.spans or {}) do
    if span.chunk[3] and column < span.to then
      return span.chunk[3]
    end
  end
  return entry and entry.subject.on_enter
end

---@param id string
---@return integer? first
---@return integer? last
function Page:rows_of(id)
  local first, last
  for row, entry in ipairs(self.rows) do
    if entry.subject.id == id then
      first, last = first or row, row
    end
  end
  return first, last
end

---Where the row of an earlier drawing is in this one.
---@param earlier amends.Page
---@param row integer
---@return integer
function Page:row_after(earlier, row)
  -- If its subject is gone, take the nearest one above that is not.
  for above = math.min(row, #earlier.rows), 1, -1 do
    local id = earlier.rows[above].subject.id
    local first, last = self:rows_of(id)
    if first and last then
      return math.min(first + row - earlier:rows_of(id), last)
    end
  end
  return 1
end

local namespace = vim.api.nvim_create_namespace("amends.panel")

---@param buffer integer
function Page:write(buffer)
  if not vim.deep_equal(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), self.lines) then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, self.lines)
    vim.bo[buffer].modifiable = false
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for row, entry in ipairs(self.rows) do
    for _, span in ipairs(entry.spans) do
      if span.chunk[2] then
        local mark = { end_col = span.to, hl_group = span.chunk[2] }
        vim.api.nvim_buf_set_extmark(buffer, namespace, row - 1, span.from, mark)
      end
    end
  end
end

return Page
