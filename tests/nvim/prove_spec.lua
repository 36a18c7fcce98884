-- The server alone, with no plugin.
package.path = vim.fs.dirname(arg[0]) .. "/?.lua;" .. package.path

require("harness").run(require("editing"))
