// Looking into a copy, and taking one file back from it.
import { basename } from 'node:path';
import { exactTime } from '../../present/history';
import { clockTime } from '../../present/words';
import { pathOnDisk, shownPath } from '../../safety/checkout/paths';
import { madeAt } from '../../safety/history/listing';
import { restoreOnly } from '../../safety/history/restore-only';
import { visible } from '../../system/text';
import { versionNamedBy, type ChangedVersion, type VersionName } from '../views/copy-files';
import { vscode } from '../vscode';
import type { Found } from '../window/sources';
import { withProgress } from './dialogs';
import { keepLentKey } from './key-flow';
import { withSettledEditors } from './settle-editors';
import type { Tools } from './tools';
import { announceFiles } from './undo-flow';

/** One file of a copy, or the text of an unsaved editor. */
export type Version = Pick<VersionName, 'path' | 'editor'>;

export interface Preview {
  version?: Version;
  /** The paths to compare, where that is not all of them. */
  paths?: readonly string[];
  /** The copy's work is still to come, so it is the newer side and shows as added. */
  isIncoming?: boolean;
}

/** A tab that compares binary files does not say what it shows, so versions are remembered by their tabs' titles too. */
const versionsByTitle = new Map<string, VersionName>();

export function versionIn(tab: vscode.Tab | undefined): VersionName | undefined {
  const { original, modified } = (tab?.input ?? {}) as { original?: vscode.Uri; modified?: vscode.Uri };
  const name = versionNamedBy(original) ?? versionNamedBy(modified) ?? versionsByTitle.get(tab?.label ?? '');
  return name?.path === null ? undefined : name;
}

export const versionInActiveTab = (): VersionName | undefined =>
  versionIn(vscode.window.tabGroups.activeTabGroup.activeTab);

/** Undefined where the version is just as the file is now. */
export async function changeTo({ copyFiles }: Tools, found: Found, { path, editor }: Version) {
  const changes = await copyFiles.changesIn(found, path === null ? undefined : [path]);
  return changes.find((change) => change.path === path && change.editor === editor);
}

export function showChange(
  { copy }: Found,
  change: ChangedVersion,
  { isIncoming, ...options }: vscode.TextDocumentShowOptions & Pick<Preview, 'isIncoming'> = {},
): Thenable<unknown> {
  const inOrder = <T>(then: T, now: T) => (isIncoming ? [now, then] : [then, now]);
  const title = visible(
    `${basename(change.label)} (${inOrder(clockTime(madeAt(copy), true), 'now').join(' ↔ ')})`,
  );
  versionsByTitle.set(title, change);
  const sides = inOrder(change.then, change.now ?? change.then.with({ query: '' }));
  return vscode.commands.executeCommand('vscode.diff', ...sides, title, options);
}

/** Compares a copy, or some files of it, with the files now. */
export async function openCopy(tools: Tools, given: Found, preview: Preview): Promise<unknown> {
  const { version, paths, isIncoming } = preview;
  const [found, changes] = await withProgress('Opening the copy', async () => {
    const whole = await tools.state.sources.withAllOf(given);
    const read = version ? changeTo(tools, whole, version) : tools.copyFiles.changesIn(whole, paths);
    return [whole, [(await read) ?? []].flat()] as const;
  });
  const [first, second] = changes;
  if (!first)
    return void vscode.window.setStatusBarMessage(
      `${version ? 'The file is' : 'The files are'} just as in the copy from ${clockTime(madeAt(found.copy), true)}`,
      4000,
    );
  if (!second) return showChange(found, first, { isIncoming });
  const rows = changes.map(({ then, now, wasThere }) => {
    const sides = [wasThere ? then : undefined, now];
    return [now ?? then, ...(isIncoming ? sides.reverse() : sides)];
  });
  const name = `copy from ${exactTime(madeAt(found.copy))}`;
  return vscode.commands.executeCommand(
    'vscode.changes',
    isIncoming ? `Now ↔ ${name}` : `The ${name} ↔ now`,
    rows,
  );
}

export async function restoreVersion(tools: Tools, given: Found, { path, editor }: Version): Promise<void> {
  if (path === null) return;
  const { state } = tools;
  await keepLentKey(state, given);
  const restore = async () => {
    const { listing, copy, root } = await state.sources.withAllOf(given);
    return restoreOnly(listing, copy, { only: [path], unsaved: await state.copies.unsavedIn(root) });
  };
  const { result, notes } = await withSettledEditors(
    state,
    () => withProgress(`Restoring ${basename(shownPath(path))}`, restore),
    [pathOnDisk(given.listing.copies.identity.top, path).toString()],
  );
  // The saved version was chosen, and unsaved text of the same moment would cover it.
  await announceFiles(tools, given, editor ? result : { ...result, unsaved: [] }, notes);
}

export async function restoreVersionInTab(tools: Tools): Promise<void> {
  const name = versionInActiveTab();
  if (name) await restoreVersion(tools, await tools.copyFiles.find(name), name);
}
