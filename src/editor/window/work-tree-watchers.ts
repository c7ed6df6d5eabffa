import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import { EditWatcher } from '../../context/edit-watcher';
import type { Place } from '../../place/place';
import { attemptOr } from '../../system/fault';
import { isInside } from '../../system/paths';
import { stampOf } from '../../system/stamp';
import { vscode } from '../vscode';
import { gitOptions } from './settings';

/** We watch git's own files ourselves, but for those of submodules. */
const IN_GIT_FOLDER = /(^|\/)\.git(\/|$)/;
const SUBMODULE_STATE = /\/\.git\/modules\/.*\/(HEAD|index|tables\.list|refs\/heads\/.*(?<!\.lock))$/;

/** Gets a real path, or none when anything may have changed. */
type EditListener = (path?: string) => void;

/** The address by which VS Code knows a real path. It differs in a folder that was opened through a symlink. */
export function uriOf(realPath: string, place: Place): vscode.Uri {
  const [given, folder] = [...place.facts.roots].find(([, { path }]) => isInside(path, realPath)) ?? [];
  return vscode.Uri.file(given && folder ? join(given, relative(folder.path, realPath)) : realPath);
}

/**
 * The edits in one work tree. On Linux, VS Code's watcher misses the subfolders of a folder that appeared or
 * moved, so there it is heard only for what our own passes over, such as ignored folders.
 */
class WorkTreeEdits {
  readonly listeners = new Set<EditListener>();
  readonly own?: EditWatcher;
  private readonly subscriptions: vscode.Disposable[];
  private lastSave?: { path: string; stamp: string };

  constructor(
    realFolder: string,
    public place: Place,
  ) {
    const inputs = () => ({ place: this.place, git: gitOptions() });
    if (process.platform === 'linux')
      this.own = new EditWatcher(realFolder, inputs, (path) => this.report(path));

    const folder = uriOf(realFolder, place);
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, '**'));
    const inside = (uri: vscode.Uri) => uri.path.slice(folder.path.length);
    const mayBeWork = (uri: vscode.Uri) => !IN_GIT_FOLDER.test(inside(uri)) || SUBMODULE_STATE.test(uri.path);
    const changed = (uri: vscode.Uri) => {
      const path = join(realFolder, inside(uri));
      if (mayBeWork(uri) && !this.own?.covers(path)) this.report(path);
    };
    // A watcher may report a save later, and on some mounts never.
    const saved = ({ uri }: vscode.TextDocument) => {
      if (uri.scheme !== 'file' || !isInside(folder.fsPath, uri.fsPath) || !mayBeWork(uri)) return;
      const path = join(realFolder, inside(uri));
      this.report(path);
      this.lastSave = { path, stamp: stampAt(path) };
    };
    this.subscriptions = [
      watcher,
      vscode.workspace.onDidSaveTextDocument(saved),
      watcher.onDidChange(changed),
      watcher.onDidCreate(changed),
      watcher.onDidDelete(changed),
    ];
  }

  dispose(): void {
    this.own?.dispose();
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private report(path: string | undefined): void {
    if (path !== undefined && path === this.lastSave?.path && stampAt(path) === this.lastSave.stamp) return;
    for (const listener of this.listeners) listener(path);
  }
}

const stampAt = (path: string) => attemptOr('', () => stampOf(lstatSync(path)));

/** The dirty mark, the count and the copies share the watches of a work tree, so they hear of the same edits. */
const shared = new Map<string, WorkTreeEdits>();

/** One listener's subscription to the edits in some work trees. */
export class WorkTreeWatchers implements vscode.Disposable {
  private readonly watched = new Map<string, WorkTreeEdits>();

  constructor(private readonly onChange: EditListener) {}

  /** No watch was left for some folder. */
  get isIncomplete(): boolean {
    return [...this.watched.values()].some(({ own }) => own?.isIncomplete);
  }

  watch(realFolders: readonly string[], place: Place): void {
    for (const folder of this.watched.keys()) if (!realFolders.includes(folder)) this.leave(folder);
    for (const folder of realFolders) {
      const edits = shared.get(folder) ?? new WorkTreeEdits(folder, place);
      shared.set(folder, edits);
      this.watched.set(folder, edits);
      edits.listeners.add(this.onChange);
      edits.place = place;
    }
  }

  dispose(): void {
    for (const folder of this.watched.keys()) this.leave(folder);
  }

  private leave(folder: string): void {
    const edits = this.watched.get(folder);
    this.watched.delete(folder);
    edits?.listeners.delete(this.onChange);
    if (edits?.listeners.size !== 0) return;
    edits.dispose();
    shared.delete(folder);
  }
}
