const vscode = require("vscode");

exports.activate = () => {
  const provideHover = () => new vscode.Hover("The neighbour's hover");
  vscode.languages.registerHoverProvider({ language: "plaintext" }, { provideHover });
  // code-server does not watch the file of user settings, so they are changed from inside.
  vscode.commands.registerCommand("neighbour.beCareful", async () => {
    const settings = { maxCost: 7, approveSteps: true, autoApply: false };
    for (const [name, value] of Object.entries(settings)) {
      await vscode.workspace.getConfiguration("amends").update(name, value, true);
    }
    await vscode.window.showInformationMessage("The settings are changed");
  });
};
