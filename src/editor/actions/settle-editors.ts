// An editor with unsaved typing does not show a file that a restore replaced, and then refuses to save over it.
import { lstatSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { someOf } from '../../present/words';
import { attemptOr } from '../../system/fault';
import { stampOf } from '../../system/stamp';
import { vscode } from '../vscode';
import { uriOfTab } from '../window/tabs';
import { unsavedEditors, type Unsaved } from '../window/unsaved-editors';
import type { WindowState } from '../window/window-state';
import { reopenEditor } from './reopen-unsaved';

const stampAt = (file: string) => attemptOr(undefined, () => stampOf(lstatSync(file)));

/** Moves the typing to an untitled editor, and only then lets the file's editor show what is on disk. */
async function settle({ uri, name, read }: Unsaved): Promise<'moved' | 'same' | 'left'> {
  const { window, commands, workspace } = vscode;
  const text = await read();
  if (text === null) return 'left';
  const isSame = text === attemptOr(null, () => readFileSync(name, 'utf8'));
  if (!isSame) await reopenEditor(name, text, undefined);
  const notebook = workspace.notebookDocuments.find((one) => one.uri.toString() === uri.toString());
  await (notebook ? window.showNotebookDocument(notebook) : window.showTextDocument(uri, { preview: false }));
  // The command acts on whichever editor is active, and would drop what was typed meanwhile.
  const isUnchanged = (await read()) === text;
  const { activeTab } = window.tabGroups.activeTabGroup;
  if (!isUnchanged || !activeTab || uriOfTab(activeTab)?.toString() !== uri.toString()) return 'left';
  await commands.executeCommand('workbench.action.files.revert');
  return isSame ? 'same' : 'moved';
}

/** Runs `change`, and settles each unsaved editor whose file it wrote or that is in `asked`. `notes` say what was done. */
export async function withSettledEditors<T>(
  { contexts }: WindowState,
  change: () => Promise<T>,
  asked: readonly string[] = [],
): Promise<{ result: T; notes: string[] }> {
  const place = await contexts.ready();
  const ofFiles = () => unsavedEditors(place).filter(({ uri }) => uri.scheme === 'file');
  const stamps = new Map(ofFiles().map(({ name }) => [name, stampAt(name)]));
  const result = await change();
  const names = { moved: [] as string[], same: [] as string[], left: [] as string[] };
  for (const editor of ofFiles()) {
    const [{ name }, stamp] = [editor, stampAt(editor.name)];
    const isTouched = asked.includes(name) || (stamps.has(name) && stamps.get(name) !== stamp);
    if (stamp !== undefined && isTouched) names[await settle(editor)].push(basename(name));
  }
  const notes = [
    names.moved.length > 0 &&
      `What you had not saved in ${someOf(names.moved)} is now in an untitled editor.`,
    names.left.length > 0 &&
      `The editor of ${someOf(names.left)} still shows your unsaved changes. Save them under another name.`,
  ];
  return { result, notes: notes.filter((note) => note !== false) };
}
