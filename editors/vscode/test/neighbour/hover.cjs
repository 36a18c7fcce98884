const vscode = require("vscode");

exports.activate = () => {
  const provideHover = () => new vscode.Hover("The neighbour's hover");
  vscode.languages.registerHoverProvider({ language: "plaintext" }, { provideHover });
};
