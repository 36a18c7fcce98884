-- Talks to the one server that all projects share.
local options = require("amends.options")
local text = require("amends.text")

local M = {}

---@param client vim.lsp.Client
function M.is_ours(client)
  return client.name == "amends" and not client:is_stopped()
end

---@return vim.lsp.Client?
function M.client()
  return vim.iter(vim.lsp.get_clients({ name = "amends" })):find(M.is_ours)
end

---Turns each null into nil, except in a command's arguments, which go back as they came.
---@generic T
---@param value T
---@return T
function M.without_nulls(value)
  if type(value) == "table" then
    for key, field in pairs(value) do
      if key ~= "arguments" then
        value[key] = M.without_nulls(field)
      end
    end
  end
  if value == vim.NIL then
    return nil
  end
  return value
end

---Shows any error to the user, unless `on_error` takes it.
---@param method string
---@param params? table
---@param on_result? fun(result: any)
---@param on_error? fun(message: string)
function M.request(method, params, on_result, on_error)
  on_error = on_error or function(message)
    text.notify(message, vim.log.levels.WARN)
  end
  local function on_answer(problem, result)
    if problem then
      on_error(problem.message)
    elseif on_result then
      on_result(M.without_nulls(result))
    end
  end
  local client = M.client()
  ---@cast method vim.lsp.protocol.Method.ClientToServer.Request
  if not (client and client:request(method, params or vim.empty_dict(), on_answer)) then
    on_error("the server is not running; open a Lean file, or see :checkhealth amends")
  end
end

---@param method string one that takes no parameters
---@param milliseconds integer how long to block the editor
---@return any result nil if there was none in time
function M.request_now(method, milliseconds)
  local result, is_answered = nil, false
  M.request(method, nil, function(answer)
    result, is_answered = answer, true
  end, function()
    is_answered = true
  end)
  vim.wait(milliseconds, function()
    return is_answered
  end, 5)
  return result
end

---@param command { command: string, arguments?: any[] }
function M.execute(command)
  M.request(
    "workspace/executeCommand",
    { command = command.command, arguments = command.arguments }
  )
end

---@param on_done? fun()
---@param on_error? fun(message: string)
function M.configure(on_done, on_error)
  if M.client() then
    M.request("amends/configure", options.configuration(), on_done, on_error)
  end
end

---@type fun()[]
local waiting = {}

function M.on_started()
  local callbacks = waiting
  waiting = {}
  -- Neovim opens the attached buffers only after this.
  vim.tbl_map(vim.schedule, callbacks)
end

function M.on_exited()
  waiting = {}
end

---Starts the server if need be.
---@param buffer? integer a buffer to send it
---@param on_ready? fun()
function M.start(buffer, on_ready)
  local config = vim.deepcopy(vim.lsp.config.amends) --[[@as vim.lsp.ClientConfig]]
  local id = vim.lsp.start(config, {
    bufnr = buffer,
    attach = buffer ~= nil,
    reuse_client = M.is_ours,
  })
  local client = id and vim.lsp.get_client_by_id(id)
  if client and on_ready then
    if client.initialized then
      on_ready()
    else
      table.insert(waiting, on_ready)
    end
  end
end

---Starts the new server only when the old one has let go of its runs.
function M.restart()
  local function start()
    M.start()
    for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
      if vim.bo[buffer].filetype == "lean" and vim.bo[buffer].buftype == "" then
        M.start(buffer)
      end
    end
  end
  local client = M.client()
  if not client then
    return start()
  end
  vim.api.nvim_create_autocmd("User", { pattern = "AmendsExited", once = true, callback = start })
  client:stop(10000)
end

return M
