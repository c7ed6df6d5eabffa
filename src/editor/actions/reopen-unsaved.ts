// Brings the unsaved editors of a rescue back as unsaved editors.
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Place } from '../../place/place';
import { parseNotebook, type NotebookCell } from '../../rescue/notebook';
import type { RestoreResult } from '../../results';
import { whenAbsent } from '../../system/fault';
import { parseJson } from '../../system/json';
import { vscode } from '../vscode';
import type { WindowState } from '../window/window-state';
import { uriOf } from '../window/work-tree-watchers';

type Pending = Pick<RestoreResult, 'folders' | 'unsaved'>;

const pendingFile = ({ extension }: WindowState) =>
  join(extension.globalStorageUri.fsPath, 'editors-to-reopen.json');

function cellData({ isMarkup, text, outputs }: NotebookCell, language: string): vscode.NotebookCellData {
  const { Markup, Code } = vscode.NotebookCellKind;
  const cell = new vscode.NotebookCellData(isMarkup ? Markup : Code, text, isMarkup ? 'markdown' : language);
  cell.outputs = outputs.map(
    (items) =>
      new vscode.NotebookCellOutput(
        items.map(({ data, mime }) => new vscode.NotebookCellOutputItem(data, mime)),
      ),
  );
  return cell;
}

/** A file that is missing, or has unsaved changes of its own, is left alone: the text then opens untitled. */
async function reopenNotebook(cells: NotebookCell[], file: vscode.Uri | undefined): Promise<void> {
  const { workspace, window } = vscode;
  const own = file && (await workspace.openNotebookDocument(file));
  const notebook = own && !own.isDirty ? own : await workspace.openNotebookDocument('jupyter-notebook');
  const language =
    own?.getCells().find(({ kind }) => kind === vscode.NotebookCellKind.Code)?.document.languageId ??
    'python';
  await window.showNotebookDocument(notebook, { preview: false });
  const edit = new vscode.WorkspaceEdit();
  const everything = new vscode.NotebookRange(0, notebook.cellCount);
  edit.set(notebook.uri, [
    vscode.NotebookEdit.replaceCells(
      everything,
      cells.map((cell) => cellData(cell, language)),
    ),
  ]);
  await workspace.applyEdit(edit);
}

async function reopenText(content: string, file: vscode.Uri | undefined): Promise<void> {
  const { workspace, window } = vscode;
  const own = file && (await workspace.openTextDocument(file).then(undefined, () => undefined));
  const document = own && !own.isDirty ? own : await workspace.openTextDocument({ content });
  await window.showTextDocument(document, { preview: false });
  if (document.getText() === content) return;
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), content);
  await workspace.applyEdit(edit);
}

/** Opens `text` as the unsaved content of `file`, or else of an untitled editor. */
export async function reopenEditor(name: string, text: string, file: vscode.Uri | undefined): Promise<void> {
  const cells = name.endsWith('.ipynb') && parseNotebook(text);
  await (cells ? reopenNotebook(cells, file) : reopenText(text, file));
}

export async function reopenUnsaved(editors: RestoreResult['unsaved'], place: Place): Promise<void> {
  const isOpen = (text: string) =>
    vscode.workspace.textDocuments.some((document) => document.isDirty && document.getText() === text);
  for (const { name, file, target } of editors) {
    const text = await readFile(file, 'utf8');
    const uri = target !== null && existsSync(target) ? uriOf(target, place) : undefined;
    if (!isOpen(text)) await reopenEditor(name, text, uri);
  }
}

/** Opens a folder that work was restored into. The window that shows it reopens the editors. */
export async function openRestored(state: WindowState, { folders, unsaved }: Pending): Promise<void> {
  await mkdir(dirname(pendingFile(state)), { recursive: true });
  await writeFile(pendingFile(state), JSON.stringify({ folders, unsaved }));
  const forceNewWindow = state.contexts.roots().length > 0;
  await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folders[0] as string), {
    forceNewWindow,
  });
}

export async function reopenPending(state: WindowState): Promise<void> {
  const place = await state.contexts.ready();
  const pending = parseJson(await readFile(pendingFile(state), 'utf8').catch(whenAbsent(''))) as
    Pending | undefined;
  if (!pending?.folders.some((folder) => place.roots.includes(folder))) return;
  await rm(pendingFile(state));
  await reopenUnsaved(pending.unsaved, place);
}
