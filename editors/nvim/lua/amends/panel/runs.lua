-- Every run, as a live tree of steps, agents, calls and tool uses.
local runs = require("amends.runs")
local signs = require("amends.highlights").signs
local summary = require("amends.panel.summary")
local text = require("amends.text")

local M = {}

local TAIL_LINES = 4

---What the user has opened or closed. The rest is open while it is at work.
---@type table<string, boolean>
local is_open = {}

---@param subject amends.Subject
---@param by_default boolean
---@return boolean is_open
local function foldable(page, subject, by_default)
  local is_shown = vim.F.if_nil(is_open[subject.id], by_default)
  subject.on_enter = function()
    is_open[subject.id] = not is_shown
  end
  page.subject = subject
  return is_shown
end

---The newest text of a node that is at work, in a few lines however much there is.
---@param node amends.Node
local function draw_tail(page, indent, node)
  local is_reasoning = node.text == ""
  local body = is_reasoning and node.reasoning or node.text
  local from = math.max(#body - TAIL_LINES * math.max(page.width - indent, 20), 1)
  local tail = from == 1 and body or "…" .. body:sub(from + vim.str_utf_start(body, from))
  local lines = text.split(tail)
  for index = math.max(#lines - TAIL_LINES + 1, 1), #lines do
    page:line(indent, { lines[index], is_reasoning and "AmendsMuted" or nil })
  end
end

---@param node amends.Node
local function draw_text(page, indent, node)
  page:block(indent, node.input, "AmendsCode")
  page:block(indent, node.reasoning, "AmendsMuted")
  page:block(indent, node.text)
end

---@param is_shown boolean
---@return amends.Chunk
local function arrow(is_shown)
  return { is_shown and "▾ " or "▸ ", "AmendsMuted" }
end

---@param page amends.Page
---@param parent amends.Subject
---@param children table<string, amends.Node[]> by their parent's id
local function draw_children(page, parent, children, indent)
  for _, node in ipairs(children[parent.node and parent.node.id or ""] or {}) do
    local subject = { id = parent.id .. "/" .. node.id, run = parent.run, node = node }
    local has_text = node.input ~= "" or node.reasoning ~= "" or node.text ~= ""
    local is_parent, is_running = children[node.id] ~= nil, node.state == "running"
    local is_shown = foldable(page, subject, is_running and is_parent)
    local room = page.width - indent - 6 - vim.api.nvim_strwidth(text.line(node.label))
    local about = is_open[subject.id] and node.summary or text.shorten(node.summary, room)
    page:line(
      indent,
      (has_text or is_parent) and arrow(is_shown) or { "  " },
      signs[node.state],
      { node.label },
      { about ~= "" and "  " .. about or "", "AmendsMuted" }
    )
    if is_shown and is_parent then
      draw_children(page, subject, children, indent + 2)
      -- Its own text is long, and would push its children out of sight.
      if has_text then
        local details = { id = subject.id .. " details", run = parent.run, node = node }
        local has_details = foldable(page, details, false)
        page:line(indent + 2, arrow(has_details), { "Details", "AmendsMuted" })
        if has_details then
          draw_text(page, indent + 4, node)
        end
      end
    elseif is_shown then
      draw_text(page, indent + 4, node)
    elseif is_running then
      draw_tail(page, indent + 4, node)
    end
  end
end

---@param run amends.Run
---@return string
function M.subject_of(run)
  return runs.generation .. ":" .. run.id
end

---@param page amends.Page
---@param run amends.Run
local function draw_run(page, run)
  local subject = { id = M.subject_of(run), run = run }
  local is_over = vim.list_contains({ "done", "ended", "failed", "resumable" }, run.phase)
  local is_shown = foldable(page, subject, not is_over)
  summary.draw(page, run)
  if is_shown then
    page:block(4, run.proposal or "", "AmendsCode")
    local children = {}
    for _, node in ipairs(runs.nodes(run.id)) do
      local parent = node.parent or ""
      children[parent] = children[parent] or {}
      table.insert(children[parent], node)
    end
    draw_children(page, subject, children, 2)
  end
end

---@param page amends.Page
function M.draw(page)
  local list = runs.list()
  if #list == 0 then
    page:line(0, { "No runs yet.", "AmendsMuted" })
    page:line(0, { "On a sorry, use " }, { ":Amends prove", "AmendsKey" })
  end
  for _, run in ipairs(list) do
    page:gap()
    draw_run(page, run)
  end
end

return M
