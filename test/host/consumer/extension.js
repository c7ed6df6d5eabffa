// Uses Run Context as any other extension would.
const vscode = require('vscode');

exports.activate = (context) => {
  const api = vscode.extensions.getExtension('run-context.run-context').exports;
  const seen = [];
  context.subscriptions.push(api.onDidChange((snapshot) => seen.push(snapshot)));
  return { api, seen };
};
