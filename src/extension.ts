import { registerCommands } from './editor/actions/commands';
import { createApi, registerIntegrations, type RunContextApi } from './editor/api';
import { registerEnvironmentItem } from './editor/status/environment-item';
import { registerRepositoryItem } from './editor/status/repository-item';
import { registerSaveNotice } from './editor/status/save-notice';
import { registerAtRiskView } from './editor/views/at-risk-view';
import { registerCapabilitiesView } from './editor/views/capabilities-view';
import { registerExplanationView } from './editor/views/explanation-view';
import { registerHistoryView } from './editor/views/history-view';
import { vscode } from './editor/vscode';
import { Contexts } from './editor/window/contexts';
import { registerLog } from './editor/window/log';
import { WindowState } from './editor/window/window-state';

let state: WindowState | undefined;

export function activate(context: vscode.ExtensionContext): RunContextApi {
  const contexts = new Contexts(context.extension);
  // The repository item listens first, so that nothing else delays the branch.
  const repositoryItem = registerRepositoryItem(contexts);
  state = new WindowState(contexts, context);
  context.subscriptions.push(
    contexts,
    repositoryItem,
    registerEnvironmentItem(state),
    registerCapabilitiesView(state),
    registerExplanationView(state),
    registerAtRiskView(state),
    registerHistoryView(state),
    registerCommands(state),
    registerSaveNotice(state),
    registerIntegrations(state),
    registerLog(contexts),
  );
  return createApi(contexts);
}

export function deactivate(): Promise<void> | undefined {
  return state?.close();
}
