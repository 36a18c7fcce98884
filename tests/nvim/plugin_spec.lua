-- The plugin as `amends setup nvim` installs it, with real Lean and a scripted model.
package.path = vim.fs.dirname(arg[0]) .. "/?.lua;" .. package.path

local t = require("plugin.harness")

local scenarios = {}
for _, topic in ipairs({
  "editing",
  "plugin.proving",
  "plugin.steering",
  "plugin.views",
  "plugin.formalizing",
  "plugin.searching",
  "plugin.installation",
}) do
  scenarios = vim.tbl_extend("error", scenarios, require(topic))
end
t.run(scenarios)
