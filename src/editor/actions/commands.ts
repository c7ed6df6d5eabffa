import type { Item } from '../../at-risk/exposure';
import { PANEL_COMMANDS } from '../../present/panel';
import { COPY_FIELD_COMMAND } from '../../present/repository-item';
import { CopyFiles } from '../views/copy-files';
import { Documents } from '../views/documents';
import { HISTORY_COMMANDS, type HistoryNode } from '../views/history-nodes';
import { OPEN_ITEM_COMMAND, openItem } from '../views/open-item';
import { vscode } from '../vscode';
import { isRemoteWindow } from '../window/settings';
import type { Found, Listed } from '../window/sources';
import type { WindowState } from '../window/window-state';
import { copyFieldByKey, copyReport, copyWorkspaceId, show } from './copy-actions';
import { registerFailureNotice, registerOffer } from './copy-notices';
import { Delivery } from './delivery';
import { reportFailure, whenTrusted, withProgress } from './dialogs';
import { showFileHistory } from './file-history';
import { keepLentKey } from './key-flow';
import { markFolder } from './mark-folder';
import { rescueWork } from './rescue-flow';
import { reopenPending } from './reopen-unsaved';
import { restoreFound, restoreWork } from './restore-flow';
import { deleteCopy } from './restore-source';
import { enterKey, startCopies, stopCopies, TURNING_ON } from './safety-copies';
import type { Tools } from './tools';
import { askToUndo, dismissLoss, undoLastLoss, undoNow } from './undo-flow';
import { openCopy, restoreVersion, restoreVersionInTab, versionInActiveTab } from './versions';
import { dismissWaiting, registerWaitingOffer } from './waiting-work';

/** In a remote window, a setting of machine scope shows only under the Remote tab. */
function openSetting(query: unknown): Thenable<unknown> {
  const command = isRemoteWindow() ? 'workbench.action.openRemoteSettings' : 'workbench.action.openSettings';
  return vscode.commands.executeCommand(command, { query: String(query) });
}

async function checkRemotes({ atRisk }: WindowState): Promise<void> {
  await vscode.commands.executeCommand('runContext.atRisk.focus');
  await withProgress('Checking with the remotes', async () => atRisk.monitor?.verify());
}

/** The commands of the History view. Each gets the row that it was run on. */
function historyCommands(tools: Tools): Record<string, (argument: unknown) => unknown> {
  const onRow =
    (
      title: string,
      run: (found: Found, node: HistoryNode) => Promise<unknown>,
      otherwise?: () => Promise<unknown>,
    ) =>
    (argument: unknown) => {
      const node = argument as HistoryNode | undefined;
      return whenTrusted(title, async () => (node?.found ? run(node.found, node) : otherwise?.()));
    };
  // The row of a loss names all that comes back. A whole step can remove files too, so that is shown first.
  const undoRow = async (found: Found, { lost }: HistoryNode) => {
    await keepLentKey(tools.state, found);
    const { name } = found.copy;
    return lost ? undoNow(tools, found, { name, isLossAlone: true }) : askToUndo(tools, found, { name });
  };
  return {
    'runContext.fileHistory': (uri) => whenTrusted('Show File History', () => showFileHistory(tools, uri)),
    'runContext.undo': onRow('Undo', undoRow, () => undoLastLoss(tools)),
    [HISTORY_COMMANDS.openCopy]: onRow('Opening the copy', (found, node) => openCopy(tools, found, node)),
    [HISTORY_COMMANDS.restoreCopy]: onRow('Restore', async (found, { item }) =>
      restoreFound(tools, await tools.state.sources.withAllOf(found), {
        isWaiting: item.contextValue === 'waiting',
      }),
    ),
    [HISTORY_COMMANDS.restoreVersion]: onRow(
      'Restore',
      async (found, { version }) => version && restoreVersion(tools, found, version),
      () => restoreVersionInTab(tools),
    ),
    [HISTORY_COMMANDS.dismissCopy]: onRow('Dismiss', (found, { lost }) =>
      lost ? dismissLoss(tools, lost) : dismissWaiting(tools, found),
    ),
    [HISTORY_COMMANDS.forgetCopy]: onRow('Deleting the copy', (found) => deleteCopy(tools, found)),
  };
}

/** The button that restores a version shows only on a tab that compares one. */
function followVersionTabs(): vscode.Disposable {
  let isShown = false;
  const update = () => {
    if (isShown === (versionInActiveTab() !== undefined)) return;
    isShown = !isShown;
    void vscode.commands.executeCommand('setContext', 'runContext.showsVersion', isShown);
  };
  const { tabGroups } = vscode.window;
  update();
  return vscode.Disposable.from(tabGroups.onDidChangeTabs(update), tabGroups.onDidChangeTabGroups(update));
}

export function registerCommands(state: WindowState): vscode.Disposable {
  const { contexts, extension } = state;
  const tools: Tools = {
    state,
    documents: new Documents(),
    delivery: new Delivery(extension.globalStorageUri),
    copyFiles: new CopyFiles(state.sources),
  };
  const commands: Record<string, (argument: unknown) => unknown> = {
    ...historyCommands(tools),
    'runContext.show': () => show(state),
    'runContext.copyWorkspaceId': () => copyWorkspaceId(state),
    'runContext.copyReport': (format) => copyReport(state, format),
    'runContext.refresh': () =>
      contexts
        .refresh()
        .then(() =>
          Promise.all([
            state.atRisk.monitor?.refresh(),
            vscode.workspace.isTrusted && state.history.refresh(),
          ]),
        )
        .then(() => undefined),
    'runContext.checkRemotes': () => whenTrusted('Check with Remotes', () => checkRemotes(state)),
    'runContext.restore': () => whenTrusted('Restore', () => restoreWork(tools)),
    [PANEL_COMMANDS.rescue]: () => whenTrusted('Rescue', () => rescueWork(tools)),
    [PANEL_COMMANDS.startCopies]: () => whenTrusted(TURNING_ON, () => startCopies(state)),
    [PANEL_COMMANDS.enterKey]: (locked) =>
      whenTrusted('Entering the key', () => enterKey(state, locked as Listed | undefined)),
    [PANEL_COMMANDS.stopCopies]: () =>
      stopCopies(state).catch((error: unknown) => reportFailure('Turning off safety copies', error)),
    [PANEL_COMMANDS.markFolder]: () => markFolder(contexts),
    [PANEL_COMMANDS.openSetting]: openSetting,
    [COPY_FIELD_COMMAND]: (key) => copyFieldByKey(state, key),
    [OPEN_ITEM_COMMAND]: async (item) => openItem(item as Item, tools.documents, await state.options()),
  };
  // These wait for the first scene, to stay out of the way of the branch.
  const afterStart = state.onDidChange(() => {
    if (!vscode.workspace.isTrusted) return;
    afterStart.dispose();
    void tools.delivery.removeAbandoned();
    void whenTrusted('Reopening unsaved editors', () => reopenPending(state));
    void whenTrusted('Looking for safety copies', () => state.history.refresh());
  });
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([id, run]) => vscode.commands.registerCommand(id, run)),
    ...[tools.documents, tools.delivery, tools.copyFiles, afterStart, followVersionTabs()],
    ...[registerOffer(state), registerFailureNotice(state), registerWaitingOffer(tools)],
  );
}
