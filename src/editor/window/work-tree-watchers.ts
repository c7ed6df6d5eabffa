import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Place } from '../../place/place';
import { attemptOr } from '../../system/fault';
import { isInside } from '../../system/paths';
import { stampOf } from '../../system/stamp';
import { vscode } from '../vscode';

/** We watch git's own files ourselves, but for those of submodules. */
const IN_GIT_FOLDER = /(^|\/)\.git(\/|$)/;
const SUBMODULE_STATE = /\/\.git\/modules\/.*\/(HEAD|index|tables\.list|refs\/heads\/.*(?<!\.lock))$/;

/** The address by which VS Code knows a real path. It differs in a folder that was opened through a symlink. */
export function uriOf(realPath: string, place: Place): vscode.Uri {
  const [given, folder] = [...place.facts.roots].find(([, { path }]) => isInside(path, realPath)) ?? [];
  return vscode.Uri.file(given && folder ? join(given, relative(folder.path, realPath)) : realPath);
}

/** Edits in work trees, from VS Code's recursive watcher, which is already running for workspace folders. */
export class WorkTreeWatchers implements vscode.Disposable {
  private readonly watchers = new Map<string, vscode.Disposable>();

  /** `onChange` gets a real path. */
  constructor(private readonly onChange: (path: string) => void) {}

  watch(realFolders: readonly string[], place: Place): void {
    for (const [folder, watcher] of this.watchers) {
      if (realFolders.includes(folder)) continue;
      watcher.dispose();
      this.watchers.delete(folder);
    }
    for (const folder of realFolders)
      if (!this.watchers.has(folder)) this.watchers.set(folder, this.open(folder, uriOf(folder, place)));
  }

  dispose(): void {
    vscode.Disposable.from(...this.watchers.values()).dispose();
  }

  private open(realFolder: string, folder: vscode.Uri): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, '**'));
    let lastSave: { path: string; stamp: string } | undefined;
    const stampAt = ({ fsPath }: vscode.Uri) => attemptOr('', () => stampOf(lstatSync(fsPath)));
    const changed = (uri: vscode.Uri) => {
      const inside = uri.path.slice(folder.path.length);
      if (uri.path === lastSave?.path && stampAt(uri) === lastSave.stamp) return;
      if (!IN_GIT_FOLDER.test(inside) || SUBMODULE_STATE.test(uri.path))
        this.onChange(join(realFolder, inside));
    };
    // The watcher reports a save too, but later, and not at all in a folder that is excluded from watching.
    const saved = ({ uri }: vscode.TextDocument) => {
      if (uri.scheme !== 'file' || !isInside(folder.fsPath, uri.fsPath)) return;
      changed(uri);
      lastSave = { path: uri.path, stamp: stampAt(uri) };
    };
    return vscode.Disposable.from(
      watcher,
      vscode.workspace.onDidSaveTextDocument(saved),
      watcher.onDidChange(changed),
      watcher.onDidCreate(changed),
      watcher.onDidDelete(changed),
    );
  }
}
