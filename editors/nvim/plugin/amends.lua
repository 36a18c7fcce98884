if vim.g.loaded_amends then
  return
end
vim.g.loaded_amends = true

vim.api.nvim_create_user_command("Amends", function(call)
  require("amends.commands").run(call)
end, {
  desc = "Prove, formalize, search and steer with Amends",
  nargs = "*",
  range = true,
  complete = function(...)
    return require("amends.commands").complete(...)
  end,
})

if vim.fn.has("nvim-0.12") == 0 then
  vim.api.nvim_create_user_command("Amends", "checkhealth amends", { nargs = "*", range = true })
  return
end

vim.keymap.set({ "n", "x" }, "<Plug>(amends)", ":Amends<CR>", { silent = true })
for _, name in ipairs(require("amends.commands").names()) do
  local keys = ("<Plug>(amends-%s)"):format(name)
  vim.keymap.set("n", keys, ("<Cmd>Amends %s<CR>"):format(name))
  vim.keymap.set("x", keys, (":Amends %s<CR>"):format(name), { silent = true })
end

require("amends.highlights").define()
require("amends.lsp").enable()
