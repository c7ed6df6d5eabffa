import type * as vscode from 'vscode';
import { createApi, registerIntegrations, type RunContextApi } from './editor/api';
import { registerAtRiskDocuments } from './editor/at-risk-documents';
import { AtRiskState } from './editor/at-risk-state';
import { registerAtRiskView } from './editor/at-risk-view';
import { registerCapabilitiesView } from './editor/capabilities-view';
import { registerCommands } from './editor/commands';
import { Contexts } from './editor/contexts';
import { registerEnvironmentItem } from './editor/environment-item';
import { registerExplanationView } from './editor/explanation-view';
import { registerLog } from './editor/log';
import { registerRepositoryItem } from './editor/repository-item';
import { registerSaveNotice } from './editor/save-notice';

export function activate(context: vscode.ExtensionContext): RunContextApi {
  const contexts = new Contexts(context.extension);
  // The repository item listens first, so that nothing else delays the branch.
  const repositoryItem = registerRepositoryItem(contexts);
  const atRisk = new AtRiskState(contexts);
  context.subscriptions.push(
    contexts,
    repositoryItem,
    atRisk,
    registerEnvironmentItem(contexts, atRisk),
    registerCapabilitiesView(contexts),
    registerExplanationView(contexts, context.extensionUri),
    registerAtRiskView(atRisk),
    registerAtRiskDocuments(contexts, atRisk),
    registerCommands(contexts, atRisk, context.globalStorageUri),
    registerSaveNotice(contexts, context.globalState),
    registerIntegrations(contexts, atRisk),
    registerLog(contexts),
  );
  return createApi(contexts);
}
