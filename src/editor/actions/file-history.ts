// Show File History: a list of one file's versions, each previewed as the selection moves.
import { basename } from 'node:path';
import { versionText } from '../../present/history-rows';
import { pathInCopy } from '../../safety/checkout/paths';
import { rootOfEditor } from '../../safety/copying/coverage';
import { fileVersions } from '../../safety/history/file-versions';
import { PATIENCE_MS } from '../../safety/history/listing';
import { escapeIcons } from '../../system/text';
import { COPY_SCHEME } from '../views/copy-files';
import { vscode } from '../vscode';
import type { Found, Listed } from '../window/sources';
import { uriOfTab } from '../window/tabs';
import { notify, reportFailure, withProgress } from './dialogs';
import type { Tools } from './tools';
import { changeTo, showChange, versionIn, type Version } from './versions';

type Choice = vscode.QuickPickItem & { found: Found; version: Version };

async function choicesIn(source: Listed, file: string): Promise<Choice[]> {
  const { listing } = source;
  const path = pathInCopy(listing.copies.identity.top, file);
  return (await fileVersions(listing, listing.ownSeries, path)).map((version) => {
    const { label, description } = versionText(version);
    const { copy, editor } = version;
    return {
      label,
      description: escapeIcons(description),
      found: { ...source, copy },
      version: { path, editor },
    };
  });
}

async function pickVersion(tools: Tools, file: string, choices: Choice[], problem?: string): Promise<void> {
  const { window } = vscode;
  const tabs = () => window.tabGroups.all.flatMap((group) => group.tabs);
  const before = new Set(tabs().map(({ label }) => label));
  const picker = window.createQuickPick<Choice>();
  Object.assign(picker, {
    title: escapeIcons(`History of ${basename(file)}`),
    placeholder: problem ?? 'Move through the versions to compare each with the file now',
    matchOnDescription: true,
    ignoreFocusOut: true,
  });
  let wanted: Choice | undefined;
  let shown: Promise<unknown> = Promise.resolve();
  // One comparison opens at a time, and a version that the selection has left is passed over.
  const show = (choice: Choice | undefined, preserveFocus: boolean) => {
    wanted = choice;
    const open = async () => {
      if (!choice || wanted !== choice) return;
      const change = await changeTo(tools, choice.found, choice.version);
      if (wanted !== choice) return;
      const options = { preview: true, preserveFocus };
      if (change) return showChange(choice.found, change, options);
      window.setStatusBarMessage('That version is the file as it is now', 4000);
      return vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), options);
    };
    return (shown = shown.then(open).catch((error: unknown) => reportFailure('Opening that version', error)));
  };
  const chosen = await new Promise<Choice | undefined>((resolve) => {
    picker.onDidChangeActive(([active]) => void show(active, true));
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
    picker.items = choices;
    picker.show();
  });
  picker.dispose();
  await show(chosen, false);
  if (chosen) return;
  const previews = tabs().filter((tab) => versionIn(tab) && !tab.isDirty && !before.has(tab.label));
  await window.tabGroups.close(previews);
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file));
}

export async function showFileHistory(tools: Tools, given: unknown): Promise<void> {
  const { state } = tools;
  const { activeTab } = vscode.window.tabGroups.activeTabGroup;
  const uri = given instanceof vscode.Uri ? given : activeTab && uriOfTab(activeTab);
  const turnOn = {
    'Turn On Safety Copies':
      !state.address && (() => vscode.commands.executeCommand('runContext.startSafetyCopies')),
  };
  if (uri?.scheme !== 'file' && uri?.scheme !== COPY_SCHEME)
    return notify('info', 'Open a file to see its history.', turnOn);
  const place = await state.contexts.ready();
  const file = place.facts.resolve(uri.with({ scheme: 'file' }).fsPath);
  const root = rootOfEditor(file, place.roots);
  const [found, problem] = await withProgress('Looking for versions', async () => {
    const { listed, problems } = await state.sources.list(
      root ? await state.sources.of(root) : [],
      PATIENCE_MS,
    );
    const all = await Promise.all(listed.map((source) => choicesIn(source, file)));
    return [all.flat(), problems[0]?.sentence] as const;
  });
  const choices = [
    ...new Map(found.map((one) => [`${one.found.copy.name} ${one.version.editor}`, one])).values(),
  ];
  choices.sort((a, b) => b.found.copy.time - a.found.copy.time);
  if (choices.length > 0) return pickVersion(tools, file, choices, problem);
  const none = state.address
    ? `No safety copy holds a change to ${basename(file)}. Its committed versions are in git.`
    : `${basename(file)} has no history yet, as safety copies are off.`;
  notify(problem ? 'warning' : 'info', problem ?? none, turnOn);
}
