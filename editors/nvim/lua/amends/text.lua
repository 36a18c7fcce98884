-- Makes the server's text safe to show. A model or a library may have written any of it.
local M = {}

-- Control characters, and those of Unicode that break a line or turn its direction.
local unsafe = { "[%z\1-\31\127]", "\194[\128-\159]", "\226\128[\168-\174]", "\226\129[\166-\169]" }

---@param text string
---@return string
function M.line(text)
  text = text:gsub("%s*\n%s*", " "):gsub("\t", "  ")
  for _, pattern in ipairs(unsafe) do
    text = text:gsub(pattern, "�")
  end
  return text
end

---The lines of `text` without blank ones at either end. They have yet to go through `line`.
---@param text string
---@return string[]
function M.split(text)
  return vim.split(text, "\r?\n", { trimempty = true })
end

---@param text string
---@param width integer in screen cells
---@return string
function M.shorten(text, width)
  text = M.line(text)
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  local length = math.max(width - 1, 0)
  while vim.api.nvim_strwidth(vim.fn.strcharpart(text, 0, length, 1)) >= math.max(width, 1) do
    length = length - 1
  end
  return vim.fn.strcharpart(text, 0, length, 1) .. "…"
end

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.notify("Amends: " .. M.line(message), level or vim.log.levels.INFO)
end

return M
