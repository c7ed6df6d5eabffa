import { PlaceTracker } from '../../context/place-tracker';
import type { Place } from '../../place/place';
import type { Snapshot } from '../../snapshot';
import { vscode } from '../vscode';
import { openFolderContext, type FolderContext } from './folder-context';
import { gitOptions, placeInputs, tracksDirty } from './settings';
import { folderOfActiveTab } from './tabs';

const keyOf = (folder: vscode.WorkspaceFolder | undefined) => folder?.uri.toString() ?? '';
const folders = () => vscode.workspace.workspaceFolders ?? [];

/** The window's place, its folders and their snapshots. A folder is tracked from the first time that it is needed. */
export class Contexts implements vscode.Disposable {
  /** Undefined until the first probe. */
  place?: Place;

  private readonly open = new Map<string, FolderContext>();
  private readonly anyChanged = new vscode.EventEmitter<Snapshot>();
  private readonly activeChanged = new vscode.EventEmitter<Snapshot>();
  private readonly placeChanged = new vscode.EventEmitter<void>();
  private readonly placeTracker: PlaceTracker;
  private readonly subscriptions: vscode.Disposable[];
  private probed: Promise<void>;
  private activeFolder?: vscode.WorkspaceFolder;
  private tracksAll = false;

  readonly onDidChangeAny = this.anyChanged.event;
  /** The active folder's snapshot changed, or another folder became active. */
  readonly onDidChangeActive = this.activeChanged.event;
  /** The place was probed again, as it is when folders, settings, trust or focus change. */
  readonly onDidProbe = this.placeChanged.event;

  constructor(extension: vscode.Extension<unknown>) {
    const { window, workspace } = vscode;
    const inputs = () => ({ roots: this.roots(), place: placeInputs(extension), git: gitOptions() });
    this.placeTracker = new PlaceTracker(inputs, (place) => this.adopt(place));
    this.probed = this.placeTracker.refresh();
    const probe = () => void this.probe();
    const follow = () => this.followEditor();
    this.subscriptions = [
      this.placeTracker,
      window.onDidChangeActiveTextEditor(follow),
      window.tabGroups.onDidChangeTabs(follow),
      window.tabGroups.onDidChangeTabGroups(follow),
      workspace.onDidChangeWorkspaceFolders(probe),
      workspace.onDidGrantWorkspaceTrust(probe),
      workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration('runContext') || event.affectsConfiguration('git.path')) probe();
      }),
      // Focus and save also cover what no watcher reports.
      onDidGainFocus(probe),
      workspace.onDidSaveTextDocument(({ uri }) =>
        this.open.get(keyOf(workspace.getWorkspaceFolder(uri) ?? this.activeFolder))?.poke(),
      ),
    ];
  }

  /** Undefined until the first probe. */
  get active(): FolderContext | undefined {
    return this.open.get(keyOf(this.activeFolder));
  }

  /** The place, once the probe that is under way has answered. */
  async ready(): Promise<Place> {
    await this.probed;
    return this.place as Place;
  }

  async activeWhenReady(): Promise<FolderContext> {
    await this.probed;
    return this.of(this.activeFolder);
  }

  /** The folder that holds `target`, or the active one. Undefined for a target outside the workspace. */
  async find(target?: vscode.Uri): Promise<FolderContext | undefined> {
    if (!target) return this.activeWhenReady();
    await this.probed;
    const folder = vscode.workspace.getWorkspaceFolder(target);
    return folder && this.of(folder);
  }

  /** The paths of the workspace folders that are on disk. */
  roots(): string[] {
    return folders()
      .filter(({ uri }) => uri.scheme === 'file')
      .map(({ uri }) => uri.fsPath);
  }

  trackAll(): void {
    this.tracksAll = true;
    if (this.place) for (const folder of folders()) this.of(folder);
  }

  probe(): Promise<void> {
    return (this.probed = this.placeTracker.refresh());
  }

  async refresh(): Promise<void> {
    await this.probe();
    await Promise.all([...this.open.values()].map((context) => context.current()));
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions, ...this.open.values()).dispose();
  }

  private of(folder: vscode.WorkspaceFolder | undefined): FolderContext {
    const key = keyOf(folder);
    const inputs = () => ({
      place: this.place as Place,
      git: gitOptions(),
      trackDirty: tracksDirty(folder?.uri),
    });
    const publish = (snapshot: Snapshot) => {
      if (key === keyOf(this.activeFolder)) this.activeChanged.fire(snapshot);
      this.anyChanged.fire(snapshot);
    };
    const context = this.open.get(key) ?? openFolderContext(folder, inputs, publish);
    this.open.set(key, context);
    return context;
  }

  private followEditor(): void {
    if (!this.place) return;
    const before = this.active;
    this.activeFolder = folderOfActiveTab() ?? this.activeFolder ?? folders()[0];
    const context = this.of(this.activeFolder);
    if (context !== before && context.snapshot) this.activeChanged.fire(context.snapshot);
  }

  private adopt(place: Place): void {
    this.place = place;
    const present = new Set(folders().length > 0 ? folders().map(keyOf) : ['']);
    for (const [key, context] of this.open) {
      if (present.has(key)) continue;
      context.dispose();
      this.open.delete(key);
    }
    const tracked = [...this.open.values()];
    if (!present.has(keyOf(this.activeFolder))) this.activeFolder = undefined;
    this.followEditor();
    for (const context of tracked) context.placeChanged(context === this.active);
    if (this.tracksAll) this.trackAll();
    this.placeChanged.fire();
  }
}

/** The window's state also changes with each pause in typing, which is no reason to read again. */
export function onDidGainFocus(listener: () => void): vscode.Disposable {
  let wasFocused = vscode.window.state.focused;
  return vscode.window.onDidChangeWindowState(({ focused }) => {
    if (focused && !wasFocused) listener();
    wasFocused = focused;
  });
}
