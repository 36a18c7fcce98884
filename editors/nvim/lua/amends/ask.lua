-- Questions for the user, through whatever they have made of `vim.ui`.
local text = require("amends.text")

local M = {}

---@param prompt string
local function worded(prompt)
  prompt = vim.trim(text.line(prompt))
  return prompt .. (prompt:find("[:?.]$") and " " or ": ")
end

---A question that the user did not expect would take their next keys for its answer.
---@param ask fun()
function M.when_not_typing(ask)
  vim.schedule(function()
    if vim.api.nvim_get_mode().mode:find("^nt?$") then
      return ask()
    end
    vim.api.nvim_create_autocmd("ModeChanged", {
      once = true,
      callback = function()
        M.when_not_typing(ask)
      end,
    })
  end)
end

---@param prompt string
---@param on_answer fun(line?: string)
function M.line(prompt, on_answer)
  vim.ui.input({ prompt = worded(prompt) }, on_answer)
end

---Not `vim.ui.input`, which would show the answer and keep it in the history.
---@param prompt string
---@return string?
function M.secret(prompt)
  local is_answered, answer = pcall(vim.fn.inputsecret, worded(prompt))
  answer = is_answered and vim.trim(answer) or ""
  return answer ~= "" and answer or nil
end

---@generic T
---@param prompt string
---@param items T[]
---@param describe fun(item: T): string
---@param on_choice fun(item?: T)
function M.choice(prompt, items, describe, on_choice)
  local options = {
    prompt = worded(prompt),
    kind = "amends",
    format_item = function(item)
      return text.line(describe(item))
    end,
  }
  local is_shown, problem = pcall(vim.ui.select, items, options, on_choice)
  -- Neovim's own picker throws on CTRL-C, and the server may be waiting for an answer.
  if problem == "Keyboard interrupt" then
    on_choice(nil)
  elseif not is_shown then
    error(problem, 0)
  end
end

return M
