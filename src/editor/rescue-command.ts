import * as vscode from 'vscode';
import type { Contexts } from './contexts';
import type { RescueFlow } from './rescue-flow';

export function registerRescueCommand(contexts: Contexts, storage: vscode.Uri): vscode.Disposable {
  let flow: RescueFlow | undefined;
  const run = async () => {
    const { RescueFlow } = await import('./rescue-flow');
    flow ??= new RescueFlow(contexts, storage);
    await flow.run();
  };
  return vscode.Disposable.from(vscode.commands.registerCommand('runContext.rescue', run), {
    dispose: () => flow?.dispose(),
  });
}
